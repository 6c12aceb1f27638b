"""The value of each fixed size, for draws that are successes or failures."""

from collections.abc import Iterator

import numpy as np

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import Schedule
from meu.design.concave import ConcaveCurve
from meu.design.curve import InformationCurve, Plan
from meu.design.search import too_many_draws
from meu.design.searched import SearchedCurve
from meu.engines.binary.curve_limits import growing_limits
from meu.engines.binary.priors import search_priors
from meu.models.beta import BetaModel
from meu.models.binary import BinaryModel
from meu.problems import Problem
from meu.processes.process import Process
from meu.settings import Settings


def curve(problem: Problem, process: Process, settings: Settings) -> InformationCurve:
    model = problem.model
    assert isinstance(model, BinaryModel)
    kind = ConcaveBetaCurve if model.concave else BinaryCurve
    found = kind(model, process, settings.max_memory)
    found.perfect, found.settings = model.evpi, settings
    return found


class BinaryCurve(SearchedCurve):
    model: BinaryModel
    settings: Settings

    def information(self, sizes: Ints) -> Floats:
        distinct, places = np.unique(sizes[:, 0], return_inverse=True)
        limit = int(distinct.max(initial=0))
        memory, work = self.model.curve_size(limit, len(distinct))
        if limit > _core.MAX_DEPTH or not limits.fits(memory, work, self.max_memory):
            job, advice = f"the curve to n = {limit:,}", "ask for smaller or fewer sizes"
            raise limits.too_large(job, memory, work, self.max_memory, advice)
        return self.model.evsi_curve(limit).at(distinct[::-1].copy())[::-1][places]

    @property
    def useful_cap(self) -> float:
        return self.model.last_useful_draw(self.prices.schedule, self.process.horizon)

    def curves(
        self, schedule: Schedule, cap: float, slack: float, report: Report | None
    ) -> Iterator[tuple[_core.EvsiCurve, bool]]:
        for limit in growing_limits(self.model, cap, self.max_memory, schedule):
            yield self.model.evsi_curve(limit), limit == cap


class ConcaveBetaCurve(ConcaveCurve):
    model: BetaModel
    settings: Settings

    def information(self, sizes: Ints) -> Floats:
        return _core.concave_evsi(self.model.lattice(0), np.ascontiguousarray(sizes[:, 0]))

    def gain(self, n: Ints) -> Floats:
        return _core.concave_evsi(self.model.lattice(0), np.ascontiguousarray(n), True)

    def best(self, report: Report | None) -> Plan:
        schedule = self.prices.schedule
        if schedule.constant is None or not self.prices.is_plain:
            return super().best(report)
        last_draw = self.model.last_useful_draw(schedule, self.process.horizon)
        limit = int(min(last_draw, checks.MAX_COUNT))
        n, evsi = _core.concave_optimum(self.model.lattice(0), schedule.constant, limit)
        if n == limit < last_draw:
            raise too_many_draws()
        return self.plain_plan(n, evsi)

    def best_each(self, costs: Floats, report: Report | None) -> tuple[Ints, Floats]:
        if not self.prices.is_plain:
            return super().best_each(costs, report)
        a, b = (np.full_like(costs, x) for x in (self.model.belief.a, self.model.belief.b))
        return search_priors(self.model, a, b, costs, self.settings, report)
