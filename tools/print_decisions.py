"""Prints a digest of each engine's decisions at every early state, to compare machines by."""

import hashlib

import meu
from meu import Beta, Choice, Option, Problem

FLAT, TAKE = Beta(1, 1), meu.TakeOrLeave(4, 0, 3)
GRID = meu.Grid([0.1, 0.35, 0.5, 0.8], [1, 2, 2, 1])
FINITE = meu.Finite([0.5, 0.5], [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]])
URN = meu.Dirichlet([-2, 1, 4])
PAIR = [Option(FLAT, 4, 0), Option(FLAT, 3, 0)]

# A problem, the solver's settings, and the most draws at which to ask. Like options tie often.
CASES = {
    "take or leave": (Problem(FLAT, TAKE, 1e-4), {}, 300),
    "window": (Problem(FLAT, meu.Window(0.1), 2e-3), {}, 100),
    "log score": (Problem(Beta(1.3, 0.9), meu.LogScore(), 5e-3), {}, 120),
    "grid": (Problem(GRID, meu.QuadraticLoss(), 1e-4), {"horizon": 90}, 90),
    "finite": (Problem(FINITE, meu.UtilityMatrix([[1, 0], [0, 1]]), 1e-3), {"horizon": 40}, 40),
    "dirichlet": (Problem(URN, meu.MeanPayoff(1), 5e-3), {"horizon": 40}, 40),
    "pair": (Choice(PAIR, 2e-3, 1e-3), {}, 24),
    "like pair": (Choice([Option(FLAT)] * 2, 1e-3), {}, 24),
    "three": (Choice([Option(FLAT)] * 3, 2e-3), {"horizon": 12}, 10),
    "urns": (Choice([Option(URN)] * 2, 0.02), {"horizon": 8}, 8),
    "bandit": (Choice([Option(FLAT)] * 2, 0, population=40), {}, 24),
    "looks": (Choice(PAIR, 1e-3), {"horizon": 40, "looks": 2}, 20),
    "best batches": (Problem(FLAT, TAKE, 1e-3, look_cost=3e-3), {"looks": "best"}, 100),
}

for name, (problem, settings, most) in CASES.items():
    policy, digest = meu.SequentialSolver(**settings).solve(problem), hashlib.sha256()
    for n in range(most + 1):
        states = policy.states(n)
        for ask in policy.batch_next_options, policy.batch_decisions:
            answers = [round(x, 9) if isinstance(x, float) else x for x in list(ask(states))]
            digest.update(" ".join(map(str, answers)).encode())
    print(f"{name}: {policy.value:.11g} {digest.hexdigest()[:16]}")
