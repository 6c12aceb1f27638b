"""The look-ahead policy for one option, some of whose payoffs have not been seen."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu._support.progress import Report
from meu.beliefs import Dirichlet
from meu.models.base import DRAW
from meu.models.urns import UnseenModel
from meu.policies.episodes import count_episode
from meu.policies.urns.policy import UrnChoicePolicy
from meu.policy import Policy
from meu.problems import Problem
from meu.problems.choice import Choice, Option
from meu.settings import Settings

_NAMES = {"choose leave": "leave", "choose take": "take", "draw take": DRAW}


class UnseenPolicy(Policy):
    """A state is the payoffs drawn: `(4, 0, 4)`, one list of them, or a mapping to their counts.

    A truth is a mapping from payoffs to their chances, or a discrete SciPy distribution.
    """

    problem: Problem
    standard_error: float
    _belief: Dirichlet
    _choice: UrnChoicePolicy

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, UnseenModel)
        options = Option.sure(model.outside, name="leave"), Option(model.belief, name="take")
        posed = Choice(options, problem.schedule, risk=model.risk)
        choice = UrnChoicePolicy(posed, settings, report)
        shared = "horizon", "lookahead", "value", "bounds", "standard_error", "approximation"
        self._set(problem=problem, _belief=model.belief, _choice=choice)
        self._set(**{name: getattr(choice, name) for name in shared})

    def _state(self, seen: tuple[Any, ...]) -> tuple[None, dict[float, int]]:
        counts: dict[float, int] = {}
        for payoff, times in zip(*self._belief.read_payoffs(*seen), strict=True):
            counts[payoff] = counts.get(payoff, 0) + times
        return None, counts

    def start(self) -> _core.Episode:
        return count_episode(self)

    def should_stop(self, *seen: Any) -> bool:
        return self._choice.should_stop(*self._state(seen))

    def action_values(self, *seen: Any) -> dict[Hashable, float]:
        values = self._choice.action_values(*self._state(seen))
        return {_NAMES[str(action)]: value for action, value in values.items()}

    def best_actions(self, *seen: Any) -> tuple[Hashable, ...]:
        return tuple(_NAMES[str(x)] for x in self._choice.best_actions(*self._state(seen)))

    def decision(self, *seen: Any) -> Hashable:
        return self._choice.decision(*self._state(seen))

    def posterior(self, *seen: Any) -> Dirichlet:
        return self._belief.update(*seen)

    def sample_size_distribution(self, truth: Any = None) -> Floats:
        return np.asarray(self._choice.sample_size_distribution(None if truth is None else [truth]))

    def act_probabilities(self, truth: Any = None) -> dict[Hashable, float]:
        return self._choice.act_probabilities(None if truth is None else [truth])
