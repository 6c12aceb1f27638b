"""Options with Dirichlet beliefs, and sure ones. Each draw is from a Polya urn."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from meu._support.arrays import EPSILON, Floats, Ints
from meu.beliefs import Dirichlet
from meu.beliefs.unseen import as_points
from meu.models.base import Model
from meu.risk import Risk, utilities


class Urn(NamedTuple):
    """An option that can be drawn from. Its known payoffs come first."""

    option: int  # its place among the options
    belief: Dirichlet
    worths: Floats
    shapes: Floats
    columns: slice  # its part of a state


class UrnModel:
    """A state is a row of counts: those of each urn's payoffs, side by side.

    Utilities are measured from `offset`, so that a large common part costs no accuracy.
    """

    def __init__(
        self, beliefs: Mapping[int, Dirichlet], sure: Mapping[int, float], risk: Risk | None
    ) -> None:
        self.given = dict(beliefs), dict(sure), risk
        self.size = len(beliefs) + len(sure)
        self.has_unseen = any(belief.unseen for belief in beliefs.values())
        self.family = "unseen choice" if self.has_unseen else "urn choice"
        worth = functools.partial(utilities, risk)
        worth(np.concatenate([list(sure.values()), *(x.payoffs for x in beliefs.values())]))
        self.binning_error, self.width, urns = 0.0, 0, []
        for option, belief in beliefs.items():
            worths, shapes = worth(belief.payoffs), belief.counts
            if belief.unseen:
                points = as_points(belief.unseen_payoffs, worth)
                worths = np.append(worths, points.values)
                shapes = np.append(shapes, belief.unseen * points.chances)
                self.binning_error += points.error * belief.unseen / float(shapes.sum())
            columns = slice(self.width, self.width + len(worths))
            urns.append(Urn(option, belief, worths, shapes, columns))
            self.width = columns.stop
        sure_worths = worth(list(sure.values())).tolist()
        self.offset = float(max(sure_worths + [x.shapes @ x.worths / x.shapes.sum() for x in urns]))
        self.arms = tuple(urn._replace(worths=urn.worths - self.offset) for urn in urns)
        self.sure = {option: x - self.offset for option, x in zip(sure, sure_worths, strict=True)}
        self.owners = np.repeat(np.arange(len(urns)), [len(urn.worths) for urn in urns])
        self._lows, self._highs = np.empty(self.size), np.empty(self.size)
        for option, x in self.sure.items():
            self._lows[option] = self._highs[option] = x
        for urn in self.arms:
            self._lows[urn.option], self._highs[urn.option] = urn.worths.min(), urn.worths.max()
        self.scale = float((self._highs - self._lows).max())
        inherited = min(8 * EPSILON * abs(self.offset), 1e-11 * self.scale)
        self.noise = 32 * EPSILON * self.scale + inherited + 1e-290

    @property
    def root(self) -> Ints:
        return np.zeros((1, self.width), dtype=np.int64)

    def means(self, states: Ints) -> Floats:
        """States x options."""
        means = np.empty((len(states), self.size))
        for option, worth in self.sure.items():
            means[:, option] = worth
        for urn in self.arms:
            shapes = states[:, urn.columns] + urn.shapes
            means[:, urn.option] = (shapes @ urn.worths) / (shapes @ np.ones(len(urn.shapes)))
        return means

    def totals(self, states: Ints, urn: Urn) -> Floats:
        return np.asarray(states[:, urn.columns].sum(axis=1) + urn.shapes.sum())

    def steps(self, states: Ints, means: Floats) -> tuple[Floats, Floats]:
        """The chances of each urn's next payoff, as `states` is shaped, and each urn's gain."""
        chances, gains = np.empty(states.shape), np.empty((len(states), len(self.arms)))
        for i, urn in enumerate(self.arms):
            total, mean = self.totals(states, urn)[:, None], means[:, urn.option, None]
            lead = mean - np.delete(means, urn.option, axis=1).max(axis=1, keepdims=True)
            later = lead + (urn.worths - mean) / (total + 1)
            later *= np.where(lead > 0, -1, 1)
            own = chances[:, urn.columns] = (states[:, urn.columns] + urn.shapes) / total
            gains[:, i] = np.einsum("ij,ij->i", own, np.maximum(later, 0))
        return chances, gains

    def ceilings(self, states: Ints, means: Floats, least_cost: float) -> Floats:
        """Drawing on adds at most this less the next draw's cost; see docs/dirichlet.md."""
        variances, steps = np.zeros(means.shape), np.zeros(means.shape)
        for urn in self.arms:
            total, place = self.totals(states, urn), urn.option
            squares = (urn.worths - means[:, place, None]) ** 2
            weighted = np.einsum("ij,ij->i", states[:, urn.columns] + urn.shapes, squares)
            variances[:, place] = weighted / (total * (total + 1))
            steps[:, place] = ((self._highs[place] - self._lows[place]) / (2 * (total + 1))) ** 2
        rows, leader = np.arange(len(states)), means.argmax(axis=1)
        leads = means[rows, leader, None] - means
        rivals = self._highs > self._lows[leader, None]
        rivals[rows, leader] = False
        both = variances + variances[rows, leader, None]
        ceilings = ((np.sqrt(both + leads**2) - leads) * rivals).sum(axis=1) / 2
        if not 0 < least_cost < np.inf:
            return np.asarray(ceilings)
        steps = np.maximum(steps, (steps[rows, leader] * rivals.sum(axis=1))[:, None])
        widths = np.maximum(steps / (4 * least_cost), leads) + 1e-300
        excess = ((widths - leads) * (1 - leads / widths) * rivals).sum(axis=1) / 4
        return np.asarray(np.minimum(ceilings, least_cost + excess))


class UnseenModel(Model):
    """One option with unseen payoffs, against an outside amount."""

    family = "unseen"
    acts = ("leave", "take")

    def __init__(self, belief: Dirichlet, outside: float, risk: Risk | None) -> None:
        UrnModel({1: belief}, {0: outside}, risk)  # refuses a risk that fails on these payoffs
        self.belief, self.outside, self.risk = belief, outside, risk
