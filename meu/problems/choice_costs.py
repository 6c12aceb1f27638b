"""What a draw from each option of a choice costs: a shared schedule, and a surcharge on it."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu.costs import Cost, CostByDraw, LinearCost, Schedule, as_schedule

_EACH_OPTION = "for a cost for each option, give each its own, as in meu.Option(..., cost=0.1)"


class ChoiceCosts(NamedTuple):
    cost: Cost | None  # the argument, in an immutable form
    schedule: Schedule  # of the cheapest option, so a bound that rests on it holds for all
    surcharges: Floats  # for each option that can be drawn from


def read_costs(cost: Cost | None, own: Mapping[Hashable, float | None], size: int) -> ChoiceCosts:
    """`own` has, by label, the cost of each option that can be drawn from, of `size` in all."""
    lacking = [label for label, x in own.items() if x is None]
    if cost is None and (lacking or not own):
        raise TypeError(
            "cost must be given, unless every option that can be drawn from has its own"
            + (f"; these have none: {brief(lacking)}" if len(lacking) < len(own) else "")
        )
    schedule: Schedule = LinearCost(0)
    if cost is not None:
        cost, schedule = _shared(cost, {size, len(own)} - {0, 1})
    if len(lacking) == len(own):
        return ChoiceCosts(cost, schedule, np.zeros(len(own)))
    if not lacking and schedule.constant != 0:
        raise ValueError(
            f"cost={brief(cost)} would apply to no draw, because every option that can be drawn "
            "from has its own cost; leave it out, or add it to theirs"
        )
    if schedule.constant is None:
        raise ValueError(
            f"cost must be one number where some options have their own, got {brief(cost)}; "
            "a cost that changes from draw to draw must be shared by all the options"
        )
    costs = np.array([schedule.constant if x is None else x for x in own.values()])
    return ChoiceCosts(cost, LinearCost(costs.min()), costs - costs.min())


def _shared(given: Cost, misleading_lengths: set[int]) -> tuple[Cost, Schedule]:
    labels = given.keys() if hasattr(given, "keys") else ()
    if isinstance(given, Mapping) or not all(isinstance(x, Integral) for x in labels):
        raise TypeError(f"cost takes no labels, got {brief(list(labels))}; {_EACH_OPTION}")
    cost, schedule = as_schedule(given)
    if not (isinstance(cost, np.ndarray) and len(cost) in misleading_lengths):
        return cost, schedule
    if isinstance(given, CostByDraw):
        return given, schedule
    raise ValueError(
        f"cost={brief(cost)} is ambiguous, with {len(cost)} entries for {len(cost)} options: "
        f"{_EACH_OPTION}; for the costs of draws 1 to {len(cost)}, with no more allowed, "
        f"write meu.CostByDraw({brief(cost)}), which is by-draw:FIRST,SECOND,... in a problem file"
    )
