"""Options with Dirichlet beliefs, and sure ones. Each draw is from a Polya urn."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import EPSILON, Floats, Ints
from meu.beliefs import Dirichlet
from meu.beliefs.bins import Points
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
        self,
        beliefs: Mapping[int, Dirichlet],
        sure: Mapping[int, float],
        risk: Risk | None,
        surcharges: Floats,
        *,
        points: Mapping[int, Points] | None = None,
    ) -> None:
        """`surcharges` has what each urn's draws cost beyond the problem's schedule."""
        self.surcharges = surcharges
        self.given = dict(beliefs), dict(sure), risk
        self.points = dict(points or {})  # each option's unseen payoffs, which are slow to bin
        self.size = len(beliefs) + len(sure)
        self.has_unseen = any(belief.unseen for belief in beliefs.values())
        self.family = "unseen choice" if self.has_unseen else "urn choice"
        worth = functools.partial(utilities, risk)
        worth(np.concatenate([list(sure.values()), *(x.payoffs for x in beliefs.values())]))
        self.binning_error, self.width, urns = 0.0, 0, []
        for option, belief in beliefs.items():
            worths, shapes = worth(belief.payoffs), belief.counts
            if belief.unseen:
                if option not in self.points:
                    self.points[option] = as_points(belief.unseen_payoffs, worth)
                values, chances, error = self.points[option]
                worths = np.append(worths, values)
                shapes = np.append(shapes, belief.unseen * chances)
                self.binning_error += error * belief.unseen / float(shapes.sum())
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
        self.layout = (
            np.array([*(urn.columns.start for urn in urns), self.width], np.int64),
            np.array(list(beliefs), np.int64),
            np.concatenate([urn.worths for urn in self.arms]),
            np.concatenate([urn.shapes for urn in self.arms]),
            self._lows,
            self._highs,
            surcharges,
        )
        self.scale = float((self._highs - self._lows).max())
        inherited = min(8 * EPSILON * abs(self.offset), 1e-11 * self.scale)
        self.noise = 32 * EPSILON * self.scale + inherited + 1e-290

    @property
    def root(self) -> Ints:
        return np.zeros((1, self.width), dtype=np.int64)

    def means(self, states: Ints) -> Floats:
        """States x options."""
        return _core.urn_means(self.layout, np.ascontiguousarray(states))

    def steps(self, states: Ints, means: Floats) -> tuple[Floats, Floats]:
        """The chances of each urn's next payoff, as `states` is shaped, and each urn's gain."""
        return _core.urn_steps(self.layout, np.ascontiguousarray(states), means)

    def ceilings(self, states: Ints, means: Floats, least_cost: float) -> Floats:
        """Drawing on adds at most this less the next draw's cost; see docs/dirichlet.md."""
        return _core.urn_ceilings(self.layout, np.ascontiguousarray(states), means, least_cost)


class UnseenModel(Model):
    """One option with unseen payoffs, against an outside amount."""

    family = "unseen"
    acts = ("leave", "take")

    def __init__(self, belief: Dirichlet, outside: float, risk: Risk | None) -> None:
        UrnModel({1: belief}, {0: outside}, risk, np.zeros(1))  # refuses a risk that fails here
        self.belief, self.outside, self.risk = belief, outside, risk
