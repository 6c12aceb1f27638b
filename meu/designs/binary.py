"""The fixed-sample design for one option whose draws are successes or failures."""

import math
from collections.abc import Hashable

import numpy as np

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.design import Design
from meu.designs import search
from meu.models.binary import BinaryModel
from meu.problems import Problem
from meu.settings import Settings


def too_many_draws() -> limits.ProblemTooLarge:
    return limits.ProblemTooLarge(
        f"the best n exceeds {checks.MAX_COUNT:,}, the most that can be counted exactly; "
        "raise the cost, or set a horizon"
    )


class BinaryDesign(Design):
    problem: Problem
    n: int
    _model: BinaryModel

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, BinaryModel)
        schedule, horizon = self._pose(problem, settings)
        self._set(
            value_now=model.value_now,
            evpi=model.evpi,
            approximation=model.approximation,
            _model=model,
        )
        last_draw = model.last_useful_draw(schedule, horizon)
        if model.concave and schedule.constant is not None:
            limit = min(last_draw, checks.MAX_COUNT)
            n, evsi = _core.concave_optimum(model.lattice(0), schedule.constant, int(limit))
            if n == limit < last_draw:
                raise too_many_draws()
        else:
            n, evsi, _, _ = search.best_size(
                model, schedule, last_draw, self._max_memory, report=report
            )
        self._conclude(n, n, evsi)

    def _evsi(self, sizes: Ints) -> Floats:
        if self._model.concave:
            return _core.concave_evsi(self._model.lattice(0), sizes)
        return search.evsi_at(self._model, sizes, self._max_memory)

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        cap = math.inf if self.horizon is None else self.horizon
        if not (self._model.concave and self._schedule.never_falls):
            return search.best_size(self._model, self._schedule, cap, self._max_memory, loss)[2:]

        def is_near(n: int) -> bool:
            net = self.evsi_curve(n) - self._schedule.total(n)
            return bool(net >= self.enbs - loss - 1e-14 * self.evsi)

        below = limits.largest(lambda step: is_near(self.n - step), self.n)
        room = int(min(cap, checks.MAX_COUNT)) - self.n
        return self.n - below, self.n + limits.largest(lambda step: is_near(self.n + step), room)

    def best_acts(self, n: int | None = None) -> list[Hashable]:
        """Entry s is the act to take after s successes, or None if the prior rules that out."""
        n = self.n if n is None else checks.count("n", n)
        limits.require_memory(f"a list of {n + 1:,} acts", 200.0 * n, self._max_memory)
        belief = self._model.belief
        possible = [s for s in range(n + 1) if belief.allows(s, n - s)]
        successes = np.array(possible, dtype=np.float64)
        acts = dict(zip(possible, self._model.decisions(successes, n - successes), strict=True))
        return [acts.get(s) for s in range(n + 1)]
