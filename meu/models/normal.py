"""Closed forms for a normal belief. Sample sizes may be arrays.

Before n draws, the posterior mean is normal with variance sd**2 * learned(n). Each model's EVSI is
convex in n up to `inflection`, and concave from there on.
"""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import EPSILON, Floats
from meu.beliefs import Normal
from meu.models.base import Model

_FAR = 1e3  # standard deviations at which every tail has long underflowed
_NARROW = 1e-3  # below this change in an integrand's logarithm, Simpson's rule is exact


def tail(z: Any) -> Floats:
    """P(Z > z)."""
    return _core.normal_tails(np.ascontiguousarray(z, np.float64), False).reshape(np.shape(z))


def density(z: Any) -> Floats:
    return np.asarray(np.exp(-0.5 * np.minimum(np.abs(z), _FAR) ** 2) / math.sqrt(2 * math.pi))


def option_value(lead: float, sd: Any) -> Floats:
    """E[max(X, 0)] - max(lead, 0), for X normal with mean `lead`."""
    with np.errstate(over="ignore"):
        z = np.ascontiguousarray(abs(lead) / np.maximum(sd, 1e-300))
    return np.asarray(sd * _core.normal_tails(z, True).reshape(np.shape(sd)))


def chance_between(low: Any, width: Any) -> Floats:
    """P(low < Z < low + width) for low >= 0, however narrow the interval."""
    ends = density(low) + density(low + width)
    simpson = width * (ends + 4 * density(low + width / 2)) / 6
    return np.where(width < _NARROW / (1 + low), simpson, tail(low) - tail(low + width))


class Estimator(NamedTuple):
    """The posterior mean, as a function of the mean of the payoffs seen."""

    intercept: float
    weight: float

    def __call__(self, mean: float) -> float:
        return self.intercept + self.weight * mean


class NormalModel(Model):
    family = "normal estimate"
    acts: tuple[Hashable, ...] = ("estimate",)
    inflection = 0.0
    value_now: float
    evpi: float

    def __init__(self, belief: Normal, scale: float) -> None:
        self.belief = belief
        self.scale = scale
        self.value_now = float(self.stop_value(0, belief.mean))
        self.evpi = -self.value_now

    def evsi(self, n: Any) -> Any:
        return self.gain(0, n)

    def gain(self, n: Any, more: Any = 1) -> Any:
        """evsi(n + more) - evsi(n), without the cancellation."""
        raise NotImplementedError

    def stop_value(self, n: int, centre: Any) -> Any:
        """The value of the best act after n draws, at a posterior mean."""
        raise NotImplementedError

    def act_values(self, n: int, mean: float) -> list[float]:
        return [float(self.stop_value(n, self.belief.update(n, mean).mean))]

    def decision(self, n: int, mean: float) -> Any:
        return self.belief.update(n, mean).mean

    def rule(self, n: int) -> Any:
        """The act for any mean of n > 0 payoffs."""
        return Estimator(self.belief.left(n) * self.belief.mean, self.belief.learned(n))

    def _removed(self, n: Any, more: Any) -> Any:
        """The share of the prior variance that `more` draws remove after the first n."""
        return self.belief.left(n) * (more / (self.belief.prior_draws + n + more))


class QuadraticModel(NormalModel):
    @cached_property
    def _prior_loss(self) -> float:
        return checks.squared_loss(self.scale, self.belief.sd)

    def gain(self, n: Any, more: Any = 1) -> Any:
        return self._prior_loss * self._removed(n, more)

    def stop_value(self, n: int, centre: Any) -> Any:
        return -self._prior_loss * self.belief.left(n)


class AbsoluteModel(NormalModel):
    def gain(self, n: Any, more: Any = 1) -> Any:
        sds = np.sqrt(self.belief.left(n)) + np.sqrt(self.belief.left(n + more))
        return -self.value_now * (self._removed(n, more) / sds)

    def stop_value(self, n: int, centre: Any) -> Any:
        return -self.scale * self.belief.sd * math.sqrt(2 / math.pi * self.belief.left(n))


class WindowModel(NormalModel):
    def __init__(self, belief: Normal, scale: float, radius: float) -> None:
        self._radius = min(radius / belief.sd, _FAR)
        super().__init__(belief, scale)
        self.evpi = 2 * scale * float(tail(self._radius))

    def gain(self, n: Any, more: Any = 1) -> Any:
        left = self.belief.left
        before, after = 1 / np.sqrt(left(n)), 1 / np.sqrt(left(n + more))
        growth = more / self.belief.prior_draws / (before + after)
        return 2 * self.scale * chance_between(self._radius * before, self._radius * growth)

    def stop_value(self, n: int, centre: Any) -> Any:
        return self.scale * math.erf(self._radius / math.sqrt(2 * self.belief.left(n)))


class InformationModel(NormalModel):
    acts = ("report",)

    def __init__(self, belief: Normal, scale: float) -> None:
        super().__init__(belief, scale)
        self.evpi = math.inf

    def gain(self, n: Any, more: Any = 1) -> Any:
        return self.scale / 2 * np.log1p(more / (self.belief.prior_draws + n))

    def stop_value(self, n: int, centre: Any) -> Any:
        shift = (centre - self.belief.mean) / self.belief.sd
        return self.evsi(n) + self.scale / 2 * (shift * shift - self.belief.learned(n))

    def decision(self, n: int, mean: float) -> Any:
        return self.belief.update(n, mean)


class PayoffModel(NormalModel):
    """A state's `lead` is its posterior mean less `outside`, in units of the prior's sd."""

    family = "normal payoff"
    acts = ("leave", "take")

    def __init__(self, belief: Normal, outside: float) -> None:
        self.outside = outside
        super().__init__(belief, belief.sd)
        self.prior_lead = (belief.mean - outside) / belief.sd
        self._distance = min(abs(self.prior_lead), _FAR)
        self.evpi = self.scale * float(option_value(self._distance, 1.0))
        # In t = n / prior_draws, the second derivative has the sign of z + (z - 1) t - 4 t**2.
        z = self._distance**2
        self.inflection = belief.prior_draws * 2 * z / (1 - z + math.hypot(1 - z, 4 * z**0.5))

    def evsi(self, n: Any) -> Any:
        return self.scale * option_value(self._distance, np.sqrt(self.belief.learned(n)))

    def gain(self, n: Any, more: Any = 1) -> Any:
        low, high = (np.sqrt(self.belief.learned(m)) + 1e-150 for m in (n, n + more))
        width = self._removed(n, more) / (low + high)
        first, middle, last = (density(self._distance / sd) for sd in (low, (low + high) / 2, high))
        narrow = width * (1 + np.minimum(self._distance / low, _FAR) ** 2) < _NARROW * low
        simpson = self.scale * width * (first + 4 * middle + last) / 6
        return np.where(narrow, simpson, self.evsi(n + more) - self.evsi(n))

    def stop_value(self, n: int, centre: Any) -> Any:
        return np.maximum(centre, self.outside)

    def lead(self, n: int, mean: float) -> float:
        """It is 0 where the acts tie up to rounding."""
        prior = self.belief.left(n) * self.prior_lead
        seen = self.belief.learned(n) * (mean - self.outside) / self.scale if n else 0.0
        return 0.0 if abs(prior + seen) <= 8 * EPSILON * abs(prior) else float(prior + seen)

    def mean_at(self, n: Any, lead: Any) -> Any:
        """The mean of n > 0 payoffs that gives this lead."""
        seen = lead - self.belief.left(n) * self.prior_lead
        return self.outside + self.scale * seen / self.belief.learned(n)

    def act_values(self, n: int, mean: float) -> list[float]:
        return [self.outside, self.belief.update(n, mean).mean]

    def decision(self, n: int, mean: float) -> Any:
        return self.acts[self.lead(n, mean) > 0]

    def rule(self, n: int) -> Any:
        cut = float(self.mean_at(n, 0.0))
        return {(-math.inf, cut): "leave", (cut, math.inf): "take"}
