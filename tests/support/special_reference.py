"""The textbook formulas behind meu.special, in enough digits that cancellation does no harm."""

from itertools import pairwise

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 90
NODES = 24


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def logpmf(k, n, a, b):
    k, n, a, b = map(mp.mpf, (k, n, a, b))
    return log_beta(a + k, b + n - k) - log_beta(a, b) - log_beta(k + 1, n - k + 1) - mp.log(n + 1)


def binomial_pmf(k, n, rate):
    return mp.binomial(n, k) * mp.mpf(rate) ** k * (1 - mp.mpf(rate)) ** (n - k)


def beta_kl(a1, b1, a2, b2):
    a1, b1, a2, b2 = map(mp.mpf, (a1, b1, a2, b2))
    return (
        log_beta(a2, b2)
        - log_beta(a1, b1)
        + (a1 - a2) * mp.digamma(a1)
        + (b1 - b2) * mp.digamma(b1)
        + (a2 - a1 + b2 - b1) * mp.digamma(a1 + b1)
    )


def summation_rule(start, stop):
    """Points and weights for a sum over range(start, stop): every term, or Gauss's rule."""
    size = stop - start
    if size <= NODES:
        return [(mp.mpf(k), 1) for k in range(start, stop)]
    j = np.arange(1.0, NODES)
    jacobi = np.diag(j / 2 * np.sqrt((1 - (j / size) ** 2) / (4 * j**2 - 1)), -1)
    points, vectors = np.linalg.eigh(jacobi)
    centre = mp.mpf(start + stop - 1) / 2
    return [
        (centre + size * mp.mpf(x), size * w) for x, w in zip(points, vectors[0] ** 2, strict=True)
    ]


def expectation(function, first, last, n, a, b):
    """The sum of P(k) function(k), in pieces that double away from each end and from the mean."""
    cuts = {first, last + 1}
    for origin in (first, last + 1, round(n * a / (a + b))):
        cuts |= {origin + sign * 2**j for sign in (-1, 1) for j in range(4, 54)}
    cuts = sorted(cut for cut in cuts if first <= cut <= last + 1)
    heights = {cut: logpmf(min(cut, last), n, a, b) for cut in cuts}
    cutoff = max(heights.values()) - 200
    return mp.fsum(
        weight * mp.exp(logpmf(k, n, a, b)) * function(k)
        for start, stop in pairwise(cuts)
        if max(heights[start], heights[stop]) > cutoff
        for k, weight in summation_rule(start, stop)
    )


def cdf(k, n, a, b):
    return expectation(lambda _: 1, 0, k, n, a, b)


def sf(k, n, a, b):
    return expectation(lambda _: 1, k + 1, n, n, a, b)


def expected_information(n, a, b):
    return expectation(lambda k: beta_kl(a + k, b + (n - k), a, b), 0, n, n, a, b)


def information_increment(n, a, b):
    def next_draw(k):
        """The entropy of a draw, less its mean entropy given the rate."""
        shapes = (a + k, b + (n - k))
        s = sum(shapes)
        psi = mp.digamma(s + 1)
        return sum(x / s * (mp.digamma(x + 1) - psi - mp.log(x / s)) for x in shapes)

    return expectation(next_draw, 0, n, n, a, b)
