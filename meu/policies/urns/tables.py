"""Backward induction over the counts of several urns, from many roots at once."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints
from meu._support.progress import Report
from meu.costs import Schedule
from meu.models.urns import UrnModel

_MOST_MOVES = 1e8  # counts, over all the states of one table
_TAIL = 1.5  # closing the last digits of a gap deepens a table at least about this much
_TELLING_SIZE = 1e5  # a smaller table says little about how the tables grow


class Row(NamedTuple):
    """States after one number of draws, in lexicographic order."""

    states: Ints
    advantages: Floats  # (lower, upper) x states x urns, were the draw not a switch

    def find(self, states: Ints) -> Floats:
        """The bounds at these states; infinite at those that the row lacks."""
        found = np.empty((2, len(states), self.advantages.shape[2]))
        found[0], found[1] = -np.inf, np.inf
        if len(self.states):
            places = np.searchsorted(keys(self.states), keys(states)).clip(0, len(self.states) - 1)
            held = (self.states[places] == states).all(axis=1)
            found[:, held] = self.advantages[:, places[held]]
        return found


class _Stage(NamedTuple):
    states: Ints  # those opened
    opened: Flags  # among all that were reached
    nets: Floats  # each urn's gain less the cost
    chances: Floats
    targets: Any  # the place of each child in the next stage; None after the last draw
    known: Floats | None  # the bounds of the draws not followed, and NaN for the others


class _Trial(NamedTuple):
    depth: int
    size: int  # counts, over all the states
    gap: float  # between the bounds at the roots


def keys(states: Ints) -> Any:
    """Byte strings that sort as the rows do."""
    return np.ascontiguousarray(states, ">i8").view(f"S{8 * states.shape[1]}").ravel()


def distinct(states: Ints) -> tuple[Ints, Ints]:
    """The distinct rows in order, and the place of each row among them."""
    _, firsts, places = np.unique(keys(states), return_index=True, return_inverse=True)
    return states[firsts], places


def _best(values: Floats) -> Floats:
    """The greatest over the urns. NumPy's `max` is slow along so short an axis."""
    return np.asarray(functools.reduce(np.maximum, np.moveaxis(values, -1, 0))[..., None])


def next_depth(rows: Sequence[Row]) -> int:
    """The states grow about as a power of the depth; aim at no more than twice as many."""
    depth = len(rows)
    power = max(depth * len(rows[-1].states) / sum(len(row.states) for row in rows), 3)
    return math.ceil(depth * 2 ** (1 / power))


class Inducer(NamedTuple):
    model: UrnModel
    schedule: Schedule
    switch_cost: float
    max_memory: float

    def cost(self, n: int) -> float:
        """Of the next draw from the cheapest urn."""
        return float(self.schedule.between(n, n + 1)[0])

    def nets(self, gains: Floats, n: int) -> Floats:
        """States x urns: the gain of the next draw, less its cost."""
        return gains - (self.cost(n) + self.model.surcharges)

    def rows(
        self,
        roots: Ints,
        n: int,
        depth: int,
        is_last: bool,
        earlier: Sequence[Row] = (),
        report: Report | None = None,
    ) -> list[Row]:
        """The states worth opening in `depth` draws from these ordered roots after n draws.

        Unless that draw `is_last`, the upper bound allows for going on. A draw that the
        `earlier` rows from these roots prove to be inferior keeps its bounds and is not followed.
        """
        model, states, stages = self.model, roots, []
        held, moves = 0.0, 0.0
        for step in range(depth):
            means, cost = model.means(states), self.cost(n + step)
            opened = np.ones(len(states), dtype=bool)
            if step and not (is_last and step == depth - 1):
                least = self.schedule.least_after(n + step)
                opened = model.ceilings(states, means, least) > cost
                states, means = states[opened], means[opened]
            chances, gains = model.steps(states, means)
            nets, known = self.nets(gains, n + step), None
            if 0 < step < len(earlier):
                known = earlier[step].find(states)
                rival = _best(known[0]) - self.switch_cost - 4 * model.noise
                followed = known[1] >= np.maximum(rival, 0)
                known[:, followed] = np.nan
                chances *= followed[:, model.owners]
            if not len(states) or (is_last and step == depth - 1):
                stages.append(_Stage(states, opened, nets, chances, None, None))
                break
            # Children are fewer than moves, by about the number of payoffs that have been seen.
            children = np.count_nonzero(chances) / max(np.count_nonzero(states) / len(states), 1)
            held += states.size * 20.0 + gains.size * 24.0
            moves += children * model.width
            memory = held + 40.0 * children * model.width + 8.0 * states.size * model.width
            if memory > self.max_memory or moves > _MOST_MOVES or states.size >= 2**31:
                raise self._refusal(n + depth, n + step, memory)
            later, targets = _core.merge_children(states, chances, model.width)
            stages.append(_Stage(states, opened, nets, chances, targets, known))
            states = later
            if report is not None:
                report(step / depth)
        added = np.zeros((2, len(states), len(model.arms)))
        if stages[-1].targets is not None:
            least = self.schedule.least_after(n + depth)
            ceilings = model.ceilings(states, model.means(states), least)
            added[1] = np.maximum(ceilings - self.cost(n + depth), 0)[:, None]
        return self._back_up(stages, added)

    def _back_up(self, stages: list[_Stage], added: Floats) -> list[Row]:
        """`added` has the bounds on what the rule adds after the last stage, by the urn drawn."""
        rows = []
        while stages:
            states, opened, nets, chances, targets, known = stages.pop()
            advantages = np.stack((nets, nets))
            if targets is not None and added.size:
                for later, sums in zip(added, advantages, strict=True):
                    _core.urn_add_expected(self.model.layout, chances, targets, later, sums)
            if known is not None:
                advantages = np.where(np.isnan(known), advantages, known)
            switched = np.maximum(_best(advantages) - self.switch_cost, 0)
            added = np.zeros((2, len(opened), len(self.model.arms)))
            added[:, opened] = np.maximum(advantages, switched)
            rows.append(Row(states, advantages))
        return rows[::-1]

    def _refusal(self, wanted: int, reached: int, memory: float) -> limits.ProblemTooLarge:
        need = "more states than can be solved in minutes"
        advice = (
            f"raise the cost, set a horizon of at most {reached:,}, "
            "or use meu.MyopicSolver with a short lookahead"
        )
        if memory > self.max_memory:
            advice = limits.memory_advice(advice, reached)
            need = f"more than max_memory, which is {limits.byte_size(self.max_memory)}"
        return limits.ProblemTooLarge(f"solving to {wanted:,} draws needs {need}; {advice}")

    def settle(
        self, roots: Ints, n: int, room: float, gap: float, report: Report | None = None
    ) -> list[Row]:
        """Rows deep enough for the bounds at the roots to be within `gap`."""
        depth, rows, trials = 4, list[Row](), list[_Trial]()
        while True:
            depth = int(min(depth, room))
            rows = self.rows(roots, n, depth, depth == room, rows, report)
            lower, upper = rows[0].advantages
            if depth == room or (upper - lower).max() <= gap:
                return rows
            size = sum(row.states.size for row in rows)
            trials.append(_Trial(depth, size, float((upper - lower).max())))
            self._forecast(trials, n, room, gap)
            depth = max(next_depth(rows), depth + 1)

    def _forecast(self, trials: Sequence[_Trial], n: int, room: float, gap: float) -> None:
        """Refuse now if the small tables so far show that the last one would be far too large.

        The gap closes ever more slowly, so a straight line understates the depth needed."""
        if len(trials) < 2 or trials[-1].size < _TELLING_SIZE:
            return
        before, now = trials[-2:]
        if now.gap >= before.gap or now.size <= before.size:
            return
        more = (now.depth - before.depth) * (now.gap - gap) / (before.gap - now.gap)
        stretch = _TAIL if gap < 1e-5 * now.gap else 1
        needed = min(stretch * (now.depth + more), room)
        power = math.log(now.size / before.size) / math.log(now.depth / before.depth)
        if power * math.log(needed / now.depth) > math.log(2 * _MOST_MOVES / now.size):
            within = now.depth * (_MOST_MOVES / 4 / now.size) ** (1 / power)
            raise self._refusal(n + int(needed), n + int(within), 0)
