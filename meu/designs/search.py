"""Searches an EVSI curve, lengthening it until the bound rules out every larger n."""

import math
from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.costs import LinearCost, Schedule


class CurveModel(Protocol):
    def evsi_curve(self, limit: int) -> _core.EvsiCurve:
        """A new curve for sizes up to `limit`."""

    def curve_size(self, limit: int, points: float) -> tuple[float, float]:
        """The bytes and the steps to find EVSI at so many sizes up to `limit`."""


@runtime_checkable
class ForeseeingModel(Protocol):
    def is_too_short(self, limit: int, schedule: Schedule) -> bool:
        """Whether a search to `limit` is seen, quickly, to be in vain."""


def search_size(model: CurveModel, limit: int) -> tuple[float, float]:
    """Near a smooth peak, the bound leaves a few times the square root of n to visit."""
    return model.curve_size(limit, min(limit, 6 * math.sqrt(limit)))


def growing_limits(
    model: CurveModel, cap: float, max_memory: float, schedule: Schedule | None = None
) -> Iterator[int]:
    """Ever larger limits up to `cap`, and then a refusal once the next would not fit.

    Given the costs, the refusal comes before the long searches, where they are seen to be in vain.
    """

    def size(limit: int) -> tuple[float, float]:
        return search_size(model, limit) if limit <= _core.MAX_DEPTH else (math.inf, math.inf)

    def fits(limit: int) -> bool:
        return limits.fits(*size(limit), max_memory)

    def refusal(limit: int, allowed: int) -> limits.ProblemTooLarge:
        return limits.too_large(
            f"proving the best n by a search to {limit:,} or beyond",
            *search_size(model, limit),
            max_memory,
            f"raise the cost, or set a horizon of at most {allowed:,}",
            allowed,
            worst_case=size,
        )

    tried, limit = -1, int(min(256, cap))
    while True:
        allowed = limit if fits(limit) else limits.largest(fits, limit)
        if allowed <= tried:
            raise refusal(limit, allowed)
        is_long = search_size(model, allowed)[1] > limits.PROBE_WORK
        if is_long and schedule is not None and isinstance(model, ForeseeingModel):
            longest = limits.largest(fits, _core.MAX_DEPTH)
            if longest < cap and model.is_too_short(longest, schedule):
                raise refusal(int(min(2 * longest + 1, cap)), longest)
            schedule = None  # once is enough
        yield allowed
        tried, limit = allowed, int(min(8 * allowed + 8, cap))


def best_size(
    model: CurveModel,
    schedule: Schedule,
    cap: float,
    max_memory: float,
    slack: float = 0.0,
    report: Report | None = None,
) -> tuple[int, float, int, int]:
    """The best n up to `cap`, its EVSI, and the first and last n within `slack` of it."""
    sizes = growing_limits(model, cap, max_memory, schedule)
    while True:
        limit = next(sizes)
        totals = schedule.totals(int(min(limit + 1, cap)))
        found = model.evsi_curve(limit).search(totals, limit == cap, slack, report)
        if found is not None:
            return found


def best_sizes(
    model: CurveModel, costs: Floats, cap: float, max_memory: float, report: Report | None
) -> tuple[Ints, Floats]:
    """The best n, and its EVSI, at each constant cost. They share one curve."""
    sizes = growing_limits(model, cap, max_memory, LinearCost(costs.min()))
    while True:
        limit = next(sizes)
        curve = model.evsi_curve(limit)
        # The cheapest draw needs the longest curve, so it decides whether this one will do.
        if curve.search_each(np.array([costs.min()]), limit == cap, report)[0][0] >= 0:
            return curve.search_each(costs, limit == cap, report)


def evsi_at(model: CurveModel, sizes: Ints, max_memory: float) -> Floats:
    distinct, places = np.unique(sizes, return_inverse=True)
    limit = int(distinct.max(initial=0))
    memory, work = model.curve_size(limit, len(distinct))
    if limit > _core.MAX_DEPTH or not limits.fits(memory, work, max_memory):
        job = f"the curve to n = {limit:,}"
        raise limits.too_large(job, memory, work, max_memory, "ask for smaller or fewer sizes")
    return model.evsi_curve(limit).at(distinct[::-1].copy())[::-1][places]
