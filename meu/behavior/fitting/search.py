"""Maxima and profile-likelihood intervals for many small problems at once.

Each group's search reads only its own rows, so its result is the same in any batch.
"""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints

_GAIN = 1e-7  # of log-likelihood: a step that promises less ends a climb
_STEPS = 150
_ROOT_STEPS = 20
_ROOT_ERROR = 2e-3  # in standard errors
_PEAKS = 3  # grid points from which the maximum is sought
_ROUNDS = 3  # of finding intervals, while doing so turns up a better maximum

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


class Estimates(NamedTuple):
    """On the search's scale. An interval's end is NaN where it reaches the bound."""

    points: Floats  # groups x axes
    log_likelihood: Floats
    intervals: Floats  # groups x axes x 2
    profile: Floats  # groups x the first axis's grid


def estimate(likelihood: Likelihood, fixed: Mapping[int, float], drops: Floats) -> Estimates:
    """`fixed` holds some axes. An interval ends where its group's profile has fallen by `drops`."""
    return _Search(likelihood, fixed, drops).run()


class _Search:
    def __init__(self, likelihood: Likelihood, fixed: Mapping[int, float], drops: Floats) -> None:
        self.likelihood, self.fixed, self.drops = likelihood, fixed, drops
        self.grids = [
            np.array([fixed[i]]) if i in fixed else axis.grid
            for i, axis in enumerate(likelihood.axes)
        ]
        self.low, self.high = np.array([grid[[0, -1]] for grid in self.grids]).T
        self.best = np.zeros((len(drops), len(self.grids)))
        self.top = np.full(len(drops), -np.inf)

    def run(self) -> Estimates:
        groups = everyone = np.arange(len(self.drops))
        points, profile = self._scan(groups)
        ranked = np.argsort(-profile, axis=1, kind="stable")[:, :_PEAKS]
        for place in ranked.T:
            self._climb(points[everyone, place], groups)
        intervals = np.full((*self.best.shape, 2), np.nan)
        for _ in range(_ROUNDS):
            before = self.top[groups]
            intervals[groups, 0] = self._interval(0, groups, points[groups], profile[groups])
            # The other parameters can go furthest where the first is at an end of its own range.
            inside = profile[groups] >= (before - self.drops[groups])[:, None]
            ends = inside.argmax(axis=1), -1 - inside[:, ::-1].argmax(axis=1)
            seeds = [self.best[groups], *(points[groups, end] for end in ends)]
            for axis in range(1, len(self.grids)):
                intervals[groups, axis] = self._interval(
                    axis, groups, *self._at_bounds(axis, groups, seeds)
                )
            groups = groups[self.top[groups] > before + 1e-3]
            if not groups.size:
                break
            self._climb(self.best[groups], groups)
        return Estimates(self.best, self.top, intervals, profile)

    def _scan(self, groups: Ints) -> tuple[Floats, Floats]:
        """The best point at each value of the first axis, and its log-likelihood."""
        starts = [np.tile(start, (len(groups), 1)) for start in self.likelihood.starts()]
        found: list[tuple[Floats, Floats]] = []
        for value in self.grids[0]:
            warm = [found[-1][0]] if found else []
            found.append(
                self._best_of(
                    warm if warm and len(starts) == 1 else warm + starts, groups, 0, value
                )
            )
        return np.stack([x for x, _ in found], axis=1), np.column_stack([y for _, y in found])

    def _at_bounds(self, axis: int, groups: Ints, seeds: list[Floats]) -> tuple[Floats, Floats]:
        found = [self._best_of(seeds, groups, axis, end) for end in self.grids[axis][[0, -1]]]
        return np.stack([x for x, _ in found], axis=1), np.column_stack([y for _, y in found])

    def _best_of(
        self, starts: list[Floats], groups: Ints, axis: int, value: Any
    ) -> tuple[Floats, Floats]:
        points = np.stack(starts)
        points[:, :, axis] = value
        flat, heights = self._climb(np.vstack(list(points)), np.tile(groups, len(starts)), axis)
        best = heights.reshape(len(starts), -1).argmax(axis=0) * len(groups) + np.arange(
            len(groups)
        )
        return flat[best], heights[best]

    def _interval(self, axis: int, groups: Ints, points: Floats, heights: Floats) -> Floats:
        """The outermost crossings, given points of the profile from one bound to the other."""
        ends = np.full((len(groups), 2), np.nan)
        if axis in self.fixed:
            return ends
        points = np.concatenate((points, self.best[groups, None]), axis=1)
        heights = np.column_stack((heights, self.top[groups]))
        inside = heights >= (self.top - self.drops)[groups, None]
        for side, sign in enumerate((-1, 1)):
            reach = sign * points[:, :, axis]
            near = np.where(inside, reach, -np.inf).argmax(axis=1)
            beyond = reach > np.take_along_axis(reach, near[:, None], 1)
            far, some = np.where(beyond, reach, np.inf).argmin(axis=1), beyond.any(axis=1)
            pair = np.flatnonzero(some)[:, None], np.column_stack((near, far))[some]
            ends[some, side] = self._cross(axis, groups[some], points[pair], heights[pair])
        return ends

    def _cross(self, axis: int, groups: Ints, points: Floats, heights: Floats) -> Floats:
        """False position on the root of the deviance, from a point inside and one outside."""
        top, limit = self.top[groups], np.sqrt(2 * self.drops[groups])
        excess = np.sqrt(2 * (top[:, None] - heights).clip(0)) - limit[:, None]
        values, left, last = np.empty(len(groups)), np.arange(len(groups)), np.full(len(groups), -1)
        for _ in range(_ROOT_STEPS):
            if not left.size:
                break
            (near, far), (below, above) = points[left, :, axis].T, excess[left].T
            share = -below / np.maximum(above - below, 1e-12)
            values[left] = near + (far - near) * share.clip(0.02, 0.98)
            starts = [points[left, 0], points[left, 1]]
            found, height = self._best_of(starts, groups[left], axis, values[left])
            error = np.sqrt(2 * (top[left] - height).clip(0)) - limit[left]
            side = (error > 0).astype(np.int64)
            excess[left, 1 - side] /= np.where(side == last[left], 2, 1)
            points[left, side], excess[left, side], last[left] = found, error, side
            values[left[self.likelihood.cuts_off(axis, found, groups[left], self.fixed)]] = np.nan
            left = left[(abs(error) > _ROOT_ERROR) & (abs(far - near) > 1e-6)]
        return values

    def _climb(
        self, points: Floats, groups: Ints, held: int | None = None
    ) -> tuple[Floats, Floats]:
        """Newton's method within the bounds and a trust radius."""
        points = points.clip(self.low, self.high)
        free = (self.low < self.high) & (np.arange(len(self.low)) != held)
        height, slope, bend = self.likelihood.terms(points, groups)
        radius, left = np.ones(len(groups)), np.arange(len(groups))
        for _ in range(_STEPS):
            at, uphill = points[left], slope[left]
            moving = free & np.where(uphill > 0, at < self.high, at > self.low)
            uphill = uphill * moving
            bends, axes = np.linalg.eigh(bend[left] * (moving[:, :, None] & moving[:, None]))
            along = (axes * uphill[:, :, None]).sum(axis=1)
            lengths = along / np.maximum(abs(bends) + 1e-12, abs(along) / radius[left, None])
            going = (along * lengths).sum(axis=1) > _GAIN
            if not going.any():
                break
            step = (axes * lengths[:, None]).sum(axis=2) * moving
            left, tried = left[going], (at + step)[going].clip(self.low, self.high)
            new = self.likelihood.terms(tried, groups[left])
            better = new[0] > height[left]
            radius[left] = abs(lengths[going]).max(axis=1) * np.where(better, 3, 0.25)
            radius[left] = np.where(better, radius[left].clip(0.05, 8), radius[left])
            for kept, fresh in zip((points, height, slope, bend), (tried, *new), strict=True):
                kept[left[better]] = fresh[better]
        order = np.argsort(height, kind="stable")
        order = order[height[order] > self.top[groups[order]]][::-1]
        records = order[np.unique(groups[order], return_index=True)[1]]
        self.best[groups[records]], self.top[groups[records]] = points[records], height[records]
        return points, height
