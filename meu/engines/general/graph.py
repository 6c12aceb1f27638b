"""The states that can follow some roots, with the moves between them that are worth following."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints, totals
from meu._support.progress import Report
from meu.engines.general.table import Table, find
from meu.processes.process import Process

LEVEL_WORK = 3e5  # what a level takes however few its states
_ENTRIES_AT_ONCE = 1_000_000
_NO_MASS = 1e-25  # so unlikely a state is not followed, even in the middle of a batch


class Edges(NamedTuple):
    """One move from the states at these places, in CSR."""

    arm: int
    size: int
    at: Ints
    rewards: Floats
    starts: Ints
    targets: Ints
    chances: Floats


class Layer(NamedTuple):
    """The states of one number of draws."""

    held: _core.RowIndex
    stop: Floats
    may_stop: Flags
    fees: Floats
    bounds: Floats  # as in a table's level, as far as they are known before going on
    edges: list[Edges]


class Reach(NamedTuple):
    """How far a graph goes."""

    end: float  # no draws follow this many
    work: float = math.inf  # after so many steps it is cut off, at the next look
    gap: float = 0.0  # bounds this close need no more work
    negligible: float = 0.0  # at stake in all the states of a layer that are left closed
    values_roots: bool = True  # whether even a root's inferior draws are wanted


class Graph:
    def __init__(
        self,
        process: Process,
        roots: Floats,
        reach: Reach,
        known: Sequence[Table],
        tie: Callable[[Floats], Floats],
        max_memory: float,
        report: Report | None = None,
    ) -> None:
        self.process, self.layers = process, dict[int, Layer]()
        self.work = self.last_work = self.memory = 0.0
        self.is_cut = False
        self._reach, self._known, self._tie, self._max_memory = reach, known, tie, max_memory
        self._ahead: dict[int, _core.RowIndex] = defaultdict(lambda: _core.RowIndex(roots.shape[1]))
        self._masses: dict[int, Floats] = {}  # about the most chance of reaching each state
        draws = process.draws(roots)
        for n in map(int, np.unique(draws)):
            self._ahead[n].add(roots[draws == n])
            self._masses[n] = np.ones(len(self._ahead[n]))
        self._roots = {n: len(index) for n, index in self._ahead.items()}
        self.first, self._last_root = min(self._roots), max(self._roots)
        while self._ahead:
            before = self.work
            self._open(min(self._ahead))
            self.last_work = self.last_work if self.is_cut else self.work - before
            if report is not None:
                report(min(max(self.work / reach.work, (self.depth - self.first) / reach.end), 1))

    @property
    def depth(self) -> int:
        return next(reversed(self.layers))

    def _open(self, n: int) -> None:
        process, index = self.process, self._ahead.pop(n)
        states, mass = index.rows, self._masses.pop(n)
        bounds = np.full((len(states), len(process.sources), 2), -np.inf)
        fees = process.fees(states)
        layer = Layer(
            index, process.stop_values(states), process.may_stop(states), fees, bounds, []
        )
        self.layers[n] = layer
        self._spend(
            LEVEL_WORK + len(states) * (200 + 20.0 * states.shape[1]),
            3 * states.nbytes + bounds.nbytes + 40 * len(states),
        )
        moves = process.moves(states) if n < self._reach.end else []
        is_valued = self._reach.values_roots and self._roots.get(n) == len(states)
        for arm, _, at in moves:
            bounds[at, arm, 1] = np.inf
        if not moves:
            return
        if not (is_valued and n + moves[0].size >= self._reach.end):
            followed = self._worth_following(n, layer, mass)
            moves = [move._replace(at=move.at[followed[move.at, move.arm]]) for move in moves]
        for arm, size, at in moves:
            if len(at):
                self._follow(n, layer, mass, arm, size, at)

    def _worth_following(self, n: int, layer: Layer, mass: Floats) -> Flags:
        """States x arms. It first narrows the layer's bounds."""
        process, reach, states = self.process, self._reach, layer.held.rows
        lower, upper = layer.bounds[..., 0], layer.bounds[..., 1]
        np.minimum(upper, process.ceiling(states) - layer.fees[:, None], out=upper)
        followed = (upper > -np.inf) & (mass > _NO_MASS)[:, None]
        if not process.chooses_batches:  # or a batch may pass through any state
            known = find(self._known, states, n, len(process.sources))
            np.maximum(lower, known[..., 0], out=lower)
            np.minimum(upper, known[..., 1], out=upper)
            followed &= upper > lower + reach.gap / 4
            tie = self._tie(states[:1])[0]
            rival = _core.row_maxima(np.ascontiguousarray(lower))[:, None]
            is_wanted = (upper > tie) & (upper >= rival - process.switch_cost - 4 * tie)
            at_stake = (upper - np.maximum(lower, 0)).clip(0, 1e300) * mass.clip(_NO_MASS)[:, None]
            is_wanted &= at_stake > reach.negligible / len(states)
            is_wanted[~layer.may_stop] = True
            is_wanted[: self._roots.get(n, 0) * reach.values_roots] = True
            followed &= is_wanted
        if self.work > reach.work and n > self._last_root and followed[layer.may_stop].any():
            self.is_cut = True
            followed[layer.may_stop] = False
        return followed

    def _follow(self, n: int, layer: Layer, mass: Floats, arm: int, size: int, at: Ints) -> None:
        process, states = self.process, layer.held.rows
        outcomes = process.outlook(states[at[:1]], arm, size).chances.shape[1]
        step = max(_ENTRIES_AT_ONCE // (outcomes * (states.shape[1] + 2)), 1)
        parts = [at[i : i + step] for i in range(0, len(at), step)]
        if n + size >= self._reach.end and not process.chooses_batches:
            self._spend(30.0 * outcomes * len(at), 0)
            for part in parts:
                adds = process.last_move_values(states[part], arm, size) - layer.fees[part]
                layer.bounds[part, arm] = adds[:, None]
            return
        edges = float(outcomes * len(at))
        self._spend(edges * (40 + 4 * states.shape[1]), 12 * edges + 24 * len(at))
        index, arriving = self._ahead[n + size], np.zeros(0)
        for part in parts:
            parents, chances, later = process.children(states[part], arm, size)
            targets = index.add(later)
            self._spend(0, 0, 3 * index.rows.nbytes)
            starts = np.searchsorted(parents, np.arange(len(part) + 1)).astype(np.int64)
            rewards = process.rewards(states[part], arm, size)
            layer.edges.append(Edges(arm, size, part, rewards, starts, targets, chances))
            flows = totals(targets, mass[part][parents] * chances, len(index))
            flows[: len(arriving)] += arriving
            arriving = flows
        # A state is as likely by one order of the arms as by another.
        before = self._masses.get(n + size, arriving[:0])
        arriving[: len(before)] = np.maximum(arriving[: len(before)], before)
        self._masses[n + size] = arriving

    def _spend(self, work: float, memory: float, passing: float = 0) -> None:
        self.work, self.memory = self.work + work, self.memory + memory
        if not limits.fits(self.memory + passing, self.work, self._max_memory):
            job = f"solving beyond {self.depth:,} draws"
            raise refusal(job, self.memory + passing, self.work, self._max_memory)


def refusal(job: str, memory: float, work: float, max_memory: float) -> limits.ProblemTooLarge:
    advice = "raise the cost, set a lower horizon, or use meu.MyopicSolver with a short lookahead"
    return limits.too_large(job, memory, work, max_memory, advice)
