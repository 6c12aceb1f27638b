"""The fixed numbers of draws from two normal options, or from one against sure ones.

EVSI grows with the variance of the posterior difference of means, which is a concave sum over the
options. So each total has one best split, in closed form, and only totals are searched. Where
the options' costs differ that split need not be best, and boxes of pairs are searched instead.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import LinearCost
from meu.design import Design
from meu.designs.boxes import search_boxes
from meu.designs.normal import NormalDesign
from meu.designs.totals import best_split_values
from meu.models.normal import Estimator, option_value
from meu.models.normal_choice import NormalChoiceModel
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.settings import Settings
from meu.utilities import MeanPayoff

_MOST_TOTALS = 100_000_000
_CHUNK = 2**13  # totals valued at once, at about 500 bytes each
_JUMPS = _CHUNK * 2 ** np.arange(41, dtype=np.int64)


def against_sure(problem: Choice) -> Problem:
    """One normal option against sure ones, as take-or-leave."""
    model = problem.model
    assert isinstance(model, NormalChoiceModel)
    (belief,) = model.beliefs.values()
    return Problem(belief, MeanPayoff(max(model.sure.values())), problem.schedule)


def _too_far() -> limits.ProblemTooLarge:
    return limits.ProblemTooLarge(
        f"proving the best pair needs a search beyond {_MOST_TOTALS:,} draws; "
        "raise the cost, or set a horizon of at most that"
    )


class NormalChoiceDesign(Design):
    """`n` has an entry for each option, and so has the last axis of the `sizes` for a curve.

    Drawing from both options pays for one switch. `near_optimal` is a range of totals.
    """

    problem: Choice
    n: tuple[int, ...]
    _model: NormalChoiceModel
    _lead: float
    _single: NormalDesign | None

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, NormalChoiceModel)
        self._pose(problem, settings)
        beliefs = model.beliefs.values()
        means = sorted([*(belief.mean for belief in beliefs), *sorted(model.sure.values())[-1:]])
        lead = means[1] - means[0]
        self._set(
            value_now=means[1],
            evpi=float(option_value(lead, math.hypot(*(belief.sd for belief in beliefs)))),
            _model=model,
            _lead=lead,
            _single=NormalDesign(against_sure(problem), settings, report) if model.sure else None,
        )
        n = np.zeros(model.size, np.int64)
        if self._single is not None:
            n[list(model.beliefs)] = self._single.n
        else:
            best, tie = 0.0, self._tie
            for sizes, net in self._contenders():
                if net.max() > best + tie:
                    best, n = net.max(), sizes[np.argmax(net >= net.max() - tie)]
        evsi = float(self._evsi(n))
        enbs = evsi - float(self._costs(n))
        self._set(n=tuple(n.tolist()), evsi=evsi, enbs=enbs, value=self.value_now + enbs)

    @property
    def _tie(self) -> float:
        return 1e-15 * self.evpi

    def _candidates(self, totals: Ints) -> Ints:
        """For each total, the four splits that may be best."""
        a, b = self._model.beliefs.values()
        # At the margin a draw removes (noise_sd / (prior_draws + n))**2 from either option.
        even = a.noise_sd * (totals + b.prior_draws) - b.noise_sd * a.prior_draws
        even = np.floor(even / (a.noise_sd + b.noise_sd))
        mixed = [np.clip(even + up, np.minimum(totals, 1), (totals - 1).clip(0)) for up in (1, 0)]
        first = np.column_stack((totals, *mixed, 0 * totals)).astype(np.int64)
        first[:, 1:3] = np.minimum(first[:, 1:3], totals[:, None])
        return np.stack((first, totals[:, None] - first), axis=-1).reshape(-1, 2)

    def _skip(self, start: int, cap: int, floor: float) -> int:
        """The next total that may net `floor`, as no total's EVSI exceeds that of a larger one."""
        while start <= cap:
            ends = np.minimum(start + _JUMPS, cap)
            sizes = self._candidates(ends)
            gross = self._evsi(sizes) - self.problem.switch_cost * sizes.all(axis=1)
            most = gross.reshape(len(ends), -1).max(axis=1)
            cleared = int(ends[most - self._schedule.total(start) < floor].max(initial=-1))
            if cleared < 0:
                break
            start = cleared + 1
        return start

    def _contenders(self, loss: float | None = None) -> Iterable[tuple[Ints, Floats]]:
        """Pairs by rising total, and their net gains. They hold the best pair or, with a `loss`,
        the least and the greatest that come within it."""
        if not self.problem.surcharges.any():
            return self._splits(loss or 0.0)
        cap = checks.MAX_COUNT if self.horizon is None else self.horizon
        floor = None if loss is None else self.enbs - loss
        budget = self.evpi - (floor or 0.0)
        most = limits.largest(lambda n: self._schedule.total(n) <= budget, cap)
        return [search_boxes(self._evsi, self._costs, most, floor, self._tie, self._max_memory)]

    def _splits(self, loss: float) -> Iterator[tuple[Ints, Floats]]:
        """The splits that may be best, by rising total, until none can come within `loss`."""
        cap = checks.MAX_COUNT if self.horizon is None else self.horizon
        start, best, foreseen, may_skip = 0, 0.0, 0.0, isinstance(self._schedule, LinearCost)
        while start <= cap and self.evpi - self._schedule.total(start) >= best - loss:
            if may_skip and start > _CHUNK:
                if start <= 2 * _CHUNK:  # the best of a coarse look lets the rest be skipped
                    sizes = self._candidates(np.geomspace(1, cap - 1, _CHUNK).astype(np.int64))
                    nets = self._evsi(sizes) - self._costs(sizes)
                    if sizes[nets.argmax()].sum() > _MOST_TOTALS and nets.max() > best + self._tie:
                        raise _too_far()
                    foreseen = nets.max()
                start = self._skip(start, cap, max(best, foreseen) - loss - 1e-14 * self.evpi)
                if start > cap:
                    return
            if start > _MOST_TOTALS:
                raise _too_far()
            stop = min(start + min(start + 64, _CHUNK), cap + 1)
            sizes = self._candidates(np.arange(start, stop))
            net = self._evsi(sizes) - self._costs(sizes)
            yield sizes, net
            start, best = stop, max(best, net.max())
            if not loss and self.evpi - self._schedule.total(start) <= best + self._tie:
                return

    def _sizes(self, sizes: ArrayLike) -> Ints:
        sizes = checks.counts("sizes", self.problem._option_columns("sizes", sizes))
        if sizes.shape[-1:] != (self._model.size,):
            raise ValueError(
                f"sizes must have one entry for each of the {self._model.size} options, "
                f"got shape {sizes.shape}"
            )
        if sizes[..., list(self._model.sure)].any():
            raise ValueError("a sure option cannot be drawn from, so its size must be 0")
        super()._sizes(sizes.sum(axis=-1))
        return sizes

    def _evsi(self, sizes: Ints) -> Floats:
        beliefs = self._model.beliefs.items()
        sds = [belief.sd * np.sqrt(belief.learned(sizes[..., i])) for i, belief in beliefs]
        return option_value(self._lead, np.hypot.reduce(sds))

    def _costs(self, sizes: Ints) -> Any:
        switches = np.count_nonzero(sizes, axis=-1) > 1
        surcharges = sizes[..., list(self._model.beliefs)] @ self.problem.surcharges
        extras = self.problem.switch_cost * switches + surcharges
        return self._schedule.total(sizes.sum(axis=-1)) + extras

    def evsi_curve(self, sizes: ArrayLike) -> Floats:
        return self._evsi(self._sizes(sizes))[()]

    def curve(self, sizes: ArrayLike) -> Floats:
        """The value of each tuple of sizes, net of its cost; or of each total in a `range`."""
        if isinstance(sizes, range):
            return best_split_values(self, sizes)
        sizes = self._sizes(sizes)
        values: Floats = self.value_now + (self._evsi(sizes) - self._costs(sizes))
        return values

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        if self._single is not None:
            return self._single._near_optimal(loss)
        first = last = sum(self.n)
        for sizes, net in self._contenders(loss):
            near = sizes[net >= self.enbs - loss - 1e-14 * self.evsi].sum(axis=1)
            first, last = int(near.min(initial=first)), int(near.max(initial=last))
        return first, last

    def best_acts(self, n: Any = None) -> Any:
        """With no draws, a list of the one option to choose. Otherwise, for each option, the
        function from the mean of its payoffs to its value; choose the greatest."""
        sizes = self._sizes(self.n if n is None else n).tolist()
        rules = {i: Estimator(payoff, 0.0) for i, payoff in self._model.sure.items()}
        for i, belief in self._model.beliefs.items():
            rules[i] = Estimator(belief.left(sizes[i]) * belief.mean, belief.learned(sizes[i]))
        named = {label: rules[i] for i, label in enumerate(self.problem.labels)}
        return named if any(sizes) else [max(named, key=lambda label: named[label].intercept)]
