"""The ideal participant against whom people are scored, and whom `simulate` imitates."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import EPSILON, Floats, Ints
from meu.approximation import Approximation
from meu.behavior.tasks import Task
from meu.risk import Risk, utilities

_TIE = 1e-12  # of the spread of the utilities


class Terms(NamedTuple):
    """All that a trial's optimum rests on, besides its task. `cost` is None if it is not known."""

    cost: float | None = None
    growth: float = 0.0
    horizon: int | None = None
    switch_cost: float = 0.0
    risk: Risk | None = None
    prior: Any = None


class Observer(ABC):
    """States are as in meu/behavior/gains.py. Values are utilities, without what was paid."""

    approximation: Approximation | None = None  # known once `expected_samples` has run

    def __init__(self, task: Task, terms: Terms) -> None:
        self.task, self.terms = task, terms

    @property
    @abstractmethod
    def key(self) -> Hashable:
        """Observers with equal keys can stand in for each other."""

    @abstractmethod
    def fixed(self, totals: Ints) -> tuple[int, Floats]:
        """The best total fixed in advance, and what each of `totals` loses against it."""

    @abstractmethod
    def expected_samples(self) -> float:
        """The rule's mean number of draws, under the prior."""

    @abstractmethod
    def choice_values(self, task: Task, states: Floats) -> Floats:
        """States x choices. These take no cost."""

    @abstractmethod
    def _action_values(self, task: Task, states: Floats) -> Floats:
        """States x (each choice, then a draw from each option), where no draw is a switch."""

    def action_values(self, task: Task, states: Floats, last: Ints) -> tuple[Floats, Floats]:
        """The values of choices and of draws. `last` is the option last drawn, or -1."""
        distinct, places = np.unique(states, axis=0, return_inverse=True)
        values = self._action_values(task, distinct)[places.ravel()]
        choices, draws = np.hsplit(values, [-task.options])
        return choices, draws - self._tolls(last)

    def _tolls(self, last: Ints) -> Floats:
        """States x options: the cost of switching to each."""
        switches = (last[:, None] != np.arange(self.task.options)) & (last[:, None] >= 0)
        return np.asarray(self.terms.switch_cost * switches)

    def tie(self, task: Task) -> float:
        """Values that differ by no more are equal."""
        low, high = utilities(self.terms.risk, task.stakes).tolist()
        return float(_TIE * (high - low) + 8 * EPSILON * max(-low, high))
