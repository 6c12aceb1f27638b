"""Answers do not depend on threads, on the instruction set, or on a `fork`."""

import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from episode_cases import CASES
from scipy import sparse

import meu
from meu import Beta, Choice, Option, Problem, _core, special
from meu._support.threads import Crew

TAKE = meu.TakeOrLeave(4, 0, 3)
RNG = np.random.default_rng(0)
GRID = meu.Grid(np.linspace(0.01, 0.99, 37), RNG.dirichlet(np.ones(37)))
FINITE = meu.Finite(RNG.dirichlet(np.ones(11)), RNG.dirichlet(np.ones(3), 11))
ACTS = meu.UtilityMatrix(RNG.random((7, 37)))


def chain(size=150_001):
    steps = sparse.diags([0.3, 0.1, 0.2, 0.4], [-7, -1, 1, 2], (size, size), "csr")
    steps = sparse.diags(1 / np.ravel(steps.sum(axis=1))) @ steps
    return meu.StoppingProblem.from_arrays(steps, np.sin(np.arange(size) / 9), 1e-3)


# name: a problem and its settings. Those added here have rows long enough to fill vectors.
SMALL = {name: (x.problem, x.settings) for name, x in CASES.items() if "myopic" not in name}
PROBLEMS = SMALL | {
    "normal test": (CASES["normal test"].problem, {"horizon": 4, "tol": 1e-3}),
    "long beta": (Problem(Beta(1.3, 0.9), TAKE, 1e-4), {}),
    "long estimate": (Problem(Beta(1.3, 0.9), meu.LogScore(), 3e-3), {}),
    "long look-ahead": (Problem(Beta(1.3, 0.9), meu.QuadraticLoss(), 1e-5), {"lookahead": 3}),
    "long grid": (Problem(GRID, ACTS, 1e-4), {"horizon": 90}),
    "long finite": (Problem(FINITE, meu.UtilityMatrix(RNG.random((5, 11))), 1e-4), {"horizon": 30}),
    "long pair": (Choice([Option(Beta(1, 1), 4, 0), Option(Beta(1, 1), 3, 0)], 5e-3), {}),
    "long chain": (chain(), {"horizon": 4}),
}
THREADED = ["long pair", "long chain", "surface"]


def answers(name, threads):
    if name == "pmf":
        k, shapes = np.arange(203), np.geomspace(1e-3, 1e9, 203)
        return [special.betabinom_pmf(k, 202, shapes, 2.5), Beta(2, 3.5).predictive(1001)]
    if name == "surface":
        shapes = np.linspace(0.5, 9, 50)
        found = meu.FixedSampleSolver(threads=threads).solve_grid(
            TAKE, shapes, shapes[:, None], 1e-3
        )
        return [found.n, found.value]
    problem, settings = PROBLEMS[name]
    if "lookahead" in settings:
        policy = meu.MyopicSolver(**settings, runs=50).solve(problem)
    else:
        policy = meu.SequentialSolver(**settings, threads=threads).solve(problem)
    found = [policy.value, policy.sample_size_distribution()]
    found += policy.start().action_values.values()
    if "uncapped" not in name and "wald" not in name.lower():
        horizon = settings.get("horizon", 40)
        design = meu.FixedSampleSolver(horizon, threads=threads).solve(problem)
        found += [design.n, design.value]
    return found


def bits(name, threads=1):
    return [np.asarray(x, float).tobytes() for x in answers(name, threads)]


@pytest.mark.parametrize("name", [*PROBLEMS, "surface", "pmf"])
def test_threads_and_instruction_sets_give_the_same_bits(name, monkeypatch):
    expected, crews, run = bits(name), set(), Crew.run
    monkeypatch.setattr(Crew, "run", lambda crew, job: crews.add(crew._workers) or run(crew, job))
    if name in THREADED:
        assert bits(name, 3) == expected
        assert 3 in crews
    before = _core.use_vectors(False)
    try:
        assert bits(name, 3) == expected
    finally:
        _core.use_vectors(before)


def test_eight_threads_solve_at_once():
    names = ["long beta", "long grid", "long chain", "pair", "wide", "finite"]
    names += ["dirichlet", "urns", "normal payoff", "functions, uncapped"]
    line = threading.Barrier(8, timeout=300)

    def run(name):
        line.wait()
        return bits(name, 2)

    with ThreadPoolExecutor(8) as pool:
        for name in names:
            assert list(pool.map(run, [name] * 8)) == [bits(name)] * 8, name


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")  # NumPy's own threads
def test_a_forked_child_solves_after_its_parent_has_used_threads(tmp_path):
    def solve():
        return [bits(name, 3) for name in (*THREADED, "long grid", "functions, uncapped")]

    expected, path = solve(), tmp_path / "answers"
    child = multiprocessing.get_context("fork").Process(
        target=lambda: path.write_bytes(pickle.dumps(solve()))
    )
    child.start()
    child.join(300)
    child.kill()
    assert child.exitcode == 0
    assert pickle.loads(path.read_bytes()) == expected
