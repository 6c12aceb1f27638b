"""What an engine knows of the value of each fixed size.

Sizes are samples x arms. An engine gives `information`, and may replace a search by a faster one.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Flags, Floats, Ints
from meu._support.caches import cached_property
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.costs import LinearCost
from meu.design import acts
from meu.design.prices import Prices
from meu.design.search import Appraiser, Line, Search, looks_line, preferred
from meu.models.base import Model
from meu.processes.accounts import Ends
from meu.processes.process import Process, Truth
from meu.protocol.samples import sample_ends


class Plan(NamedTuple):
    sizes: tuple[int, ...]  # for each arm
    evsi: float
    enbs: float


class Curve(ABC):
    """All that a `Design` asks. Values are those of the whole problem, under its terms."""

    process: Process  # of the problem as it was posed
    max_memory: float
    value_now: float
    evpi: float
    evpi_error = 0.0

    @abstractmethod
    def best(self, report: Report | None) -> Plan:
        """Ties go to the least total, and then to the most from the first arm."""

    @abstractmethod
    def evsi(self, sizes: Ints) -> Floats: ...

    @abstractmethod
    def enbs(self, sizes: Ints) -> Floats: ...

    @abstractmethod
    def near(self, best: Plan, loss: float) -> tuple[int, int]:
        """The least and the greatest total of the samples within `loss` of the best."""

    def approximation_at(self, sizes: Sequence[int]) -> Approximation | None:
        """How far the value of this sample may be off, once a search has found it."""
        return None

    def best_acts(self, sizes: tuple[int, ...]) -> acts.Acts:
        return acts.by_outcome(self.process, sizes, self.max_memory)

    def ends(
        self, process: Process, sizes: tuple[int, ...], truth: Truth
    ) -> tuple[Ends, Approximation | None]:
        """How the sample ends under a truth, which `process` has read."""
        return sample_ends(process, sizes, truth, self.max_memory)


class InformationCurve(Curve):
    """A curve that follows from the EVSI for one unit, which never falls or passes `ceiling`."""

    perfect: float  # the EVPI for one unit
    perfect_error = 0.0
    rises = True  # if not, there are no bounds, and every size is tried

    def __init__(self, model: Model, process: Process, max_memory: float) -> None:
        """`model` may be that of a simpler form of the problem, with the same arms."""
        self.model, self.process, self.max_memory = model, process, max_memory
        self.prices = Prices(process)
        self.value_now = self.prices.units * model.value_now

    @abstractmethod
    def information(self, sizes: Ints) -> Floats: ...

    def appraiser(self) -> Appraiser:
        """`information` for the length of one search, in which it may keep what it has found."""
        return Appraiser(self.information)

    @property
    def evpi(self) -> float:  # type: ignore[override]
        return self.prices.units * self.perfect

    @property
    def evpi_error(self) -> float:  # type: ignore[override]
        return self.prices.units * self.perfect_error

    @cached_property
    def ceiling(self) -> float:
        return self.perfect if self.rises else math.inf

    @property
    def tie(self) -> float:
        return self.prices.units * self.model.noise

    @cached_property
    def twins(self) -> list[int]:
        """For each arm, the first that is just like it."""
        if len(sources := self.model.sources) < 2:
            return [0] * len(sources)
        worths = (x.next_payoffs(np.array([x.root], np.float64)).outcomes.tolist() for x in sources)
        kinds = list(zip((x.belief for x in sources), worths, self.process.surcharges, strict=True))
        return [kinds.index(kind) for kind in kinds]

    @property
    def idle(self) -> Flags:
        """The arms whose draws tell nothing."""
        return np.zeros(len(self.process.sources), bool)

    def approximation_at(self, sizes: Sequence[int]) -> Approximation | None:
        own = self.model.approximation
        return own and Approximation(own.method, self.prices.units * own.error)

    def paid(self, sizes: Ints) -> Floats:
        return self.prices.paid(sizes)

    def evsi(self, sizes: Ints) -> Floats:
        information = self.information(sizes).clip(0 if self.rises else None, self.ceiling)
        return np.asarray(self.prices.weight(sizes.sum(axis=1)) * information)

    def enbs(self, sizes: Ints) -> Floats:
        return self.evsi(sizes) - self.paid(sizes)

    def plan(self, sizes: Ints) -> Plan:
        evsi = float(self.evsi(sizes[None])[0])
        return Plan(tuple(sizes.tolist()), evsi, evsi - float(self.paid(sizes[None])[0]))

    def plain_plan(self, n: int, evsi: float) -> Plan:
        """For one arm and no terms."""
        evsi = min(evsi, self.perfect)
        return Plan((n,), evsi, evsi - float(self.prices.schedule.total(n)))

    def lines(self) -> list[Line | None]:
        """Where the best sample lies. None stands for all tuples of sizes."""
        return [looks_line(self.prices) if self.process.looks and self.process.sources else None]

    def best(self, report: Report | None) -> Plan:
        found, floor = [], 0.0
        for line in self.lines():
            found.append(Search(self, line, floor).best(report))
            floor = float(found[-1][1].max(initial=floor))
        sizes, nets = map(np.concatenate, zip(*found, strict=True))
        return self.plan(preferred(sizes[nets >= nets.max() - self.tie]))

    def near(self, best: Plan, loss: float) -> tuple[int, int]:
        totals = [sum(best.sizes)]
        for line in self.lines():
            totals += Search(self, line).near(best.enbs - loss - 1e-14 * abs(best.evsi))
        return min(totals), max(totals)

    def best_each(self, costs: Floats, report: Report | None) -> tuple[Ints, Floats]:
        """For one arm and no terms: the best n, and its EVSI, at each constant cost."""
        plans, twin = [], copy.copy(self)
        for done, cost in enumerate(costs.tolist()):
            twin.prices = Prices(self.process)
            twin.prices.schedule = LinearCost(cost)
            plans.append(twin.best(None))
            if report is not None:
                report(done / len(costs))
        return np.array([x.sizes[0] for x in plans]), np.array([x.evsi for x in plans])
