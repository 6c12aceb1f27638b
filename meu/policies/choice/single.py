"""Choices in which at most one option can be drawn from."""

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.models.choice import NO_OPTION
from meu.policies.binary.policy import BinaryPolicy
from meu.policies.choice.base import ChoiceOutcomes, ChoicePolicy
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.settings import Settings
from meu.utilities import TakeOrLeave


class SureChoicePolicy(ChoicePolicy):
    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        self._conclude(0.0, 0.0)

    def _advantages(self, counts: Ints) -> Floats:
        return np.zeros((len(counts), 0))

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        best = self._best_options(np.zeros((0, 2), dtype=np.int64), NO_OPTION)[0]
        choices = [float(option == best) for option in range(self._model.size)]
        return ChoiceOutcomes(self.problem, np.ones(1), choices, [], 0.0)


class SingleChoicePolicy(ChoicePolicy):
    """One option against sure ones is take-or-leave."""

    _policy: BinaryPolicy

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        model = self._model
        (arm,) = model.arms
        option = problem.valued[arm.option]
        outside = max(problem.valued[place].success for place in model.sure)
        utility = TakeOrLeave(option.success, option.failure, outside)
        policy = BinaryPolicy(Problem(arm.belief, utility, problem.schedule), settings, report)
        self._set(_policy=policy, value=policy.value, bounds=policy.bounds)

    def _lookup(self) -> _core.Lookup:
        return self._policy._lookup()

    def _next(self, counts: Ints, last: int) -> int:
        return NO_OPTION if self._policy.should_stop(*counts[0].tolist()) else 0

    def _advantages(self, counts: Ints) -> Floats:
        distinct, places = np.unique(counts[:, 0], axis=0, return_inverse=True)
        advantages = np.array([self._policy._advantage(*state) for state in distinct.tolist()])
        return np.asarray(advantages[places.ravel(), None])

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        model = self._model
        n, successes, chances = self._policy._exits(None if rates is None else rates[0])
        counts = np.column_stack((successes, n - successes)).astype(np.int64)[:, None]
        means = model.means(counts)
        best = means >= (means.max(axis=1) - model.rounding(n.astype(np.int64)))[:, None]
        drawn = model.arms[0].option
        chosen = np.where(best[:, drawn] & (n > 0), drawn, best.argmax(axis=1))
        return ChoiceOutcomes(
            self.problem,
            np.bincount(n.astype(np.intp), chances).astype(np.float64),
            np.bincount(chosen, chances, model.size).tolist(),
            [float(chances @ n)],
            0.0,
        )
