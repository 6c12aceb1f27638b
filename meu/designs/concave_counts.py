"""EVSI over outcome counts where it is known directly, and each draw adds less than the last."""

import functools

import numpy as np

from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import LinearCost, Schedule
from meu.designs.binary import too_many_draws
from meu.models.counts import ConcaveCountModel

_TIE = 1e-13


class ConcaveCurve:
    """Answers what `CountCurve` does."""

    def __init__(self, model: ConcaveCountModel, max_memory: float) -> None:
        self.model, self._max_memory = model, max_memory
        self._most = limits.largest(lambda n: model.evsi_memory(n) <= max_memory, checks.MAX_COUNT)

    def _refusal(self, n: int) -> limits.ProblemTooLarge:
        advice = f"raise the cost, or set a horizon of at most {self._most:,}"
        job, memory = f"the curve to n = {n:,}", self.model.evsi_memory(n)
        return limits.too_large(
            job,
            memory,
            0,
            self._max_memory,
            advice,
            self._most,
            worst_case=lambda horizon: (self.model.evsi_memory(horizon), 0),
        )

    def at(self, sizes: Ints) -> Floats:
        if sizes.max(initial=0) > self._most:
            raise self._refusal(int(sizes.max()))
        return np.array([self.model.evsi(n) for n in sizes.tolist()], dtype=np.float64)

    def best_size(
        self, schedule: Schedule, cap: float, slack: float = 0.0, report: Report | None = None
    ) -> tuple[int, float, int, int]:
        model, limit = self.model, int(min(cap, checks.MAX_COUNT))
        if not schedule.never_falls:  # so the costs are listed
            nets = self.at(np.arange(limit + 1)) - schedule.totals(limit)
            tie = _TIE * model.evsi(limit)
            n = int(np.argmax(nets >= nets.max() - tie))
            near = np.flatnonzero(nets >= nets.max() - tie - slack)
            return n, model.evsi(n), int(near[0]), int(near[-1])
        most, is_cut = self._most, self._most < limit
        if is_cut and model.least_gain(most) > schedule.least_after(most):
            raise self._refusal(min(2 * most + 1, limit))
        limit = min(limit, most)
        n = limits.largest(
            lambda n: model.mean_gain(n - 1) > schedule.least_after(n - 1) * (1 + _TIE), limit
        )
        if n == limit < cap:
            raise self._refusal(int(min(2 * most + 1, cap))) if is_cut else too_many_draws()
        evsi = model.evsi(n)
        if not slack:
            return n, evsi, n, n
        least = evsi - schedule.total(n) - slack - 1e-14 * evsi

        def is_near(direction: int, step: int) -> bool:
            size = n + direction * step
            return bool(model.evsi(size) - schedule.total(size) >= least)

        below = limits.largest(functools.partial(is_near, -1), n)
        last = n + limits.largest(functools.partial(is_near, 1), limit - n)
        if is_cut and last == most:
            raise self._refusal(int(min(2 * most + 1, cap)))
        return n, evsi, n - below, last

    def best_sizes(self, costs: Floats, cap: float, report: Report | None) -> tuple[Ints, Floats]:
        found = [self.best_size(LinearCost(cost), cap) for cost in costs.tolist()]
        return np.array([best[0] for best in found]), np.array([best[1] for best in found])
