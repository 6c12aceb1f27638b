"""One arm whose sizes a kernel searches, on ever longer curves until larger ones are ruled out.

Under terms or looks, the general search takes over.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import LinearCost, Schedule
from meu.design.curve import InformationCurve, Plan


class SearchedCurve(InformationCurve):
    @abstractmethod
    def curves(
        self, schedule: Schedule, cap: float, slack: float, report: Report | None
    ) -> Iterator[tuple[_core.EvsiCurve, bool]]:
        """Ever longer curves, each with whether no larger n is allowed or can be better."""

    @property
    def cap(self) -> float:
        return math.inf if self.process.horizon is None else self.process.horizon

    @property
    def useful_cap(self) -> float:
        """No larger size is best."""
        return self.cap

    def _search(
        self, cap: float, slack: float, report: Report | None
    ) -> tuple[int, float, int, int]:
        """The best n up to `cap`, its EVSI, and the first and last n within `slack` of it."""
        schedule = self.prices.schedule
        searches = (
            known.search(schedule.totals(int(min(known.limit + 1, cap))), capped, slack, report)
            for known, capped in self.curves(schedule, cap, slack, report)
        )
        return next(found for found in searches if found is not None)

    def best(self, report: Report | None) -> Plan:
        if not self.prices.is_plain:
            return super().best(report)
        return self.plain_plan(*self._search(self.useful_cap, 0.0, report)[:2])

    def near(self, best: Plan, loss: float) -> tuple[int, int]:
        if not self.prices.is_plain:
            return super().near(best, loss)
        return self._search(self.cap, loss, None)[2:]

    def best_each(self, costs: Floats, report: Report | None) -> tuple[Ints, Floats]:
        if not self.prices.is_plain:
            return super().best_each(costs, report)
        least = costs.min()
        # The cheapest draw needs the longest curve, so it is the first to try on each.
        searches = (
            known.search_each(costs, capped, report)
            for known, capped in self.curves(LinearCost(least), self.cap, 0.0, report)
            if known.search_each(np.array([least]), capped, report)[0][0] >= 0
        )
        return next(found for found in searches if found[0].min() >= 0)
