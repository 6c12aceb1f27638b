"""The best test with two stages, against a compiled enumeration of Simon's designs."""

import numba
import numpy as np
import pytest
from scipy import stats

import meu


@numba.njit(cache=False)
def binomial_tables(p, most):
    """[n, k]: the chance of k successes in n draws, and of more than k."""
    pmf, above = np.zeros((most + 1, most + 2)), np.zeros((most + 1, most + 2))
    pmf[0, 0] = 1
    for n in range(1, most + 1):
        for k in range(n + 1):
            pmf[n, k] = pmf[n - 1, k] * (1 - p) + (pmf[n - 1, k - 1] * p if k else 0)
        for k in range(n - 1, -1, -1):
            above[n, k] = above[n, k + 1] + pmf[n, k + 1]
    return pmf, above


@numba.njit(cache=False)
def simon(p0, p1, alpha, beta, most):
    """The fewest mean draws under p0: stop at r1 successes of n1 or fewer, and need over r of n.

    Each r1 adds one term to the sums of the last, and an r too high for the power is skipped.
    """
    (pmf0, above0), (pmf1, above1) = binomial_tables(p0, most), binomial_tables(p1, most)
    best = np.inf
    for n in range(2, most + 1):
        for n1 in range(1, n):
            for r in range(n):
                if above1[n, r] < 1 - beta:
                    break
                top = min(r, n1)
                size, power = above0[n1, top], above1[n1, top]
                for r1 in range(top, -1, -1):
                    if size > alpha:
                        break
                    if power >= 1 - beta:
                        best = min(best, n1 + (n - n1) * above0[n1, r1])
                        break
                    size += pmf0[n1, r1] * above0[n - n1, r - r1]
                    power += pmf1[n1, r1] * above1[n - n1, r - r1]
    return best


@pytest.mark.parametrize(
    ("p0", "p1", "alpha", "beta", "most"),
    [
        (0.05, 0.2, 0.1, 0.1, 100),
        (0.1, 0.3, 0.05, 0.2, 100),
        (0.3, 0.45, 0.05, 0.1, 150),
        (0.2, 0.3, 0.05, 0.1, 300),
    ],
)
def test_two_stages(race, p0, p1, alpha, beta, most):
    """meu also tries stopping early for H1, so it may need fewer draws."""
    h0, h1 = stats.bernoulli(p0), stats.bernoulli(p1)
    race(
        f"Two stages for {p0} against {p1}, to {most} draws",
        lambda: meu.optimal_test(h0, h1, alpha, beta, stages=2, horizon=most).expected_samples_h0,
        lambda: simon(p0, p1, alpha, beta, most),
        lambda ours, theirs: 0.9 * theirs < ours <= theirs + 1e-9,
        target=1,
    )
