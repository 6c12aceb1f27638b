"""Maxima and profile-likelihood confidence sets for many small problems at once.

A confidence set holds the values at which the profile is above a cut-off. Each of its pieces has a
peak, so the search finds the peaks, samples the profile at and between them, and then finds every
crossing of the cut-off. Each group's search reads only its own rows, so its result is the same in
any batch.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting.likelihood import Likelihood
from meu.behavior.fitting.samples import Samples

_GAIN = 1e-7  # of log-likelihood: a step that promises less ends a climb
_LEVEL = 1e-3  # of log-likelihood: a smaller rise is no new peak
_SAME_PEAK = 0.05  # on the search's scale
_STEPS = 150
_ROOT_STEPS = 20
_ROOT_ERROR = 2e-3  # in standard errors
_BEST_POINTS = 3  # of the grid, from which the maximum is first sought
_HALVINGS = 4  # of the cells beside a turn of the profile that may hide a crossing
_ROUNDS = 3  # of finding the sets, while doing so turns up a better maximum


class Estimates(NamedTuple):
    """On the search's scale. A piece's end is NaN where it reaches a bound."""

    points: Floats  # groups x axes
    log_likelihood: Floats
    pieces: Floats  # rows of (group, axis, low, high), rising within each group and axis
    profile: Floats  # rows of (group, value of the first axis, log-likelihood)


def estimate(likelihood: Likelihood, fixed: Mapping[int, float], drops: Floats) -> Estimates:
    """`fixed` holds some axes. A group's cut-off is its maximum less its entry in `drops`."""
    return _Search(likelihood, fixed, drops).run()


def joined(batches: Sequence[Estimates]) -> Estimates:
    """With the groups numbered on."""
    parts, before = [], 0
    for own in batches:
        pieces, profile = own.pieces.copy(), own.profile.copy()
        pieces[:, 0] += before
        profile[:, 0] += before
        parts.append(own._replace(pieces=pieces, profile=profile))
        before += len(own.points)
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))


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
        groups = np.arange(len(self.drops))
        profile = self._scan(groups)
        peaks = self._peaks(profile)
        pieces = np.zeros((0, 4))
        for rounds_left in reversed(range(_ROUNDS)):
            before = self.top[groups]
            own, found = self._sets(groups, profile.of(groups), peaks.of(groups))
            profile = profile.plus(own)
            pieces = np.vstack((pieces[~np.isin(pieces[:, 0], groups)], found))
            groups = groups[self.top[groups] > before + _LEVEL]
            if not groups.size or not rounds_left:
                break
            peaks = peaks.plus(self._climb(self.best[groups], groups))
        profile = profile.plus(self._maxima(np.arange(len(self.drops)))).along(0)
        curve = np.column_stack((profile.groups, profile.points[:, 0], profile.heights))
        return Estimates(self.best, self.top, pieces, curve.astype(np.float64))

    def _maxima(self, groups: Ints) -> Samples:
        return Samples(groups, self.best[groups], self.top[groups])

    def _above_cutoff(self, samples: Samples) -> Floats:
        return np.asarray(samples.heights - (self.top - self.drops)[samples.groups])

    def _scan(self, groups: Ints) -> Samples:
        """The best point at each value of the first axis's grid."""
        starts = [np.tile(start, (len(groups), 1)) for start in self.likelihood.starts()]
        found: list[Samples] = []
        for value in self.grids[0]:
            warm = [found[-1].points] if found else []
            tried = warm if warm and len(starts) == 1 else warm + starts
            found.append(self._profile_at(0, groups, np.full(len(groups), value), tried))
        return found[0].plus(*found[1:]).along(0)

    def _peaks(self, scan: Samples) -> Samples:
        """The maximum, and the local maxima that may be above the cut-off."""
        size, groups = len(self.grids[0]), np.arange(len(self.drops))
        ranked = np.argsort(-scan.heights.reshape(-1, size), axis=1, kind="stable")
        best = scan.take((ranked[:, :_BEST_POINTS] + size * groups[:, None]).ravel())
        self._climb(best.points, best.groups)
        left, right = scan.rises()
        # A concave peak is no further above its best grid point than that is above a neighbour.
        may_reach = self._above_cutoff(scan) + np.fmax(left, right).clip(0) + 1 > 0
        rows = np.flatnonzero(~(left <= _LEVEL) & ~(right < -_LEVEL) & may_reach)
        span = self.grids[0][(rows % size + np.array([[-1], [1]])).clip(0, size - 1)]
        peaks = self._climb(scan.points[rows], scan.groups[rows], span=span)
        if len(starts := self.likelihood.starts()) > 1:
            # The other axes have peaks of their own, which the scan hides below the highest.
            for start in starts:
                points = np.tile(start, (len(groups), 1))
                points[:, 0] = self.best[:, 0]
                peaks = peaks.plus(self._climb(self._climb(points, groups, 0).points, groups))
        return peaks

    def _sets(self, groups: Ints, profile: Samples, peaks: Samples) -> tuple[Samples, Floats]:
        """The first axis's profile, sampled further, and the pieces of every free axis."""
        peaks = peaks.plus(self._maxima(groups))
        profile, pieces = profile.plus(peaks).along(0), [np.zeros((0, 4))]
        if 0 not in self.fixed:
            profile = self._halved(0, profile, None)
            ends, found = self._pieces(0, profile, None)
            profile = profile.plus(ends)
            pieces.append(found)
        peaks = peaks.take(self._above_cutoff(peaks) >= 0).distinct(_SAME_PEAK)
        inside = profile.take(self._above_cutoff(profile) >= 0).along(0)
        # With one peak at each value of the first axis, another has gaps only if the first has.
        splits = np.bincount(pieces[-1][:, 0].astype(np.int64), minlength=len(self.drops)) > 1
        splits |= len(self.likelihood.starts()) > 1
        for axis in sorted(set(range(1, len(self.grids))) - set(self.fixed)):
            samples = self._other_profile(axis, groups, inside, peaks, splits)
            pieces.append(self._pieces(axis, samples, peaks)[1])
        return profile, np.vstack(pieces)

    def _other_profile(
        self, axis: int, groups: Ints, inside: Samples, peaks: Samples, splits: NDArray[np.bool_]
    ) -> Samples:
        """At the axis's bounds, at its furthest points known to be inside, and among the peaks."""
        inside = inside.plus(self._maxima(groups))
        seeds = [
            own.points[end]
            for own in (inside.along(0), inside.along(axis))
            for end in (own.firsts(), own.lasts())
        ]
        samples = peaks.along(axis)
        for _ in range(2):
            cells = np.flatnonzero(~samples.lasts() & splits[samples.groups])
            samples = self._split(axis, samples, cells, peaks)
        further = [self._climb(points, groups, axis) for points in seeds[2:]]
        for end, furthest in zip(self.grids[axis][[0, -1]], seeds[2:], strict=True):
            values = np.full(len(groups), end)
            further.append(self._profile_at(axis, groups, values, [*seeds[:2], furthest], peaks))
        return self._halved(axis, samples.plus(self._maxima(groups), *further).along(axis), peaks)

    def _profile_at(
        self,
        axis: int,
        groups: Ints,
        values: Floats,
        starts: list[Floats],
        peaks: Samples | None = None,
    ) -> Samples:
        """The best that is reached with the axis held, from each start and each of the peaks."""
        owner, points = np.tile(np.arange(len(groups)), len(starts)), np.vstack(starts)
        if peaks is not None:
            first, last = (np.searchsorted(peaks.groups, groups, x) for x in ("left", "right"))
            more = np.repeat(np.arange(len(groups)), last - first)
            rows = np.arange(len(more)) + (last - np.cumsum(last - first))[more]
            owner, points = np.concatenate((owner, more)), np.vstack((points, peaks.points[rows]))
        points[:, axis] = values[owner]
        found = self._climb(points, groups[owner], axis)
        order = np.lexsort((-found.heights, owner))
        return found.take(order[np.diff(owner[order], prepend=-1) != 0])

    def _split(self, axis: int, samples: Samples, cells: Ints, peaks: Samples | None) -> Samples:
        """With a sample more halfway from each of `cells` to the next."""
        sides = [samples.points[cells], samples.points[cells + 1]]
        middles = (sides[0][:, axis] + sides[1][:, axis]) / 2
        found = self._profile_at(axis, samples.groups[cells], middles, sides, peaks)
        return samples.plus(found).along(axis)

    def _halved(self, axis: int, samples: Samples, peaks: Samples | None) -> Samples:
        """Sampled more finely where the profile nears the cut-off and turns back."""
        for _ in range(_HALVINGS):
            above = self._above_cutoff(samples)
            left, right = np.where(above >= 0, -1, 1) * np.array(samples.rises())
            turns = (np.minimum(left, right) >= 0) & (abs(above) < 2 * np.maximum(left, right))
            rows = np.flatnonzero(turns)
            if not rows.size:
                break
            samples = self._split(axis, samples, np.union1d(rows - 1, rows), peaks)
        return samples

    def _pieces(self, axis: int, samples: Samples, peaks: Samples | None) -> tuple[Samples, Floats]:
        """The crossings of a profile sampled from bound to bound, and the pieces that they end."""
        inside = self._above_cutoff(samples) >= 0
        # A better maximum may have turned up since. The next round then sees to that group.
        tops = np.maximum.reduceat(samples.heights, np.flatnonzero(samples.firsts()))
        inside |= samples.heights == tops[np.cumsum(samples.firsts()) - 1]
        firsts, lasts = samples.firsts(), samples.lasts()
        opens = np.flatnonzero(inside & (firsts | ~np.roll(inside, 1)))
        closes = np.flatnonzero(inside & (lasts | ~np.roll(inside, -1)))
        near, far = np.concatenate((opens, closes)), np.concatenate((opens - 1, closes + 1))
        crosses = ~np.concatenate((firsts[opens], lasts[closes]))
        ends = self._cross(axis, samples, np.column_stack((near, far))[crosses], peaks)
        values = np.full(len(near), np.nan)
        if crosses.any():
            unsure = self.likelihood.cuts_off(axis, ends.points, ends.groups, self.fixed)
            values[crosses] = np.where(unsure, np.nan, ends.points[:, axis])
        (low, high), groups = values.reshape(2, -1), samples.groups[opens]
        # A gap that is owed to another parameter's bound is none.
        apart = (np.diff(groups) != 0) | ~np.isnan(low[1:] + high[:-1])
        first, last = np.append(True, apart), np.append(apart, True)
        pieces = groups[first], np.full(first.sum(), axis), low[first], high[last]
        return ends, np.column_stack(pieces)

    def _cross(self, axis: int, samples: Samples, pairs: Ints, peaks: Samples | None) -> Samples:
        """False position on the root of the deviance, from a sample inside and one outside."""
        ends, points = samples.take(pairs[:, 0]), samples.points[pairs]
        groups = ends.groups
        top, limit = self.top[groups], np.sqrt(2 * self.drops[groups])
        excess = np.sqrt(2 * (top[:, None] - samples.heights[pairs]).clip(0)) - limit[:, None]
        left, last = np.arange(len(groups)), np.full(len(groups), -1)
        for _ in range(_ROOT_STEPS):
            if not left.size:
                break
            (near, far), (below, above) = points[left, :, axis].T, excess[left].T
            share = -below / np.maximum(above - below, 1e-12)
            values = near + (far - near) * share.clip(0.02, 0.98)
            starts = [points[left, 0], points[left, 1]]
            _, found, height = self._profile_at(axis, groups[left], values, starts, peaks)
            error = np.sqrt(2 * (top[left] - height).clip(0)) - limit[left]
            side = (error > 0).astype(np.int64)
            excess[left, 1 - side] /= np.where(side == last[left], 2, 1)
            points[left, side], excess[left, side], last[left] = found, error, side
            ends.points[left], ends.heights[left] = found, height
            left = left[(abs(error) > _ROOT_ERROR) & (abs(far - near) > 1e-6)]
        return ends

    def _climb(
        self, points: Floats, groups: Ints, held: int | None = None, span: Floats | None = None
    ) -> Samples:
        """Newton's method within the bounds, a trust radius, and a `span` of the first axis."""
        if not groups.size:
            return Samples(groups, points, np.zeros(0))
        low, high = (np.tile(bound, (len(groups), 1)) for bound in (self.low, self.high))
        if span is not None:
            low[:, 0], high[:, 0] = span
        points = points.clip(low, high)
        free = (self.low < self.high) & (np.arange(len(self.low)) != held)
        height, slope, bend = self.likelihood.terms(points, groups)
        radius, left = np.ones(len(groups)), np.arange(len(groups))
        for _ in range(_STEPS):
            at, uphill = points[left], slope[left]
            moving = free & np.where(uphill > 0, at < high[left], at > low[left])
            uphill = uphill * moving
            bends, axes = np.linalg.eigh(bend[left] * (moving[:, :, None] & moving[:, None]))
            along = (axes * uphill[:, :, None]).sum(axis=1)
            lengths = along / np.maximum(abs(bends) + 1e-12, abs(along) / radius[left, None])
            going = (along * lengths).sum(axis=1) > _GAIN
            if not going.any():
                break
            step = (axes * lengths[:, None]).sum(axis=2) * moving
            left, tried = left[going], (at + step).clip(low[left], high[left])[going]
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
        return Samples(groups, points, height)
