"""Runs the induction over outcome counts as deep as an answer needs."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE, allowed_gap
from meu.costs import Schedule
from meu.engines.counts.growth import Extent, Growth
from meu.models.counts import CountModel
from meu.policy.cover import covered_rows
from meu.policy.deepening import deepen
from meu.settings import Settings

_FIRST_NEGLIGIBLE = 1e-7  # of the gap allowed
_SURVEYED_STATES = 50_000


class Table(NamedTuple):
    """A solution whose counts are the draws beyond its root."""

    root: Ints
    rule: _core.CountRule
    value: tuple[float, float]  # bounds at the root, less the value of stopping there
    advantages: Floats  # the same for drawing, there and in any further rows that were surveyed
    depth: int
    negligible: float
    extent: Extent

    def stops(self, state: Ints) -> bool | None:
        return self.rule.stops(state - self.root)

    def advantage(self, state: Ints) -> tuple[float, float]:
        """At the root, or a state beyond it. The bounds are infinite if it was not surveyed."""
        sums = itertools.accumulate((state - self.root).tolist())
        place = sum(math.comb(total + i, i + 1) for i, total in enumerate(sums))
        if place >= len(self.advantages):
            return -math.inf, math.inf
        low, high = self.advantages[place].tolist()
        return low, high

    def is_within(self, bounds: tuple[float, float], gap: float) -> bool:
        """Whether the bounds meet, or only rounding can be keeping them apart."""
        return bounds[1] - bounds[0] <= gap or (
            not self.extent.open_end and self.extent.lost <= gap
        )


IsEnough = Callable[[Table], bool]


def _depth_to_meet(earlier: Table, table: Table, gap: float) -> int:
    """Where bounds that go on closing at this rate will have met, with some to spare."""
    before, now = (high - low for low, high in (earlier.value, table.value))
    if not before > now > gap > 0:
        return _core.MAX_DEPTH
    more = (table.depth - earlier.depth) * math.log(now / gap) / math.log(before / now)
    return table.depth + math.ceil(max(1.25 * more, 0.2 * table.depth))


class Tabulator:
    def __init__(
        self, model: CountModel, schedule: Schedule, horizon: int | None, settings: Settings
    ) -> None:
        self.model = model
        self.schedule, self.horizon = schedule, horizon
        self.settings = settings

    def solve(self, report: Report | None) -> Table:
        gap = self._value_gap(0)
        return self.settle_rule(
            lambda t: t.is_within(t.value, gap) and self.covers(t), None, report
        )

    @property
    def covered_rows(self) -> int:
        return covered_rows(self.settings, self.horizon)

    def covers(self, table: Table) -> bool:
        """Whether it has the advantage at every possible state that `cover` asks for."""
        start, outcomes = 0, self.model.outcomes
        for n in range(self.covered_rows):
            row = table.advantages[start : (start := math.comb(n + outcomes, outcomes))]
            low, high = row[row[:, 0] > -math.inf].T
            if not table.is_within((0.0, (high - low).max(initial=0)), self._decision_gap(n)):
                return False
        return True

    def decide(self, state: Ints) -> Table:
        """A table that settles whether to stop at this state, which is before the horizon."""
        return self._ahead(state, lambda table: table.stops(state) is not None)

    def advantage(self, state: Ints) -> float:
        """Of drawing over stopping, as far as the rule looks."""
        gap = self._decision_gap(int(state.sum()))
        return self._ahead(state, lambda t: t.is_within(t.advantage(state), gap)).advantage(state)[
            0
        ]

    def surveyed_advantage(self, survey: Table, state: Ints) -> float | None:
        """The same, if the survey has it as closely."""
        bounds, gap = survey.advantage(state), self._decision_gap(int(state.sum()))
        return bounds[0] if bounds[0] > -math.inf and survey.is_within(bounds, gap) else None

    def survey(self, state: Ints, after: Table | None) -> Table | None:
        """One table with the advantage here and, nearly as close, at all states up to twice as
        deep; or None if they are too many. An earlier survey shows how deep to look."""
        n, root, outcomes = int(state.sum()), self.model.root, self.model.outcomes
        rows = limits.largest(
            lambda rows: math.comb(rows + outcomes - 1, outcomes) <= _SURVEYED_STATES, 2 * n + 8
        )
        if n >= rows:
            return None
        room = self._room(root)

        def has_it(table: Table) -> bool:
            return self.surveyed_advantage(table, state) is not None

        table = self._settle(has_it, root, room, 0, int(min(rows, room)), like=after)
        return table if has_it(table) else None

    def _ahead(self, state: Ints, is_enough: IsEnough) -> Table:
        """What a look-ahead sees at a state is the optimal rule for its few draws."""
        room = min(self._room(state), self.settings.lookahead or math.inf)
        return self._settle(is_enough, state, room, 0)

    def settle_rule(
        self, is_enough: IsEnough, first: Table | None, report: Report | None = None
    ) -> Table:
        """A table of the rule from the start that is enough, or that leaves nothing out."""
        root, steps = self.model.root, self.settings.lookahead or 0
        room, whole_rows = self._room(root), max(self.covered_rows, 1)
        return self._settle(
            is_enough, root, room, steps * (steps < room), whole_rows, first=first, report=report
        )

    def _room(self, state: Ints) -> float:
        return math.inf if self.horizon is None else self.horizon - int(state.sum())

    def _value_gap(self, start: int) -> float:
        noise = float(self.model.rounding(start))
        return max(self.settings.tol * self.model.scale, noise) if self.horizon is None else noise

    def _decision_gap(self, start: int) -> float:
        if self.horizon is not None:
            return self._value_gap(start)
        cost = self.schedule.least_after(start)
        noise = float(self.model.rounding(start))
        return allowed_gap(self._value_gap(start), cost, noise)

    def _settle(
        self,
        is_enough: IsEnough,
        root: Ints,
        room: float,
        steps: int,
        whole_rows: int = 1,
        first: Table | None = None,
        like: Table | None = None,
        report: Report | None = None,
    ) -> Table:
        """It begins with the table `first`, or else with a sweep as deep as that of `like`."""
        start, outcomes = int(root.sum()), self.model.outcomes
        source = self.model.source(root)
        work = (source.work + 10 * outcomes) * (2 + outcomes / 2 * (steps == 1)) + steps * outcomes
        growth = Growth.dense(outcomes, work, 2 + 2 * steps, self.settings.max_memory)
        depth = growth.first_depth(room)
        negligible = _FIRST_NEGLIGIBLE * self._decision_gap(start)
        if like is not None:
            growth = growth.after(like.depth, like.extent)
            depth, negligible = like.depth, like.negligible
        elif whole_rows > 1 and self.covered_rows:
            depth = int(min(max(depth, whole_rows + steps), room))
        earlier: Table | None = None

        def deeper(_: object, table: Table) -> tuple[int, float]:
            nonlocal growth, earlier
            growth = growth.after(table.depth, table.extent)
            if not table.extent.open_end:
                return table.depth, table.negligible * 1e-4
            depth = growth.next_depth(room)
            if earlier is not None and depth < room and growth.is_long(depth):
                depth = min(depth, _depth_to_meet(earlier, table, self._value_gap(start)))
            earlier = table
            if not steps and growth.is_long(depth):
                self._refuse_if_hopeless(root, room, growth)
            return depth, table.negligible / 4

        def sweep(plan: tuple[int, float] | Table) -> Table:
            nonlocal source
            if isinstance(plan, Table):
                return plan
            depth, negligible = plan
            job = f"solving to {start + depth:,} draws"
            if not growth.fits(depth):
                raise growth.refusal(job, depth, start)
            if growth.size(depth)[1] > self.model.proof_work:
                source = self.model.source(root, self.model.proof_cost(self.schedule, start))
            try:
                rule, value, advantages, extent = _core.induce_counts(
                    source,
                    depth,
                    self.schedule.between(start, start + depth + (depth < room)),
                    depth < room,
                    steps,
                    negligible,
                    self._decision_gap(start),
                    (float(self.model.rounding(start)), self.model.drift, COST_TIE),
                    int(self.settings.max_memory),
                    report,
                    whole_rows,
                )
            except (MemoryError, OverflowError) as error:
                raise growth.overflow(job, error, start) from None
            return Table(root, rule, value, advantages, depth, negligible, Extent(*extent))

        def is_settled(table: Table) -> bool:
            return is_enough(table) or not (table.extent.open_end or table.negligible)

        return deepen(first or (depth, negligible), sweep, is_settled, deeper)

    def _refuse_if_hopeless(self, root: Ints, room: float, growth: Growth) -> None:
        """Refuse now if, at the greatest depth that fits, more draws would still be wanted."""
        start, depth = int(root.sum()), growth.deepest()
        if depth >= room:
            return
        doubling = depth * self.schedule.least_after(start + depth)
        if doubling >= self.model.ceiling(root):
            return
        if self.model.ceiling_left(root, depth, doubling) > self._value_gap(start):
            wanted = int(min(room, 2 * depth + 1))
            raise growth.refusal(f"solving to {start + wanted:,} draws", wanted, start)
