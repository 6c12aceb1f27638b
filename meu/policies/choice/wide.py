"""The optimal policy for three or more options that can be drawn from."""

from functools import cached_property

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.caches import remember
from meu._support.limits import ProblemTooLarge, memory_advice
from meu._support.progress import Report
from meu.models.choice import NO_OPTION
from meu.policies.choice.base import ChoiceOutcomes, ChoicePolicy
from meu.policies.choice.paths import Walk, distinct_rows
from meu.policies.choice.sweeps import MAX_ARMS, Sweeper
from meu.policies.cover import Covered
from meu.problems.choice import Choice
from meu.settings import Settings

_ASKED_SINGLY = 3  # a survey costs about as much as solving for this many states
_ANSWERS_KEPT = 10_000


class WideChoicePolicy(ChoicePolicy):
    """The solve leaves a table of decisions. A state that it does not settle, and action values,
    are solved for when asked, so every answer is to the problem as posed."""

    _sweeper: Sweeper
    _table: _core.ChoiceTable
    _opening: Floats  # the advantages before any draw
    _answers: dict[bytes, Floats]  # at the states asked for one at a time
    _covered: Covered | None = None

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        arms = len(self._model.arms)
        if arms > MAX_ARMS:
            raise ProblemTooLarge(
                f"the optimal rule takes at most {MAX_ARMS} options that can be drawn from, "
                f"got {arms}; use MyopicSolver(batch=True)"
            )
        sweeper = Sweeper(problem, self._schedule, settings._replace(horizon=self.horizon))
        self._set(_sweeper=sweeper, _answers={})
        if self.horizon == 0:
            self._conclude(0.0, 0.0)
            return
        levels = self._states_to_cover(settings, 100.0 * arms)
        counts = np.concatenate(levels) if levels else np.zeros(2 * arms, dtype=np.int64)
        table, lower, upper = sweeper.solve(counts.reshape(-1, arms, 2), True, report)
        self._set(_table=table, _opening=lower[:1])
        if levels:
            self._set(_covered=Covered.of(levels, np.ascontiguousarray(lower)))
        self._conclude(float(lower[0].max(initial=0)), float(upper[0].max(initial=0)))

    def _lookup(self) -> _core.Lookup | None:
        if self.horizon == 0:
            return None
        root = np.zeros((len(self._model.arms), 2), dtype=np.int64)
        return _core.WideLookup(self._table, self._next(root, NO_OPTION))

    def _next(self, counts: Ints, last: int) -> int:
        if counts.sum() < self._table.depth and (last != NO_OPTION or not self.problem.switch_cost):
            arms, unsure = self._table.next_arms(np.ascontiguousarray(counts), np.array([last]))
            if not unsure[0]:
                return int(arms[0])
        return super()._next(counts, last)

    def _advantages(self, counts: Ints) -> Floats:
        if not counts.any():
            return self._opening.repeat(len(counts), axis=0)
        if self._covered is not None and (known := self._covered.find(counts)) is not None:
            return known
        if len(counts) == 1:
            return self._remembered(counts[0])[None]
        first, places = distinct_rows(counts.reshape(len(counts), -1))
        return self._shared(counts[first])[places]

    @cached_property
    def _survey(self) -> tuple[dict[bytes, int], Floats]:
        """The places of the states near the root, and their advantages."""
        counts, advantages = self._sweeper.survey(self._table.depth)
        return {state.tobytes(): i for i, state in enumerate(counts)}, advantages

    def _remembered(self, counts: Ints) -> Floats:
        key = counts.tobytes()
        answer = self._answers.get(key)
        if answer is None:
            if len(self._answers) >= _ASKED_SINGLY:
                places, advantages = self._survey
                if key in places:
                    return np.asarray(advantages[places[key]])
            answer = remember(self._answers, key, self._shared(counts[None])[0], _ANSWERS_KEPT)
        return answer

    def _shared(self, counts: Ints) -> Floats:
        """Distinct states share a sweep, unless they lie too far apart."""
        beyond = (counts - counts.min(axis=0)).reshape(len(counts), -1)
        if beyond.sum(axis=1).max() <= self._table.depth:
            try:
                return self._sweeper.solve(counts).lower
            except ProblemTooLarge:
                if len(counts) == 1:
                    raise
        widest = beyond[:, beyond.max(axis=0).argmax()]
        near = 2 * widest <= widest.max()
        advantages = np.empty(counts.shape[:2])
        advantages[near], advantages[~near] = (self._shared(counts[x]) for x in (near, ~near))
        return advantages

    def _tabled_rule(self, counts: Ints, last: Ints) -> Ints:
        """The rule whose value is the lower bound."""
        n = int(counts[0].sum())
        if n == self.horizon or n == self._table.depth:
            return np.full(len(counts), NO_OPTION)
        if n == 0:
            return self._first_draws(self._opening, 0, last)
        return self._table.next_arms(counts, last)[0]

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        walk = Walk(self.problem, self._schedule, self._tabled_rule, rates)
        ending = walk.exactly(np.inf, self._sweeper.most_followed)
        if ending is None:
            most = self._sweeper.safe_horizon()
            advice = f"raise max_memory, raise the cost, or set a horizon of at most {most}"
            raise ProblemTooLarge(
                "following the rule to its end needs more than max_memory; "
                + memory_advice(advice, most)
            )
        return ending.outcomes
