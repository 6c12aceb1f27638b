"""What every policy for one option with a normal belief has in common."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.tolerances import COST_TIE
from meu.beliefs import Normal
from meu.costs import Schedule
from meu.models.base import DRAW
from meu.models.normal import NormalModel
from meu.policy import Policy
from meu.problems import Problem
from meu.settings import Settings


class NormalPolicy(Policy):
    """A state is `(n, mean)`: the number of payoffs seen, and their mean, which is not the
    posterior mean. At n = 0 the mean is ignored, and may be left out. The two may also
    be given as one tuple."""

    problem: Problem
    _model: NormalModel
    _schedule: Schedule
    _max_memory: float

    def __init__(self, problem: Problem, settings: Settings) -> None:
        schedule, horizon = problem.schedule.within(settings.horizon)
        self._set(
            problem=problem,
            horizon=horizon,
            lookahead=settings.lookahead,
            _model=problem.model,
            _schedule=schedule,
            _settings=settings,
            _max_memory=settings.max_memory,
        )

    def _state(self, n: Any, mean: float | None) -> tuple[int, float]:
        if mean is None and np.ndim(n) > 0:
            n, mean = checks.pair("(n, mean)", n)
        n = checks.count("n", n)
        if self.horizon is not None and n > self.horizon:
            raise ValueError(f"n must be at most the horizon of {self.horizon}, got {n}")
        return n, checks.number("mean", mean) if n else 0.0

    def _draws(self, n: int, mean: float) -> bool:
        """Whether the rule draws, at a valid state before the horizon."""
        raise NotImplementedError

    def _advantage(self, n: int, mean: float) -> float:
        """What a draw there adds to stopping."""
        raise NotImplementedError

    def _best_acts(self, n: int, mean: float) -> tuple[Hashable, ...]:
        return self._model.acts

    def _lookup(self) -> _core.NormalLookup:
        """What an episode reads before it asks `should_stop`."""
        raise NotImplementedError

    def start(self) -> _core.Episode:
        return _core.NormalEpisode(self, self._lookup())

    def should_stop(self, n: Any, mean: float | None = None) -> bool:
        n, mean = self._state(n, mean)
        return n == self.horizon or not self._draws(n, mean)

    def action_values(self, n: Any, mean: float | None = None) -> dict[Hashable, float]:
        """A look-ahead policy values "draw" as far as it looks. At the horizon there is none."""
        n, mean = self._state(n, mean)
        values = dict(zip(self._model.acts, self._model.act_values(n, mean), strict=True))
        if n != self.horizon:
            values[DRAW] = max(values.values()) + self._advantage(n, mean)
        return values

    def best_actions(self, n: Any, mean: float | None = None) -> tuple[Hashable, ...]:
        n, mean = self._state(n, mean)
        if not self.should_stop(n, mean):
            return (DRAW,)
        acts = self._best_acts(n, mean)
        if n == self.horizon:
            return acts
        tied = self._advantage(n, mean) >= -COST_TIE * self._schedule.between(n, n + 1)[0]
        return (*acts, DRAW) if tied else acts

    def decision(self, n: Any, mean: float | None = None) -> Any:
        return self._model.decision(*self._state(n, mean))

    def posterior(self, n: Any, mean: float | None = None) -> Normal:
        return self._model.belief.update(*self._state(n, mean))
