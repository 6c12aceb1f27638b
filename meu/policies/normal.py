"""Policies for one option with a normal belief."""

import itertools
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import EPSILON, Floats
from meu._support.limits import require_memory
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.beliefs import Normal
from meu.costs import Schedule
from meu.designs.binary import too_many_draws
from meu.designs.normal import TIE, first_peak
from meu.models.base import DRAW
from meu.models.normal import NormalModel, PayoffModel
from meu.policies.cover import covered_rows
from meu.policies.normal_strips import Strips, Sweep
from meu.policy import Policy
from meu.problems import Problem
from meu.settings import Settings

_BLOCK = 128  # stages that are solved together on request
_BLOCKS_KEPT = 64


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
        tied = self._advantage(n, mean) >= -TIE * self._schedule.between(n, n + 1)[0]
        return (*acts, DRAW) if tied else acts

    def decision(self, n: Any, mean: float | None = None) -> Any:
        return self._model.decision(*self._state(n, mean))

    def posterior(self, n: Any, mean: float | None = None) -> Normal:
        return self._model.belief.update(*self._state(n, mean))


class EstimatePolicy(NormalPolicy):
    """What a draw gains does not depend on the payoffs seen, so neither does the rule."""

    _size: int

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        n = 0
        if self._schedule.never_falls:
            n = first_peak(self._model, self._schedule, self.horizon)
            if self.horizon is None and n == checks.MAX_COUNT:
                raise too_many_draws()
        else:
            # The rule draws at every stage short of the best one in sight.
            while n != self.horizon and self._draws(n, 0.0):
                n += self._plan(n)[0]
        value = self._model.value_now + float(self._model.evsi(n) - self._schedule.total(n))
        self._set(_size=n, value=value, bounds=(value, value), expected_samples=float(n))

    def _lookup(self) -> _core.NormalLookup:
        return _core.SizeLookup(self._size) if self._schedule.never_falls else _core.NormalLookup()

    def _plan(self, n: int) -> tuple[int, float, float]:
        """The best number of further draws in sight, at least one, their gain and their cost."""
        schedule, ahead = self._schedule, self.lookahead or checks.MAX_COUNT
        if schedule.never_falls:
            more = min(max(self._size - n, 1), ahead)
            cost = schedule.between(n, n + 1)[0]
            if more > 1:
                cost = schedule.total(n + more) - schedule.total(n)
            return more, float(self._model.gain(n, more)), float(cost)
        assert self.horizon is not None
        costs = np.cumsum(schedule.between(n, min(n + ahead, self.horizon)))
        gains = self._model.gain(n, np.arange(1, len(costs) + 1))
        best = int(np.argmax(gains - costs * (1 + TIE)))
        return best + 1, float(gains[best]), float(costs[best])

    def _draws(self, n: int, mean: float) -> bool:
        if self._schedule.never_falls:
            return n < self._size
        _, gain, cost = self._plan(n)
        return gain > cost * (1 + TIE)

    def _advantage(self, n: int, mean: float) -> float:
        _, gain, cost = self._plan(n)
        return gain - cost

    def boundaries(self, up_to: int | None = None) -> Floats:
        """Rows of (n, -inf, inf), for each n at which the rule draws on."""
        stop = self._size if self._schedule.never_falls else self.horizon or 0
        if up_to is not None:
            stop = min(stop, checks.count("up_to", up_to) + 1)
        require_memory("the boundaries", 100.0 * stop, self._max_memory)
        rows = [(n, -np.inf, np.inf) for n in range(stop) if self._draws(n, 0.0)]
        return np.array(rows, np.float64).reshape(-1, 3)

    def sample_size_distribution(self, mean: float | None = None) -> Floats:
        if mean is not None:
            checks.number("mean", mean)
        require_memory(f"a row of {self._size + 1:,} chances", 8.0 * self._size, self._max_memory)
        chances = np.zeros(self._size + 1)
        chances[-1] = 1
        return chances

    def act_probabilities(self, mean: float | None = None) -> dict[Hashable, float]:
        """No single estimate has a positive chance, so the name of the action stands for all."""
        if mean is not None:
            checks.number("mean", mean)
        return {self._model.acts[0] if self._size else self.decision(0): 1.0}


class PayoffPolicy(NormalPolicy):
    """The solve leaves one bound for each n that the rule can reach. A later n, or a first request
    for action values, is solved for then, so that every answer is to the problem as posed."""

    _model: PayoffModel
    _strips: Strips
    _bounds: Floats  # draw on while the size of the model's lead is below entry n
    _later_bounds: dict[int, Floats]
    _sweeps: dict[int, Sweep]
    _covered: tuple[Floats, ...] = ()  # the strip that follows each of the first stages

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        model = self._model
        strips = Strips(model, self._schedule, settings)
        bounds, gain, error = np.zeros(0), 0.0, 0.0
        if not strips.surely_stops(0, model.prior_lead):
            bounds, error, later = strips.solve(report)
            if abs(model.prior_lead) < bounds[0]:
                gain = strips.advantage(0, model.prior_lead, later[0])
            error = model.scale * error + EPSILON * abs(model.value_now)
            self._set(approximation=Approximation("Gauss-Legendre quadrature", error))
        value = model.value_now + gain
        self._set(
            value=value,
            bounds=(value - error, value + error),
            _strips=strips,
            _bounds=bounds,
            _later_bounds={},
            _sweeps={},
        )
        if rows := min(covered_rows(settings, self.horizon), strips.end):
            self._cover(rows)

    def _cover(self, rows: int) -> None:
        strips, bounds, ahead = self._strips, self._bounds, self.lookahead
        if ahead != 1:
            require_memory(f"covering {rows:,} draws", strips.memory(rows), self._max_memory)
        if len(bounds) < rows:
            self._set(_bounds=np.append(bounds, strips.bounds(len(bounds), rows)))
        if ahead is None:
            self._set(_covered=tuple(strips.optimal(0, rows, strips.end, rows).strips))
        elif ahead > 1:
            sweeps = (strips.optimal(n, n + 1, n + ahead, 1) for n in range(rows))
            self._set(_covered=tuple(sweep.strips[0] for sweep in sweeps))

    def _lookup(self) -> _core.NormalLookup:
        return _core.StripLookup(self._model, np.ascontiguousarray(self._bounds), self._strips.end)

    def _block(self, n: int) -> tuple[int, int]:
        start = n - n % _BLOCK
        return start, min(start + _BLOCK, self._strips.end)

    def _bound(self, n: int) -> float:
        if n < len(self._bounds):
            return float(self._bounds[n])
        if n >= self._strips.end:
            return 0.0
        start, stop = self._block(n)
        bounds = self._later_bounds.get(start)
        if bounds is None:
            bounds = _remember(self._later_bounds, start, self._strips.bounds(start, stop))
        return float(bounds[n - start])

    def _draws(self, n: int, mean: float) -> bool:
        lead = self._model.lead(n, mean)
        if n >= len(self._bounds) and self._strips.surely_stops(n, lead):
            return False
        return abs(lead) < self._bound(n)

    def _advantage(self, n: int, mean: float) -> float:
        strips, lead = self._strips, self._model.lead(n, mean)
        if n + 1 >= strips.end or self.lookahead == 1:
            return strips.advantage(n, lead, np.zeros(0))
        if n < len(self._covered):
            return strips.advantage(n, lead, self._covered[n])
        (start, stop), last = self._block(n), strips.end
        if self.lookahead is not None:
            start, stop, last = n, n + 1, n + self.lookahead
        sweep = self._sweeps.get(start)
        if sweep is None:
            sweep = _remember(self._sweeps, start, strips.optimal(start, stop, last, stop - start))
        return strips.advantage(n, lead, sweep.strips[n - start])

    def _best_acts(self, n: int, mean: float) -> tuple[Hashable, ...]:
        return (self._model.decision(n, mean),) if self._model.lead(n, mean) else self._model.acts

    def boundaries(self, up_to: int | None = None) -> Floats:
        """Rows of (n, low, high): after n draws, draw on if low < the payoffs' mean < high.

        An n at which the rule always stops has no row. The rows cover n up to `up_to`; by default,
        every n that has a chance above 1e-15 of being reached.
        """
        bounds = self._bounds
        if up_to is not None:
            stop = min(checks.count("up_to", up_to) + 1, self._strips.end)
            if stop > len(bounds):
                bounds = np.append(bounds, self._strips.bounds(len(bounds), stop))
            bounds = bounds[:stop]
        n = np.flatnonzero(bounds[1:]) + 1
        ends = (self._model.mean_at(n, side * bounds[n]) for side in (-1, 1))
        first = np.zeros((0, 3)) if self.should_stop(0) else [(0, -np.inf, np.inf)]
        return np.vstack((first, np.column_stack((n, *ends))))

    def _walk(self, mean: float | None) -> Iterator[tuple[Floats, float, float]]:
        model = self._model
        truth = None if mean is None else (mean - model.outside) / model.scale
        return self._strips.walk(map(self._bound, itertools.count(1)), truth)

    def _exits(self, mean: float | None) -> Floats:
        """Draws x (leave, take): the chance of stopping so."""
        if self.should_stop(0):
            takes = self._model.prior_lead > 0
            return np.array([[not takes, takes]], np.float64)
        return np.array([(0.0, 0.0), *(stage[1:] for stage in self._walk(mean))])

    @cached_property
    def _prior_exits(self) -> Floats:
        return self._exits(None)

    def _ends(self, mean: float | None) -> Floats:
        return self._prior_exits if mean is None else self._exits(checks.number("mean", mean))

    def sample_size_distribution(self, mean: float | None = None) -> Floats:
        return np.asarray(self._ends(mean).sum(axis=1))

    def act_probabilities(self, mean: float | None = None) -> dict[Hashable, float]:
        chances = self._ends(mean).sum(axis=0)
        return dict(zip(self._model.acts, (chances / chances.sum()).tolist(), strict=True))


def _remember(cache: dict[int, Any], key: int, value: Any) -> Any:
    if len(cache) >= _BLOCKS_KEPT:
        cache.clear()
    cache[key] = value
    return value
