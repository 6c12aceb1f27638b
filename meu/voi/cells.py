"""The simulations as a prior on a grid, with an axis for each arm of a study.

Arms are independent given their parameters, so a sum over every joint outcome is one small matrix
product for each arm, whatever the number of rows.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from meu._support.arrays import Floats, Ints
from meu.voi.studies import Summed

# By the number of arms: the most cells along an axis, and the most groups of an arm's totals.
MOST_PER_ARM = {1: 256, 2: 128, 3: 48, 4: 24, 5: 14, 6: 10}
_MOST_LISTED = 4096  # totals, beyond which a distribution function is quicker
_REACH = 7  # standard deviations
# n levels keep most of a normal variable when they lie as the quantiles of one √3 times as wide.
_WIDER = math.sqrt(3)
_SCORES = _WIDER * special.ndtri((np.arange(24) + 0.5) / 24)


def grouping_loss(levels: int) -> float:
    """The share of a normal variable's variance that so many levels lose."""
    return _WIDER * math.pi / 2 / levels**2


def _cut(values: Floats, most: int) -> tuple[Ints, Floats]:
    """Each row's cell, and each cell's mean."""
    ordered = np.sort(values)
    starts = np.flatnonzero(np.append(True, np.diff(ordered) > 0))
    if len(starts) > most:
        shares = special.ndtr(_WIDER * special.ndtri(np.arange(most) / most))
        wanted = ordered[(shares * len(values)).astype(np.intp)]
        # A value that many rows share gets a cell to itself.
        first, after = (np.searchsorted(ordered, wanted, side) for side in ("left", "right"))
        starts = np.union1d(
            first, after[(after - first > len(values) / most) & (after < len(values))]
        )
    means = np.add.reduceat(ordered, starts) / np.diff(starts, append=len(values))
    cells = np.searchsorted(ordered[starts], values, "right") - 1
    return cells, means.clip(ordered[0], ordered[-1])


def contract(tensor: Floats, matrices: Sequence[Floats]) -> Floats:
    """Multiply each axis after the first by its matrix, and flatten those axes."""
    layers = len(tensor)
    for matrix in matrices:
        tensor = tensor.reshape(layers, matrix.shape[1], -1).transpose(0, 2, 1)
        tensor = tensor[:, 0] @ matrix.T if tensor.shape[1] == 1 else tensor @ matrix.T
    return tensor.reshape(layers, -1)


class Cells:
    """`masses` has the chance of each cell, and below it that chance times each fitted gain."""

    def __init__(self, study: Summed, columns: Sequence[Floats], fitted: Floats) -> None:
        rows = fitted.shape[1]
        # What cells lose then stays a small part of the sample's own noise.
        most = min(MOST_PER_ARM[study.arms], round(6.4 * rows**0.25))
        places, self.values = zip(*(_cut(column, most) for column in columns), strict=True)
        self.study, self.shape = study, tuple(map(len, self.values))
        self.of_rows = np.ravel_multi_index(places, self.shape)
        size = math.prod(self.shape)
        sums = [np.bincount(self.of_rows, weights, size) for weights in (None, *fitted)]
        self.masses = np.array(sums) / rows
        self.loss = max(
            float(np.var(column - means[cells]) / (np.var(column) or 1))
            for column, means, cells in zip(columns, self.values, places, strict=True)
        )

    def span(self, arm: int, n: int) -> tuple[float, float]:
        """Totals outside this range have a negligible chance."""
        means, spreads = self.study.moments(arm, self.values[arm])
        reach = _REACH * (math.sqrt(n) * spreads + self.study.is_discrete)
        low, high = float((n * means - reach).min()), float((n * means + reach).max())
        if not self.study.is_discrete:
            return low, high
        return max(math.floor(low), 0), min(math.ceil(high), n * self.study.most)

    def edges(self, arm: int, n: int, groups: int) -> Floats:
        """The last total of each group but the last. Groups are narrow where totals are likely."""
        means, spreads = self.study.moments(arm, self.values[arm])
        likely = np.sort(n * means + math.sqrt(n) * spreads * _SCORES[:, None], axis=None)
        places = np.arange(1, groups) * (len(likely) / groups) - 0.5
        edges = np.interp(places, np.arange(len(likely)), likely)
        if self.study.is_discrete:
            low, high = self.span(arm, n)
            edges = np.unique(np.floor(edges).clip(low, high - 1))
        return np.asarray(edges)

    def chances(self, arm: int, n: int) -> Floats:
        """Outcomes x cells. An outcome is a total or, where those are too many, a run of them."""
        study, values, most = self.study, self.values[arm], MOST_PER_ARM[self.study.arms]
        low, high = self.span(arm, n)
        if not study.is_discrete or high - low >= _MOST_LISTED:
            below = study.at_most(arm, values, n, self.edges(arm, n, most))
            return np.maximum(np.diff(below, axis=0, prepend=0, append=1), 0)
        logs = study.log_chances(arm, values, n, np.arange(low, high + 1.0))
        # The floor keeps out subnormal numbers, which are slow.
        chances = np.exp(np.maximum(logs, -200, out=logs), out=logs)
        if len(chances) > (_MOST_LISTED if study.arms == 1 else most):
            starts = np.append(0, self.edges(arm, n, most) + 1 - low).astype(np.intp)
            chances = np.add.reduceat(chances, starts)
        return chances
