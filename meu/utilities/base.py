"""How a utility meets a belief."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import Frozen, brief
from meu.beliefs import Belief, Beta, Grid, RateBelief
from meu.models.base import DRAW, Model
from meu.models.breakpoints import Breakpoints
from meu.models.grid import MatrixModel, Rates, Support
from meu.models.quadrature import QuadratureModel


class Utility(Frozen):
    """A utility has a method `on_<kind>` for each kind of belief that it works with."""

    def model(self, belief: Belief) -> Model:
        build = getattr(self, f"on_{belief.kind}", None)
        if build is None:
            raise TypeError(self._mismatch(belief))
        model: Model = build(belief)
        return model

    def _mismatch(self, belief: Belief) -> str:
        return f"{type(self).__name__} does not work with a {type(belief).__name__} belief"


class RateUtility(Utility):
    """A utility of the success rate. Listed acts and their payoffs are all that it needs."""

    acts: tuple[Any, ...] | None

    def payoffs(self, prior: RateBelief, rates: Rates) -> Floats:
        """The utility of each listed act at each rate, acts x rates."""
        raise NotImplementedError

    def smooth_between(self) -> Breakpoints:
        """The rates between which every act's payoff is smooth."""
        return Breakpoints(np.zeros(0))

    def _refuse_listed_acts(self) -> None:
        if self.acts:
            raise ValueError(f"acts must be None with a Normal belief, got {brief(self.acts)}")

    def on_beta(self, belief: Beta) -> Model:
        assert self.acts is not None
        return QuadratureModel(belief, self.acts, self)

    def on_grid(self, belief: Grid) -> Model:
        assert self.acts is not None
        support = Support.of(belief)
        return MatrixModel(support, self.acts, self.payoffs(belief, support.rates))


def act_names(acts: Any, size: int | None = None) -> tuple[Hashable, ...]:
    names = checks.names("acts", acts, size)
    if DRAW in names:
        raise ValueError(f"acts must not include {DRAW!r}, which names drawing again")
    return names
