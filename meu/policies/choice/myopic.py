"""Rules for a choice that look a few draws, or one batch, ahead."""

import math

import numpy as np

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.approximation import STANDARD_ERRORS, Approximation
from meu.models.choice import NO_OPTION
from meu.models.choice_information import perfect_information
from meu.policies.choice.base import ChoiceOutcomes, ChoicePolicy
from meu.policies.choice.paths import Ending, Walk
from meu.policies.choice.sweeps import kernel, sweep_size
from meu.policies.cover import Covered
from meu.policies.episodes import shared, sorted_lookup
from meu.problems.choice import Choice
from meu.settings import Settings

_EXACT_ENTRIES = 4e6  # states x options in a forward pass; beyond this the rule is simulated
_EXACT_WORK = 1e10  # the same for the steps of its look-ahead
_SIZE_WORK = 100  # to value one more size of batch, for one option
_RUN_BYTES = 120  # for each option


class MyopicChoicePolicy(ChoicePolicy):
    """Its action values are those that the rule sees as it looks ahead, not what it goes on to
    earn. Where `value` is simulated, `bounds` lie four standard errors either side of it."""

    batch: bool
    _settings: Settings
    _covered: Covered | None = None

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        self._set(batch=settings.batch, _settings=settings)
        if not self._fits(self._depth(0)):
            allowed = limits.largest(self._fits, self._depth(0))
            memory, work = sweep_size(problem, self._depth(0))
            raise limits.too_large(
                f"looking {self._depth(0):,} draws ahead, in every run,",
                memory,
                work * settings.runs,
                settings.max_memory,
                f"set lookahead to at most {allowed}, lower runs, or use batch=True",
                allowed,
            )
        if self.batch:
            self._refuse_endless_batches()
        if levels := self._states_to_cover(settings, self._look_work()):
            seen = [self._seen(x.reshape(len(x), -1, 2), n) for n, x in enumerate(levels)]
            self._set(_covered=Covered.of(levels, np.concatenate(seen)))
        outcomes, gain, error = self._walk(None, report)
        self._conclude(gain, gain)
        self._set(_prior_outcomes=outcomes)
        if outcomes.approximation is not None:
            margin = STANDARD_ERRORS * error
            self._set(
                bounds=(self.value - margin, self.value + margin),
                approximation=Approximation(f"mean of {settings.runs:,} simulated runs", error),
            )

    def _fits(self, depth: int) -> bool:
        memory, work = sweep_size(self.problem, depth)
        return limits.fits(memory, work * self._settings.runs, self._settings.max_memory)

    def _refuse_endless_batches(self) -> None:
        """Sizes are tried while a draw may gain its cost, and the m-th gains about scale / m**2."""
        model, schedule = self._model, self._schedule
        most = int(limits.MAX_WORK / (_SIZE_WORK * model.size))
        if self._left(0) <= most:
            return
        cost = schedule.least_after(most)
        if cost * most**2 < model.scale and cost * most < perfect_information(model):
            raise limits.ProblemTooLarge(
                f"at a cost of {cost:g}, one decision would try batches of over {most:,} draws, "
                f"which passes the limit of {limits.MAX_WORK:.0e} steps; "
                "raise the cost, or set a horizon"
            )

    def _left(self, n: int) -> int:
        return checks.MAX_COUNT if self.horizon is None else self.horizon - n

    def _depth(self, n: int) -> int:
        return min(self.lookahead or 1, self._left(n))

    @shared
    def _lookup(self) -> _core.Lookup | None:
        if self._covered is None:
            return None
        rows, states, answers = self._covered.counts, [], []
        for n in range(rows[-1, 0] + 1):
            level = slice(*np.searchsorted(rows[:, 0], [n, n + 1]))
            advantages = self._covered.advantages[level]
            lasts = range(advantages.shape[1]) if n else [NO_OPTION] * advantages.shape[1]
            draws = [self._first_draws(advantages, n, np.full(len(advantages), x)) for x in lasts]
            states.append(rows[level, 1:])
            answers.append(np.column_stack(draws))
        return sorted_lookup(states, answers)

    def _advantages(self, counts: Ints) -> Floats:
        if self._covered is not None and (known := self._covered.find(counts)) is not None:
            return known
        totals, advantages = counts.sum(axis=(1, 2)), np.empty(counts.shape[:2])
        for n in np.unique(totals).tolist():
            advantages[totals == n] = self._seen(np.ascontiguousarray(counts[totals == n]), n)
        return advantages

    def _seen(self, counts: Ints, n: int) -> Floats:
        """The advantages at states of n draws."""
        schedule = self._schedule
        if not self.batch:
            costs = np.ascontiguousarray(schedule.between(n, n + self._depth(n)))
            return kernel(self.problem).look_ahead(counts, costs)
        if schedule.constant is not None:
            return kernel(self.problem).best_batches(counts, schedule.between(0, 1), self._left(n))
        # No batch gains more than a quarter of the spread, so none dearer can beat a single draw.
        dearest = schedule.between(n, n + 1)[0] + max(arm.spread for arm in self._model.arms) / 4

        def is_affordable(size: int) -> bool:
            limits.require_memory("a list of costs", 16.0 * size, self._settings.max_memory)
            return bool(schedule.between(n, n + size).sum() <= dearest)

        most = 1
        while most < self._left(n) and is_affordable(most):
            most = min(2 * most, self._left(n))
        costs = np.ascontiguousarray(schedule.between(n, n + most))
        return kernel(self.problem).best_batches(counts, costs, most)

    def _rule(self, counts: Ints, last: Ints) -> Ints:
        n = int(counts[0].sum())
        if n == self.horizon:
            return np.full(len(counts), NO_OPTION)
        return self._first_draws(self._seen(counts, n), n, last)

    def _batch_work(self) -> float:
        """Roughly, for one option: the sizes tried grow as the root of spread over cost."""
        cost = max(self._schedule.least_after(0), 1e-300)
        return 500 + _SIZE_WORK * min(math.sqrt(self._model.scale / cost), self._left(0))

    def _look_work(self) -> float:
        """The steps that one decision takes."""
        if self.batch:
            return self._model.size * self._batch_work()
        return sweep_size(self.problem, self._depth(0))[1]

    def _walk(self, rates: Floats | None, report: Report | None) -> Ending:
        settings, size = self._settings, self._model.size
        room = settings.max_memory / (_RUN_BYTES * size)
        states = min(_EXACT_ENTRIES / size, _EXACT_WORK / self._look_work())
        ending = Walk(self.problem, self._schedule, self._rule, rates).exactly(states, room, report)
        if ending is not None:
            return ending
        job = f"simulating runs={settings.runs:,}"
        limits.require_memory(job, settings.runs * _RUN_BYTES * size, settings.max_memory)
        walk = Walk(self.problem, self._schedule, self._rule, rates)
        return walk.by_simulation(settings.runs, settings.seed, report)

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        return self._walk(rates, None).outcomes

    def _title(self) -> str:
        return f"Best-batch policy for {self.problem}" if self.batch else super()._title()
