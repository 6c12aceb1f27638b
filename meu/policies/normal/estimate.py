"""The policy for estimating a normal mean."""

from collections.abc import Hashable

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats
from meu._support.limits import require_memory
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE
from meu.designs.binary import too_many_draws
from meu.designs.normal import first_peak
from meu.policies.normal.base import NormalPolicy
from meu.problems import Problem
from meu.settings import Settings


class EstimatePolicy(NormalPolicy):
    """What a draw gains does not depend on the payoffs seen, so neither does the rule."""

    _size: int

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        n = 0
        if self._schedule.never_falls:
            n = first_peak(self._model, self._schedule, self.horizon)
            if self.horizon is None and n == checks.MAX_COUNT:
                raise too_many_draws()
        else:
            # The rule draws at every stage short of the best one in sight.
            while n != self.horizon and self._draws(n, 0.0):
                n += self._plan(n)[0]
        value = self._model.value_now + float(self._model.evsi(n) - self._schedule.total(n))
        self._set(_size=n, value=value, bounds=(value, value), expected_samples=float(n))

    def _lookup(self) -> _core.NormalLookup:
        return _core.SizeLookup(self._size) if self._schedule.never_falls else _core.NormalLookup()

    def _plan(self, n: int) -> tuple[int, float, float]:
        """The best number of further draws in sight, at least one, their gain and their cost."""
        schedule, ahead = self._schedule, self.lookahead or checks.MAX_COUNT
        if schedule.never_falls:
            more = min(max(self._size - n, 1), ahead)
            cost = schedule.between(n, n + 1)[0]
            if more > 1:
                cost = schedule.total(n + more) - schedule.total(n)
            return more, float(self._model.gain(n, more)), float(cost)
        assert self.horizon is not None
        costs = np.cumsum(schedule.between(n, min(n + ahead, self.horizon)))
        gains = self._model.gain(n, np.arange(1, len(costs) + 1))
        best = int(np.argmax(gains - costs * (1 + COST_TIE)))
        return best + 1, float(gains[best]), float(costs[best])

    def _draws(self, n: int, mean: float) -> bool:
        if self._schedule.never_falls:
            return n < self._size
        _, gain, cost = self._plan(n)
        return gain > cost * (1 + COST_TIE)

    def _advantage(self, n: int, mean: float) -> float:
        _, gain, cost = self._plan(n)
        return gain - cost

    def boundaries(self, up_to: int | None = None) -> Floats:
        """Rows of (n, -inf, inf), for each n at which the rule draws on."""
        stop = self._size if self._schedule.never_falls else self.horizon or 0
        if up_to is not None:
            stop = min(stop, checks.count("up_to", up_to) + 1)
        require_memory("the boundaries", 100.0 * stop, self._max_memory)
        rows = [(n, -np.inf, np.inf) for n in range(stop) if self._draws(n, 0.0)]
        return np.array(rows, np.float64).reshape(-1, 3)

    def sample_size_distribution(self, mean: float | None = None) -> Floats:
        if mean is not None:
            checks.number("mean", mean)
        require_memory(f"a row of {self._size + 1:,} chances", 8.0 * self._size, self._max_memory)
        chances = np.zeros(self._size + 1)
        chances[-1] = 1
        return chances

    def act_probabilities(self, mean: float | None = None) -> dict[Hashable, float]:
        """No single estimate has a positive chance, so the name of the action stands for all."""
        if mean is not None:
            checks.number("mean", mean)
        return {self._model.acts[0] if self._size else self.decision(0): 1.0}
