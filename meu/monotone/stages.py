"""Forward passes over a stopping problem's graph."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Flags, Floats
from meu.graphs.base import Bits, Graph, pack, unpack
from meu.monotone.findings import Witness
from meu.monotone.rival import Rival
from meu.policies.stopping.tables import empty_row

Rule = Callable[[int, Flags], Flags]  # from n and the states reached, to where it draws


class Stages:
    """A graph, with the cap that a table of rewards sets."""

    def __init__(self, graph: Graph, cap: int | None) -> None:
        self.graph = graph
        self.cap = cap
        self._rows: dict[int, Bits] = {}

    def draws(self, n: int, reached: Flags) -> Flags:
        """The intuitive rule: the states outside A_n."""
        graph, size = self.graph, len(reached)
        if n == self.cap:
            return np.zeros(size, bool)
        if n < graph.min_samples:
            return np.ones(size, bool)
        if n not in self._rows:
            self._rows[n] = empty_row(size)
            graph.moves(n).choose(graph.rewards(n + 1), graph.rewards(n), self._rows[n])
        return unpack(self._rows[n], size)

    def rule_of(self, rival: Rival, horizon: int) -> Rule:
        def draws(n: int, reached: Flags) -> Flags:
            if n < self.graph.min_samples or n == self.cap:
                return self.draws(n, reached)
            asked = np.flatnonzero(reached & np.isfinite(self.graph.moves(n).costs))
            states, answers = self.graph.states(n), np.zeros(len(reached), bool)
            answers[asked] = ~rival.stops(n, [states[i] for i in asked.tolist()], horizon - n)
            return answers

        return draws

    def reach(self, depth: int, rule: Rule | None = None) -> Iterator[tuple[int, Flags, Flags]]:
        """Each stage to `depth`, the states reached, and those of them from which a rule draws.

        Flags do not underflow as chances do. With no rule, only the process's end stops it.
        """
        reached = np.arange(len(self.graph.states(0))) == self.graph.root
        for n in range(depth + 1):
            going = reached if rule is None else reached & rule(n, reached)
            yield n, reached, going
            if n == depth:
                return
            reached = self.graph.moves(n).advance(going.astype(np.float64))[1] > 0
            if not reached.any():
                return


class StoredSets(NamedTuple):
    stages: list[tuple[Sequence[Hashable], Bits, Bits]]  # the states, those in A_n, the others

    def split(self, n: int) -> tuple[list[Any], list[Any]]:
        if n >= len(self.stages):
            return [], []
        states, *rows = self.stages[n]
        inside, outside = (
            [states[i] for i in np.flatnonzero(unpack(row, len(states))).tolist()] for row in rows
        )
        return inside, outside


def find_sets(stages: Stages, horizon: int) -> tuple[StoredSets, Witness | None]:
    graph, sets, witness = stages.graph, StoredSets([]), None
    inside = np.zeros(0, bool)
    for n, reached, _ in stages.reach(horizon):
        draws = stages.draws(n, reached)
        if witness is None and inside.any():
            moves = graph.moves(n - 1)
            if moves.advance(inside.astype(np.float64))[1][draws].any():
                move = int(
                    (np.repeat(inside, np.diff(moves.starts)) & draws[moves.targets]).argmax()
                )
                parent = int(np.searchsorted(moves.starts, move, side="right")) - 1
                pair = graph.states(n - 1)[parent], graph.states(n)[int(moves.targets[move])]
                witness = Witness(n - 1, *pair, float(moves.chances[move]))
        inside = reached & ~draws
        sets.stages.append((graph.states(n), pack(inside), pack(reached & draws)))
    return sets, witness


class Course(NamedTuple):
    """Where a rule has got to by a horizon."""

    tail: Floats
    value: float  # with a stop forced there
    size: float  # of what was summed for it
    left: Floats | None  # the discounted chance of drawing on from each state; None if it ends


def follow(stages: Stages, horizon: int, rule: Rule, sign: int) -> Course:
    """The tail is E[(sign Y_n)+; still drawing], with Y_n given the state: where paths to it paid
    different costs, their mean is taken."""
    graph = stages.graph
    tail = np.zeros(horizon + 1)
    tail[: graph.min_samples] = math.nan
    masses = (np.arange(len(graph.states(0))) == graph.root).astype(np.float64)
    paid = np.zeros(len(masses))  # each state's chance times the costs on the way to it
    value = size = 0.0
    for n, _, going in stages.reach(horizon, rule):
        weight = graph.discount**n
        is_last = n == horizon or not going.any()
        if n >= graph.min_samples:
            rewards = weight * masses * graph.rewards(n)
            tail[n] = (sign * (rewards - paid))[going].clip(0).sum()
            ending = slice(None) if is_last else ~going
            value += float((rewards - paid)[ending].sum())
            size += float((abs(rewards) + paid)[ending].sum())
        if is_last:
            break
        moves, row = graph.moves(n), pack(going)
        costs = np.where(going & np.isfinite(moves.costs), moves.costs, 0.0)
        paid = moves.advance(paid + weight * masses * costs, row)[1]
        masses = moves.advance(masses, row)[1]
    return Course(tail, value, size, weight * masses * going if going.any() else None)
