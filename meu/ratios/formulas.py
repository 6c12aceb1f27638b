"""Log likelihood ratios in a form that an episode evaluates without SciPy."""

import math
from typing import NamedTuple

import numpy as np

from meu.ratios.hypothesis import Hypothesis

_MOST_LISTED = 4096


class Term(NamedTuple):
    """With z = (x - loc) / scale: square z^2 + linear z + rising log z + falling log(1 - z)."""

    loc: float
    scale: float
    square: float = 0.0
    linear: float = 0.0
    rising: float = 0.0
    falling: float = 0.0


class LogRatio(NamedTuple):
    """`listed` has the ratio at some draws. At others strictly between `low` and `high`, if they
    are whole numbers where `whole` asks for that, it is the constant plus the terms."""

    listed: dict[float, float]
    terms: tuple[Term, ...] = ()
    constant: float = 0.0
    low: float = 0.0
    high: float = 0.0
    whole: bool = False


def log_ratio_formula(h0: Hypothesis, h1: Hypothesis) -> LogRatio:
    listed = _listed(h0, h1) if h0.discrete else {}
    first, second = _log_density(h0), _log_density(h1)
    if first is None or second is None:
        return LogRatio(listed)
    (a, constant_a), (b, constant_b) = first, second
    supports = h0.support(), h1.support()
    low, high = float(max(x[0] for x in supports)), float(min(x[1] for x in supports))
    if h0.discrete:
        # The factorials are left out, so they must cancel.
        if h0.name != h1.name or supports[0] != supports[1] or not a.loc.is_integer():
            return LogRatio(listed)
        low, high = low - 1, high + 1
    terms: tuple[Term, ...] = a, Term(*b[:2], *(-x for x in b[2:]))
    if a[:2] == b[:2]:
        terms = (Term(*a[:2], *(x - y for x, y in zip(a[2:], b[2:], strict=True))),)
    return LogRatio(listed, terms, constant_a - constant_b, low, high, h0.discrete)


def _listed(h0: Hypothesis, h1: Hypothesis) -> dict[float, float]:
    supports = []
    for h in h0, h1:
        low, high = h.support()
        if h.table is not None:
            supports.append(h.table[0])
        elif high - low < _MOST_LISTED:
            supports.append(low + np.arange(round(high - low) + 1.0))
    if not supports:
        return {}
    points = np.unique(np.concatenate(supports))
    with np.errstate(all="ignore"):
        ratios = h0.log_density(points) - h1.log_density(points)
    known = ~np.isnan(ratios)
    keys = [int(x) if x.is_integer() else x for x in points[known].tolist()]
    return dict(zip(keys, ratios[known].tolist(), strict=True))


def _log_density(h: Hypothesis) -> tuple[Term, float] | None:
    """A term and a constant, inside the support; None for a family with no such form."""
    from scipy import special

    if not h.is_stock or h.name not in ("norm", "expon", "gamma", "beta", "poisson", "binom"):
        return None
    given = {name: float(value) for name, value in h.parameters.items()}
    unit = Term(given.get("loc", 0.0), given.get("scale", 1.0))
    stretch = -math.log(unit.scale)
    match h.name:
        case "norm":
            return unit._replace(square=-0.5), stretch - math.log(2 * math.pi) / 2
        case "expon":
            return unit._replace(linear=-1.0), stretch
        case "gamma":
            a = given["a"]
            return unit._replace(linear=-1.0, rising=a - 1), stretch - math.lgamma(a)
        case "beta":
            a, b = given["a"], given["b"]
            return unit._replace(rising=a - 1, falling=b - 1), stretch - float(special.betaln(a, b))
        case "poisson" if given["mu"] > 0:
            return unit._replace(linear=math.log(given["mu"])), -given["mu"]
        case "binom" if 0 < given["p"] < 1:
            failure = math.log1p(-given["p"])
            return unit._replace(linear=math.log(given["p"]) - failure), given["n"] * failure
    return None
