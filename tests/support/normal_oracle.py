"""Take-or-leave with normal payoffs, by plain backward induction on a fine, even grid."""

import functools

import numpy as np
from scipy.signal import fftconvolve


def solve(mean, sd, noise_sd, outside, costs, lookahead=None, points=40_000):
    """The posterior means, and at each n the value of drawing and whether the rule does."""
    width = 9 * sd / points
    offsets = width * np.arange(-points, points + 1)
    stop = np.maximum(mean + offsets, outside)
    variances = 1 / (1 / sd**2 + np.arange(len(costs) + 1) / noise_sd**2)

    def draw(n, later):
        variance = variances[n] - variances[n + 1]
        near = offsets[offsets**2 <= 80 * variance]
        weights = np.exp(-(near**2) / (2 * variance))
        padded = np.pad(later, len(near) // 2, "reflect", reflect_type="odd")
        return fftconvolve(padded, weights / weights.sum(), "valid") - costs[n]

    value, rows = stop, []
    for n in reversed(range(len(costs))):
        earned = seen = draw(n, value)
        if lookahead:
            ahead = stop
            for m in reversed(range(n, min(n + lookahead, len(costs)))):
                seen = draw(m, ahead)
                ahead = np.maximum(seen, stop)
        value = np.where(seen > stop, earned, stop)
        rows.append((seen, seen > stop))
    return value[points], mean + offsets, rows[::-1]


def solve_pair(first, second, costs, switch_cost, lookahead=None, points=6_000, extra=(0, 0)):
    """For two (mean, sd, noise_sd): the value, the differences of posterior means, and a function
    of (a, b, last) that gives both draws' values less the second mean."""
    offsets = 9 * np.hypot(first[1], second[1]) / points * np.arange(-points, points + 1)
    leads = first[0] - second[0] + offsets
    stop = np.maximum(leads, 0)

    def draws(a, b, last, later):
        rows = []
        for i, (_, sd, noise_sd) in enumerate((first, second)):
            before, after = (1 / (1 / sd**2 + ((a, b)[i] + m) / noise_sd**2) for m in (0, 1))
            near = offsets[offsets**2 <= 80 * (before - after)]
            weights = np.exp(-(near**2) / (2 * (before - after)))
            padded = np.pad(
                later(a + 1 - i, b + i, i), len(near) // 2, "reflect", reflect_type="odd"
            )
            cost = costs[a + b] + extra[i] + switch_cost * (last == 1 - i)
            rows.append(fftconvolve(padded, weights / weights.sum(), "valid") - cost)
        return np.array(rows)

    sight = lookahead or len(costs)

    @functools.cache
    def seen(a, b, last, ahead=sight):
        def best(a, b, last):
            left = min(ahead - 1, len(costs) - a - b)
            return np.maximum(stop, seen(a, b, last, left).max(axis=0)) if left else stop

        return draws(a, b, last, best)

    @functools.cache
    def earned(a, b, last):
        if a + b == len(costs):
            return stop
        options = seen(a, b, last)
        return np.where(
            options.max(axis=0) > stop,
            np.choose(options.argmax(axis=0), draws(a, b, last, earned)),
            stop,
        )

    return second[0] + earned(0, 0, None)[points], leads, seen
