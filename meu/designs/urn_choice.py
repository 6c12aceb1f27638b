"""The best number of draws from each of several options with Dirichlet beliefs."""

import heapq
import itertools
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE
from meu.design import Design
from meu.designs.totals import best_split_values
from meu.models.finite import splits
from meu.models.urn_information import perfect_information
from meu.models.urns import Urn, UrnModel
from meu.problems.choice import Choice
from meu.settings import Settings

Sizes = tuple[int, ...]
_MOST_MEANS = 2e7  # in one law


def mean_law(urn: Urn, n: int, max_memory: float) -> tuple[Floats, Floats]:
    """The posterior means that n draws can give, rising, and the chance of at most each."""
    # Deal the draws to one payoff after another, and merge the ways that agree so far.
    left, sums, chances = np.array([n]), np.zeros(1), np.ones(1)
    later = np.cumsum(urn.shapes[::-1])[::-1]
    for j, worth in enumerate(urn.worths[:-1].tolist()):
        size = float((left + 1).sum())
        if size > _MOST_MEANS or 100 * size > max_memory:
            raise limits.ProblemTooLarge(
                f"the value of {n:,} draws from one option needs {size:.3g} sums of payoffs; "
                "raise the cost, pool payoffs, or set a lower horizon"
            )
        rows = {k: _core.betabinom_row(k, urn.shapes[j], later[j + 1]) for k in set(left.tolist())}
        ways = np.repeat(np.arange(len(left)), left + 1)
        dealt = np.arange(len(ways)) - (np.cumsum(left + 1) - left - 1)[ways]
        chances = chances[ways] * np.concatenate([rows[k] for k in left.tolist()])
        left, sums = left[ways] - dealt, sums[ways] + worth * dealt
        if j == len(urn.worths) - 2:
            left, sums = 0 * left, sums + urn.worths[-1] * left
        order = np.lexsort((sums, left))
        left, sums = left[order], sums[order]
        starts = np.flatnonzero(np.append(True, (np.diff(left) != 0) | (np.diff(sums) != 0)))
        left, sums, chances = left[starts], sums[starts], np.add.reduceat(chances[order], starts)
    return (urn.shapes @ urn.worths + sums) / (later[0] + n), np.cumsum(chances) / chances.sum()


class UrnChoiceDesign(Design):
    """`n` has the draws from each option. Each option drawn after the first costs one switch."""

    problem: Choice
    n: Sizes
    switches: int
    evpi_error: float  # `evpi` alone comes from quadrature
    _model: UrnModel
    _now: float
    _laws: dict[tuple[int, int], tuple[Floats, Floats]]

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, UrnModel)
        self._pose(problem, settings)
        now = float(model.means(model.root).max())
        evpi, error = perfect_information(model)
        self._set(
            value_now=model.offset + now,
            evpi=evpi,
            evpi_error=error,
            _model=model,
            _now=now,
            _laws={},
        )
        best = min(self._search(0.0, report), key=lambda sizes: (sum(sizes), [-n for n in sizes]))
        by_option = dict(zip((urn.option for urn in model.arms), best, strict=True))
        evsi = self._evsi_of(best)
        enbs = evsi - self._cost(best)
        n = tuple(by_option.get(option, 0) for option in range(model.size))
        self._set(n=n, evsi=evsi, enbs=enbs, value=self.value_now + enbs)
        self._set(switches=max(int(np.count_nonzero(n)) - 1, 0))
        self._laws.clear()

    def _law(self, urn: int, n: int) -> tuple[Floats, Floats]:
        if (urn, n) not in self._laws:
            if 64 * sum(len(means) for means, _ in self._laws.values()) > self._max_memory:
                self._laws.clear()
            self._laws[urn, n] = mean_law(self._model.arms[urn], n, self._max_memory)
        return self._laws[urn, n]

    def _evsi_of(self, sizes: Sizes) -> float:
        laws = [self._law(urn, n) for urn, n in enumerate(sizes)]
        floor = max([*self._model.sure.values(), *(means[0] for means, _ in laws)])
        points = np.concatenate([[floor], *(means[means > floor] for means, _ in laws)])
        points.sort(kind="stable")
        below = np.ones(len(points) - 1)
        for means, at_most in laws:
            below *= at_most[np.searchsorted(means, points[:-1], side="right") - 1]
        evsi = float(floor - self._now + np.diff(points) @ (1 - below))
        return evsi if evsi > self._model.noise else 0.0

    def _cost(self, sizes: Sizes) -> float:
        switches = max(int(np.count_nonzero(sizes)) - 1, 0)
        extras = self.problem.switch_cost * switches + self.problem.surcharges @ sizes
        return float(self._schedule.total(sum(sizes)) + extras)

    def _search(self, slack: float, report: Report | None = None) -> list[Sizes]:
        """All sizes within `slack` of the best, by branch and bound: EVSI never falls.

        A box of sizes that is open above is bounded by EVPI."""
        cap = math.inf if self.horizon is None else self.horizon
        urns, found, best = len(self._model.arms), [], 0.0
        slack += self._model.noise + COST_TIE * self.evpi
        limit = self.evpi * (1 + 1e-4) + 10 * self.evpi_error
        boxes: list[tuple[float, Sizes, tuple[float, ...]]] = [
            (-limit, (0,) * urns, (math.inf,) * urns)
        ]
        while boxes and -boxes[0][0] >= best - slack:
            bound, low, high = heapq.heappop(boxes)
            if report is not None:  # the share of the gap between the bounds that has closed
                report(1 - (-bound - best) / limit if limit else 1.0)
            if low == high:
                found.append(low)
                best = max(best, -bound)
                continue
            for start, end in _halves(low, high):
                if sum(start) <= cap:
                    end = tuple(
                        min(b, cap - sum(start) + a) if b < math.inf or 2 * a >= cap else b
                        for a, b in zip(start, end, strict=True)
                    )
                    most = limit if math.inf in end else self._evsi_of(tuple(map(int, end)))
                    heapq.heappush(boxes, (self._cost(start) - most, start, end))
        return found

    def _urn_sizes(self, sizes: ArrayLike) -> Ints:
        sizes = self.problem._option_columns("sizes", sizes)
        model, counts = self._model, checks.counts("sizes", sizes)
        if counts.shape[-1:] == (model.size,) and not counts[..., list(model.sure)].any():
            counts = counts[..., [urn.option for urn in model.arms]]
        if counts.shape[-1:] != (len(model.arms),):
            raise ValueError(
                f"sizes must have the draws from each of {model.size} options, and 0 from a sure "
                f"one, got {brief(sizes)}"
            )
        self._sizes(counts.sum(axis=-1))
        return counts

    def _over(self, sizes: ArrayLike, measure: Any) -> Floats:
        counts = self._urn_sizes(sizes)
        values = [measure(tuple(row)) for row in counts.reshape(-1, counts.shape[-1]).tolist()]
        return np.reshape(values, counts.shape[:-1])[()]

    def evsi_curve(self, sizes: ArrayLike) -> Floats:
        """The EVSI of each tuple of sizes, which lies along the last axis."""
        return self._over(sizes, self._evsi_of)

    def curve(self, sizes: ArrayLike) -> Floats:
        """The value of each tuple of sizes, net of its cost; or of each total in a `range`."""
        if isinstance(sizes, range):
            return best_split_values(self, sizes)
        return self.value_now + self._over(sizes, lambda n: self._evsi_of(n) - self._cost(n))

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        totals = list(map(sum, self._search(loss)))
        return min(totals), max(totals)

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("error of EVPI, by quadrature", self.evpi_error)]

    def best_acts(self, n: Any = None) -> dict[tuple[Sizes, ...], Hashable]:
        """The option to choose at each state that these sizes can give."""
        model, sizes = self._model, self._urn_sizes(self.n if n is None else n).tolist()
        parts = [(k, len(urn.worths)) for k, urn in zip(sizes, model.arms, strict=True)]
        size = float(min(math.prod(math.comb(k + m - 1, k) for k, m in parts), 10**200))
        memory = size * (300 + 32 * model.width)
        limits.require_memory(f"a list of {size:.3g} acts", memory, self._max_memory)
        states = list(itertools.product(*(map(tuple, splits(*part).tolist()) for part in parts)))
        means = model.means(np.array([sum(state, ()) for state in states]))
        best = (means >= means.max(axis=1, keepdims=True) - model.noise).argmax(axis=1)
        return {x: self.problem.labels[i] for x, i in zip(states, best.tolist(), strict=True)}


def _halves(low: Sizes, high: tuple[float, ...]) -> Iterator[tuple[Sizes, tuple[float, ...]]]:
    """Cut a box across its longest side, or the open side that starts lowest."""
    i = max(range(len(low)), key=lambda i: (high[i] - low[i], -low[i]))
    middle = low[i] + low[i] // 4 + 3 if high[i] == math.inf else int(low[i] + high[i]) // 2
    yield low, (*high[:i], middle, *high[i + 1 :])
    yield (*low[:i], middle + 1, *low[i + 1 :]), high
