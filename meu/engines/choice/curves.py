"""The value of each tuple of fixed sizes, for options with two payoffs."""

import functools

import numpy as np

from meu._support import limits
from meu.design.means import Law, Laws, MeansCurve
from meu.engines.choice.information import perfect_information
from meu.models.rate_choice import Arm, RateChoiceModel
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings

# The chance of an outcome that is left out. All such together are far below the rounding that
# every comparison allows for.
_NEGLIGIBLE = 1e-22


def curve(problem: Choice, process: Process, settings: Settings) -> MeansCurve:
    assert isinstance(problem.model, RateChoiceModel)
    found = RatesCurve(problem.model, process, settings.max_memory)
    found.perfect = perfect_information(problem.model)
    return found


class RatesCurve(MeansCurve):
    model: RateChoiceModel

    def laws(self, arm: int) -> Laws:
        return functools.partial(self._law, self.model.arms[arm])

    def _law(self, arm: Arm, n: int) -> Law:
        if 80.0 * n > self.max_memory:
            job = f"valuing samples of up to {n:,}"
            raise limits.too_large(job, 80.0 * n, 0, self.max_memory, "raise the cost")
        chances = arm.belief.predictive(n)
        successes = np.flatnonzero(chances > _NEGLIGIBLE)
        return Law(arm.outlook(np.column_stack((successes, n - successes)))[2], chances[successes])
