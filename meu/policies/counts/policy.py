"""The policy for one option whose draws show one of several outcomes."""

import itertools
from collections.abc import Hashable
from typing import Any

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.caches import remember
from meu._support.frozen import brief
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE, UNFINISHED
from meu.models.base import DRAW
from meu.models.counts import CountModel
from meu.policies.counts.tables import Table, Tabulator
from meu.policies.episodes import count_episode
from meu.policy import Policy
from meu.problems import Problem
from meu.settings import Settings

_BRANCHES_KEPT = 8
_ADVANTAGES_KEPT = 100_000
_ASKED_SINGLY = 4  # after so many values of drawing, many more are likely to be wanted
_CHEAP_WORK = 1e7  # a distribution that needs a dearer table may leave out a chance of `tol`


class CountPolicy(Policy):
    """A state is each outcome's count: `(2, 0, 1)`, one list of them, or a mapping by outcome.

    The solve leaves a table of the decisions that its bounds settle. Any other state, and any
    value of drawing, is solved for when asked: from that state or, once several have been asked
    for, from all the shallow states at once.
    """

    problem: Problem
    _model: CountModel
    _tabulator: Tabulator
    _table: Table
    _branches: tuple[Table, ...]
    _advantages: dict[bytes, float]
    _survey: Table | None
    _can_survey: bool

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, CountModel)
        tabulator = Tabulator(model, problem.schedule, settings)
        table = tabulator.solve(report)
        lower, upper = (model.value_now + bound for bound in table.value)
        self._set(
            problem=problem,
            horizon=tabulator.horizon,
            lookahead=settings.lookahead,
            value=lower,
            bounds=(lower, upper),
            approximation=model.approximation,
            _model=model,
            _tabulator=tabulator,
            _table=table,
            _branches=(),
            _advantages={},
            _survey=None,
            _can_survey=settings.lookahead is None,
        )

    def _counts(self, given: tuple[Any, ...]) -> Ints:
        counts: Ints = self._model.belief.read_counts(*given)
        if self.horizon is not None and counts.sum() > self.horizon:
            raise ValueError(
                f"the counts must sum to at most the horizon of {self.horizon}, got {brief(counts)}"
            )
        return counts

    def _state(self, given: tuple[Any, ...]) -> Ints:
        return self._model.merge(self._counts(given))

    def _stops(self, state: Ints) -> bool:
        for table in (self._table, *self._branches, self._survey):
            if table is not None and (stops := table.stops(state)) is not None:
                return stops
        n = int(state.sum())
        if n == self.horizon or self._model.ceiling(state) <= self._cost(n):
            return True
        table = self._tabulator.decide(state)
        if self.lookahead is None:  # or the table's later rows look too few draws ahead
            self._set(_branches=(table, *self._branches[: _BRANCHES_KEPT - 1]))
        return bool(table.stops(state))

    def _cost(self, n: int) -> float:
        return float(self._tabulator.schedule.between(n, n + 1)[0])

    def _advantage(self, state: Ints) -> float:
        advantage = self._advantages.get(state.tobytes())
        if advantage is None:
            advantage = self._from_survey(state)
            if advantage is None:
                advantage = self._tabulator.advantage(state)
            remember(self._advantages, state.tobytes(), advantage, _ADVANTAGES_KEPT)
        return advantage

    def _from_survey(self, state: Ints) -> float | None:
        tabulator, survey = self._tabulator, self._survey
        if state.sum() < tabulator.covered_rows:
            covered = tabulator.surveyed_advantage(self._table, state)
            if covered is not None:
                return covered
        known = None if survey is None else tabulator.surveyed_advantage(survey, state)
        if known is not None or not self._can_survey or len(self._advantages) < _ASKED_SINGLY:
            return known
        try:
            survey = tabulator.survey(state, survey)
        except limits.ProblemTooLarge:  # one state at a time may still fit
            self._set(_can_survey=False)
            return None
        if survey is None:
            return None
        self._set(_survey=survey)
        return tabulator.surveyed_advantage(survey, state)

    def _lookup(self) -> _core.Lookup:
        return _core.CountLookup(self._table.rule, self._model.classes())

    def start(self) -> _core.Episode:
        return count_episode(self, self._lookup())

    def should_stop(self, *counts: Any) -> bool:
        return self._stops(self._state(counts))

    def action_values(self, *counts: Any) -> dict[Hashable, float]:
        """Where acts are continuous, the best of them stands for all. A look-ahead policy values
        "draw" as far as it looks. At the horizon there is no "draw"."""
        state = self._state(counts)
        acts = self._model.act_values(state[None])[0].tolist()
        values = dict(zip(self._model.acts, acts, strict=True))
        if state.sum() != self.horizon:
            values[DRAW] = max(acts) + self._advantage(state)
        return values

    def best_actions(self, *counts: Any) -> tuple[Hashable, ...]:
        state = self._state(counts)
        if not self._stops(state):
            return (DRAW,)
        best = self._model.best_acts(state[None])[0]
        actions = [self._model.acts[i] for i in np.flatnonzero(best)]
        n = int(state.sum())
        if n != self.horizon:
            cost = self._cost(n)
            tie = self._model.rounding(n) + COST_TIE * cost
            if self._model.ceiling(state) - cost >= -tie and self._advantage(state) >= -tie:
                actions.append(DRAW)
        return tuple(actions)

    def decision(self, *counts: Any) -> Any:
        return self._model.decisions(self._state(counts)[None])[0]

    def posterior(self, *counts: Any) -> Any:
        return self._model.belief.update(self._counts(counts))

    def _follow(self, truth: Any, keep_exits: bool) -> tuple[Floats, Floats]:
        """The chance of stopping after each n, and rows of a last state and its chance."""
        chances = None if truth is None else self._model.true_chances(truth)
        root, settings = self._model.root, self._tabulator.settings
        source = self._model.source(root)
        for table in itertools.chain([self._table], self._tabulator.tables(root, self._table)):
            if self._tabulator.covers(table):
                self._set(_table=table)
            try:
                stopped, exits, unfinished = table.rule.follow(
                    source, chances, keep_exits, int(settings.max_memory)
                )
            except (MemoryError, OverflowError):
                raise limits.ProblemTooLarge(
                    "following the rule needs more than max_memory, which is "
                    f"{limits.byte_size(settings.max_memory)}; "
                    "raise max_memory, or set a lower horizon"
                ) from None
            is_cheap = table.extent.states * source.work < _CHEAP_WORK
            if unfinished <= (UNFINISHED if is_cheap else max(settings.tol, UNFINISHED)):
                return np.trim_zeros(stopped, "b"), exits
        raise ValueError(f"state {brief(truth)} gives counts to which the prior gives no chance")

    def sample_size_distribution(self, state: Any = None) -> Floats:
        return self._follow(state, False)[0]

    def act_probabilities(self, state: Any = None) -> dict[Hashable, float]:
        exits = self._follow(state, True)[1]
        totals = dict.fromkeys(self._model.acts if self._model.listed_acts else (), 0.0)
        acts = self._model.decisions(exits[:, :-1].astype(np.int64))
        for act, chance in zip(acts, exits[:, -1].tolist(), strict=True):
            totals[act] = totals.get(act, 0.0) + chance
        return totals

    def _rows(self) -> list[tuple[str, object]]:
        try:
            return super()._rows()
        except limits.ProblemTooLarge:  # the sample sizes can need a deeper table than the value
            return [("value", self.value), ("expected samples", "too large")]
