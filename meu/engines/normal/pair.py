"""The rule for a choice between two normal options."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from meu import _core
from meu._support.arrays import EPSILON, Floats, Ints
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.beliefs.source import State, distinct, splits
from meu.engines.normal.base import QUADRATURE, NormalRule
from meu.engines.normal.pair_tables import PairTables, Table
from meu.engines.normal.strips import read_strips, write_strips
from meu.policy.cover import covered_rows
from meu.policy.episodes import shared
from meu.policy.normal_sheets import posterior_line
from meu.policy.outcomes import Outcomes
from meu.policy.sheets import MOST_ROWS, Row, last_draw
from meu.processes.process import NO_ARM, Process, Truth
from meu.settings import Settings
from meu.storage.container import Tree
from meu.storage.export import Sheet
from meu.storage.fields import Fields, lengths, require


class PairRule(NormalRule):
    kind = "normal-pair"

    def __init__(self, process: Process, settings: Settings) -> None:
        super().__init__(process, settings)
        self._tables = PairTables(process, settings)

    def solve(self, report: Report | None) -> None:
        tables, settings, root = self._tables, self.settings, self.process.root
        if tables.ahead:
            tables.check_size(settings.max_memory, tables.ahead + 1)
        earned, gain = tables.solve(report=report), 0.0
        tables.cover(covered_rows(settings, tables.horizon), settings.max_memory)
        if (arm := self.next_draw(root, NO_ARM)) != NO_ARM:
            later = earned.get((1 - arm, arm, arm), np.zeros(0))
            worth = tables.worth(later, tables.step(arm, 0), self._lead(*root))
            gain = worth - tables.costs(0, 0, NO_ARM)[arm]
        self.conclude(gain, gain)
        self.widen(Approximation(QUADRATURE, float(tables.error + EPSILON * abs(self.value))))

    def _lead(self, a: Any, first: Any, b: Any, second: Any) -> Any:
        """The first posterior mean less the second, from a state's columns."""
        x, y = self._tables.beliefs
        centre = x.left(a) * x.mean + x.learned(a) * first
        return centre - (y.left(b) * y.mean + y.learned(b) * second)

    def next_draw(self, state: State, last: int) -> int:
        return self._tables.next_option(int(state[0]), int(state[2]), last, self._lead(*state))

    def choose(self, states: Floats, last: Ints, mass: Floats | None) -> Ints:
        keys, places = distinct(np.column_stack((states[:, ::2], last)))
        rules = [self._tables.rule(*key) for key in keys.astype(np.int64).tolist()]
        gaps, arms = abs(self._lead(*states.T)), np.full(len(states), NO_ARM)
        for i in reversed(range(max(map(len, rules)))):
            pieces = np.array([rule[i] if i < len(rule) else (0, 0, NO_ARM) for rule in rules])
            arms = np.where(gaps < pieces[places, 1], pieces[places, 2].astype(np.int64), arms)
        return arms

    def advantages(self, states: Floats) -> Floats:
        keys = ((int(row[0]), int(row[2]), self._lead(*row)) for row in states.tolist())
        return np.array([[self._tables.advantage(*key, arm) for arm in (0, 1)] for key in keys])

    def tie(self, states: Floats) -> Floats:
        tables = self._tables
        return np.array([tables.tie * max(tables.steps(*x)) for x in states[:, ::2].tolist()])

    @shared
    def _lookup(self) -> _core.NormalLookup:
        return self._tables.lookup()

    def follow(self, truth: Truth | None) -> Outcomes:
        """Under a truth the lead is not the whole state, so that is simulated."""
        process = self.process
        if self.next_draw(process.root, NO_ARM) == NO_ARM:
            return super().follow(truth)
        if truth is not None:
            return self.simulate(truth, None, None)
        exits, draws, switches = self._tables.follow(self._lead(*process.root))
        choices = dict(zip(process.labels, exits.sum(axis=0).tolist(), strict=True))
        return Outcomes(process, exits.sum(axis=1), choices, draws, switches)

    def sheet(self, up_to: int | None) -> Sheet:
        last = last_draw(self, up_to, lambda n: 6 * math.comb(n + 2, 2) / MOST_ROWS)
        tables, labels = self._tables, self.process.labels

        def rows() -> Iterator[Row]:
            for a, b in (x for n in range(last + 1) for x in splits(n, 2).tolist()):
                first, second = map(posterior_line, tables.beliefs, (a, b))
                for before in [i for i in (0, 1) if (a, b)[i]] or [NO_ARM]:
                    state = a + b, a, b, labels[before] if a + b else None
                    pieces = [(high, 0, labels[i]) for _, high, i in tables.rule(a, b, before)]
                    for piece in (*pieces, (math.inf, 1, None)):
                        yield *state, *first, *second, *piece, *labels

        lines = "intercept_0", "slope_0", "intercept_1", "slope_1"
        columns = "n", "n_0", "n_1", "last", *lines, "gap_below", "stop", "next", "act_0", "act_1"
        return Sheet("normal-pair", columns, rows(), last)

    def to_tree(self) -> Tree:
        tables = self._tables
        solved = sorted(tables.solved)  # first, since another thread may be solving further states
        rules, levels = dict(tables.rules), list(map(dict, tables.levels))
        pieces = np.array([x for rule in rules.values() for x in rule], np.float64).reshape(-1, 3)
        return {
            "solved": np.array(solved, np.int64).reshape(-1, 2),
            "states": np.array(list(rules), np.int64).reshape(-1, 3),
            "sizes": lengths(list(rules.values())),
            "gaps": pieces[:, :2],
            "options": pieces[:, 2].astype(np.uint8),
            "levels": list(map(_write_level, levels)),
        }

    def read(self, saved: Fields) -> None:
        tables, levels = self._tables, saved.items("levels")
        require(len(levels) == (tables.ahead or 2) - 1, "levels must match the look-ahead")
        tables.levels = [_read_level(Fields(level)) for level in levels]
        widest = 100 * sum(belief.sd for belief in tables.beliefs)
        gaps = saved.array("gaps", "float64", None, 2, low=0, high=widest)
        options = saved.array("options", "uint8", len(gaps), high=1)
        require((gaps[:, 0] <= gaps[:, 1]).all(), "gaps must be ranges")
        pieces, states = tuple(zip(*gaps.T.tolist(), options.tolist(), strict=True)), _keys(saved)
        tables.rules = dict(zip(states, saved.pieces("sizes", pieces, len(states)), strict=True))
        tables.solved = set(map(tuple, saved.array("solved", "int64", None, 2, low=0).tolist()))


def _keys(saved: Fields) -> list[tuple[int, int, int]]:
    states = saved.array("states", "int64", None, 3, low=0)
    require((states[:, 2] <= 1).all(), "the option last drawn must be 0 or 1")
    return list(map(tuple, states.tolist()))


def _write_level(level: Table) -> Tree:
    states = np.array(list(level), np.int64).reshape(-1, 3)
    return {"states": states, **write_strips(list(level.values()))}


def _read_level(saved: Fields) -> Table:
    states = _keys(saved)
    return dict(zip(states, read_strips(saved, len(states)), strict=True))
