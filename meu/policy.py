"""A rule for when to stop, and what it is worth."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from meu._core import Episode
from meu._support.arrays import Floats
from meu.files import Savable
from meu.models.base import DRAW
from meu.problems.choice import Choice
from meu.result import Result


class Policy(Result, Savable):
    """What a sequential solver returns. Every kind of problem has its own form of state.

    `value` is the expected terminal utility less the expected cost of the draws. The true value
    lies within `bounds`. `lookahead` is None for the optimal rule.
    """

    problem: Any
    horizon: int | None
    lookahead: int | None
    value: float
    bounds: tuple[float, float]

    def start(self) -> Episode:
        """A run of this policy that takes one draw at a time."""
        raise NotImplementedError

    def should_stop(self, *state: Any, **where: Any) -> bool:
        """Whether to stop at this state. Ties go to stopping."""
        raise NotImplementedError

    def action_values(self, *state: Any, **where: Any) -> dict[Hashable, float]:
        """The value of every act, and of drawing again, without the costs already paid."""
        raise NotImplementedError

    def best_actions(self, *state: Any, **where: Any) -> tuple[Hashable, ...]:
        """All the actions that tie for best. The policy takes the first."""
        raise NotImplementedError

    def decision(self, *state: Any, **where: Any) -> Any:
        """The act to take on stopping at this state."""
        raise NotImplementedError

    def posterior(self, *state: Any, **where: Any) -> Any:
        """The belief at this state."""
        raise NotImplementedError

    def sample_size_distribution(self, *truth: Any, **named: Any) -> Floats:
        """Entry n is the chance of stopping after n draws, under the prior or a given truth."""
        raise NotImplementedError

    def act_probabilities(self, *truth: Any, **named: Any) -> dict[Hashable, float]:
        """The chance of ending with each act, under the prior or a given truth."""
        raise NotImplementedError

    @cached_property
    def expected_samples(self) -> float:
        """The mean number of draws, under the prior."""
        chances = self.sample_size_distribution()
        return float(chances @ np.arange(len(chances)))

    @property
    def value_now(self) -> float:
        """The value of deciding without a draw."""
        values = self.start().action_values
        if isinstance(self.problem, Choice):
            return float(max(values[f"choose {label}"] for label in self.problem.labels))
        return float(max(value for action, value in values.items() if action != DRAW))

    @property
    def enbs(self) -> float:
        """`value` less the value of deciding now."""
        return self.value - self.value_now

    def _title(self) -> str:
        rule = "Optimal" if self.lookahead is None else f"{self.lookahead}-step look-ahead"
        return f"{rule} policy for {self.problem}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("value", self.value),
            ("gap between bounds", self.bounds[1] - self.bounds[0]),
            ("expected samples", self.expected_samples),
            ("horizon", "none" if self.horizon is None else self.horizon),
        ]
