"""The Bayes-optimal cut-offs.

A rule stated in likelihood ratios has a risk that is linear in P(H0). Take the rule that draws,
and goes on until the log ratio is back at 0 or has risen by w. Where its line crosses the loss of
accepting H1 is a bound on the lower cut-off, and the cut-off itself if w is the optimal width.
Likewise from above. Putting the distance between the crossings for w is policy iteration.
"""

import math
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu.ratios.law import Law
from meu.ratios.walk import CutOffs, Walk, first_nodes

_MOST_ITERATIONS = 100


class Stakes(NamedTuple):
    type1_loss: float
    type2_loss: float
    cost: float

    @property
    def indifference(self) -> float:
        """The log odds of H0 at which both decisions lose the same."""
        return math.log(self.type2_loss) - math.log(self.type1_loss)

    def risks(self, totals: Floats) -> tuple[float, float]:
        """Under H0 and under H1, from their rows of a walk's totals."""
        (type1, _, draws0), (_, type2, draws1) = totals.tolist()
        return (
            self.type1_loss * type1 + self.cost * draws0,
            self.type2_loss * type2 + self.cost * draws1,
        )


def probability(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds >= 0 else odds / (1 + odds)


def probabilities(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def log_odds(chance: float) -> float:
    if 0 < chance < 1:
        return math.log(chance) - math.log1p(-chance)
    return math.inf if chance else -math.inf


def _crossings(stakes: Stakes, totals: Floats) -> tuple[float, float]:
    """From the totals of walks that start at the lower and at the upper end."""
    loss1, loss2, cost = stakes
    (h0_low, h0_high), (h1_low, h1_high) = totals.tolist()
    middle = lower = upper = stakes.indifference
    gain = loss1 * h0_low[1] - cost * h0_low[2]
    if gain > 0:
        lower = math.log((loss2 * max(h1_low[1], 0) + cost * h1_low[2]) / gain)
    gain = loss2 * h1_high[0] - cost * h1_high[2]
    if gain > 0:
        upper = math.log(gain / (loss1 * max(h0_high[0], 0) + cost * h0_high[2]))
    return min(lower, middle), max(upper, middle)


def rough_cut_offs(law: Law, stakes: Stakes) -> CutOffs:
    """Near the optimum, from coarse grids. They are equal if no draw pays."""
    up = law.masses @ (law.values > 0)
    down = law.masses @ (law.values <= 0)
    once = np.array([[[down[row], up[row], 1.0]] * 2 for row in (0, 1)])
    lower, upper = _crossings(stakes, once)
    if upper - lower < 1e-12:
        return CutOffs.constant(stakes.indifference, stakes.indifference)
    for _ in range(_MOST_ITERATIONS):
        width = upper - lower
        walk = Walk(law, first_nodes(law, width))
        lower, upper = _widest(stakes, walk, width, lower, upper)
        if upper - lower < 1.05 * width:
            break
    return CutOffs.constant(lower, upper)


def _widest(
    stakes: Stakes, walk: Walk, width: float, lower: float, upper: float
) -> tuple[float, float]:
    low, high = _crossings(stakes, walk.totals(CutOffs.constant(0, width), [0.0, width]))
    return (low, high) if low < high else (lower, upper)


def polished(walk: Walk, stakes: Stakes, cut: CutOffs, tol: float) -> CutOffs:
    """The optimum for this walk. Convergence is quadratic, or for an exact walk finite."""
    lower, upper = float(cut.lower[0]), float(cut.upper[0])
    for _ in range(_MOST_ITERATIONS if walk.exact else 6):
        width = upper - lower
        lower, upper = _widest(stakes, walk, width, lower, upper)
        change = abs(upper - lower - width)
        if change <= (1e-10 if walk.exact else 0.3 * math.sqrt(tol) * min(width, 1)):
            break
    return CutOffs.constant(lower, upper)


def _one_step_gain(law: Law, stakes: Stakes, x: Floats, h0: Floats, h1: Floats) -> Floats:
    """What one draw takes off the expected loss, at log odds `x` from the indifference."""
    values, below, above = law.tails
    split = np.searchsorted(values, -x)
    wrong1, wrong0 = h0 * stakes.type1_loss, h1 * stakes.type2_loss
    gain: Floats = np.where(
        x <= 0,
        wrong1 * above[0, split] - wrong0 * above[1, split],
        wrong0 * below[1, split] - wrong1 * below[0, split],
    )
    return gain


def by_stage(law: Law, stakes: Stakes, uncapped: CutOffs, horizon: int, nodes: int) -> CutOffs:
    """Backward induction on what drawing gains over stopping, which is 0 outside `uncapped`."""
    middle = stakes.indifference
    spacing = uncapped.width / nodes
    first = math.floor((uncapped.lower[0] - middle) / spacing) - 2
    size = nodes + 6
    x = (first + np.arange(size)) * spacing
    h0, h1 = probabilities(middle + x), probabilities(-middle - x)
    one_step = _one_step_gain(law, stakes, x, h0, h1) - stakes.cost

    length = 1 << (2 * size).bit_length()
    stencils = []
    for atom, atom_mass, centre, radius, cell_mass, tilt in law.steps:
        masses = _core.spread_ratio(
            (atom, atom_mass, centre, radius, cell_mass, tilt), spacing, size
        ) + _core.spread_ratio(
            (atom, atom_mass, atom, np.zeros(len(atom)), atom_mass, 0), spacing, size
        )
        stencils.append(np.fft.rfft(masses[-2:0:-1], length))
    spectra = np.array(stencils)

    lower, upper = np.full(horizon + 1, middle), np.full(horizon + 1, middle)
    gain = np.zeros(size)
    for n in range(horizon - 1, -1, -1):
        later = np.fft.irfft(spectra * np.fft.rfft(gain, length), length)[:, size - 1 :][:, :size]
        advantage = one_step + h0 * later[0] + h1 * later[1]
        inside = np.flatnonzero(advantage[1:-1] > 0) + 1
        if len(inside):
            lower[n] = middle + _root(x, advantage, inside[0], inside[0] - 1)
            upper[n] = middle + _root(x, advantage, inside[-1], inside[-1] + 1)
        before, gain = gain, np.maximum(advantage, 0)
        if np.abs(gain - before).max() <= 1e-11 * stakes.cost + 1e-15 * gain.max():
            lower[:n], upper[:n] = lower[n], upper[n]
            break
    # More draws to come can only widen the interval, whatever the rounding.
    return CutOffs(
        np.minimum.accumulate(lower[::-1])[::-1].copy(),
        np.maximum.accumulate(upper[::-1])[::-1].copy(),
    )


def _root(x: Floats, y: Floats, inside: int, outside: int) -> float:
    share = y[inside] / (y[inside] - min(y[outside], 0))
    return float(x[inside] + share * (x[outside] - x[inside]))
