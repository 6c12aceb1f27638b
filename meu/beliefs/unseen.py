"""The distribution of a payoff that has not been seen yet, as finitely many points."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.distributions import Distribution, is_distribution
from meu._support.frozen import brief

_BINS = 48
_MOST_POINTS = 400  # a discrete distribution with more is binned too
_TAIL = 1e-13
_STEP = 0.25  # of the tanh-sinh rule within a bin, whose nodes come within 1e-14 of its ends


class Points(NamedTuple):
    values: Floats
    chances: Floats
    error: float  # about the most by which E max(x, t) can differ from the distribution's


def read_unseen(given: Any) -> tuple[float, ...] | Distribution:
    """A tuple of equally likely payoffs, or their distribution."""
    if not is_distribution(given):
        return tuple(checks.array("unseen_payoffs", given).tolist())
    distribution = Distribution("unseen_payoffs", given)
    if not math.isfinite(distribution.mean()):
        raise ValueError(f"unseen_payoffs must have a finite mean, got {distribution}")
    return distribution


def describe(unseen: Any) -> str:
    return brief(Distribution("unseen_payoffs", unseen) if is_distribution(unseen) else unseen)


def as_points(unseen: Any, worth: Callable[[Floats], Floats]) -> Points:
    """The distribution of `worth(payoff)`. Each bin keeps its mean, and the tails' are narrow."""
    if isinstance(unseen, tuple):
        values, repeats = np.unique(unseen, return_counts=True)
        return Points(worth(values), repeats / len(unseen), 0.0)
    unseen = Distribution("unseen_payoffs", unseen)
    if unseen.discrete and (points := _support(unseen)) is not None:
        chances = np.exp(unseen.log_density(points))
        return Points(worth(points[chances > 0]), chances[chances > 0] / chances.sum(), 0.0)
    edges = np.sin(np.linspace(0, np.pi / 4, _BINS // 2 + 1)) ** 2
    steps = np.arange(-3, 3 + _STEP, _STEP)
    within = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
    weights = np.cosh(steps) * within * (1 - within)
    weights /= weights.sum()
    widths = np.diff(edges)
    tails = edges[:-1, None] + widths[:, None] * within
    payoffs = checks.array("unseen_payoffs", [unseen.ppf(tails), unseen.isf(tails)], None)
    worths = worth(payoffs.ravel()).reshape(_BINS, -1)
    means, chances = worths @ weights, np.tile(widths, 2) / (2 * widths.sum())
    error = (chances * (np.abs(worths - means[:, None]) @ weights)).max() / 2
    return Points(means, chances, float(error))


def _support(unseen: Distribution) -> Floats | None:
    if unseen.table is not None:
        return unseen.table[0]
    low, high = unseen.unshifted().ppf([_TAIL, 1 - _TAIL])
    return np.arange(low, high + 0.5) + unseen.loc if high - low < _MOST_POINTS else None
