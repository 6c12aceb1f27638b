"""Sweeps ever more states, until the bounds answer what was asked."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meu._support import limits
from meu._support.arrays import EPSILON, Floats
from meu._support.progress import Report
from meu._support.tolerances import allowed_gap
from meu.engines.general.graph import LEVEL_WORK, Graph, Reach, refusal
from meu.engines.general.induction import induce, induce_batches
from meu.engines.general.table import Table, extended, find
from meu.policy.deepening import deepen
from meu.processes.process import Process
from meu.settings import Settings

_FIRST_WORK = 30 * LEVEL_WORK
_GROWTH = 4
_TELLING_WORK = 3e7  # a shorter sweep says little about how they grow
_TABLES_KEPT = 4
_LATTICE_GAP = 1e-6  # of the scale: outlooks that stand for a continuum are no more exact
_PROBES = 64


class Sweep(NamedTuple):
    table: Table
    first: int
    depth: int
    is_cut: bool
    work: float
    memory: float
    power: float  # of the depth, as which both grow


class Tabulator:
    def __init__(self, process: Process, settings: Settings) -> None:
        self.process, self._settings = process, settings
        self.main: Table = {}
        self.work = 0.0
        self._others: tuple[Table, ...] = ()

    def _scale(self, n: Floats) -> Floats:
        return self.process.model.scale * self.process.terms.act_weight(n)

    def tie(self, states: Floats) -> Floats:
        """Absolute values round as their own size does."""
        process, n = self.process, self.process.draws(states)
        size = abs(process.model.value_now - process.offset) * process.terms.act_weight(n)
        return process.tie(n) + 32 * EPSILON * (self._scale(n) + size)

    def allowed_gap(self, states: Floats) -> float:
        process, n = self.process, self.process.draws(states)
        scale, noise = float(self._scale(n).min()), 4 * float(self.tie(states).max())
        if any(source.method for source in process.sources):
            return max(_LATTICE_GAP * scale, noise)
        if process.horizon is not None:
            return noise
        cost = process.schedule.least_after(int(n.min()))
        return allowed_gap(self._settings.tol * scale, cost, noise)

    def known(self, states: Floats, newest: Table | None = None) -> Floats:
        """States x arms x (lower bound, upper bound, batch)."""
        tables, arms = (self.main, *self._others, newest or {}), len(self.process.sources)
        n, found = self.process.draws(states), np.empty((len(states), arms, 3))
        for level in np.unique(n).tolist():
            found[n == level] = find(tables, states[n == level], int(level), arms)
        return found

    def settle(
        self,
        states: Floats,
        is_enough: Callable[[Floats], bool],
        values_all: bool,
        report: Report | None = None,
    ) -> Floats:
        """Bounds, as `known` gives them, that are enough or that only rounding keeps apart."""
        process, gap = self.process, self.allowed_gap(states)
        end = math.inf if process.horizon is None else process.horizon
        earlier: list[Table] = []
        sizes: list[tuple[int, float]] = []  # the depth and the work of each sweep

        def sweep(reach: Reach) -> tuple[Sweep, Reach]:
            found = self._sweep(states, reach, [self.main, *self._others, *earlier], report)
            earlier[:] = [extended(found.table, earlier[0] if earlier else {})]
            sizes.append((found.depth - found.first, found.work))
            if len(sizes) > 1 and 0 < sizes[-2][0] < sizes[-1][0]:
                deeper_by, dearer_by = np.log(np.divide(sizes[-1], sizes[-2]))
                found = found._replace(power=max(found.power, min(dearer_by / deeper_by, 50)))
            return found, reach

        def is_settled(found: tuple[Sweep, Reach]) -> bool:
            swept, reach = found
            is_whole = not (swept.is_cut or reach.negligible)
            return is_whole or is_enough(self.known(states, swept.table))

        def deeper(reach: Reach, found: tuple[Sweep, Reach]) -> Reach:
            swept = found[0]
            if not swept.is_cut:
                negligible = reach.negligible * 1e-4 if reach.negligible > 1e-10 * gap else 0.0
                return reach._replace(negligible=negligible, gap=0.0)
            self._refuse_if_hopeless(states, swept, end, gap)
            work = _GROWTH * max(reach.work, swept.work)
            if (
                swept.work * ((end - swept.first) / (swept.depth - swept.first)) ** swept.power
                < 3 * work
            ):
                work *= 3
            return reach._replace(work=work, negligible=reach.negligible / 2)

        first = Reach(end, _FIRST_WORK, gap, 1e-3 * gap, values_all)
        table = deepen(first, sweep, is_settled, deeper)[0].table
        if self.main:
            self._others = (table, *self._others[: _TABLES_KEPT - 1])
        else:
            self.main = table
        return self.known(states, table)

    def look_ahead(self, states: Floats, end: float) -> Floats:
        """The advantages, were there no draws after `end`."""
        table = self._sweep(states, Reach(end), [], None).table
        n, found = self.process.draws(states), np.empty((len(states), len(self.process.sources)))
        for level in np.unique(n).tolist():
            found[n == level] = find([table], states[n == level], int(level), found.shape[1])[
                ..., 0
            ]
        return found

    def _sweep(
        self, states: Floats, reach: Reach, known: list[Table], report: Report | None
    ) -> Sweep:
        process, settings = self.process, self._settings
        graph = Graph(process, states, reach, known, self.tie, settings.max_memory, report)
        if process.chooses_batches:
            table = induce_batches(graph, settings.lookahead, float(self.tie(states).max()))
        else:
            table = induce(graph)
        self.work += graph.work
        power = min(max(len(graph.layers) * graph.last_work / graph.work, 1), 50)
        return Sweep(table, graph.first, graph.depth, graph.is_cut, graph.work, graph.memory, power)

    def _refuse_if_hopeless(self, states: Floats, swept: Sweep, end: float, gap: float) -> None:
        """Refuse now if, well past the greatest depth that fits, more draws are still wanted."""
        if swept.work < _TELLING_WORK:
            return
        max_memory, reached = self._settings.max_memory, swept.depth - swept.first
        room = 4 * min(limits.MAX_WORK / swept.work, max_memory / swept.memory)
        more = reached * room ** (1 / swept.power)
        if swept.first + more >= end or self._wanted_after(states, more) <= gap:
            return
        job = f"solving to {int(swept.first + more):,} draws or beyond"
        raise refusal(job, swept.memory * room, swept.work * room, max_memory)

    def _wanted_after(self, roots: Floats, draws: float) -> float:
        """A guess at what the ceilings offer after so many draws, beyond the cost of as many."""
        process, rng = self.process, np.random.default_rng(0)
        states = roots[:1].repeat(_PROBES, axis=0)
        start = int(process.draws(states)[0])
        for turn in range(2000):
            moves = [move for move in process.moves(states) if len(move.at) == _PROBES]
            if not moves:
                return 0.0
            arm, size, _ = moves[turn % len(moves)]
            if process.draws(states)[0] + size - start >= draws:
                ceilings = process.ceiling(states).max(axis=1)
                paid = draws * process.schedule.least_after(start + int(draws))
                wanted = float(np.maximum(ceilings - paid, 0).mean())
                return wanted * process.terms.discount**draws if wanted < math.inf else wanted
            outcomes, chances = process.outlook(states, arm, size)
            drawn = (chances.cumsum(axis=1) < rng.random((_PROBES, 1)) * (1 - 1e-9)).sum(axis=1)
            outcomes = np.broadcast_to(outcomes, chances.shape)[np.arange(_PROBES), drawn]
            states = process.after(states, arm, size, outcomes)
        return 0.0
