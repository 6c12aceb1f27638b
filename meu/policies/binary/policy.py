"""The policy for one option whose draws are successes or failures."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.caches import remember
from meu._support.limits import require_memory
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE, UNFINISHED
from meu.beliefs import RateBelief
from meu.models.base import DRAW
from meu.models.binary import BinaryModel
from meu.policies.binary.tables import Table, Tabulator
from meu.policies.episodes import count_episode
from meu.policy import Policy
from meu.problems import Problem
from meu.settings import Settings

_SHALLOW_ROWS = 1024  # action values this near the root come from one table
_BLOCK = 256  # deeper states share a table with those whose counts round down alike
_BRANCHES_KEPT = 64


class BinaryPolicy(Policy):
    """A state is `(successes, failures)`, as two arguments or one.

    The solve leaves a table of decisions. A state outside it, or a first request for action
    values, is solved for then, from a root nearby, so that every answer is to the problem as
    posed.
    """

    problem: Problem
    _model: BinaryModel
    _tabulator: Tabulator
    _table: Table
    _branches: dict[tuple[int, int, int], Table]

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, BinaryModel)
        tabulator = Tabulator(model, problem.schedule, settings)
        table = tabulator.solve(keep=tabulator.covered_rows, report=report)
        now = model.value_now
        self._set(
            problem=problem,
            horizon=tabulator.horizon,
            lookahead=settings.lookahead,
            value=now + table.lower,
            bounds=(now + table.lower, now + table.upper),
            approximation=model.approximation,
            _model=model,
            _tabulator=tabulator,
            _table=table,
            _branches={},
        )

    def _state(self, successes: Any, failures: Any = None) -> tuple[int, int]:
        if failures is None:
            successes, failures = checks.pair("(successes, failures)", successes)
        successes = checks.count("successes", successes)
        failures = checks.count("failures", failures)
        if self.horizon is not None and successes + failures > self.horizon:
            raise ValueError(
                f"successes + failures must be at most the horizon of {self.horizon}, "
                f"got {successes} + {failures}"
            )
        self._model.belief.check_possible(successes, failures)
        return successes, failures

    def _branch(self, successes: int, failures: int) -> tuple[Table, int, int]:
        """A table with advantages that holds this state, and the state's place in it."""
        n, main = successes + failures, self._table
        if main.has_advantages(n):
            return main, successes, failures
        if n < _SHALLOW_ROWS:
            key = 0, 0, 64 if n < 64 else 256 if n < 256 else _SHALLOW_ROWS
        else:
            key = successes - successes % _BLOCK, failures - failures % _BLOCK, 2 * _BLOCK
        table = self._branches.get(key)
        if table is None:
            table = self._tabulator.solve(key[0], key[1], keep=key[2])
            remember(self._branches, key, table, _BRANCHES_KEPT)
        return table, successes - key[0], failures - key[1]

    def _advantage(self, successes: int, failures: int) -> float:
        table, successes, failures = self._branch(successes, failures)
        return table.advantage(successes, failures)

    def _lookup(self) -> _core.Lookup:
        table = self._table
        return _core.BinaryLookup(table.boundaries, table.trusted_rows, table.complete)

    def start(self) -> _core.Episode:
        return count_episode(self, self._lookup())

    def should_stop(self, successes: Any, failures: Any = None) -> bool:
        successes, failures = self._state(successes, failures)
        table = self._table
        if successes + failures == self.horizon:
            return True
        if not table.complete and successes + failures >= table.trusted_rows:
            table, successes, failures = self._branch(successes, failures)
        return not table.boundaries.draws_on(successes + failures, successes)

    def action_values(self, successes: Any, failures: Any = None) -> dict[Hashable, float]:
        """Where acts are continuous, the best of them stands for all. A look-ahead policy values
        "draw" as far as it looks. At the horizon there is no "draw"."""
        successes, failures = self._state(successes, failures)
        acts = self._model.act_values(*_as_arrays(successes, failures))[0].tolist()
        values = dict(zip(self._model.acts, acts, strict=True))
        if successes + failures != self.horizon:
            values[DRAW] = max(acts) + self._advantage(successes, failures)
        return values

    def best_actions(self, successes: Any, failures: Any = None) -> tuple[Hashable, ...]:
        successes, failures = self._state(successes, failures)
        if not self.should_stop(successes, failures):
            return (DRAW,)
        best = self._model.best_acts(*_as_arrays(successes, failures))[0]
        actions = [self._model.acts[i] for i in np.flatnonzero(best)]
        n = successes + failures
        if n != self.horizon:
            cost = float(self._tabulator.schedule.between(n, n + 1)[0])
            if self._advantage(successes, failures) >= -self._model.rounding(n) - COST_TIE * cost:
                actions.append(DRAW)
        return tuple(actions)

    def decision(self, successes: Any, failures: Any = None) -> Any:
        return self._model.decisions(*_as_arrays(*self._state(successes, failures)))[0]

    def posterior(self, successes: Any, failures: Any = None) -> RateBelief:
        return self._model.belief.update(*self._state(successes, failures))

    def boundaries(self, up_to: int | None = None) -> Ints:
        """Rows of (n, low, high): after n draws, draw on if low <= successes <= high.

        An n may have several rows, or none. They cover n up to `up_to`; by default, every n if
        the rule is proved to end, and otherwise as far as `sample_size_distribution` goes.
        """
        table = self._table
        if up_to is not None:
            up_to = checks.count("up_to", up_to)
        elif not table.complete:
            up_to = len(self.sample_size_distribution()) - 1
        if up_to is not None and not table.complete and table.trusted_rows <= up_to:
            table = self._tabulator.solve(rows=up_to + 1)
        rows = table.boundaries.rows if up_to is None else min(up_to + 1, table.boundaries.rows)
        ends = table.boundaries.ends[: rows + 1] // 2
        require_memory("the boundaries", 80.0 * rows, self._tabulator.settings.max_memory)
        runs = table.boundaries.edges.reshape(-1, 2)[ends[-1] :]
        n = np.repeat(np.arange(rows)[::-1], -np.diff(ends)[::-1])
        return np.column_stack((n, runs)).astype(np.int64)[np.argsort(n, kind="stable")]

    def _exits(self, rate: float | None) -> tuple[Floats, Floats, Floats]:
        """The draws, successes and chance of each state in which the rule stops."""
        chance = self._model.belief.chance
        if rate is not None:
            chance = functools.partial(_binomial, rate=checks.number("rate", rate, 0, 1))
        table = self._table
        while True:
            rows = table.trusted_rows
            memory = int(self._tabulator.settings.max_memory)
            n, successes, share = table.boundaries.exits(rows, memory).T
            chances = share * chance(successes, n)
            if table.complete or chances[n == rows].sum() <= UNFINISHED:
                kept = (chances > 0) & (table.complete | (n < rows))
                return n[kept], successes[kept], chances[kept]
            rows = max(2 * rows, table.boundaries.rows)
            table = self._tabulator.solve(rows=rows, keep=self._tabulator.covered_rows)
            self._set(_table=table)

    def sample_size_distribution(self, rate: float | None = None) -> Floats:
        n, _, chances = self._exits(rate)
        return np.bincount(n.astype(np.intp), chances).astype(np.float64, copy=False)

    def act_probabilities(self, rate: float | None = None) -> dict[Hashable, float]:
        n, successes, chances = self._exits(rate)
        totals = dict.fromkeys(self._model.acts if self._model.listed_acts else (), 0.0)
        acts = self._model.decisions(np.ascontiguousarray(successes), n - successes)
        for act, chance in zip(acts, chances.tolist(), strict=True):
            totals[act] = totals.get(act, 0.0) + chance
        return totals


def _as_arrays(successes: int, failures: int) -> tuple[Floats, Floats]:
    return np.array([float(successes)]), np.array([float(failures)])


def _binomial(successes: Any, n: Any, rate: float) -> Floats:
    return np.asarray(_core.binomial_pmf(successes, n, rate))
