"""Several options to draw from, and then one to choose."""

import copy
from collections.abc import Hashable, Iterable
from typing import Any

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import Frozen, brief
from meu._support.labels import by_option, is_table, keyed, option_columns
from meu.beliefs import Belief, Beta, Dirichlet, Normal, RateBelief, as_belief
from meu.costs import Cost, Schedule
from meu.models.choice import Arm, ChoiceModel
from meu.models.normal_choice import NormalChoiceModel
from meu.models.urns import UrnModel
from meu.problems.base import SamplingProblem
from meu.problems.choice_costs import read_costs
from meu.risk import Risk, check_risk, refuse_with_normal, utilities


class Option(Frozen):
    """An option that pays `success` or `failure`, with a belief about its rate of success.

    Parameters
    ----------
    belief : Beta, Grid, Normal or Dirichlet
        What is believed about the option before any draw.
    success, failure : float, optional
        1 and 0 by default. With a `Normal` or a `Dirichlet` belief the draws are the payoffs, so
        give neither.
    name : str, optional
        Without one, the option is known by its place in the list.
    cost : float, optional
        The cost of a draw from this option, in place of the `Choice`'s `cost`.
    """

    _fields = ("belief", "success", "failure", "name", "cost")
    belief: Belief | None  # None for a sure option
    success: Any  # a float, or None where the draws are the payoffs
    failure: Any
    name: str | None
    cost: float | None = None

    def __init__(
        self,
        belief: Belief | Any,
        success: float | None = None,
        failure: float | None = None,
        *,
        name: str | None = None,
        cost: float | None = None,
    ) -> None:
        belief = as_belief(belief)
        self._set(cost=None if cost is None else checks.number("an option's cost", cost, 0))
        if isinstance(belief, Normal | Dirichlet):
            if success is not None or failure is not None:
                raise TypeError(
                    f"success and failure must not be given with a {type(belief).__name__} belief, "
                    f"which has its own payoffs, got {brief(success)} and {brief(failure)}"
                )
            self._set(belief=belief, success=None, failure=None, name=_name(name))
            return
        if not isinstance(belief, RateBelief):
            raise TypeError(
                f"an option's belief must be a Beta, Grid, Normal or Dirichlet, got {brief(belief)}"
            )
        self._set(
            belief=belief,
            success=checks.number("success", 1.0 if success is None else success),
            failure=checks.number("failure", 0.0 if failure is None else failure),
            name=_name(name),
        )

    @classmethod
    def sure(cls, x: float, *, name: str | None = None) -> "Option":
        """An option known to pay `x`. It can be chosen, but not drawn from."""
        payoff = checks.number("the sure payoff x", x)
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

    Parameters
    ----------
    options : iterable of Option
        At least two. Each is known by its name, or else by its place in the list.
    cost : float, sequence, callable or CostByDraw, optional
        As for `Problem`, for draws from the options that have no cost of their own. If some have
        one it must be a number, and if all have, it is left out. A plain list with an entry for
        each option is refused as ambiguous.
    switch_cost : float, default 0
        Paid too when a draw is from another option than the draw before it.
    risk : callable, optional
        A utility of money, for the payoffs but not the costs.
    """

    _fields = ("options", "cost", "switch_cost", "risk")
    options: tuple[Option, ...]
    cost: Cost | None
    switch_cost: float
    labels: tuple[Hashable, ...]
    schedule: Schedule  # of the cheapest option
    surcharges: Floats  # for each of the model's arms, what its draws cost beyond the schedule
    risk: Risk | None
    valued: tuple[Option, ...]  # for a ChoiceModel: the options, with utilities for payoffs
    model: Any  # a ChoiceModel, unless the options' beliefs need another

    def __init__(
        self,
        options: Iterable[Option],
        cost: Cost | None = None,
        switch_cost: float = 0.0,
        risk: Risk | None = None,
    ) -> None:
        listed = _listed(options)
        if not listed or not all(isinstance(option, Option) for option in listed):
            raise TypeError(f"options must be a list of meu.Option, got {brief(options)}")
        if len(listed) < 2:
            raise ValueError(
                "options must hold at least two; add meu.Option.sure(x) for an outside"
            )
        labels = tuple(i if x.name is None else x.name for i, x in enumerate(listed))
        checks.names("the options' names", map(str, labels))
        own = {key: x.cost for key, x in zip(labels, listed, strict=True) if x.belief is not None}
        cost, schedule, surcharges = read_costs(cost, own, len(listed))
        risk = check_risk(risk)
        valued: tuple[Option, ...] = ()
        model: Any
        if any(isinstance(x.belief, Normal) for x in listed):
            model = _normal_model(listed, risk)
        elif any(map(_has_many_payoffs, listed)):
            model = _urn_model(listed, risk, surcharges)
        else:
            valued = _valued(listed, risk)
            model = _binary_model(valued, surcharges)
        self._set(
            options=listed,
            cost=cost,
            switch_cost=checks.number("switch_cost", switch_cost, 0),
            labels=labels,
            schedule=schedule,
            surcharges=surcharges,
            risk=risk,
            valued=valued,
            model=model,
        )

    @property
    def family(self) -> str:
        return str(self.model.family)

    @property
    def _uncertain(self) -> list[int]:
        return [i for i, option in enumerate(self.options) if option.belief is not None]

    def _by_option(self, name: str, given: Any) -> Any:
        """Entries labelled by option, as a list. Those of sure options may be left out."""
        return by_option(name, given, self.labels, self._uncertain)

    def _state_by_option(self, state: Any) -> Any:
        """The same for a policy's arguments, which may be one mapping."""
        return (
            self._by_option("a state", state[0])
            if len(state) == 1 and is_table(state[0])
            else state
        )

    def _option_columns(self, name: str, given: Any) -> Any:
        """The same for numbers with the options along the last axis."""
        return option_columns(name, given, self.labels, self._uncertain)


def _listed(options: Any) -> tuple[Any, ...]:
    """The labels of a mapping or a Series become the options' names."""
    by_label = keyed("options", options)
    if by_label is None:
        return tuple(options) if isinstance(options, Iterable) else ()
    return tuple(
        _named(x, str(label)) if isinstance(x, Option) else x for label, x in by_label.items()
    )


def _named(option: Option, name: str) -> Option:
    if option.name not in (None, name):
        raise ValueError(f"the option named {option.name!r} has another label, {name!r}")
    named = copy.copy(option)
    named._set(name=name)
    return named


def _has_many_payoffs(option: Option) -> bool:
    belief = option.belief
    return isinstance(belief, Dirichlet) and (len(belief.payoffs) > 2 or belief.unseen > 0)


def _valued(options: tuple[Option, ...], risk: Risk | None) -> tuple[Option, ...]:
    """With utilities for payoffs. Of a Dirichlet's two payoffs, the first is the success."""
    options = tuple(
        Option(Beta(*x.belief.counts), *x.belief.payoffs, name=x.name, cost=x.cost)
        if isinstance(x.belief, Dirichlet)
        else x
        for x in options
    )
    if risk is None:
        return options
    worths = utilities(risk, [x for option in options for x in (option.success, option.failure)])
    return tuple(
        Option.sure(pair[0], name=x.name)
        if x.belief is None
        else Option(x.belief, *pair, name=x.name, cost=x.cost)
        for x, pair in zip(options, worths.reshape(-1, 2), strict=True)
    )


def _sure(options: tuple[Option, ...]) -> dict[int, float]:
    return {i: x.success for i, x in enumerate(options) if x.belief is None}


def _binary_model(options: tuple[Option, ...], surcharges: Floats) -> ChoiceModel:
    arms = [
        Arm(i, x.belief, x.success, x.failure)
        for i, x in enumerate(options)
        if isinstance(x.belief, RateBelief)
    ]
    arms = [arm._replace(surcharge=x) for arm, x in zip(arms, surcharges.tolist(), strict=True)]
    return ChoiceModel(arms, _sure(options))


def _normal_model(options: tuple[Option, ...], risk: Risk | None) -> NormalChoiceModel:
    refuse_with_normal(risk)
    beliefs = {i: x.belief for i, x in enumerate(options) if isinstance(x.belief, Normal)}
    if len(beliefs) + len(_sure(options)) < len(options):
        raise TypeError(
            f"options must not mix Normal beliefs with other kinds, got {brief(options)}"
        )
    return NormalChoiceModel(beliefs, _sure(options))


def _urn_model(options: tuple[Option, ...], risk: Risk | None, surcharges: Floats) -> UrnModel:
    beliefs = {}
    for i, x in enumerate(options):
        if isinstance(x.belief, Dirichlet):
            beliefs[i] = x.belief
        elif isinstance(x.belief, Beta) and x.success != x.failure:
            beliefs[i] = Dirichlet([x.success, x.failure], [x.belief.a, x.belief.b])
        elif x.belief is not None:
            raise TypeError(
                "beside an option with more than two payoffs, each must be sure, a Dirichlet, or "
                f"a Beta with two different payoffs, got {brief(x)}"
            )
    return UrnModel(beliefs, _sure(options), risk, surcharges)
