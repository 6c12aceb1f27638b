"""One option with known payoffs against sure ones, which is take-or-leave."""

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.models.choice import NO_OPTION
from meu.policies.counts.policy import CountPolicy
from meu.policies.urns.rule import Course, UrnRule
from meu.problems import Problem
from meu.utilities import MeanPayoff


class SingleUrnRule(UrnRule):
    _policy: CountPolicy

    def solve(self, report: Report | None) -> tuple[float, float]:
        _, sure, risk = self.model.given
        utility = MeanPayoff(max(sure.values()), risk)
        problem = Problem(self.model.arms[0].belief, utility, self.inducer.schedule)
        self._policy = CountPolicy(problem, self.settings, report)
        return self._policy._table.value

    def cover(self) -> None:
        """The one option's policy has done so."""

    def lookup(self) -> _core.Lookup:
        return self._policy._lookup()

    def advantages(self, states: Ints, n: int) -> Floats:
        return np.array([[self._policy._advantage(state)] for state in states])

    def next_urns(self, states: Ints, n: int, places: Ints, last: Ints) -> Ints:
        return np.array([NO_OPTION if self._policy._stops(x) else 0 for x in states])[places]

    def follow(self, truth: Floats | None, report: Report | None = None) -> Course:
        sizes, exits = self._policy._follow(truth, True)
        states = exits[:, :-1].astype(np.int64)
        last = np.where(states.any(axis=1), 0, NO_OPTION)
        chosen = self.choices(self.model.means(states), last)
        choices = np.bincount(chosen, exits[:, -1], self.model.size).astype(np.float64)
        draws = np.array([sizes @ np.arange(len(sizes))])
        return Course(sizes, choices, draws, 0.0, self._policy._table.value[0], None)
