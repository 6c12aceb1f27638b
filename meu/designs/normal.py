"""The fixed-sample design for a normal belief.

While costs never fall, the net gain is concave past the model's inflection, so bisection finds its
one peak there. Before it, a constant cost leaves a convex curve, whose best point is an end; any
other cost has each size tried.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE
from meu.costs import Schedule
from meu.design import Design
from meu.designs.binary import too_many_draws
from meu.models.normal import NormalModel
from meu.problems import Problem
from meu.settings import Settings


def _turn(model: NormalModel, horizon: int | None) -> int:
    return min(math.ceil(model.inflection), checks.MAX_COUNT if horizon is None else horizon)


def peaks(
    model: NormalModel, cost_at: Callable[[Ints], Floats], count: int, horizon: int | None
) -> Ints:
    """For `count` costs that never fall, the first n past the inflection where no draw pays."""
    start = _turn(model, horizon)
    low = np.full(count, start)
    high = np.full(count, checks.MAX_COUNT if horizon is None else horizon)
    while (low < high).any():
        middle = np.minimum((low + high) // 2, 4 * low - 3 * start + 64)
        cost = cost_at(middle)
        pays = (model.gain(middle) > cost * (1 + COST_TIE)) & (low < high)
        low, high = np.where(pays, middle + 1, low), np.where(pays, high, middle)
    return low


def best_sizes(model: NormalModel, costs: Floats, horizon: int | None) -> tuple[Ints, Floats]:
    """The best n, and its EVSI, at each constant cost."""
    peak = peaks(model, lambda _: costs, len(costs), horizon)
    # The inflection lies between two sizes, and the one before it may be the better.
    before = np.maximum(peak - 1, 0)
    n = np.where(model.gain(before) > costs * (1 + COST_TIE), peak, before)
    n = np.where(model.evsi(n) > costs * n * (1 + COST_TIE), n, 0)
    if horizon is None and (n == checks.MAX_COUNT).any():
        raise too_many_draws()
    return n, model.evsi(n)


class NormalDesign(Design):
    problem: Problem
    n: int
    _model: NormalModel

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, NormalModel)
        schedule, horizon = self._pose(problem, settings)
        self._set(value_now=model.value_now, evpi=model.evpi, _model=model)
        if schedule.constant is not None:
            n = int(best_sizes(model, np.array([schedule.constant]), horizon)[0][0])
        else:
            sizes, net = self._candidates(0.0)
            n = int(sizes[np.argmax(net >= net.max() - 1e-15 * model.evsi(sizes[net.argmax()]))])
            if horizon is None and n == checks.MAX_COUNT:
                raise too_many_draws()
        self._conclude(n, n, float(model.evsi(n)))

    def _candidates(self, loss: float) -> tuple[Ints, Floats]:
        """Ascending sizes, and their net gains. Between and after them the curve has no peak."""
        model, schedule = self._model, self._schedule
        cap = checks.MAX_COUNT if self.horizon is None else self.horizon
        last, peak = cap, []
        if schedule.never_falls:
            last = _turn(model, self.horizon)
            if schedule.constant is not None:
                last, peak = 0, [max(last - 1, 0)]
            affordable = limits.largest(lambda n: schedule.total(n) <= model.evpi + loss, last)
            if affordable == last:
                peak.append(first_peak(model, schedule, self.horizon))
            last = affordable
        if not limits.fits(100.0 * last, 100.0 * last, self._max_memory):
            job, advice = f"trying {last:,} sizes", "raise the cost, or set a smaller horizon"
            raise limits.too_large(job, 100.0 * last, 100.0 * last, self._max_memory, advice)
        sizes = np.append(np.arange(last + 1), np.array(peak, np.int64))
        return sizes, model.evsi(sizes) - schedule.total(sizes)

    def _evsi(self, sizes: Ints) -> Floats:
        return np.asarray(self._model.evsi(sizes))

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        least = self.enbs - loss - 1e-14 * self.evsi

        def is_near(n: int) -> bool:
            return bool(self._model.evsi(n) - self._schedule.total(n) >= least)

        sizes, net = self._candidates(loss)
        first, last = sizes[net >= least][[0, -1]].tolist()
        room = (checks.MAX_COUNT if self.horizon is None else self.horizon) - last
        if self._schedule.never_falls:
            first -= limits.largest(lambda step: is_near(first - step), first)
            last += limits.largest(lambda step: is_near(last + step), room)
        return first, last

    def best_acts(self, n: int | None = None) -> Any:
        """With no draws, a list of the one act. Otherwise, by the mean of the n payoffs: the act
        for each range of it under `MeanPayoff`, or else the function that gives the posterior mean.
        """
        n = self.n if n is None else checks.count("n", n)
        return self._model.rule(n) if n else [self._model.decision(0, 0.0)]


def first_peak(model: NormalModel, schedule: Schedule, horizon: int | None) -> int:
    return 0 if horizon == 0 else int(peaks(model, schedule.at, 1, horizon)[0])
