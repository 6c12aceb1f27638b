"""The optimal rule for a bandit with up to four two-payoff arms, from its packed table."""

import math
from collections.abc import Iterator

import numpy as np

from meu import _core
from meu._support.arrays import Flags, Floats, Ints
from meu._support.limits import ProblemTooLarge, require_memory
from meu._support.progress import Report
from meu.beliefs import Grid
from meu.engines.bandit import sizes
from meu.engines.bandit.arms import table_bytes
from meu.engines.bandit.tables import Table, Tabulator
from meu.models.choice import ChoiceModel
from meu.models.rate_choice import RateChoiceModel
from meu.policy.cover import covered_rows
from meu.policy.earnings import Spending
from meu.policy.outcomes import Outcomes
from meu.policy.rule import Rule
from meu.policy.walk import NEGLIGIBLE
from meu.processes.choice import prefer
from meu.processes.process import NO_ARM, Process, Truth
from meu.settings import Settings
from meu.storage.container import Tree
from meu.storage.fields import Fields, require_within

_FIRST_VALUES = 8e6  # bytes, which the first sweep keeps
_LATER_VALUES = 2e8  # the same for a sweep that is run for its values
_BRANCHES_KEPT = 2


def has_close_calls(model: ChoiceModel) -> bool:
    """Whether true means may be so near that the mean number of pulls is infinite."""
    pairs = zip(model.sources, model.idle, strict=True)
    return any(not (idle or isinstance(x.belief, Grid)) and x.spread() for x, idle in pairs)


class BanditRule(Rule):
    """Values that the solve did not keep are found by a sweep from the state in question."""

    kind = "bandit"
    format = 2
    _table: Table

    def __init__(self, model: RateChoiceModel, process: Process, settings: Settings) -> None:
        super().__init__(process, settings)
        self._model, self._tabulator = model, Tabulator(model, process, settings)
        self._branches: tuple[Table, ...] = ()

    def _levels_within(self, memory: float) -> int:
        memory = min(memory, self.settings.max_memory / 8)
        return max(sizes.levels_within(memory, len(self._model.arms), self._tabulator.planes), 1)

    def solve(self, report: Report | None) -> "BanditRule":
        tabulator, covered = self._tabulator, covered_rows(self.settings, self.process.horizon)
        keep = max(self._levels_within(_FIRST_VALUES), covered)
        self._table = table = tabulator.solve(tabulator.root, keep, covered, report)
        gain = float(self._values(self.process.roots, np.array([NO_ARM]))[0])
        self.conclude(gain, gain + table.gap)
        return self

    def is_solved_within(self, work: float) -> bool:
        """Solve it now, unless that would take more steps than these."""
        if not hasattr(self, "_table"):
            if not self._tabulator.fits_within(work):
                return False
            self.solve(None)
        return True

    def _held(self, table: Table, states: Floats, wants_values: bool) -> Flags:
        beyond = states - table.root
        levels = min(table.trusted, table.keep + 1) if wants_values else table.trusted
        return np.asarray((beyond >= 0).all(axis=1) & (beyond.sum(axis=1) < levels))

    def _tables_for(self, states: Floats, wants_values: bool) -> Iterator[tuple[Table, Ints]]:
        """Tables that together hold the states, each with the places of its own."""
        left, tables = np.arange(len(states)), [self._table, *self._branches]
        while len(left):
            table = tables.pop(0) if tables else self._branch(states[left], wants_values)
            held = self._held(table, states[left], wants_values)
            if held.any():
                yield table, left[held]
            left = left[~held]

    def _branch(self, states: Floats, wants_values: bool) -> Table:
        """One that holds the shallowest of the states, and all of them if it can."""
        n, keep = states.sum(axis=1), self._levels_within(_LATER_VALUES)
        first = states[n.argmin()]
        root = states[np.maximum(states - first, 0).sum(axis=1) <= keep].min(axis=0)
        if n.max() <= keep:
            root = 0 * root
        elif n.min() - root.sum() > keep // 2:
            root = first
        levels = int(min(n.max() - root.sum(), keep))
        table = self._tabulator.solve(root.astype(np.int64), keep * wants_values, levels)
        self._branches = (table, *self._branches[: _BRANCHES_KEPT - 1])
        return table

    def _values(self, states: Floats, last: Ints) -> Floats:
        """What pulling on adds to stopping."""
        values, last = np.zeros(len(states)), last.astype(np.int64)
        going = np.flatnonzero(states.sum(axis=1) != self.process.horizon)
        for table, own in self._tables_for(states[going], True):
            assert table.sweep is not None
            at = going[own]
            values[at] = table.sweep.values(
                self._tabulator.kernel_states(states[at], table), last[at]
            )
        return values

    def advantages(self, states: Floats) -> Floats:
        process, arms = self.process, len(self._model.arms)
        parts = [process.children(states, arm, 1) for arm in range(arms)]
        parents, chances, later = map(np.concatenate, zip(*parts, strict=True))
        last = np.repeat(np.arange(arms), [len(part[0]) for part in parts])
        worths = process.terms.discount * chances * self._values(later, last)
        onward = np.bincount(parents * arms + last, worths, arms * len(states)).reshape(-1, arms)
        nets = [process.last_move_values(states, arm, 1) for arm in range(arms)]
        return np.asarray(np.column_stack(nets) + onward)

    def choose(self, states: Floats, last: Ints, mass: Floats | None) -> Ints:
        """A walk, which gives the `mass`, keeps to the table that `spending` follows."""
        codes, last = np.empty(len(states), np.int64), last.astype(np.int64)
        everywhere = [(self._table, np.arange(len(states)))]
        for table, own in self._tables_for(states, False) if mass is None else everywhere:
            rows = self._tabulator.kernel_states(states[own], table)
            order = np.lexsort((*rows.T[::-2], *rows.T[::2]))
            codes[own[order]] = table.decisions.best_arms(rows[order], last[own[order]])
        best = (codes[:, None] >> np.arange(len(self._model.arms)) & 1).astype(bool)
        return np.where(codes > 0, prefer(best, last), NO_ARM)

    def lookup(self) -> _core.Lookup:
        return _core.BanditLookup(self._table.decisions, self._table.trusted, self._tabulator.rises)

    def spending(self, truth: Truth | None) -> Spending:
        model, table, tabulator = self._model, self._table, self._tabulator
        tie = float(model.rounding(0))
        sure = [place for place, payoff in model.sure.items() if payoff >= model.best_sure - tie]
        places = [*model.places, *sure[:1]]
        ups = None
        if truth is not None:
            ups = np.array(
                [x[0 if up else 1] for x, up in zip(truth, tabulator.rises, strict=True)]
            )
        before = sum(place < places[-1] for place in model.places) if sure else len(places)
        pulls, switches, stops = table.decisions.walk(ups, before, tie, NEGLIGIBLE)
        ends = np.zeros((len(stops), model.size))
        ends[:, places] = stops[:, : len(places)]
        weights = self.process.terms.discount ** np.arange(len(pulls))
        choices = dict(zip(model.acts, ends.sum(axis=0).tolist(), strict=True))
        outcomes = Outcomes(
            self.process, ends.sum(axis=1), choices, pulls.sum(axis=0), switches.sum()
        )
        return Spending(self._marked(outcomes), weights @ pulls, ends, table.depth * weights[-1])

    def _marked(self, outcomes: Outcomes) -> Outcomes:
        unsure = float(outcomes.sample_sizes[self._table.trusted :].sum())
        return outcomes.cut_off(unsure, self._table.depth)

    def simulate(self, truth: Truth | None, runs: int | None, seed: int | None) -> Outcomes:
        return self._marked(super().simulate(truth, runs, seed))

    def follow(self, truth: Truth | None) -> Outcomes:
        if self.process.options is None:  # a tie goes to leaving, not to the arm last pulled
            return self._marked(super().follow(truth))
        return self.spending(truth).outcomes

    def expected_samples(self) -> float:
        if self.outcomes(None).approximation is None:
            return super().expected_samples()
        if self.process.horizon is None:
            if has_close_calls(self._model):
                return math.inf
            raise ProblemTooLarge("the rule pulls on for too long to follow; set a horizon")
        self._table = self._tabulator.solve(self._tabulator.root, 0, self.process.horizon)
        self.keep(self.follow(None))
        return super().expected_samples()

    def summary(self) -> list[tuple[str, object]]:
        """Following the rule takes longer than finding it, so that is left until asked."""
        return [("value", self.value), ("gap between bounds", self.bounds[1] - self.bounds[0])]

    def to_tree(self) -> Tree:
        table = self._table
        return {
            "depth": table.depth,
            "trusted_levels": table.trusted,
            "tile": self._tabulator.tile,
            **dict(zip(("codes", "tile_starts", "starts"), table.decisions.packed, strict=True)),
        }

    def restore(self, saved: Fields) -> "BanditRule":
        tabulator, arms = self._tabulator, len(self._model.arms)
        depth = saved.count("depth", 1, _core.MOST_BANDIT_PULLS[arms])
        require_within(self.process.horizon, depth)
        starts = saved.array("starts", "uint32", math.comb(depth - 1 + arms, arms))
        tables = sum(table_bytes(arm.belief, depth) for arm in self._model.arms)
        require_memory("its arms' chances", tables)
        decisions = _core.BanditTable(
            tabulator.kernel_arms(tabulator.root, depth),
            self._model.best_sure,
            tabulator.is_switching,
            depth,
            saved.count("tile", tabulator.tile, tabulator.tile),
            saved.array("codes", "uint8", None),
            saved.array("tile_starts", "int64", None),
            starts,
        )
        trusted = saved.count("trusted_levels", 1, depth + 1)
        self._table = Table(tabulator.root, depth, trusted, decisions)
        return self
