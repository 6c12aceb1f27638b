"""Guesses how deep a two-option solve must go, and what that takes. The bounds check the guess."""

import math
from collections.abc import Sequence

import numpy as np

from meu._support.arrays import Floats
from meu.costs import Schedule
from meu.models.choice import Arm

_TIES = np.linspace(0, 1, 35)[1:-1, None]
_LENGTHS = np.geomspace(1, 1e7, 400)


def likely_depth(
    arms: Sequence[Arm], sure: float, schedule: Schedule, start: int, gap: float
) -> float:
    """The draws after which the rule is so unlikely still to be drawing that the bounds meet.

    Near a tie, the lead of one option is a random walk with steps of size s, which the rule
    follows until it is s^2 / (4 c) from 0. It survives a draw with chance exp(-2 pi^2 c^2 / s^2).
    """
    depth = _at_cost(arms, sure, schedule.least_after(start), gap)
    if schedule.constant is None:
        # What counts is the cost late in the run.
        low, high = 1.0, min(depth, 1e7)
        while high > 1.1 * low:
            middle = math.sqrt(low * high)
            cost = schedule.least_after(start + int(0.7 * middle))
            low, high = (middle, high) if _at_cost(arms, sure, cost, gap) > middle else (low, middle)
        depth = high
    return depth


def _at_cost(arms: Sequence[Arm], sure: float, cost: float, gap: float) -> float:
    if not 0 < cost < math.inf:
        return 0.0 if cost else math.inf
    ranges = [arm.payoff_range() for arm in arms]
    floor = max(sure, *(low for low, _ in ranges))
    ceiling = min(high for _, high in ranges) if len(arms) > 1 else floor
    ties = floor + (max(ceiling, floor) - floor) * _TIES
    budget = np.full_like(ties, math.log(max(cost / gap, 1)) + 2.5)
    sizes, strengths, resolved = [], [], 0.0
    for arm in arms:
        mean, variance = arm.belief.mean, arm.belief.variance
        if not (variance > 0 and arm.spread and 0 < mean < 1):
            continue
        rate = np.clip((ties - arm.failure) / (arm.success - arm.failure), 1e-9, 1 - 1e-9)
        strength = mean * (1 - mean) / variance - 1
        budget = budget - max(strength - 2, 0) * _divergence(mean, rate)
        sizes.append(arm.spread * np.sqrt(rate * (1 - rate)))
        strengths.append(max(strength, 0))
        resolved += arm.belief.resolving_draws() * math.log(max(arm.spread / cost, 2))
    if not sizes:
        return 0.0
    # The rule draws from the option with the larger step, so both steps fall as 1 / length.
    scale = max(arm.spread for arm in arms)
    draws, exponent = 0.0, 0.0
    for size, strength in zip(sizes, strengths, strict=True):
        first = strength * scale / size
        lengths = np.maximum(_LENGTHS + np.min(first), first)
        draws = draws + size / scale * (lengths - first)
        exponent = exponent + size / scale * (lengths**3 - first**3)
    alive = 2 * math.pi**2 / 3 * (cost / scale) ** 2 * exponent <= budget
    return min(float(np.max(draws, where=alive, initial=0)), resolved)


def _divergence(mean: float, rate: Floats) -> Floats:
    return np.asarray(mean * np.log(mean / rate) + (1 - mean) * np.log((1 - mean) / (1 - rate)))


def band_states(depth: int, relative_cost: float) -> float:
    """About how many states a sweep visits, at a cost that is this share of the payoffs' spread."""
    everything = (depth + 2.0) ** 4 / 24
    band = (depth + 2.0) ** 2 * (0.12 / relative_cost if relative_cost else math.inf)
    return 1 / (2 / everything + 1 / band)


def sweep_size(
    depth: int, keep: int, relative_cost: float, symmetric: bool, lasts: int
) -> tuple[float, float]:
    """The bytes and the steps of a sweep that keeps the values of `keep` levels."""
    share = 0.5 if symmetric else 1.0
    rows, states = share * (depth + 6.0) ** 3 / 12, share * band_states(depth, relative_cost)
    level = lasts * (4 * states + 16 * rows) / (depth + 1)
    kept = share * lasts * (band_states(keep, relative_cost) + keep**3 / 4)
    memory = 6 * rows + lasts * states / 2 + 48 * level + 16 * kept + 80.0 * depth**2
    return memory, 12 * rows + 2 * lasts * states
