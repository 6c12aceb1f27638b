"""The user's own utilities over a list of acts."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks, labels
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu._support.labels import Axis
from meu.beliefs import Belief, Beta, Finite, Grid, RateBelief
from meu.models import finite
from meu.models.base import Model
from meu.models.breakpoints import HIGHEST_RATE, LOWEST_RATE, Breakpoints, find_breakpoints
from meu.models.grid import MatrixModel, Rates, Support
from meu.utilities.base import RateUtility, Utility, act_names


class UtilityMatrix(Utility):
    """`u[i, j]` is the utility of act i in state j. Acts are numbered unless `acts` names them.

    The labels of a DataFrame or a mapping name the acts and the states, as do `acts` and `states`.
    Named states are matched with a `Finite` belief's states, or with a `Grid`'s rates.
    """

    _fields = ("u", "acts", "states")
    u: Floats
    acts: tuple[Hashable, ...]
    states: tuple[Hashable, ...] | None

    def __init__(
        self,
        u: Any,
        acts: Iterable[Hashable] | None = None,
        states: Iterable[Hashable] | None = None,
    ) -> None:
        down, across = Axis.of("acts", acts, ("u", u, 0)), Axis.of("states", states, ("u", u, 1))
        u = checks.array("u", labels.ordered("u", u, down, across), 2)
        self._set(
            u=u,
            acts=act_names(down.sized(len(u))),
            states=None if across.names is None else across.sized(u.shape[1]),
        )

    def in_order_of(self, belief: Grid | Finite) -> Floats:
        """`u`, with a column for each of the belief's states in turn."""
        if isinstance(belief, Grid):
            axis = Axis("belief's rates", belief.rates.tolist())
        else:
            axis = Axis.named("belief's states", belief.states)
        u, states = axis.take("u", self.u, self.states, 1), len(belief.log_weights)
        if u.shape[1] != states:
            raise ValueError(
                f"u must be acts x states, with a column for each of the belief's {states} "
                f"states, got shape {self.u.shape}"
            )
        return u

    def on_grid(self, belief: Grid) -> Model:
        support = Support.of(belief)
        return MatrixModel(support, self.acts, self.in_order_of(belief)[:, support.index])

    def on_finite(self, belief: Finite) -> Model:
        payoffs = self.in_order_of(belief)[:, belief.allowed]
        return finite.MatrixModel(belief, self.acts, payoffs)

    def _mismatch(self, belief: Belief) -> str:
        return (
            f"UtilityMatrix needs finitely many states, which a {type(belief).__name__} belief "
            "does not have; use a Grid or Finite belief, or CustomUtility"
        )


class CustomUtility(RateUtility):
    """`function(act, state)` is the utility of each of `acts`. It is called with one pair a time.

    The state is the rate or, with a Finite belief, the state's name or index.

    Parameters
    ----------
    function : callable
    acts : list
    breakpoints : list of rates, optional
        For a Beta belief, over which the function is integrated numerically. Its jumps and bends
        are found, but a feature narrower than 0.001 may be missed: list the ends of each, or give
        `[]` if there is none. Without this, the result's error is unknown, and stated as infinite.
    """

    _fields = ("function", "acts", "breakpoints")
    function: Callable[[Any, Any], float]
    acts: tuple[Hashable, ...]
    breakpoints: tuple[float, ...] | None

    def __init__(
        self,
        function: Callable[[Any, Any], float],
        acts: Iterable[Hashable],
        breakpoints: ArrayLike | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be callable, got {brief(function)}")
        if breakpoints is not None:
            rates = checks.array("breakpoints", breakpoints, None, 0, 1)
            breakpoints = tuple(np.unique(rates).tolist())
        self._set(function=function, acts=act_names(acts), breakpoints=breakpoints)

    def model(self, belief: Belief) -> Model:
        if self.breakpoints is not None and isinstance(belief, Grid | Finite):
            raise ValueError(
                f"breakpoints are for a Beta belief; the sum over a {type(belief).__name__}'s "
                f"states is exact, so leave them out, got {brief(self.breakpoints)}"
            )
        return super().model(belief)

    def _row(self, act: Hashable, states: Iterable[Any]) -> Floats:
        states = states.tolist() if isinstance(states, np.ndarray) else list(states)
        values = [self.function(act, state) for state in states]
        try:
            return checks.array("function", values)
        except (TypeError, ValueError):
            for state, value in zip(states, values, strict=True):
                checks.number(f"function({act!r}, {state!r})", value)
            raise

    def payoffs(self, prior: RateBelief, rates: Rates) -> Floats:
        states = rates.rate
        if isinstance(prior, Beta):
            states = np.clip(states, LOWEST_RATE, HIGHEST_RATE)
        return np.array([self._row(act, states) for act in self.acts])

    def on_finite(self, belief: Finite) -> Model:
        names = belief.state_names
        states = [names[i] for i in belief.allowed]
        payoffs = np.array([self._row(act, states) for act in self.acts])
        return finite.MatrixModel(belief, self.acts, payoffs)

    def smooth_between(self) -> Breakpoints:
        known = self.breakpoints or ()
        found = [
            find_breakpoints(partial(self._row, act), f"function({act!r}, rate)", known)
            for act in self.acts
        ]
        # No search can rule out a feature between the rates that it tried.
        error = math.inf if self.breakpoints is None else max(x.error for x in found)
        return Breakpoints(np.concatenate([x.rates for x in found]), error)
