"""What perfect information about a Dirichlet's mean payoff is worth.

The mean is Y / S, with Y = sum of payoff * Gamma(count) and S, the sum of the gammas, independent
of it. So E max(mean, 0) = E max(Y, 0) / E S, and E max(Y, 0) is the integral of
E exp(z Y) / (2 pi i z^2) up a vertical line, taken here through the saddle point.
"""

import math

import numpy as np

from meu._support.arrays import Floats

_REACH = 38.0  # the integrand falls at least as exp(-|u|), where u is the log of the height
_MOST_TERMS = 2**22
_BATCH = 2**16  # the terms held at once


def mean_excess(payoffs: Floats, counts: Floats, tol: float = 1e-13) -> float:
    """E max(mean, 0) - max(E mean, 0)."""
    if payoffs.min() >= 0 or payoffs.max() <= 0:
        return 0.0
    payoffs = -payoffs if counts @ payoffs > 0 else payoffs
    unit = float(payoffs.max())
    x = payoffs / unit
    low, high = -300.0, 30.0  # the log odds of the saddle point, which lies between 0 and 1
    for _ in range(50):
        middle = (low + high) / 2
        z = 1 / (1 + math.exp(-middle))
        low, high = (middle, high) if counts @ (z * x / (1 - z * x)) < 2 else (low, middle)
    tilted = z * x / (1 - z * x)

    def total(logs: Floats) -> float:
        size = max(_BATCH // len(x), 1)
        return math.fsum(part(logs[i : i + size]) for i in range(0, len(logs), size))

    def part(logs: Floats) -> float:
        t = np.exp(logs)
        turns = t[:, None] * tilted
        size = np.exp(-np.log1p(turns**2) @ counts / 2) * t / (1 + t * t)
        return float(size @ np.cos(np.arctan(turns) @ counts - 2 * np.arctan(t)))

    start = -_REACH - math.log(2 + counts @ tilted**2) / 2
    step, points = 0.25, int(4 * (_REACH - start))
    area = step * total(start + step * np.arange(points))
    while True:
        finer = (area + step * total(start + step * (np.arange(points) + 0.5))) / 2
        if abs(finer - area) <= tol * abs(finer) or points * len(x) > _MOST_TERMS:
            break
        area, step, points = finer, step / 2, 2 * points
    peak = math.exp(-counts @ np.log1p(-z * x))
    return max(float(unit * peak * finer / (math.pi * z * counts.sum())), 0.0)
