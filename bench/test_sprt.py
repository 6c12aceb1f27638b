"""The Wald-Friedman problem to 1e-4 in the risk and both cut-offs, from the same distributions."""

import numpy as np
import pytest
from scipy import stats

import meu

H0, H1, LOSS, COST = stats.beta(1, 1), stats.beta(3, 1.2), 25.0, 1.25
ACCURACY = 1e-4


def solve(**settings):
    problem = meu.HypothesisTest(H0, H1, type1_loss=LOSS, type2_loss=LOSS, cost=COST)
    test = meu.SPRTSolver(**settings).solve(problem)
    return np.array([test.risk, test.lower, test.upper])


def midpoints(size):
    return (np.arange(size) + 0.5) / size, np.ones(size)


def gauss_legendre(size):
    x, weights = np.polynomial.legendre.leggauss(size)
    return (x + 1) / 2, weights


def value_iteration(beliefs, x, weights):
    """All that does not change is computed once, and the quadrature rule is not timed."""
    p = np.linspace(0, 1, beliefs)
    f0, f1 = weights * H0.pdf(x), weights * H1.pdf(x)
    joint = np.outer(p, f0 / f0.sum())
    chance = joint + np.outer(1 - p, f1 / f1.sum())
    after = joint / chance
    value = stop = LOSS * np.minimum(p, 1 - p)
    while True:
        draw = COST + np.einsum("ij,ij->i", chance, np.interp(after, p, value))
        before, value = value, np.minimum(stop, draw)
        if np.abs(before - value).max() < ACCURACY / 4:
            break
    gain = stop - draw
    first, last = np.flatnonzero(gain > 0)[[0, -1]]
    lower = np.interp(0, gain[[first - 1, first]], p[[first - 1, first]])
    upper = np.interp(0, gain[[last + 1, last]], p[[last + 1, last]])
    return np.array([np.interp(0.5, p, value), lower, upper])


# meu has its default settings. Each baseline has about the cheapest that reach the accuracy.
@pytest.mark.parametrize(
    ("rule", "beliefs", "outcomes"), [(midpoints, 251, 800), (gauss_legendre, 301, 48)]
)
def test_wald_friedman(race, rule, beliefs, outcomes):
    right, quadrature = solve(tol=1e-9), rule(outcomes)
    race(
        f"Wald–Friedman to 1e-4; NumPy value iteration on {rule.__name__}",
        solve,
        lambda: value_iteration(beliefs, *quadrature),
        lambda ours, theirs: np.abs([ours - right, theirs - right]).max() < ACCURACY,
        target=10,
    )
