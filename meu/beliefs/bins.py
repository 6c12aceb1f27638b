"""A distribution as finitely many points. Each bin keeps its mean, and rare extremes stay apart."""

import math
from typing import NamedTuple

import numpy as np

from meu._support import checks
from meu._support.arrays import Flags, Floats
from meu._support.distributions import Distribution
from meu.beliefs.source import Worth

_FIRST_BINS = 48
_MOST_BINS = 160
_TOLERANCE = 5e-4  # of a bin's error, as a share of the mean absolute deviation
_LEAST_CHANCE = 1e-9  # the mean of a rarer bin would be so large as to round the others away
_STEP = 0.25  # of the tanh-sinh rule within a bin, whose nodes come within 1e-14 of its ends
_SLICES = 512  # a long table is cut about this finely before its utilities are computed


class Points(NamedTuple):
    values: Floats
    chances: Floats
    error: float  # about the most by which E max(x, t) can differ from the distribution's


def bin_table(payoffs: Floats, chances: Floats, worth: Worth, most: int = _MOST_BINS) -> Points:
    """For rising payoffs. The bin with the greatest error is split at its mean, again and again."""
    payoffs, chances = _slices(payoffs, chances)
    worths = worth(payoffs)

    def measure(start: int, stop: int) -> tuple[float, float, float, int, int]:
        values, weights = worths[start:stop], chances[start:stop]
        mean = float(weights @ values / weights.sum())
        error = float(weights @ np.abs(values - mean)) / 2 if stop - start > 1 else 0.0
        return error, mean, float(weights.sum()), start, stop

    bins = [measure(0, len(worths))]
    tolerance = _TOLERANCE * bins[0][0] / 2
    while len(bins) < most and bins[-1][0] > tolerance:
        _, mean, _, start, stop = bins.pop()
        cut = start + int(np.clip(np.searchsorted(worths[start:stop], mean), 1, stop - start - 1))
        bins = sorted([*bins, measure(start, cut), measure(cut, stop)])
    errors, means, masses = np.array(bins).T[:3]
    order = np.argsort(means)
    return Points(means[order], masses[order], max(float(errors.max()), tolerance))


def _slices(payoffs: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Each holds little of the chance, of the deviation from the mean, and of its own tail."""
    if len(payoffs) <= 16 * _SLICES:
        return payoffs, chances
    deviations = chances * np.abs(payoffs - chances @ payoffs)
    below, above = np.cumsum(chances), np.cumsum(chances[::-1])[::-1]
    marks = (
        _SLICES * below,
        _SLICES * np.cumsum(deviations) / deviations.sum(),
        8 * np.log(below / above),
    )
    starts = np.flatnonzero(np.diff(np.floor(marks), prepend=-np.inf).any(axis=0))
    masses = np.add.reduceat(chances, starts)
    return np.add.reduceat(chances * payoffs, starts) / masses, masses


def bin_quantiles(distribution: Distribution, worth: Worth) -> Points:
    """Bins between quantiles, narrow in the tails. Those with too great an error are split."""
    steps = np.arange(-3, 3 + _STEP, _STEP)
    within = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
    weights = np.cosh(steps) * within * (1 - within)
    weights /= weights.sum()
    # A bin is a range of chances counted from one end: (is_upper, start, width).
    edges = np.sin(np.linspace(0, np.pi / 4, _FIRST_BINS // 2 + 1)) ** 2
    bins = np.array([(x, *y) for x in (0, 1) for y in zip(edges, np.diff(edges), strict=False)])

    def nodes(bins: Floats) -> tuple[Floats, Floats]:
        found = _quantiles(distribution, bins[:, 0] > 0, bins[:, 1:2] + bins[:, 2:] * within)
        return found, worth(found.ravel()).reshape(found.shape)

    payoffs, worths = nodes(bins)
    while True:
        means, chances = worths @ weights, bins[:, 2] / bins[:, 2].sum()
        errors = chances * (np.abs(worths - means[:, None]) @ weights) / 2
        tolerance = _TOLERANCE * (chances @ np.abs(means - chances @ means))
        coarse = np.flatnonzero((errors > tolerance) & (chances > 4 * _LEAST_CHANCE))
        coarse = coarse[np.argsort(-errors[coarse])][: _MOST_BINS - len(bins)]
        if not coarse.size:
            break
        halves = _halves(bins[coarse])
        try:
            finer = nodes(halves)
        except ValueError:  # a saved utility knows no other payoffs; the error stays as it is
            break
        bins, payoffs, worths = (
            np.vstack((np.delete(old, coarse, axis=0), new))
            for old, new in zip((bins, payoffs, worths), (halves, *finer), strict=True)
        )
    # A very heavy tail has part of the mean beyond the last node, and a jump falls between two.
    missing = distribution.mean() - chances @ (payoffs @ weights)
    extreme = np.argmax(means * math.copysign(1, missing))
    span = np.ptp(payoffs[extreme])
    missing *= np.ptp(worths[extreme]) / span if span else 0
    if tolerance / 100 < abs(missing) and errors.any():
        owner = extreme if errors[extreme] >= abs(missing) / 100 else np.argmax(errors)
        means[owner] += missing / chances[owner]
    return Points(means, chances, float(errors.max() + abs(missing)))


def _halves(bins: Floats) -> Floats:
    """The outermost bins are split unevenly, to reach far into a tail in a few steps."""
    is_upper, start, width = bins.T
    outer = width * np.where(start > 0, 0.5, 0.25)
    return np.hstack(([is_upper, start, outer], [is_upper, start + outer, width - outer])).T


def _quantiles(distribution: Distribution, is_upper: Flags, tails: Floats) -> Floats:
    """Where SciPy cannot resolve so small a tail, the last quantile that it can stands in."""
    found = np.empty_like(tails)
    with np.errstate(all="ignore"):
        for rows, quantile in (~is_upper, distribution.ppf), (is_upper, distribution.isf):
            if rows.any():
                found[rows] = quantile(tails[rows])
    for node in reversed(range(tails.shape[1] - 1)):
        lost = ~np.isfinite(found[:, node]) & (tails[:, node] < 1e-12)
        found[lost, node] = found[lost, node + 1]
    return checks.array(f"the quantiles of {distribution}", found, None)
