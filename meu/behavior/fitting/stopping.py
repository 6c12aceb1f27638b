"""The likelihood of the sequential and myopic models, from gains solved on a grid of costs."""

from collections.abc import Container
from typing import Any

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting.gain_table import GROWTH, SLIGHT, GainTable, to_growth
from meu.behavior.fitting.likelihood import Axis, Likelihood, Terms, totals
from meu.behavior.fitting.states import Decisions
from meu.behavior.models import draw_cost, relative_advantage

_FLAT = 1e-12  # of the highest cost: a gain this near its floor is on it


def _inverse(value: Any) -> Any:
    return 1 / value


def _past_the_kink(values: Floats, log_costs: Floats) -> Floats:
    """Gains (states x costs) that go on falling in a straight line where they reach their floor.

    A gain falls almost linearly in the cost until no later draw pays, and is flat from there. A
    cubic would round that corner off, just where the gain crosses the cost and stopping turns.
    Through these values, and cut off at the floor, it keeps the corner.
    """
    values, costs = values.copy(), np.exp(log_costs)
    flat = (values <= values[:, -1:] + _FLAT * costs[-1]).argmax(axis=1)
    rows = np.flatnonzero((flat >= 2) & (flat < len(costs) - 1))
    last = flat[rows] - 1
    slope = (values[rows, last] - values[rows, last - 1]) / (costs[last] - costs[last - 1])
    for knot in (last + 1, last + 2):
        line = values[rows, last] + slope * (costs[knot] - costs[last])
        values[rows, knot] = np.minimum(line, values[rows, knot])
    return values


def _slopes(values: Floats, knots: Floats, axis: int) -> Floats:
    """Those of a cubic through the values that rises and falls only where they do."""
    widths, values = np.diff(knots), np.moveaxis(values, axis, -1)
    chords = np.diff(values) / widths
    left, right = chords[..., :-1], chords[..., 1:]
    alike = left * right > 0
    inner = 2 * left * right * alike / np.where(alike, left + right, 1)
    slopes = np.concatenate((chords[..., :1], inner, chords[..., -1:]), axis=-1)
    return np.ascontiguousarray(np.moveaxis(slopes, -1, axis))


def _weights(knots: Floats, x: Floats, owner: Ints) -> tuple[Ints, Floats, Floats]:
    """For each row: its cell, and the weights of (rise, left slope, right slope) in the cubic's
    value and in its derivative."""
    cell = (np.searchsorted(knots, x, "right") - 1).clip(0, len(knots) - 2)
    width = knots[cell + 1] - knots[cell]
    t = (x - knots[cell]) / width
    value = np.array([t * t * (3 - 2 * t), width * t * (1 - t) ** 2, width * t * t * (t - 1)])
    slope = np.array([6 * t * (1 - t) / width, (1 - t) * (1 - 3 * t), t * (3 * t - 2)])
    return cell[owner], value.take(owner, axis=1), slope.take(owner, axis=1)


def _mix(weights: Floats, rise: Floats, left: Any, right: Any) -> Floats:
    return np.asarray(weights[0] * rise + weights[1] * left + weights[2] * right)


class Stopping(Likelihood):
    """At a given cost this is a logistic regression on 1 / noise and the baseline."""

    def __init__(self, table: GainTable, decisions: Decisions, first: int, last: int) -> None:
        self.axes = (
            Axis(table.name, table.log_costs, np.log, np.exp),
            Axis("noise", np.array([1e-3, 25.0]), _inverse, _inverse),
            Axis("baseline", np.array([-20.0, 20.0]), np.asarray, np.asarray),
            *[GROWTH] * (len(table.growths) > 1),
        )
        self._growths = table.growths
        rows = slice(*np.searchsorted(decisions.group, [first, last]))
        self.counts = np.bincount(decisions.group[rows] - first, minlength=last - first)
        self._count, self._stops = decisions.times[rows], decisions.stops[rows]
        states, place = np.unique(decisions.state[rows], return_inverse=True)
        self._values = np.ascontiguousarray(table.values[states])
        self._first = place * len(table.growths) * len(table.log_costs)
        self._drawn = table.drawn[decisions.state[rows]]
        if len(table.growths) == 1:
            self._floors = self._values[:, 0].min(axis=1)[place]
            self._values = _past_the_kink(self._values[:, 0], table.log_costs)[:, None]
        self._by_cost = _slopes(self._values, table.log_costs, 2)
        if len(table.growths) > 1:
            self._by_growth = _slopes(self._values, table.growths, 1)

    def starts(self) -> list[list[float]]:
        if len(self.axes) == 3:
            return [[0.0, 0.5, -2.0]]
        return [[0.0, 1.0, -2.0, place] for place in (0.5, 3.5)]

    def cuts_off(self, axis: int, points: Floats, groups: Ints, fixed: Container[int]) -> Any:
        values = points[:, 0], points[:, 1], abs(points[:, 2])
        dearest, sharpest, furthest = (
            (value == self.axes[i].grid[-1]) & (i not in fixed) for i, value in enumerate(values)
        )
        if axis:
            return dearest | (sharpest if axis == 2 else furthest)
        # Once no draw pays, a higher cost, less noise and a lower baseline make up for each other.
        rows, owner = self.rows(groups)
        pays = self._gains(points, rows, owner)[0] > np.exp(points[owner, 0])
        return furthest & (np.bincount(owner, pays, len(groups)) == 0)

    def _gains(self, points: Floats, rows: Ints, owner: Ints) -> tuple[Floats, list[Floats]]:
        """At each row, and their derivatives in log cost and, if it is fitted, growth."""
        cell, value, slope = _weights(self.axes[0].grid, points[:, 0], owner)

        def along_cost(place: Ints) -> tuple[Floats, Floats]:
            start = self._values.take(place)
            rise = self._values.take(place + 1) - start
            shape = rise, self._by_cost.take(place), self._by_cost.take(place + 1)
            return start + _mix(value, *shape), _mix(slope, *shape)

        def across(place: Ints) -> tuple[Floats, Floats]:
            start = self._by_growth.take(place)
            rise = self._by_growth.take(place + 1) - start
            return start + value[0] * rise, slope[0] * rise

        place = self._first[rows] + cell
        if len(self.axes) == 3:
            gain, by_cost = along_cost(place)
            floor = self._floors[rows]
            return np.maximum(gain, floor), [by_cost * (gain >= floor)]
        row, level, tilt = _weights(self._growths, points[:, 3], owner)
        stride = self._values.shape[2]
        place += row * stride
        low, high = along_cost(place), along_cost(place + stride)
        left, right = across(place), across(place + stride)
        gain, by_cost = (low[i] + _mix(level, high[i] - low[i], left[i], right[i]) for i in (0, 1))
        by_growth = _mix(tilt, high[0] - low[0], left[0], right[0])
        return gain.clip(0), [by_cost * (gain > 0), by_growth * (gain > 0)]

    def terms(self, points: Floats, groups: Ints) -> Terms:
        rows, owner = self.rows(groups)
        gain, changes = self._gains(points, rows, owner)
        price, precision = np.exp(points[:, 0])[owner], points[:, 1][owner]
        if len(changes) > 1:
            growth, n = to_growth(points[:, 3])[owner], self._drawn[rows]
            price = draw_cost(price, growth, n)
        advantage = relative_advantage(gain, price)
        logit = points[:, 2][owner] - precision * advantage
        pull = 2 * precision * price / (gain + price) ** 2
        moves = [pull * (gain - changes[0]), -advantage, np.ones(len(rows))]
        if len(changes) > 1:
            moves.append(pull * (gain * n * (growth + SLIGHT) / (1 + growth * n) - changes[1]))
        odds, count, stops = np.exp(logit), self._count[rows], self._stops[rows]
        expected = count * odds / (1 + odds)
        surprise, weighted = stops - expected, [expected / (1 + odds) * x for x in moves]
        return totals(
            owner,
            len(groups),
            stops * logit - count * np.log1p(odds),
            [surprise * x for x in moves],
            lambda i, j: weighted[i] * moves[j],
        )


def interpolation_error(
    table: GainTable, decisions: Decisions, first: int, last: int, points: Floats
) -> float:
    """The most that a group's log-likelihood moves, near its point, on the thinned table.

    At the point itself both grids may err alike. At the solved costs beside it only one errs.
    """
    fine, rough = (Stopping(own, decisions, first, last) for own in (table, table.thinned()))
    knots, groups = table.log_costs, np.arange(len(points))
    above = np.searchsorted(knots, points[:, 0]).clip(1, len(knots) - 1)
    error = 0.0
    for log_cost in (points[:, 0], knots[above - 1], knots[above]):
        at = np.column_stack((log_cost, points[:, 1:]))
        error = max(error, abs(fine.terms(at, groups)[0] - rough.terms(at, groups)[0]).max())
    return float(error)
