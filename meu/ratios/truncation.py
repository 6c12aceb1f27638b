"""The cut at a test's horizon, which holds the type 1 error to alpha.

The likelier hypothesis wins if that meets both rates. Otherwise the cut moves: of the runs that
reach the horizon, those with the lowest ratio buy the most power for their type 1 error (Neyman and
Pearson), so the best cut is the highest that holds alpha. If the earlier draws alone exceed alpha,
the lower cut-off must fall first. At a ratio of alpha it holds for certain: under H0 the inverse
ratio has a mean of at most 1, so it ever reaches 1 / alpha with a chance of at most alpha (Ville's
inequality).
"""

import math
from collections.abc import Callable

import numpy as np

from meu.ratios.law import Law
from meu.ratios.walk import CutOffs, Estimate, Walk, tie_of

ROUNDING = 1e-12  # a rate this share above alpha equals it
_RESOLUTION = 1e-7  # of the distance between the cut-offs
_CLEARANCE = 1e-4  # likewise; enough to tell two cuts apart in print


def holding_alpha(
    law: Law,
    wald: CutOffs,
    horizon: int,
    start: float,
    alpha: float,
    beta: float,
    estimate: Callable[[CutOffs], Estimate],
) -> tuple[CutOffs, Estimate]:
    """Cut-offs by stage, and their estimate, whose first values are the two error rates.

    The first and its numerical error together are at most `alpha`, unless the error is so large
    that only Ville's inequality can show it.
    """
    lower, upper = float(wald.lower[0]), float(wald.upper[0])
    resolution = max(_RESOLUTION * wald.width, 4 * tie_of(law))
    certain, allowed = start + math.log(alpha), alpha * (1 + ROUNDING)
    top = max(upper - _CLEARANCE * wald.width, start)  # the upper cut-off itself still accepts H0
    jumps = bool(np.isfinite(law.atoms).any())

    def staged(low: float, last: float) -> CutOffs:
        cut = CutOffs(np.full(horizon + 1, low), np.full(horizon + 1, upper))
        cut.lower[-1] = cut.upper[-1] = last
        return cut

    def best(solver: Walk, margin: float) -> CutOffs:
        def excess(low: float, last: float) -> float:
            return solver.chance_of_h1(staged(low, last), start) + margin - allowed

        slack, low = margin + alpha * ROUNDING, lower
        if excess(lower, lower) > 0:
            low = _highest(lambda x: excess(x, x), certain, lower, slack, resolution, jumps)
        # Half the gap between the last draw's positions has room for only one of them.
        step = law.gap / 2 if law.gap and solver.exact else resolution
        return staged(low, _highest(lambda x: excess(low, x), low, top, slack, step, jumps))

    def holds(found: Estimate) -> bool:
        return bool(found.values[0] + _type1_doubt(found) <= allowed)

    cut = staged(lower, start)
    found = estimate(cut)
    if holds(found) and found.values[1] <= beta * (1 + ROUNDING):
        return cut, found
    # The error at this cut says little of the error at the one to be found.
    margin = min(_type1_doubt(found), alpha * _RESOLUTION)
    while True:
        cut = best(Walk(law, found.nodes, counting=found.errors is None), margin)
        found = estimate(cut)
        if holds(found) or cut.lower[-1] <= certain:
            found.values[0] = min(found.values[0], alpha)
            return cut, found
        margin = max(1.25 * _type1_doubt(found), 2 * margin, found.values[0] - allowed)


def _type1_doubt(found: Estimate) -> float:
    return 0.0 if found.errors is None else float(found.errors[0])


def _highest(
    excess: Callable[[float], float],
    low: float,
    high: float,
    slack: float,
    resolution: float,
    jumps: bool,
) -> float:
    """Where a rising function is last at most 0, give or take `slack`; `low` if it never is."""
    from scipy.optimize import brentq

    below, above = excess(low), excess(high)
    if below > 0 or above <= 0:
        return low if below > 0 else high
    if not jumps:
        return float(brentq(excess, low, high, xtol=resolution))
    # The first point found on a level is kept, as it lies clear of the jump at the level's end.
    best, level = low, below
    while high - low > resolution and above - below > slack:
        middle = (low + high) / 2
        if (found := excess(middle)) > 0:
            high, above = middle, found
        else:
            low, below = middle, found
            if found > level + slack:
                best, level = middle, found
    return best
