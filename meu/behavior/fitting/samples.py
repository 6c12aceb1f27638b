"""Points at which a likelihood is known, any number of them for each group."""

from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints


class Samples(NamedTuple):
    groups: Ints
    points: Floats  # samples x axes
    heights: Floats  # log-likelihoods

    def take(self, rows: Any) -> "Samples":
        return Samples(self.groups[rows], self.points[rows], self.heights[rows])

    def of(self, groups: Ints) -> "Samples":
        return self.take(np.isin(self.groups, groups))

    def plus(self, *others: "Samples") -> "Samples":
        return Samples(*map(np.concatenate, zip(self, *others, strict=True)))

    def along(self, axis: int) -> "Samples":
        """Sorted by group and then by the axis, with the highest of those at one value."""
        own = self.take(np.lexsort((-self.heights, self.points[:, axis], self.groups)))
        return own.take(own.firsts() | (np.diff(own.points[:, axis], prepend=np.nan) != 0))

    def distinct(self, within: float) -> "Samples":
        """Sorted by group, with the highest of those that round to one point."""
        own = self.take(np.argsort(-self.heights, kind="stable"))
        keys = np.column_stack((own.groups, np.round(own.points / within) + 0.0))
        return own.take(np.unique(keys, axis=0, return_index=True)[1])

    def firsts(self) -> Any:
        """Of sorted samples, whether each is its group's first."""
        return np.diff(self.groups, prepend=-1) != 0

    def lasts(self) -> Any:
        return np.diff(self.groups, append=-1) != 0

    def rises(self) -> tuple[Floats, Floats]:
        """Of sorted samples, how far each is above the one before, and the next. NaN at an end."""
        steps = np.diff(self.heights, prepend=np.nan, append=np.nan)
        return (
            np.where(self.firsts(), np.nan, steps[:-1]),
            np.where(self.lasts(), np.nan, -steps[1:]),
        )
