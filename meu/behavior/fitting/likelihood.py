"""What the search needs to know of a model."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints

Terms = tuple[Floats, Floats, Floats]  # log-likelihood, its gradient, minus its Hessian


class Axis(NamedTuple):
    """A parameter. `grid` rises between its bounds, on the scale that the search works in."""

    name: str
    grid: Floats
    inward: Callable[[Any], Any]
    outward: Callable[[Any], Any]


class Likelihood:
    """Rows of data, sorted by group. The first axis is the parameter of interest."""

    axes: tuple[Axis, ...]
    counts: Ints  # of each group's rows

    def terms(self, points: Floats, groups: Ints) -> Terms:
        raise NotImplementedError

    def starts(self) -> list[list[float]]:
        """Points to climb from. One is enough if the first axis holds all the extra peaks."""
        raise NotImplementedError

    def cuts_off(self, axis: int, points: Floats, groups: Ints, fixed: Container[int]) -> Any:
        """Whether it may be another parameter's bound, not the data, that ends an interval here."""
        return np.isin(points[:, 0], self.axes[0].grid[[0, -1]]) & (axis != 0 and 0 not in fixed)

    def rows(self, groups: Ints) -> tuple[Ints, Ints]:
        """The groups' rows, and for each the place of its group in `groups`."""
        counts = self.counts[groups]
        owner = np.repeat(np.arange(len(groups)), counts)
        shift = np.cumsum(self.counts)[groups] - np.cumsum(counts)
        return np.arange(len(owner)) + shift[owner], owner


def totals(
    owner: Ints, size: int, value: Floats, slopes: list[Floats], bend: Callable[[int, int], Floats]
) -> Terms:
    """Sums of the rows' terms over each group."""
    gradient = np.column_stack([np.bincount(owner, x, size) for x in slopes]).astype(np.float64)
    curvature = np.empty((size, len(slopes), len(slopes)))
    for i in range(len(slopes)):
        for j in range(i + 1):
            curvature[:, i, j] = curvature[:, j, i] = np.bincount(owner, bend(i, j), size)
    return np.bincount(owner, value, size).astype(np.float64), gradient, curvature
