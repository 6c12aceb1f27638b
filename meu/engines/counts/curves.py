"""The value of each fixed size, over outcome counts."""

from collections.abc import Iterator

import numpy as np

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import Schedule
from meu.design.concave import ConcaveCurve
from meu.design.curve import InformationCurve
from meu.design.searched import SearchedCurve
from meu.engines.counts.growth import Extent, Growth
from meu.models.counts import ConcaveCountModel, CountModel
from meu.problems import Problem
from meu.processes.process import Process
from meu.settings import Settings

_NEGLIGIBLE = 1e-10  # of the rounding noise, so that 1e10 dropped states stay within it
_PROBES = 24


def curve(problem: Problem, process: Process, settings: Settings) -> InformationCurve:
    if isinstance(model := problem.model, ConcaveCountModel):
        return ConcaveCountCurve(model, process, settings.max_memory)
    assert isinstance(model, CountModel)
    return CountCurve(model, process, settings.max_memory)


class CountCurve(SearchedCurve):
    """One walk gives every size up to its depth. It goes further when a question needs more."""

    model: CountModel

    def __init__(self, model: CountModel, process: Process, max_memory: float) -> None:
        super().__init__(model, process, max_memory)
        self.perfect, self.ceiling = model.evpi, model.evsi_limit()
        work = model.source(model.root).work + 12 * model.outcomes
        # The EVSI of each size, whether it goes on rising past them, and the cost of finding out.
        self._known = np.zeros(1), True, Growth.dense(model.outcomes, work, 0, max_memory)

    def _lengthen(self, depth: int, report: Report | None) -> None:
        model, growth = self.model, self._known[2]
        job = f"the curve to n = {depth:,}"
        if not growth.fits(depth):
            raise growth.refusal(job, depth)
        try:
            losses, found = _core.mean_losses(
                model.source(model.root),
                depth,
                _NEGLIGIBLE * model.noise,
                int(growth.max_memory),
                report,
            )
        except (MemoryError, OverflowError) as error:
            raise growth.overflow(job, error) from None
        evsi, extent = losses[0] - losses, Extent(*found)
        evsi[evsi <= model.rounding(np.arange(depth + 1))] = 0
        self._known = evsi, extent.open_end, growth.after(depth, extent)

    def _next_depth(self, cap: float) -> int:
        growth = self._known[2]
        return growth.next_depth(cap) if growth.depth else growth.first_depth(cap)

    def information(self, sizes: Ints) -> Floats:
        longest = int(sizes.max(initial=0))
        while True:
            evsi, rising, growth = self._known
            if longest < len(evsi) or not rising:
                return evsi[np.minimum(sizes[:, 0], len(evsi) - 1)]
            depth = self._next_depth(longest)
            if growth.is_long(depth) and not growth.fits(longest):
                raise growth.refusal(f"the curve to n = {longest:,}", longest)
            self._lengthen(depth, None)

    def curves(
        self, schedule: Schedule, cap: float, slack: float, report: Report | None
    ) -> Iterator[tuple[_core.EvsiCurve, bool]]:
        while True:
            evsi, rising, growth = self._known
            limit = len(evsi) - 1
            capped = limit == cap or not (rising or slack)
            yield _core.KnownCurve(evsi, self.ceiling, self.model.noise), capped
            depth = self._next_depth(cap)
            totals = schedule.totals(depth)
            best = (evsi - totals[: limit + 1]).max()
            enough = int(np.searchsorted(totals, self.ceiling - best + slack, side="right"))
            if limit < enough < depth:
                depth = enough
            elif rising and growth.is_long(depth):
                self._refuse_if_hopeless(schedule, cap, growth)
            self._lengthen(depth, report)

    def _refuse_if_hopeless(self, schedule: Schedule, cap: float, growth: Growth) -> None:
        """Refuse now if, at every n that fits, the regret left is worth drawing past them all."""
        longest = growth.deepest()
        if longest >= cap:
            return
        sizes = np.unique(np.linspace(0, longest, _PROBES).astype(np.int64))
        paid = schedule.total(np.append(sizes, longest + 1))
        for n, before in zip(sizes[:0:-1].tolist(), paid[-3::-1], strict=True):
            if self.model.ceiling_left(self.model.root, n, size=4000) <= paid[-1] - before:
                return
        wanted = int(min(2 * longest + 1, cap))
        raise growth.refusal(f"proving the best n by a search to {wanted:,} or beyond", wanted)


class ConcaveCountCurve(ConcaveCurve):
    model: ConcaveCountModel

    def __init__(self, model: ConcaveCountModel, process: Process, max_memory: float) -> None:
        super().__init__(model, process, max_memory)
        self.perfect = model.evpi
        self.most = limits.largest(lambda n: model.evsi_memory(n) <= max_memory, checks.MAX_COUNT)

    def refusal(self) -> limits.ProblemTooLarge:
        if self.most == checks.MAX_COUNT:
            return super().refusal()
        memory, n = self.model.evsi_memory, min(2 * self.most + 1, self.prices.cap)
        return limits.too_large(
            f"the curve to n = {n:,}",
            memory(n),
            0,
            self.max_memory,
            f"raise the cost, or set a horizon of at most {self.most:,}",
            self.most,
            worst_case=lambda horizon: (memory(horizon), 0),
        )

    def information(self, sizes: Ints) -> Floats:
        if sizes.max(initial=0) > self.most:
            raise self.refusal()
        return np.array([self.model.evsi(n) for n in sizes[:, 0].tolist()], np.float64)

    def gain(self, n: Ints) -> Floats:
        return np.array([self.model.mean_gain(size) for size in n.tolist()], np.float64)

    def _peaks(self, costs: Floats | None = None) -> Ints:
        prices, most = self.prices, self.most
        is_cut = most < prices.cap and not prices.terms.has_weights
        if is_cut and self.model.least_gain(most) > prices.schedule.least_after(most):
            raise self.refusal()
        return super()._peaks(costs)
