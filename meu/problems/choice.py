"""Several options to draw from, and then one to choose."""

from collections.abc import Hashable, Iterable
from typing import Any

from meu._support import checks
from meu._support.frozen import Frozen, brief
from meu.beliefs import Belief, Normal, RateBelief, as_belief
from meu.costs import Cost, Schedule, as_schedule
from meu.models.choice import Arm, ChoiceModel
from meu.models.normal_choice import NormalChoiceModel
from meu.problems.base import SamplingProblem


class Option(Frozen):
    """An option that pays `success` or `failure`, with a belief about its rate of success.

    They are 1 and 0 by default. With a `Normal` belief the draws are the payoffs: give neither.
    """

    _fields = ("belief", "success", "failure", "name")
    belief: Belief | None  # None for a sure option
    success: Any  # a float, or None where the draws are the payoffs
    failure: Any
    name: str | None

    def __init__(
        self,
        belief: Belief | Any,
        success: float | None = None,
        failure: float | None = None,
        *,
        name: str | None = None,
    ) -> None:
        belief = as_belief(belief)
        if isinstance(belief, Normal):
            if success is not None or failure is not None:
                raise TypeError(
                    "success and failure must not be given with a Normal belief, whose draws are "
                    f"the payoffs, got success={brief(success)}, failure={brief(failure)}"
                )
            self._set(belief=belief, success=None, failure=None, name=_name(name))
            return
        if not isinstance(belief, RateBelief):
            raise TypeError(
                f"an option's belief must be a Beta, a Grid or a Normal, got {brief(belief)}"
            )
        self._set(
            belief=belief,
            success=checks.number("success", 1.0 if success is None else success),
            failure=checks.number("failure", 0.0 if failure is None else failure),
            name=_name(name),
        )

    @classmethod
    def sure(cls, payoff: float, *, name: str | None = None) -> "Option":
        """An option known to pay this much. It can be chosen, but not drawn from."""
        payoff = checks.number("payoff", payoff)
        option = object.__new__(cls)
        option._set(belief=None, success=payoff, failure=payoff, name=_name(name))
        return option

    def __repr__(self) -> str:
        if self.belief is not None:
            return super().__repr__()
        name = "" if self.name is None else f", name={self.name!r}"
        return f"Option.sure({brief(self.success)}{name})"


def _name(name: Any) -> str | None:
    if not (name is None or isinstance(name, str)):
        raise TypeError(f"name must be text, got {brief(name)}")
    return name


class Choice(SamplingProblem):
    """Draw from the options in any order, then choose one and get its next payoff.

    `cost` is as for `Problem`. `switch_cost` is paid too when a draw is from another option than
    the draw before it. An option is known by its name, or else by its place in the list.
    """

    _fields = ("options", "cost", "switch_cost")
    options: tuple[Option, ...]
    cost: Cost
    switch_cost: float
    labels: tuple[Hashable, ...]
    schedule: Schedule
    model: Any  # a ChoiceModel, or a NormalChoiceModel

    def __init__(self, options: Iterable[Option], cost: Cost, switch_cost: float = 0.0) -> None:
        listed = tuple(options) if isinstance(options, Iterable) else ()
        if not listed or not all(isinstance(option, Option) for option in listed):
            raise TypeError(f"options must be a list of meu.Option, got {brief(options)}")
        if len(listed) < 2:
            raise ValueError(
                "options must hold at least two; add meu.Option.sure(x) for an outside"
            )
        labels = tuple(i if x.name is None else x.name for i, x in enumerate(listed))
        checks.names("the options' names", map(str, labels))
        cost, schedule = as_schedule(cost)
        arms = [
            Arm(i, x.belief, x.success, x.failure)
            for i, x in enumerate(listed)
            if isinstance(x.belief, RateBelief)
        ]
        sure = {i: x.success for i, x in enumerate(listed) if x.belief is None}
        normal = {i: x.belief for i, x in enumerate(listed) if isinstance(x.belief, Normal)}
        if normal and len(normal) + len(sure) < len(listed):
            raise TypeError(
                f"options must not mix Normal beliefs with other kinds, got {brief(listed)}"
            )
        self._set(
            options=listed,
            cost=cost,
            switch_cost=checks.number("switch_cost", switch_cost, 0),
            labels=labels,
            schedule=schedule,
            model=NormalChoiceModel(normal, sure) if normal else ChoiceModel(arms, sure),
        )

    @property
    def family(self) -> str:
        return str(self.model.family)
