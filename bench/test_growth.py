"""Time and memory at a usual size and at ten times that, each in a process of its own."""

import pytest
from memory import footprint

# Modules load on first use, which is not the job's cost.
SETUP = """
import numpy as np
from scipy import sparse
from meu import *
flat = Beta(1, 1)
for warm in Problem(flat, LogScore(), 0.1), Choice([Option(flat)] * 2, 0.1):
    FixedSampleSolver().solve(warm), SequentialSolver().solve(warm)
rng = np.random.default_rng(0)
"""
FINITE = "Finite([1 / 3] * 3, 0.25 + 0.25 * np.eye(3)), UtilityMatrix(np.eye(3))"

# name: (set-up, job, the two values of x, the states at x). States are those of the whole problem,
# also where the solver skips most of them.
JOBS = {
    "pmf, an array of x": (
        "n = rng.integers(1, 1000, x); k = rng.binomial(n, 0.4)",
        "special.betabinom_pmf(k, n, 2.0, 3.0)",
        (10**6, 10**7),
        lambda x: x,
    ),
    "Take-or-leave, c = 1/x, no horizon": (
        "",
        "SequentialSolver().solve(Problem(flat, TakeOrLeave(1, -1), 1 / x))",
        (10**6, 10**7),
        lambda x: (x / 2) ** 2 / 2,
    ),
    "Log score, a full sweep to horizon x": (
        "",
        "SequentialSolver(x).solve(Problem(flat, LogScore(), 1e-9))",
        (10_000, 31_623),
        lambda x: x * x / 2,
    ),
    "Grid of x rates, 100 acts, the curve to 500": (
        "r = (np.arange(x) + 0.5) / x; u = UtilityMatrix(-abs(np.linspace(0, 1, 100)[:, None] - r))",
        "FixedSampleSolver(500).solve(Problem(Grid(r), u, 1e-4)).curve(range(501))",
        (1000, 10_000),
        lambda x: 501 * 502 / 2,
    ),
    "Finite, 3 states and 3 outcomes, horizon x": (
        "",
        f"SequentialSolver(x).solve(Problem({FINITE}, 1e-5))",
        (200, 431),
        lambda x: x**3 / 6,
    ),
    "A scattered chain of x states, horizon 1,000": (
        "moves = np.repeat(np.arange(x), 3), rng.integers(x, size=3 * x)\n"
        "m = sparse.csr_matrix((np.full(3 * x, 1 / 3), moves), (x, x)); y = rng.random(x)",
        "SequentialSolver(1000).solve(StoppingProblem.from_arrays(m, y, 0, 0.99999, 0))",
        (10**5, 10**6),
        lambda x: 1000 * x,
    ),
    "Two options, c = 1e-4, horizon x": (
        "",
        "SequentialSolver(x).solve(Choice([Option(flat, 4), Option(flat, 3)], 1e-4))",
        (200, 356),
        lambda x: x**4 / 24,
    ),
    "Two options, c = 1/x, no horizon": (
        "",
        "SequentialSolver().solve(Choice([Option(flat)] * 2, 1 / x))",
        (10**4, 10**5),
        None,
    ),
    "Three options, horizon x": (
        "",
        "SequentialSolver(x).solve(Choice([Option(flat, y) for y in (4, 3, 2)], 1e-3))",
        (30, 45),
        lambda x: (x + 3.5) ** 6 / 720,
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_growth(figure, name):
    setup, job, sizes, states = JOBS[name]
    for x in sizes:
        seconds, added, peak = footprint(job, f"{SETUP}\nx = {x}\n{setup}")
        each = "" if states is None else f", {1e9 * seconds / states(x):.2g} ns a state"
        memory = f"{added / 1e6:,.0f} MB added, {peak / 1e6:,.0f} MB in the process"
        figure(f"{name}, x = {x:,}", f"{seconds:.3g} s{each}, {memory}")
