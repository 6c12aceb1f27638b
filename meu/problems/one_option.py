"""Draws from one source, then one decision."""

from typing import Any

from meu._support.frozen import brief
from meu.beliefs import Belief, as_belief
from meu.costs import Cost, Schedule, as_schedule
from meu.models.base import Model
from meu.problems.base import SamplingProblem
from meu.utilities import Utility


class Problem(SamplingProblem):
    """A belief, the utility of the final act, and what draws cost.

    `cost` is a number for every draw, a sequence whose length caps the draws, or a function
    that gives the cost of the n-th draw, from n = 1. A function needs a horizon unless it is a
    `LinearCost` or a `RisingCost`.
    """

    _fields = ("belief", "utility", "cost")
    belief: Belief
    utility: Utility
    cost: Cost
    schedule: Schedule
    model: Model

    def __init__(self, belief: Belief | Any, utility: Utility, cost: Cost) -> None:
        belief = as_belief(belief)
        if not isinstance(utility, Utility):
            raise TypeError(
                f"utility must be one such as meu.QuadraticLoss(), got {brief(utility)}"
            )
        cost, schedule = as_schedule(cost)
        self._set(
            belief=belief,
            utility=utility,
            cost=cost,
            schedule=schedule,
            model=utility.model(belief),
        )

    @property
    def family(self) -> str:
        return self.model.family
