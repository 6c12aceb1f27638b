"""The value of the index rule, from each arm alone (Whittle, 1980).

Offered a sure payoff x, an arm is given up at some pull t. Let f(x) be the mean of discount**t,
which rises to 1 at the arm's index. The value of the arms together, per pull, is

    top - integral from bottom to top of the product of their f

where no index is above the top, and the bottom is the sure payoff that is really on offer, or one
that some arm always beats. The mean of each f over an interval is known exactly from the arm's
values at its ends. The product of those means falls short of the mean of the product, as all the f
rise, but by no more than Grüss's inequality allows. Intervals are halved until that is little.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats
from meu._support.progress import Report
from meu.engines.bandit.index_arms import Worth


class Offer(NamedTuple):
    """An arm at one state."""

    worth: Worth
    work: float  # for one sure payoff
    top: float  # no lower than its index
    copies: int


def _against(offers: Sequence[Offer], sure: Floats, discount: float) -> Floats:
    """Two tables of arms x sure payoffs: what the arm adds per pull, and its f."""
    found = np.zeros((2, len(offers), len(sure)))
    for i, offer in enumerate(offers):
        if (pulls := sure < offer.top).any():
            found[:, i, pulls] = offer.worth(sure[pulls])
    found *= (1 - discount) * (found[0] > 0)
    found[1] = np.clip(1 - found[1], 0, 1)
    return found.repeat([offer.copies for offer in offers], axis=1)


def _excess(sure: Floats, slopes: Floats) -> Floats:
    """For each interval: each f can covary with the product of those after it."""
    later = np.cumprod(slopes[::-1], axis=0)[::-1][1:]
    earlier = np.cumprod(np.vstack((np.ones_like(sure), slopes)), axis=0)[:-2, 1:]
    rises = np.abs(np.diff(slopes[:-1]) * np.diff(later))
    return np.asarray(np.diff(sure) * (earlier * rises).sum(axis=0) / 4)


def value_per_pull(
    offers: Sequence[Offer], bottom: float, discount: float, gap: float, report: Report | None
) -> tuple[float, float]:
    """Bounds at most `gap` apart, beyond the errors in the arms' worths."""
    top = max(offer.top for offer in offers)
    if top <= bottom:
        return bottom, bottom
    sure = np.linspace(bottom, top, 17)
    found = _against(offers, sure, discount)
    while (total := (excess := _excess(sure, found[1])).sum()) > gap:
        needed = np.cbrt(excess).sum() ** 1.5 / math.sqrt(gap)  # as each falls with a cube
        work = needed * sum(offer.work for offer in offers)
        if work > limits.MAX_WORK:
            advice = "lower the discount, or raise tol"
            raise limits.too_large("valuing the index rule", 0, work, math.inf, advice)
        if report is not None:
            report(min(len(sure) / needed, 1))
        at = np.flatnonzero(excess >= min(total / len(excess), excess.max())) + 1
        middles = (sure[at - 1] + sure[at]) / 2
        found = np.insert(found, at, _against(offers, middles, discount), axis=2)
        sure = np.insert(sure, at, middles)
    widths = np.diff(sure)
    means = np.clip(1 + np.diff(found[0]) / np.maximum(widths, 1e-300), 0, 1)
    most = bottom + float(widths @ (1 - means.prod(axis=0)))
    return most - float(total), most
