"""The policy for taking or leaving an option with a normal belief."""

import itertools
from collections.abc import Hashable, Iterator
from functools import cached_property

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import EPSILON, Floats
from meu._support.caches import remember
from meu._support.limits import require_memory
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.models.normal import PayoffModel
from meu.policies.cover import covered_rows
from meu.policies.normal.base import NormalPolicy
from meu.policies.normal.strips import Strips, Sweep
from meu.problems import Problem
from meu.settings import Settings

_BLOCK = 128  # stages that are solved together on request
_BLOCKS_KEPT = 64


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
            bounds = self._strips.bounds(start, stop)
            remember(self._later_bounds, start, bounds, _BLOCKS_KEPT)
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
            sweep = strips.optimal(start, stop, last, stop - start)
            remember(self._sweeps, start, sweep, _BLOCKS_KEPT)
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
