"""The fixed-sample design for one option whose draws show one of several outcomes."""

import math
from collections.abc import Hashable

from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.design import Design
from meu.designs.concave_counts import ConcaveCurve
from meu.designs.count_curves import CountCurve, count_curve
from meu.models.counts import CountModel
from meu.problems import Problem
from meu.settings import Settings


class CountDesign(Design):
    problem: Problem
    n: int
    _curve: CountCurve | ConcaveCurve

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, CountModel)
        schedule, _ = self._pose(problem, settings)
        self._set(
            value_now=model.value_now,
            evpi=model.evpi,
            approximation=model.approximation,
            _curve=count_curve(model, settings.max_memory),
        )
        n, evsi, _, _ = self._curve.best_size(schedule, self._cap, report=report)
        self._conclude(n, n, evsi)

    @property
    def _cap(self) -> float:
        return math.inf if self.horizon is None else self.horizon

    def _evsi(self, sizes: Ints) -> Floats:
        return self._curve.at(sizes)

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        return self._curve.best_size(self._schedule, self._cap, loss)[2:]

    def best_acts(self, n: int | None = None) -> dict[tuple[int, ...], Hashable]:
        """The act to take at each tuple of counts that n draws can give."""
        n = self.n if n is None else checks.count("n", n)
        model = self.problem.model
        assert isinstance(model, CountModel)
        counts = model.possible_counts(n, self._max_memory)
        acts = model.decisions(model.merge(counts))
        return dict(zip(map(tuple, counts.tolist()), acts, strict=True))
