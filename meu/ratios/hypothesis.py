"""One distribution from scipy.stats, as a hypothesis about the draws."""

import math
from typing import Any

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import Frozen, brief
from meu._support.limits import ProblemTooLarge

SAME_POINT = 1e-14  # relative; adding `loc` to a value rounds it
_WIDEST = 2**20  # outcomes listed on each side of the median
_MOST_UNLISTED = 1e-2


class Hypothesis(Frozen):
    """A frozen distribution that prints and compares by its family and parameters."""

    distribution: Any
    discrete: bool
    name: str
    parameters: dict[str, Any]
    _table: tuple[Floats, Floats] | None  # of a distribution given by its values

    def __init__(self, label: str, distribution: Any) -> None:
        from scipy import stats

        if isinstance(distribution, Hypothesis):
            self._set(**vars(distribution))
            return
        families = stats.rv_continuous, stats.rv_discrete
        if isinstance(distribution, families) and not distribution.numargs:
            distribution = distribution()
        family: Any = getattr(distribution, "dist", None)
        if not isinstance(family, families):
            raise TypeError(
                f"{label} must be a frozen scipy.stats distribution of one variable, such as "
                f"scipy.stats.norm(0, 1), got {brief(distribution)}"
            )
        shapes = (family.shapes or "").replace(",", " ").split()
        given = dict(zip([*shapes, "loc", "scale"], distribution.args, strict=False))
        given |= distribution.kwds
        listed = hasattr(family, "xk")
        self._set(
            distribution=distribution,
            discrete=isinstance(family, stats.rv_discrete),
            name="rv_discrete" if listed else _name(family),
            parameters=({"values": (family.xk, family.pk)} if listed else {}) | given,
            _table=None,
        )
        with np.errstate(all="ignore"):
            low, high = distribution.support()
        if np.ndim(low) or np.ndim(high):
            raise ValueError(f"{label} must be one distribution, not an array of them, got {self}")
        if not (low <= high and low < math.inf and high > -math.inf):
            raise ValueError(f"{label} must have parameters that its family allows, got {self}")
        if listed:
            points = np.asarray(family.xk + given.get("loc", 0), dtype=np.float64)
            self._set(_table=(points, np.asarray(family.pk, dtype=np.float64)))

    def __repr__(self) -> str:
        shown = (f"{key}={brief(value)}" for key, value in self.parameters.items())
        return f"{self.name}({', '.join(shown)})"

    def _identity(self) -> tuple[object, ...]:
        from scipy import stats

        family = self.distribution.dist
        named = self._table is not None or type(getattr(stats, self.name, None)) is type(family)
        values = {key: str(np.asarray(x, float).tolist()) for key, x in self.parameters.items()}
        return (self.name if named else id(family), *sorted(values.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hypothesis) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def log_density(self, x: Floats) -> Floats:
        """The log of the density, or of the mass, at each point."""
        if not self.discrete:
            return np.asarray(self.distribution.logpdf(x), dtype=np.float64)
        if self._table is not None:
            points, masses = self._table
            nearest = np.searchsorted((points[1:] + points[:-1]) / 2, x)
            found, logs = points[nearest], np.log(masses[nearest])
        else:
            shapes = dict(self.parameters)
            loc = shapes.pop("loc", 0)
            whole = np.round(x - loc)
            found, logs = whole + loc, self.distribution.dist.logpmf(whole, **shapes)
        size = np.maximum(np.abs(found), abs(self.parameters.get("loc", 0)))
        return np.where(np.abs(found - x) <= SAME_POINT * size, logs, -np.inf)

    def outcomes(self) -> tuple[Floats, bool]:
        """The values of a discrete distribution, and whether a tail that matters is left out."""
        if self._table is not None:
            return self._table[0], False
        low, high = self.distribution.support()
        median = low if high - low <= 1024 else float(self.distribution.median())
        reach = 1024
        while math.isfinite(median):
            below, above = round(min(reach, median - low)), round(min(reach, high - median))
            points = median + np.arange(-below, above + 1.0)
            masses = np.exp(self.log_density(points))
            edge = max(masses[0] * (below == reach), masses[-1] * (above == reach))
            missing = 1 - masses.sum()
            if edge * reach < 1e-17 and missing < 1e-6:
                return points[masses > 1e-22], False
            if reach >= _WIDEST:
                if missing < _MOST_UNLISTED:
                    return points, True
                break
            reach *= 4
        raise ProblemTooLarge(
            f"{self} spreads over more than {_WIDEST:,} values; use a continuous distribution"
        )


def _name(family: Any) -> str:
    unnamed = family.name in (None, "Distribution")
    return str(type(family).__name__ if unnamed else family.name)


def pair(h0: Any, h1: Any) -> tuple[Hypothesis, Hypothesis]:
    first, second = Hypothesis("h0", h0), Hypothesis("h1", h1)
    if first.discrete != second.discrete:
        raise ValueError(
            f"h0 and h1 must be both discrete or both continuous, got {first} and {second}; "
            "a mass and a density have no likelihood ratio"
        )
    return first, second


def log_ratio(h0: Hypothesis, h1: Hypothesis, observation: Any, draw: int) -> float:
    """What one observation adds to the log odds of H0."""
    x = checks.number(f"draw {draw}", observation)
    with np.errstate(all="ignore"):
        first, second = (float(h.log_density(np.array([x]))[0]) for h in (h0, h1))
    if math.isnan(first - second):
        if first == second == -math.inf:
            reason = "is impossible under both hypotheses"
        elif first == second:
            reason = "has an infinite density under both hypotheses"
        else:
            reason = "has an undefined density"
        raise ValueError(f"draw {draw}, {brief(x)}, {reason}, so it has no likelihood ratio")
    return first - second
