"""Finds where a user's function of the rate jumps or bends, so that quadrature can stop there."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import EPSILON, Floats

LOWEST_RATE = 1e-300  # functions are never called at 0 or 1, where a log would fail
HIGHEST_RATE = 1 - EPSILON / 2

_FIRST_PANELS = 128  # no two of their points are as much as 0.001 apart
_MAX_PANELS = 40_000
_TOLERANCES = (1e-13, 1e-10, 1e-6)  # the looser ones serve functions with rounding noise
_ANGLES = np.pi * np.arange(17) / 16
_POINTS = (1 - np.cos(_ANGLES)) / 2
_LAST_COEFFICIENTS = np.cos(np.outer([14, 15, 16], _ANGLES)) * np.r_[0.5, np.ones(15), 0.5] / 8

Function = Callable[[Floats], Floats]


class Breakpoints(NamedTuple):
    rates: Floats
    error: float = 0.0  # how far the function may be from smooth between them


def _is_smooth(function: Function, low: float, high: float, size: float, tolerance: float) -> bool:
    """Whether the Chebyshev series on [low, high] has died away by degree 14."""
    values = function(low + (high - low) * _POINTS)
    from_rounded_rates = 2 * EPSILON * high * np.ptp(values) / (high - low)
    allowed = tolerance * max(size, np.abs(values).max()) + from_rounded_rates
    return bool(np.abs(_LAST_COEFFICIENTS @ values).max() <= allowed)


def _pieces(
    function: Function, start: float, stop: float, size: float, tolerance: float
) -> list[float] | None:
    """The right ends of smooth pieces that cover [start, stop], or None if there are too many."""
    edges = np.linspace(1, 0, _FIRST_PANELS + 1)
    pending = [stop, *edges[(edges > start) & (edges < stop)].tolist()]
    ends = [start]
    for _ in range(_MAX_PANELS):
        if not pending:
            return ends[1:]
        low, high = ends[-1], pending[-1]
        if high < 1e-18 or _is_smooth(function, low, high, size, tolerance):
            ends.append(pending.pop())
        else:
            pending.append((low + high) / 2)
    return None


def find_breakpoints(function: Function, name: str, known: Sequence[float]) -> Breakpoints:
    """The `known` rates, and whatever a search between each two of them finds."""
    edges = np.union1d([0.0, 1.0], known)
    middles = ((edges[:-1] + edges[1:]) / 2).clip(LOWEST_RATE, HIGHEST_RATE)
    size = float(np.abs(function(np.append(np.linspace(0.01, 0.99, 50), middles))).max())
    found = [
        _search(function, name, start, stop, size)
        for start, stop in itertools.pairwise(edges.tolist())
    ]
    rates = np.concatenate([edges[1:-1], *(x.rates for x in found)])
    return Breakpoints(rates, max(x.error for x in found))


def _search(whole: Function, name: str, start: float, stop: float, size: float) -> Breakpoints:
    def function(rates: Floats) -> Floats:
        """The value at an end may be that of the other side."""
        inside = rates.clip(np.nextafter(start, 1), np.nextafter(stop, 0))
        return whole(inside.clip(LOWEST_RATE, HIGHEST_RATE))

    for tolerance in _TOLERANCES:
        ends = _pieces(function, start, stop, size, tolerance)
        if ends is not None:
            break
    else:
        raise ValueError(
            f"{name} is not smooth between a few hundred jumps or bends, so it cannot be "
            "integrated over a Beta belief; use meu.Grid.from_density for the belief"
        )
    kept = [start]
    for end, following in itertools.pairwise(ends):
        if not _is_smooth(function, kept[-1], following, size, tolerance):
            kept.append(end)
    return Breakpoints(np.array(kept[1:]), tolerance * size)


def best_act_changes(payoffs: Function, known: Floats) -> Floats:
    """The rates at which another act becomes the best. `payoffs` gives acts x rates."""
    edges = np.union1d(np.linspace(0, 1, 513), known[(known > 0) & (known < 1)])
    rates = np.concatenate(([1e-18], (edges[:-1] + edges[1:]) / 2, [HIGHEST_RATE]))
    rates = np.minimum(rates, HIGHEST_RATE)
    best = payoffs(rates).argmax(axis=0)
    changed = np.flatnonzero(np.diff(best))
    start = rates[changed]
    stop = rates[changed + 1]
    act = best[changed]
    last_act = best[changed + 1]
    found = [np.zeros(0)]
    while start.size and len(found) <= 8:  # each round finds one more act between two samples
        low, high = start, stop
        for _ in range(50):
            middle = (low + high) / 2
            same = payoffs(middle).argmax(axis=0) == act
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        found.append(high)
        act = payoffs(high).argmax(axis=0)
        more = act != last_act
        start, stop, act, last_act = high[more], stop[more], act[more], last_act[more]
    return np.concatenate(found)
