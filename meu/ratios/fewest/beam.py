"""The search near the cheapest tests at given prices, which on an exact lattice skip some designs.

It fixes the cut-offs look by look. Finishing a beginning as the cheapest test at any prices does
gives a design, and also a lower bound on the draws of every finish that holds the rates. The
beginnings with the lowest such bounds are kept.
"""

from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.ratios.fewest.lattice import Batch, Induction, Plan

_DIRECTIONS = np.array([[1, 1], [-1, -1], [1, 0], [-1, 0], [0, 1], [0, -1]])
_FACTORS = np.exp(np.vstack([[0, 0], *(x * _DIRECTIONS for x in (0.01, 0.06, 0.3, 1.2, 5))]))
_MOST_LOOKS = 1500  # at later ones, too little is at stake to search
_MOST_NODES = 100_000  # of all the looks together
_MOST_BEGINNINGS = 3000
_CLOSE = 1e-7  # a share of the draws that is not worth searching for


class Beginnings(NamedTuple):
    spent: Floats  # beginnings x totals
    masses: Floats  # (H0, H1, under) x beginnings x nodes, of the runs that go on

    def after(self, batch: Batch, shift: int, width: int) -> "Beginnings":
        """At the next look, whose first node is `shift` above this one's."""
        length, nodes = batch.rows.shape[1] - 1, np.arange(self.masses.shape[2])
        moves = shift - batch.first - nodes[:, None] + np.arange(width + 1)
        below, above = batch.rows[3, moves[:, 0].clip(0, length)], batch.rows[4]
        stopped = (
            self.masses[0] @ below,
            self.masses[1] @ above[moves[:, -1].clip(0, length)],
            self.masses[2].sum(axis=1) * batch.size,
        )
        steps = batch.rows[:3, moves[:, :-1].clip(-1, length)]  # a row ends in 0
        return Beginnings(self.spent + np.column_stack(stopped), self.masses @ steps)


def search(induction: Induction, prices: Floats, to_beat: float, effort: float) -> Plan | None:
    """A plan that holds the rates in fewer draws than `to_beat`, from about `effort` steps."""
    lattice, looks = induction.lattice, induction.looks
    radius = 5 if len(looks) < 12 else 3
    centre = np.rint(induction.at(prices)[0].cuts + 0.5).astype(np.int64)
    spans = np.maximum.accumulate(centre[1] - centre[0] + 2 * radius)
    count = max(int((spans * np.arange(1, len(looks) + 1) <= _MOST_NODES)[:_MOST_LOOKS].sum()), 1)
    firsts, width = centre[0, :count] - radius, int(spans[count - 1])
    plans, tables = zip(*(induction.at(x, firsts, width) for x in prices * _FACTORS), strict=True)
    priced = np.column_stack((prices * _FACTORS, np.ones(len(plans))))
    each = len(plans) * ((2 * radius + 1) ** 2 + 2 * width) + width**2 / 4
    room = int(min(max(effort / (each * min(count, 2 * lattice.least_size)), 4), _MOST_BEGINNINGS))

    holding = [plan for plan in plans if lattice.holds(plan.totals) and plan.draws < to_beat]
    best = min(holding, key=lambda plan: plan.draws, default=None)
    offsets = np.array(sorted(range(-radius, radius + 1), key=abs))  # ties go to the nearest
    beginnings, history = Beginnings(np.zeros((1, 3)), np.ones((3, 1, 1))), []
    for j, shift in enumerate(np.diff(firsts, prepend=0).tolist()):
        to_beat = to_beat if best is None else best.draws
        spent, masses = beginnings.after(induction.batches[induction.order[j]], shift, width)
        going_on = np.array([table[j] for table in tables]).transpose(2, 1, 0)
        lows, highs = centre[:, j, None] - firsts[j] + offsets
        type1 = spent[:, :1] + _before(masses[0])[:, lows]
        type2 = spent[:, 1:2] + _before(masses[1, :, ::-1])[:, width - highs]
        bounds = _bounds(masses, going_on, priced, (lows, highs), (type1, type2), lattice.rates)
        bounds += spent[:, 2, None, None]
        bounds[:, lows[:, None] != highs if j == len(looks) - 1 else lows[:, None] > highs] = np.inf
        kept = _lowest(bounds.ravel(), to_beat * (1 - _CLOSE), room)
        if not len(kept):
            break
        parents, low, high = np.unravel_index(kept, bounds.shape)
        inside = (lows[low, None] <= np.arange(width)) & (np.arange(width) < highs[high, None])
        spent = np.column_stack((type1[parents, low], type2[parents, high], spent[parents, 2]))
        beginnings = Beginnings(spent, masses[:, parents] * inside)
        history.append((parents, firsts[j] - 0.5 + np.array([lows[low], highs[high]])))

        totals = spent.T[:, :, None] + beginnings.masses @ going_on
        draws = np.where((lattice.rates >= totals[:2].T).all(axis=2).T, totals[2], np.inf)
        place, finish = np.unravel_index(draws.argmin(), draws.shape)
        if draws[place, finish] < to_beat * (1 - _CLOSE):
            best = Plan(looks, plans[finish].cuts.copy(), totals[:, place, finish].copy())
            for i in range(j, -1, -1):
                best.cuts[:, i], place = history[i][1][:, place], history[i][0][place]
    return best


def _before(masses: Floats) -> Floats:
    """Along the second axis, entry i is the sum of those before i."""
    return np.concatenate((0 * masses[:, :1], masses.cumsum(axis=1)), axis=1)


def _bounds(
    masses: Floats,
    going_on: Floats,
    priced: Floats,
    cuts: tuple[Ints, Ints],
    errors: tuple[Floats, Floats],
    rates: Floats,
) -> Floats:
    """Beginnings x lower cut-offs x upper ones: the fewest more draws that may hold the rates."""
    costs = _before((masses.T @ (going_on * priced.T[:, None]).transpose(1, 0, 2)).swapaxes(0, 1))
    over = [error - rate for error, rate in zip(errors, rates, strict=True)]
    by_low, by_high = (
        np.ascontiguousarray((over[i][..., None] * priced[:, i] + sign * costs[:, cuts[i]]).T)
        for i, sign in enumerate((-1, 1))
    )
    bounds = np.where((over[0] > 0).T[:, None] | (over[1] > 0).T, np.inf, 0.0)
    for low, high in zip(by_low, by_high, strict=True):
        np.maximum(bounds, low[:, None] + high, out=bounds)
    return np.ascontiguousarray(bounds.transpose(2, 0, 1))


def _lowest(bounds: Floats, below: float, most: int) -> Ints:
    """Their places. Equal bounds are those of cut-offs that differ only where no run goes."""
    places = np.flatnonzero(bounds < below)
    distinct = np.unique(bounds[places].round(10), return_index=True)[1]
    return np.asarray(places[distinct[:most]])
