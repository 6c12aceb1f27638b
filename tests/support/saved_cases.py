"""A small policy of every kind, and the answers by which two policies are compared."""

import itertools
from fractions import Fraction

import numpy as np
from scipy import stats

import meu
from meu import Beta, Choice, Dirichlet, Normal, Option, Problem

TAKE = meu.TakeOrLeave(4, 0, 3)
URN = Dirichlet([0, 1, 4], [1, 2, 0.7])
GRID = meu.Grid([0, 0.3, 0.7, 0.9], [0.1, 0.7, 0.3, 0.3])
FINITE = meu.Finite([0.3, 0.7], [[0.6, 0.3, 0.1], [0.2, 0.8, 0]], ["a", ("b", 1)], ["x", "y", "z"])
MATRIX = meu.UtilityMatrix([[1, 0], [0, 0.5]], ["=1+1", "'b"])
UNSEEN = Dirichlet([0, 1], unseen=1, unseen_payoffs=stats.norm(1, 2))
CHAIN = [[0.1, 0.7, 0.2], [0.3, 0.3, 0.4], [0, 0, 0]]
LISTED = stats.rv_discrete(values=([0, 1, 2], [0.2, 0.3, 0.5]))
OWN = meu.CustomUtility(lambda act, rate: rate**2 if act == "go" else 0.3, [("no", 1), "go"])
DIE = [(1 / 6, k) for k in range(1, 7)]

BINARY = [(0, 0), (3, 1), (1, 3), (2, 2), (0, 1)]
TRIPLES = [(0, 0, 0), (1, 2, 0), (2, 0, 1), (0, 1, 0)]
MEANS = [(0, 0.0), (1, 0.3), (3, -0.1), (4, 2.0)]
PAIRS = [((0, 0), (0, 0)), ((1, 0), (1, 1)), ((2, 1), (0, 1))]
MEAN_PAIRS = [((0, 0.0), (0, 0.0)), ((1, 0.2), (1, 0.1)), ((2, 1.5), (1, -1.0))]
URNS = [((0, 0, 0), (0, 0)), ((1, 0, 1), (1, 0))]
STAGES = [(0, 0), (1, 1), (2, 1), (2, 2)]
POSTERIORS = [(0.5, 0), (0.3, 1), (0.99, 2), (0.01, 3)]


def best(problem, horizon=None):
    return lambda: meu.SequentialSolver(horizon).solve(problem)


def myopic(problem, **settings):
    return lambda: meu.MyopicSolver(**{"runs": 50} | settings).solve(problem)


def two(cost=0.02, **more):
    return Choice([Option(Beta(1, 1), name="-a"), Option(Beta(2, 1), 1.1, -0.5)], cost, **more)


def three():
    return Choice([Option(Beta(1, b)) for b in (1, 1.1, 1.2)], 0.02, 0.005)


def normals(switch_cost):
    return Choice([Option(Normal(0, 1, 1)), Option(Normal(0.1, 0.8, 1))], 0.1, switch_cost)


def urns(**more):
    return Choice([Option(URN), Option(Beta(1, 1), 3, 0)], 0.05, 0.01, **more)


def hypotheses(h0, h1):
    return meu.HypothesisTest(h0, h1, 0.4, type1_loss=20, type2_loss=30, cost=1)


def dice(**more):
    return meu.StoppingProblem(0, lambda n, _: DIE, lambda n, k: k - 0.5 * n, **more)


def root(money):
    return money / (1 + abs(money)) ** 0.5


# name: how to solve, and states to ask about
CASES = {
    "binary": (best(Problem(Beta(1, 1), TAKE, 0.01)), [*BINARY, (900, 300)]),
    "estimate": (
        best(Problem(Beta(1, 2), meu.QuadraticLoss(), meu.LinearCost(2e-3, 1e-4))),
        BINARY,
    ),
    "grid": (best(Problem(GRID, TAKE, 0.02)), [*BINARY, (200, 50)]),
    "reports": (
        best(Problem(Beta(1, 1), meu.LogScore(acts=[Beta(1, 2), Beta(2, 1)]), [0.01] * 6)),
        BINARY,
    ),
    "look-ahead": (
        myopic(Problem(Beta(1, 1), meu.TakeOrLeave(4, 0, 2, meu.LossAverse(2)), 0.01), lookahead=2),
        BINARY,
    ),
    "no-draws": (best(Problem(Beta(1, 1), TAKE, lambda n: 0.01), 0), BINARY[:1]),
    "finite": (best(Problem(FINITE, MATRIX, 0.02)), [*TRIPLES, (50, 50, 0)]),
    "dirichlet": (best(Problem(URN, meu.MeanPayoff(1.2), 0.03), 6), TRIPLES),
    "early-end": (best(Problem(URN, meu.QuadraticLoss(), 0.02)), TRIPLES),
    "two-payoffs": (best(Problem(Dirichlet([4, 0]), meu.MeanPayoff(3), 0.01)), BINARY),
    "normal-estimate": (best(Problem(Normal(0, 1, 2), meu.QuadraticLoss(), 0.05)), MEANS),
    "normal-payoff": (best(Problem(Normal(0.2, 1, 2), meu.MeanPayoff(0.1), 0.02)), MEANS),
    "normal-single": (
        best(Choice([Option.sure(0), Option(Normal(0, 1, 2))], 0.02)),
        [(x,) for x in MEANS],
    ),
    "normal-pair": (best(normals(0.02), 4), MEAN_PAIRS),
    "normal-pair-ahead": (myopic(normals(0), lookahead=2, horizon=4), MEAN_PAIRS),
    "sure-choice": (best(Choice([Option.sure(1), Option.sure(2)], 0.1)), [()]),
    "single-choice": (
        best(Choice([Option(Beta(1, 1), 4, 0), Option.sure(3)], 0.01)),
        [(x,) for x in BINARY],
    ),
    "pair": (best(two(0.04, switch_cost=0.005)), PAIRS),
    "like-pair": (best(Choice([Option(Beta(1, 1))] * 2, 0.01), 6), PAIRS),
    "wide-choice": (best(three(), 5), [(*x, (0, 0)) for x in PAIRS]),
    "look-ahead-choice": (myopic(two(), batch=True), PAIRS),
    "urns": (best(urns(), 5), URNS),
    "urns-ahead": (myopic(urns()), URNS),
    "single-urn": (best(Choice([Option(URN), Option.sure(1.2)], 0.03), 6), [(x,) for x in TRIPLES]),
    "unseen": (myopic(Problem(UNSEEN, meu.MeanPayoff(0.6), 0.05), horizon=4), [(), (0, 2.5)]),
    "chain": (best(meu.StoppingProblem.from_arrays(CHAIN, [0, 1, 3], 0.1, 0.9)), STAGES),
    "named-chain": (
        best(
            meu.StoppingProblem.from_arrays(
                CHAIN, lambda n: [0, 2, 3 - n], states=["a", "@b", "c"]
            ),
            4,
        ),
        STAGES,
    ),
    "functions": (best(dice(min_samples=1), 4), STAGES),
    "open-functions": (best(dice(upper_bound=lambda n, k: 6 - 0.5 * n)), STAGES),
    "tuple-states": (
        best(
            meu.StoppingProblem(
                ("s", 0),
                lambda n, x: [(0.5, ("s", x[1] + Fraction(d, 3))) for d in (-1, 2)] * (n < 3),
                lambda n, x: float(x[1]),
            )
        ),
        [(0, ("s", 0)), (2, ("s", Fraction(1, 3))), (3, ("s", 2))],
    ),
    "bayes-test": (best(hypotheses(stats.binom(2, 0.3), LISTED)), POSTERIORS),
    "capped-test": (best(hypotheses(stats.norm(0, 1), stats.norm(1, scale=1)), 3), POSTERIORS),
    "wald-test": (
        lambda: meu.wald_sprt(stats.bernoulli(0.3), stats.bernoulli(0.7), 0.05, 0.1, horizon=9),
        POSTERIORS,
    ),
    "own-utility": (best(Problem(Beta(1, 1), OWN, 0.005), 8), BINARY),
    "own-open-utility": (best(Problem(Beta(1, 1), OWN, 0.02)), BINARY),
    "own-grid-utility": (best(Problem(GRID, OWN, 0.01)), BINARY),
    "own-cost": (best(two(lambda n: 0.03 / n), 5), PAIRS),
    "own-rising-cost": (
        best(Problem(Beta(1, 1), TAKE, meu.RisingCost(lambda n: 0.002 * n)), 30),
        BINARY,
    ),
    "own-risk": (best(urns(risk=root), 4), URNS),
    "own-unseen-risk": (
        myopic(
            Problem(Dirichlet([0, 1], None, 1, [2, -1]), meu.MeanPayoff(0.4, root), 0.02), horizon=3
        ),
        [(), (0, 2)],
    ),
}


def plain(value):
    """As JSON would give it back."""
    if isinstance(value, dict):
        return [[plain(key), plain(x)] for key, x in value.items()]
    if isinstance(value, tuple | list | np.ndarray):
        return [plain(x) for x in value]
    return value if isinstance(value, int | float | str | None) else str(value)


def answers(policy, states):
    found = {
        "horizon": policy.horizon,
        "approximation": policy.approximation and policy.approximation.method,
    }
    for name in ("value", "bounds", "lookahead", "type1_error", "lower"):
        found[name] = getattr(policy, name, None)
    for name in ("should_stop", "decision", "best_actions", "action_values"):
        if found["value"] is not None or name in ("should_stop", "decision"):
            found[name] = [getattr(policy, name)(*state) for state in states]
    found["expected_samples"] = policy.expected_samples
    found["act_probabilities"] = policy.act_probabilities()
    return {name: plain(value) for name, value in found.items()}


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return list(itertools.chain.from_iterable(map(leaves, value)))
    return [value]
