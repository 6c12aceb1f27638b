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

    def __init__(self, model: ConcaveCountModel) -> None:
        self.model = model

    def at(self, sizes: Ints) -> Floats:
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
        n = limits.largest(
            lambda n: model.mean_gain(n - 1) > schedule.least_after(n - 1) * (1 + _TIE), limit
        )
        if n == limit < cap:
            raise too_many_draws()
        evsi = model.evsi(n)
        if not slack:
            return n, evsi, n, n
        least = evsi - schedule.total(n) - slack - 1e-14 * evsi

        def is_near(direction: int, step: int) -> bool:
            size = n + direction * step
            return bool(model.evsi(size) - schedule.total(size) >= least)

        below = limits.largest(functools.partial(is_near, -1), n)
        return n, evsi, n - below, n + limits.largest(functools.partial(is_near, 1), limit - n)

    def best_sizes(self, costs: Floats, cap: float, report: Report | None) -> tuple[Ints, Floats]:
        found = [self.best_size(LinearCost(cost), cap) for cost in costs.tolist()]
        return np.array([best[0] for best in found]), np.array([best[1] for best in found])
