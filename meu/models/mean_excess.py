"""What perfect information about a Dirichlet's mean payoff is worth.

The mean is Y / S, with Y = sum of payoff * Gamma(count) and S, the sum of the gammas, independent
of it. So E max(mean, 0) = E max(Y, 0) / E S, and E max(Y, 0) is the integral of
E exp(z Y) / (2 pi i z^2) up a vertical line, taken here through the saddle point. Where
large counts make the integrand ripple, a line that leans one way damps it, and gives the same.
"""

import math
from collections.abc import Iterator

import numpy as np

from meu._support.arrays import EPSILON, Floats

_REACH = 38.0  # the integrand falls at least as exp(-|u|), where u is the log of the height
_LEANS = 0.0, 0.4, -0.4  # of the line, as the sine of its angle from the vertical
_HIGHEST = 200.0  # a line on which the log of the integrand gets this high is of no use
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

    peak = math.exp(-counts @ np.log1p(-z * x))
    if not peak:
        return 0.0
    rays = [_areas(tilted, counts, lean) for lean in _LEANS]
    for first in rays[0]:
        area, change, rounding = first
        if change > tol * abs(area) + rounding:
            area, change, rounding = min(first, *map(next, rays[1:]), key=lambda r: r[1] + r[2])
        if change <= tol * abs(area) + rounding:
            break
    return max(float(unit * peak * area / (math.pi * z * counts.sum())), 0.0)


def _areas(tilted: Floats, counts: Floats, lean: float) -> Iterator[tuple[float, float, float]]:
    """Ever finer sums along a ray, each with its change from the last and its rounding."""
    # The factor 1 / z^2 is like one more payoff.
    tilted, counts, rise = np.append(tilted, -1.0), np.append(counts, 2.0), math.sqrt(1 - lean**2)

    def part(logs: Floats) -> tuple[float, float]:
        t = np.exp(logs)
        turns = t[:, None] * tilted
        angles = np.arctan2(rise * turns, 1 - lean * turns)
        heights = -np.log1p(turns * (turns - 2 * lean)) @ counts / 2
        size = np.exp(np.minimum(heights, _HIGHEST)) * t
        waves = np.cos(angles @ counts - math.asin(lean))
        return float(size @ waves), 2 * EPSILON * float(size @ (1 + np.abs(angles) @ counts))

    def total(logs: Floats) -> Floats:
        size = max(_BATCH // len(counts), 1)
        return np.asarray(np.sum([part(logs[i : i + size]) for i in range(0, len(logs), size)], 0))

    start = -_REACH - math.log(counts @ tilted**2) / 2
    step, points = 0.25, int(4 * (_REACH - start))
    sums = step * total(start + step * np.arange(points))
    while True:
        finer = (sums + step * total(start + step * (np.arange(points) + 0.5))) / 2
        yield finer[0], abs(finer[0] - sums[0]), finer[1]
        if points * len(counts) > _MOST_TERMS:
            return
        sums, step, points = finer, step / 2, 2 * points
