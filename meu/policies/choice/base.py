"""What every policy for a choice among options with two payoffs has in common."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.limits import ProblemTooLarge
from meu._support.tolerances import COST_TIE
from meu.beliefs import Belief, Dirichlet
from meu.costs import Schedule
from meu.models.choice import NO_OPTION, ChoiceModel
from meu.policies import cover
from meu.policies.choice.states import StateReader
from meu.policies.episodes import choice_episode
from meu.policy import Policy
from meu.problems.choice import Choice
from meu.result import Result
from meu.settings import Settings


class ChoiceOutcomes(Result):
    """How a rule ends. `choices` and `draws` are keyed by option."""

    sample_sizes: Floats  # entry n is the chance of stopping after n draws
    choices: dict[Hashable, float]  # the chance of each
    draws: dict[Hashable, float]  # the mean number from each
    switches: float  # the mean number

    def __init__(
        self,
        problem: Choice,
        sample_sizes: Floats,
        choices: Sequence[float],
        draws: Sequence[float],
        switches: float,
    ) -> None:
        """`choices` has an entry for each option, and `draws` one for each arm."""
        by_option = dict.fromkeys(problem.labels, 0.0)
        for arm, mean in zip(problem.model.arms, draws, strict=True):
            by_option[problem.labels[arm.option]] = float(mean)
        self._set(
            sample_sizes=np.trim_zeros(sample_sizes, "b"),
            choices=dict(zip(problem.labels, map(float, choices), strict=True)),
            draws=by_option,
            switches=float(switches),
        )

    def _title(self) -> str:
        return "How the rule ends"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            *((f"chance of choosing {label}", x) for label, x in self.choices.items()),
            *((f"mean draws from {label}", x) for label, x in self.draws.items()),
            ("mean switches", self.switches),
        ]


class ChoicePolicy(Policy):
    """A state is one `(successes, failures)` for each option, and `last=` the one last drawn.

    A sure option's pair may be left out. A subclass solves, and supplies `_next`, `_advantages`
    and `_follow`, which count arms (the options that can be drawn from) and not options.
    """

    problem: Choice
    actions: tuple[str, ...]  # "choose x" for every option, then "draw x" for those not sure
    _model: ChoiceModel
    _schedule: Schedule
    _reader: StateReader

    def __init__(self, problem: Choice, settings: Settings) -> None:
        schedule, horizon = problem.schedule.within(settings.horizon)
        labels = problem.labels
        self._set(
            problem=problem,
            horizon=horizon,
            lookahead=settings.lookahead,
            actions=(
                *(f"choose {label}" for label in labels),
                *(f"draw {labels[arm.option]}" for arm in problem.model.arms),
            ),
            _model=problem.model,
            _schedule=schedule,
            _settings=settings,
            _reader=StateReader(problem, horizon),
        )

    def _conclude(self, lower: float, upper: float) -> None:
        """Set the value from bounds on what the rule adds to choosing at once."""
        root = np.zeros((1, len(self._model.arms), 2), dtype=np.int64)
        now = float(self._model.means(root).max())
        bounds = self._model.offset + (now + lower), self._model.offset + (now + upper)
        self._set(value=bounds[0], bounds=bounds)

    def _lookup(self) -> _core.Lookup | None:
        """What an episode reads before it asks `next_option`."""
        return None

    def start(self) -> _core.Episode:
        return choice_episode(self, self._lookup())

    def _states_to_cover(self, settings: Settings, work: float) -> list[Ints]:
        """For each number of draws, the possible states in order, as rows of all their counts."""
        rows, arms = cover.covered_rows(settings, self.horizon), self._model.arms
        if not rows:
            return []
        cover.require_states(2 * len(arms), rows, work, settings.max_memory)
        levels = cover.states_by_draws(2 * len(arms), rows)
        for i, arm in enumerate(arms):
            allowed = np.array([[arm.belief.allows(s, f) for f in (0, 1)] for s in (0, 1)])
            levels = [
                x[allowed[x[:, 2 * i].clip(0, 1), x[:, 2 * i + 1].clip(0, 1)]] for x in levels
            ]
        return levels

    def _next(self, counts: Ints, last: int) -> int:
        """The arm to draw from at one state before the horizon, or NO_OPTION."""
        advantages = self._advantages(counts[None])[0]
        return next(iter(self._best_draws(advantages, int(counts.sum()), last, True)), NO_OPTION)

    def _advantages(self, counts: Ints) -> Floats:
        """States x arms: what each draw adds to stopping, were it not a switch."""
        raise NotImplementedError

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        """How the rule ends under the prior, or under each arm's true rate."""
        raise NotImplementedError

    def _switch_costs(self, last: Ints) -> Floats:
        switches = (last[:, None] != np.arange(len(self._model.arms))) & (last[:, None] >= 0)
        return np.asarray(self.problem.switch_cost * switches)

    def _best_draws(self, advantages: Floats, n: int, last: int, strictly: bool) -> list[int]:
        """The best arms, by preference. Unless `strictly`, a tie with stopping will do."""
        net = advantages - self._switch_costs(np.array([last]))[0]
        tie = self._model.rounding(n) + COST_TIE * self._schedule.between(n, n + 1)[0]
        least = max(net.max(initial=0) - tie, tie if strictly else -tie)
        return sorted(np.flatnonzero(net > least).tolist(), key=lambda arm: arm != last)

    def _first_draws(self, advantages: Floats, n: int, last: Ints) -> Ints:
        """The arm that the rule takes, or NO_OPTION, at each of many states of n draws."""
        net = advantages - self._switch_costs(last)
        tie = self._model.rounding(n) + COST_TIE * self._schedule.between(n, n + 1)[0]
        best = net > np.maximum(net.max(axis=1, keepdims=True) - tie, tie)
        stays = (last != NO_OPTION) & best[np.arange(len(last)), last]
        return np.where(stays, last, np.where(best.any(axis=1), best.argmax(axis=1), NO_OPTION))

    def _best_options(self, counts: Ints, last: int) -> list[int]:
        means = self._model.means(counts[None])[0]
        best = np.flatnonzero(means >= means.max() - self._model.rounding(int(counts.sum())))
        preferred = self._model.arms[last].option if last >= 0 else None
        return sorted(best.tolist(), key=lambda option: option != preferred)

    def _next_arm(self, counts: Ints, last: int) -> int:
        return NO_OPTION if counts.sum() == self.horizon else self._next(counts, last)

    def next_option(self, *state: Any, last: Hashable | None = None) -> Hashable | None:
        """The option to draw from, or None to stop."""
        arm = self._next_arm(*self._reader.one(state, last))
        return None if arm == NO_OPTION else self.problem.labels[self._model.arms[arm].option]

    def should_stop(self, *state: Any, last: Hashable | None = None) -> bool:
        return self.next_option(*state, last=last) is None

    def action_values(self, *state: Any, last: Hashable | None = None) -> dict[Hashable, float]:
        """At the horizon there are no draws."""
        counts, arm = self._reader.one(state, last)
        values = self._values(counts[None], np.array([arm]))[0].tolist()
        return {name: x for name, x in zip(self.actions, values, strict=True) if x > -np.inf}

    def batch_action_values(self, states: ArrayLike, last: ArrayLike | None = None) -> Floats:
        """States x `actions`, for an array of states x options x (successes, failures).

        `last` has the place of the option last drawn at each state, or -1. All the states share
        one sweep. A draw past the horizon is worth minus infinity.
        """
        return self._values(*self._reader.many(states, last))

    def _values(self, counts: Ints, last: Ints) -> Floats:
        means = self._model.means(counts)
        draws = np.full(counts.shape[:2], -np.inf)
        going = counts.sum(axis=(1, 2)) != self.horizon
        if going.any():
            net = self._advantages(counts[going]) - self._switch_costs(last[going])
            draws[going] = means[going].max(axis=1, keepdims=True) + net
        return np.hstack((means, draws)) + self._model.offset

    def best_actions(self, *state: Any, last: Hashable | None = None) -> tuple[Hashable, ...]:
        counts, arm = self._reader.one(state, last)
        n, taken = int(counts.sum()), self._next_arm(counts, arm)
        tied = []
        if n != self.horizon:
            tied = self._best_draws(self._advantages(counts[None])[0], n, arm, taken != NO_OPTION)
        size = self._model.size
        first = self._best_options(counts, arm) if taken == NO_OPTION else [size + taken]
        return tuple(self.actions[i] for i in first + [size + i for i in tied if i != taken])

    def decision(self, *state: Any, last: Hashable | None = None) -> Hashable:
        """The option to choose on stopping."""
        return self.problem.labels[self._best_options(*self._reader.one(state, last))[0]]

    def posterior(self, *state: Any, last: Hashable | None = None) -> tuple[Belief | None, ...]:
        """The belief about each option; None for a sure one."""
        counts = self._reader.one(state, last)[0].tolist()
        beliefs: list[Belief | None] = [None] * self._model.size
        for arm, seen in zip(self._model.arms, counts, strict=True):
            given = self.problem.options[arm.option].belief
            prior = given if isinstance(given, Dirichlet) else arm.belief
            beliefs[arm.option] = prior.update(*seen)
        return tuple(beliefs)

    @cached_property
    def _prior_outcomes(self) -> ChoiceOutcomes:
        return self._follow(None)

    def outcomes(self, rates: ArrayLike | None = None) -> ChoiceOutcomes:
        """How the rule ends, under the prior or each option's true rate of success."""
        if rates is None:
            return self._prior_outcomes
        arms = self._model.arms
        given = self.problem._by_option("rates", rates)
        given = given if np.ndim(given) else [given]
        if len(given) == self._model.size:
            given = [given[arm.option] for arm in arms]
        if len(given) != len(arms):
            raise ValueError(f"rates must have one entry for each option, got {brief(rates)}")
        truth = np.array([checks.number("a rate", rate, 0, 1) for rate in given])
        for arm, rate in zip(arms, truth.tolist(), strict=True):
            arm.belief.check_possible(int(rate > 0), int(rate < 1))
        return self._follow(truth)

    def sample_size_distribution(self, rates: ArrayLike | None = None) -> Floats:
        return self.outcomes(rates).sample_sizes

    def act_probabilities(self, rates: ArrayLike | None = None) -> dict[Hashable, float]:
        return dict(self.outcomes(rates).choices)

    @property
    def expected_switches(self) -> float:
        """The mean number of switches, under the prior."""
        return self.outcomes().switches

    def _rows(self) -> list[tuple[str, object]]:
        try:
            return [*super()._rows(), ("expected switches", self.expected_switches)]
        except ProblemTooLarge:  # following a rule can take more memory than finding it
            return [("value", self.value), ("expected samples", "too large")]
