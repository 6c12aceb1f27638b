"""What the index rule asks of an arm. Payoffs are less the offset, and states are its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu._support.limits import WEIGHTS_AT_ONCE
from meu.beliefs import Beta, Grid, Normal
from meu.beliefs.rate import RateSource
from meu.beliefs.source import Source, distinct
from meu.engines.bandit.arms import pulls_and_ups
from meu.engines.bandit.normal_indices import solve_normal
from meu.engines.bandit.rate_indices import Calibration, rate_indices, require_indices

# From sure payoffs, to what the arm adds to each for ever, and the weight of its pulls.
Worth = Callable[[Floats], tuple[Floats, Floats]]

_INDICES_KEPT = 1_000_000
_REACH = 9  # standard deviations, beyond which a normal mean is never found


class IndexArm(ABC):
    def __init__(self, source: Source, discount: float, threads: int) -> None:
        self.source, self._discount, self._threads = source, discount, threads

    @abstractmethod
    def indices(self, states: Floats, tol: float) -> Floats:
        """Within `tol` of the spread of its payoffs."""

    def tabulated(self, depth: int, tol: float) -> Callable[[Floats], Floats]:
        """`indices`, quick for any number of states of up to so many pulls."""
        return lambda states: self.indices(states, tol)

    def cover(self, depth: int, tol: float) -> None:
        """Find the indices of up to so many pulls now, for `indices` to remember."""
        self.indices(np.array([[0.0, 0.0], [depth, 0.0]]), tol)

    @abstractmethod
    def worth(self, state: Floats, tol: float) -> tuple[Worth, float]:
        """The same for what it adds per pull; and the steps that each sure payoff takes."""

    @abstractmethod
    def floor(self, state: Floats) -> float:
        """Its index will never be lower."""

    @abstractmethod
    def shortfall(self, states: Floats, rivals: Floats) -> Floats:
        """An upper bound on the mean of how far its true mean is below each state's rival."""


class RateArm(IndexArm):
    source: RateSource

    def __init__(self, source: Source, discount: float, threads: int) -> None:
        super().__init__(source, discount, threads)
        success, failure = self.source.worths.tolist()
        self._low, self._spread = min(success, failure), abs(success - failure)
        self._rises = success >= failure
        self._known: dict[tuple[float, ...], float] = {}

    def _solved(self, states: Floats, tol: float) -> Floats:
        if not self._spread:
            return np.full(len(states), self._low)
        root = states.min(axis=0)
        belief, beyond = self.source.posterior(tuple(root)), states - root
        rows = pulls_and_ups(beyond, (self._rises,))
        found = rate_indices(belief, self._discount, rows, tol, self._rises, self._threads)
        return np.asarray(self._low + self._spread * found)

    def indices(self, states: Floats, tol: float) -> Floats:
        own, places = distinct(states)
        keys = [(tol, *state) for state in own.tolist()]
        found = np.array([self._known.get(key, np.nan) for key in keys])
        if (new := np.isnan(found)).any():
            found[new] = self._solved(own[new], tol)
            if len(self._known) > _INDICES_KEPT:
                self._known = {}
            self._known.update(zip(keys, found.tolist(), strict=True))
        return np.asarray(found[places])

    def _states_to(self, depth: int, tol: float) -> Floats:
        require_indices(self.source.belief, self._discount, depth, math.comb(depth + 2, 2), tol)
        return np.concatenate([self.source.states_at(n) for n in range(depth + 1)])

    def cover(self, depth: int, tol: float) -> None:
        self.indices(self._states_to(depth, tol), tol)

    def tabulated(self, depth: int, tol: float) -> Callable[[Floats], Floats]:
        states = self._states_to(depth, tol)
        table = np.zeros((depth + 1, depth + 1))
        table[tuple(states.T.astype(np.intp))] = self._solved(states, tol)
        return lambda states: table[tuple(states.T.astype(np.intp))]

    def worth(self, state: Floats, tol: float) -> tuple[Worth, float]:
        belief, d, unit = self.source.posterior(tuple(state)), self._discount, self._spread
        if not unit:
            return lambda sure: ((self._low - sure) / (1 - d), 0 * sure + 1 / (1 - d)), 0.0
        calibration = Calibration(belief, d, 0, tol / (1 - d), self._rises, self._threads)

        def worth(sure: Floats) -> tuple[Floats, Floats]:
            rates = (sure - self._low) / unit
            gains, times = calibration.gains(np.zeros((len(sure), 2), np.int64), rates)
            return unit * gains, times

        return worth, calibration.sweep_work

    def floor(self, state: Floats) -> float:
        return self.source.payoff_range()[0]

    def shortfall(self, states: Floats, rivals: Floats) -> Floats:
        belief = self.source.belief
        if isinstance(belief, Beta):
            shapes = (states + np.array([belief.a, belief.b])).T[:: 1 if self._rises else -1].copy()
            rates = np.clip(rivals - self._low, 0, self._spread) / (self._spread or 1)
            return np.asarray(self._spread * rates * _core.beta_tails(rates, *shapes)[0])
        assert isinstance(belief, Grid)
        means = self.source.worths @ np.array([belief.rates, 1 - belief.rates])
        found, step = np.empty(len(states)), max(WEIGHTS_AT_ONCE // len(means), 1)
        for start in range(0, len(states), step):
            part = slice(start, start + step)
            logs = _core.log_posteriors(belief.log_weights, belief.log_likelihood, states[part])[0]
            found[part] = (np.exp(logs) * np.maximum(rivals[part, None] - means, 0)).sum(axis=1)
        return found


class NormalArm(IndexArm):
    def __init__(self, source: Source, discount: float, threads: int) -> None:
        super().__init__(source, discount, threads)
        self._belief: Normal = source.belief
        self._bonuses: dict[float, tuple[int, Floats]] = {}  # by tol, from so many pulls on

    def _after(self, n: float) -> Normal:
        return self._belief.update(int(n), 0.0)

    def indices(self, states: Floats, tol: float) -> Floats:
        n = states[:, 0].astype(np.int64)
        first, bonuses = self._bonuses.get(tol, (0, np.zeros(0)))
        if n.min() < first or n.max() >= first + len(bonuses):
            first = int(n.min()) if n.min() > 1000 else 0
            top, belief = 2 * int(n.max() - first) + 100, self._after(first)
            bonuses = -belief.sd * solve_normal(belief, self._discount, top, tol).edges[: top + 1]
            self._bonuses[tol] = first, bonuses
        return np.asarray(self.source.means(states) + bonuses[n - first])

    def worth(self, state: Floats, tol: float) -> tuple[Worth, float]:
        belief, d, mean = self._after(state[0]), self._discount, self.source.means(state[None])[0]
        solved = solve_normal(belief, d, 0, tol)

        def worth(sure: Floats) -> tuple[Floats, Floats]:
            values, slopes = solved.pull((mean - sure) / belief.sd)
            return (mean - sure + belief.sd * values) / (1 - d), (1 + slopes) / (1 - d)

        return worth, 1e3

    def floor(self, state: Floats) -> float:
        return float(self.source.means(state[None])[0] - _REACH * self._after(state[0]).sd)

    def shortfall(self, states: Floats, rivals: Floats) -> Floats:
        sds, leads = self.source.doubts(states).total, self.source.means(states) - rivals
        return np.asarray(sds * _core.normal_tails(abs(leads) / sds, True) + np.maximum(-leads, 0))
