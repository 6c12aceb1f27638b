"""The policy for a choice among options with several, or unknown, payoffs."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks, labels
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.progress import Report
from meu.approximation import STANDARD_ERRORS, Approximation
from meu.beliefs import Beta
from meu.models.choice import NO_OPTION
from meu.models.urns import UrnModel
from meu.policies.choice.base import ChoiceOutcomes
from meu.policies.choice.states import StateReader
from meu.policies.episodes import choice_episode, shared
from meu.policies.urns.rule import Course, UrnRule
from meu.policies.urns.single import SingleUrnRule
from meu.policies.urns.states import by_urn, read_state, read_truth
from meu.policies.urns.tables import distinct
from meu.policy import Policy
from meu.problems.choice import Choice
from meu.settings import Settings

_LEFT_OUT = 1e-12  # about the chance of the payoffs and paths that are too rare to follow


class UrnChoicePolicy(Policy):
    """Answers what `ChoicePolicy` does. A state has, for each option, the count of each payoff or,
    if some are unseen, the payoffs drawn; and `last=` the option last drawn.

    Where the value is simulated, `bounds` lie four times the error from it, and prove nothing.
    """

    problem: Choice
    actions: tuple[str, ...]
    standard_error: float | None  # None unless the value is simulated
    _model: UrnModel
    _rule: UrnRule

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        model, labels = problem.model, problem.labels
        assert isinstance(model, UrnModel)
        is_single = len(model.arms) == 1 and not model.has_unseen
        make = SingleUrnRule if is_single else UrnRule
        rule = make(model, problem.schedule, problem.switch_cost, settings)
        now = model.offset + float(model.means(model.root).max())
        self._set(
            problem=problem,
            horizon=rule.horizon,
            lookahead=settings.lookahead,
            actions=(
                *(f"choose {label}" for label in labels),
                *(f"draw {labels[urn.option]}" for urn in model.arms),
            ),
            standard_error=None,
            _model=model,
            _rule=rule,
        )
        if is_single or settings.lookahead is None:
            lower, upper = rule.solve(report)
            rule.cover()
            self._set(value=now + lower, bounds=(now + lower, now + upper))
            return
        rule.cover()
        course = rule.follow(None, report)
        outcomes, value = self._describe(course, model.has_unseen), now + course.gain
        reach = STANDARD_ERRORS * outcomes.approximation.error if outcomes.approximation else 0
        self._set(
            value=value,
            bounds=(value - reach, value + reach),
            standard_error=course.standard_error or (0.0 if outcomes.approximation else None),
            approximation=outcomes.approximation,
            _prior_outcomes=outcomes,
        )

    def _describe(self, course: Course, draws_unseen: bool = False) -> ChoiceOutcomes:
        choices, draws = course.choices.tolist(), course.draws.tolist()
        outcomes = ChoiceOutcomes(
            self.problem, course.sample_sizes, choices, draws, course.switches
        )
        if course.standard_error is not None or draws_unseen:
            method = f"{self._rule.settings.runs:,} simulated runs"
            if course.standard_error is None:
                method = "a sum over all but negligible paths"
            if self._model.binning_error:
                method += ", with unseen payoffs in bins"
            error = (course.standard_error or 0) + self._model.binning_error
            error += _LEFT_OUT * self._model.scale
            outcomes._set(approximation=Approximation(method, error))
        return outcomes

    def _rule_for(self, model: UrnModel) -> UrnRule:
        if model is self._model:
            return self._rule
        problem = self.problem
        return UrnRule(model, problem.schedule, problem.switch_cost, self._rule.settings)

    def _entries(self, state: Sequence[Any]) -> list[Any]:
        is_by_payoff = len(self._model.arms) == 1 and not _names_options(state)
        if not is_by_payoff:
            state = self.problem._state_by_option(state)
        if len(state) == 1 and isinstance(state[0], tuple | list | np.ndarray):
            is_nested = len(state[0]) and not any(map(np.isscalar, state[0]))
            state = state[0] if is_nested else state  # type: ignore[assignment]
        entries = by_urn(self._model, "a state", state)
        if len(state) == self._model.size:
            for entry in (state[option] for option in self._model.sure):
                if np.any([x for _, x in entry.items()] if labels.is_table(entry) else entry):
                    raise ValueError(f"a sure option cannot be drawn from, got {brief(entry)}")
        return entries

    def _read(self, state: Sequence[Any], last: Hashable | None) -> tuple[UrnRule, Ints, Ints]:
        model, counts = read_state(self._model, self._entries(state))
        if self.horizon is not None and counts.sum() > self.horizon:
            raise ValueError(
                f"a state must have at most the horizon of {self.horizon} draws, got {counts.sum()}"
            )
        reader = StateReader(self.problem, self.horizon)
        urn = NO_OPTION if last is None else reader.arm("last", last)
        return self._rule_for(model), counts, np.array([urn])

    def _next(self, rule: UrnRule, counts: Ints, last: Ints) -> int:
        return int(rule.next_urns(counts, int(counts.sum()), np.zeros(1, np.int64), last)[0])

    @shared
    def _lookup(self) -> _core.Lookup | None:
        return self._rule.lookup()

    def start(self) -> _core.Episode:
        is_single = isinstance(self._rule, SingleUrnRule)  # its look-up serves one episode only
        return choice_episode(self, self._rule.lookup() if is_single else self._lookup())

    def next_option(self, *state: Any, last: Hashable | None = None) -> Hashable | None:
        """The option to draw from, or None to stop."""
        urn = self._next(*self._read(state, last))
        return None if urn == NO_OPTION else self.problem.labels[self._model.arms[urn].option]

    def should_stop(self, *state: Any, last: Hashable | None = None) -> bool:
        return self.next_option(*state, last=last) is None

    def _values(self, rule: UrnRule, counts: Ints, last: Ints) -> Floats:
        """Less the model's offset."""
        means, sizes = rule.model.means(counts), counts.sum(axis=1)
        draws = np.full((len(counts), len(rule.model.arms)), -np.inf)
        for n in np.unique(sizes[sizes != self.horizon]).tolist():
            states, places = distinct(counts[sizes == n])
            draws[sizes == n] = rule.advantages(states, n)[places]
        draws += means.max(axis=1, keepdims=True) - rule.switch_costs(last)
        return np.hstack((means, draws))

    def action_values(self, *state: Any, last: Hashable | None = None) -> dict[Hashable, float]:
        """At the horizon there are no draws."""
        rule, counts, urn = self._read(state, last)
        values = (self._values(rule, counts, urn)[0] + rule.model.offset).tolist()
        return {name: x for name, x in zip(self.actions, values, strict=True) if x > -np.inf}

    def batch_action_values(self, states: Any, last: ArrayLike | None = None) -> Floats:
        """States x `actions`. `last` has the place of the option last drawn at each, or -1."""
        places = checks.array("last", NO_OPTION if last is None else last, None, NO_OPTION)
        if places.shape not in ((), (len(states),)):
            raise ValueError(f"last must have one entry for each state, got shape {places.shape}")
        lasts = (np.broadcast_to(places, len(states))).tolist()
        read = [
            self._read(state, None if place == NO_OPTION else checks.count("last", place))
            for state, place in zip(states, lasts, strict=True)
        ]
        if read and all(rule is self._rule for rule, _, _ in read):
            read = [(self._rule, np.vstack([x[1] for x in read]), np.hstack([x[2] for x in read]))]
        values = [self._values(*batch) + batch[0].model.offset for batch in read]
        return np.vstack([np.zeros((0, len(self.actions))), *values])

    def best_actions(self, *state: Any, last: Hashable | None = None) -> tuple[Hashable, ...]:
        rule, counts, urn = self._read(state, last)
        values, taken = self._values(rule, counts, urn)[0], self._next(rule, counts, urn)
        n, size = int(counts.sum()), rule.model.size
        tied = values >= values.max() - (rule.model.noise if n == self.horizon else rule.tie(n))
        first = int(rule.choices(values[None, :size], urn)[0])
        if taken != NO_OPTION:
            first, tied[:size] = size + taken, False
        return self.actions[first], *(self.actions[i] for i in np.flatnonzero(tied) if i != first)

    def decision(self, *state: Any, last: Hashable | None = None) -> Hashable:
        """The option to choose on stopping."""
        rule, counts, urn = self._read(state, last)
        return self.problem.labels[int(rule.choices(rule.model.means(counts), urn)[0])]

    def posterior(self, *state: Any, last: Hashable | None = None) -> tuple[Any, ...]:
        """The belief about each option; None for a sure one."""
        rule, counts, _ = self._read(state, last)
        beliefs: list[Any] = [option.belief for option in self.problem.options]
        for urn in rule.model.arms:
            prior, payoffs = beliefs[urn.option], urn.belief.payoffs
            seen = counts[0, urn.columns][: len(payoffs)]
            is_rate = isinstance(prior, Beta)
            beliefs[urn.option] = prior.update(*seen) if is_rate else prior.observe(payoffs, seen)
        return tuple(beliefs)

    @cached_property
    def _prior_outcomes(self) -> ChoiceOutcomes:
        return self._describe(self._rule.follow(None))

    def outcomes(self, rates: Any = None) -> ChoiceOutcomes:
        """How the rule ends, under the prior or each option's true chances, by place or payoff."""
        if rates is None:
            return self._prior_outcomes
        rates = self.problem._by_option("rates", rates)
        model, truth = read_truth(self._model, by_urn(self._model, "rates", rates))
        return self._describe(self._rule_for(model).follow(truth))

    def sample_size_distribution(self, rates: Any = None) -> Floats:
        return self.outcomes(rates).sample_sizes

    def act_probabilities(self, rates: Any = None) -> dict[Hashable, float]:
        return dict(self.outcomes(rates).choices)

    @property
    def expected_switches(self) -> float:
        """The mean number of switches, under the prior."""
        return self.outcomes().switches

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("expected switches", self.expected_switches)]


def _names_options(state: Sequence[Any]) -> bool:
    """Whether a lone mapping holds whole states, where counts by payoff are single numbers."""
    return len(state) == 1 and labels.is_table(state[0]) and labels.depth(state[0]) > 1
