"""EVSI over outcome counts. One walk gives every size up to its depth."""

from collections.abc import Iterator

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import LinearCost, Schedule
from meu.designs.concave_counts import ConcaveCurve
from meu.models.count_growth import Extent, Growth
from meu.models.counts import ConcaveCountModel, CountModel

_NEGLIGIBLE = 1e-10  # of the rounding noise, so that 1e10 dropped states stay within it
_PROBES = 24


def count_curve(model: CountModel, max_memory: float) -> "CountCurve | ConcaveCurve":
    if isinstance(model, ConcaveCountModel):
        return ConcaveCurve(model, max_memory)
    return CountCurve(model, max_memory)


class CountCurve:
    """Keeps the longest curve so far, and lengthens it when a question needs more."""

    def __init__(self, model: CountModel, max_memory: float) -> None:
        self.model = model
        self.ceiling = model.evsi_limit()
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

    def at(self, sizes: Ints) -> Floats:
        longest = int(sizes.max(initial=0))
        while True:
            evsi, rising, growth = self._known
            if longest < len(evsi) or not rising:
                return evsi[np.minimum(sizes, len(evsi) - 1)]
            depth = self._next_depth(longest)
            if growth.is_long(depth) and not growth.fits(longest):
                raise growth.refusal(f"the curve to n = {longest:,}", longest)
            self._lengthen(depth, None)

    def _curves(
        self, schedule: Schedule, cap: float, slack: float, report: Report | None
    ) -> Iterator[tuple[_core.EvsiCurve, bool]]:
        """Ever longer curves, each with whether no larger n is allowed or can be better."""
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

    def best_size(
        self, schedule: Schedule, cap: float, slack: float = 0.0, report: Report | None = None
    ) -> tuple[int, float, int, int]:
        """The best n up to `cap`, its EVSI, and the first and last n within `slack` of it."""
        searches = (
            curve.search(schedule.totals(int(min(curve.limit + 1, cap))), capped, slack, report)
            for curve, capped in self._curves(schedule, cap, slack, report)
        )
        return next(found for found in searches if found is not None)

    def best_sizes(self, costs: Floats, cap: float, report: Report | None) -> tuple[Ints, Floats]:
        """The best n, and its EVSI, at each constant cost."""
        searches = (
            curve.search_each(costs, capped, report)
            for curve, capped in self._curves(LinearCost(costs.min()), cap, 0.0, report)
        )
        return next(found for found in searches if found[0].min() >= 0)
