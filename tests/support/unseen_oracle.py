"""The one-step rule for `Dirichlet(unseen=1)` against an outside amount, with no bins."""

from collections import defaultdict

import numpy as np


def summed(payoffs, chances, outside, cost):
    """Its value, over every path."""
    payoffs, chances = np.array(payoffs, float), np.array(chances)
    value, level = 0.0, {(0,) * len(payoffs): 1.0}
    while level:
        later = defaultdict(float)
        for counts, mass in level.items():
            shapes = chances + counts
            total, now = shapes @ payoffs, max(shapes @ payoffs / shapes.sum(), outside)
            odds = shapes / shapes.sum()
            then = odds @ np.maximum((total + payoffs) / (shapes.sum() + 1), outside)
            if then - cost <= now or mass < 1e-17:
                value += mass * now
                continue
            value -= mass * cost
            for j, odd in enumerate(odds):
                later[(*counts[:j], counts[j] + 1, *counts[j + 1 :])] += mass * odd
        level = later
    return value


def simulated(payoffs, chances, outside, cost, runs=200_000):
    """Its value and standard error, for rising payoffs. The first is at even quantiles of a
    mixture that favours large ones, and a run earns each draw's expected gain."""
    rng, mean = np.random.default_rng(1), chances @ payoffs
    above = np.append(np.cumsum(chances[::-1])[::-1], 0)
    sums = np.append(np.cumsum((chances * payoffs)[::-1])[::-1], 0)
    tilted = chances * np.abs(payoffs - mean)
    tilted = (chances + tilted / tilted.sum()) / 2

    def pick(odds, levels):
        return np.searchsorted(np.cumsum(odds), levels).clip(0, len(odds) - 1)

    seen, earned, live = np.zeros((runs, 0)), np.zeros(runs), np.arange(runs)
    weights = np.ones(runs)
    while len(live):
        n, total = seen.shape[1], mean + seen.sum(axis=1)
        needed = outside * (n + 2) - total
        k = np.searchsorted(payoffs, needed)
        excess = sums[k] - needed * above[k] + np.maximum(seen - needed[:, None], 0).sum(axis=1)
        net = excess / ((n + 1) * (n + 2)) - np.maximum(total / (n + 1) - outside, 0) - cost
        live, seen, net = live[net > 0], seen[net > 0], net[net > 0]
        earned[live] += weights[live] * net
        if n:
            new = payoffs[pick(chances, rng.random(len(live)))]
        else:
            first = pick(tilted, (live + 0.5) / runs)
            new, weights[live] = payoffs[first], chances[first] / tilted[first]
        options = np.column_stack((seen, new))
        drawn = options[np.arange(len(live)), rng.integers(n + 1, size=len(live))]
        seen = np.column_stack((seen, drawn))
    return max(mean, outside) + earned.mean(), np.diff(earned).std() / (2 * runs) ** 0.5


def table(distribution):
    """A frozen distribution on many points."""
    if hasattr(distribution, "pmf"):
        payoffs = distribution.support()[0] + np.arange(20_000)
        return payoffs, distribution.pmf(payoffs)
    edges = 0.5 * np.geomspace(1e-30, 1, 100_001)
    middles, widths = np.sqrt(edges[1:] * edges[:-1]), np.diff(edges)
    payoffs = np.append(distribution.ppf(middles), distribution.isf(middles)[::-1])
    return payoffs, np.append(widths, widths[::-1])
