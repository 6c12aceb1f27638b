"""The best number of draws, fixed in advance, for a `StoppingProblem`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.limits import ProblemTooLarge
from meu._support.progress import Report
from meu.design.acts import Acts
from meu.design.curve import Curve, Plan
from meu.engines.stopping.deepening import deepen, first_cut
from meu.engines.stopping.tables import STAGE_WORK, require_room
from meu.graphs.base import Graph, flow
from meu.graphs.chain import ChainGraph
from meu.graphs.explored import ExploredGraph
from meu.problems.stopping import StoppingProblem
from meu.processes.stopping import STOP, StoppingProcess
from meu.settings import Settings

_SEARCH_WORK = 2e10


class Stop(NamedTuple):
    """Drawing n times. `banked` is from paths that ended sooner, less the costs `paid`."""

    n: int
    value: float
    size: float
    banked: float
    paid: float
    chances: Floats


def _stops(graph: Graph, depth: int | None) -> Iterator[Stop]:
    banked = banked_size = paid = 0.0
    for n, arriving, stopping in flow(graph, depth):
        weight = graph.discount**n
        if n >= graph.min_samples:
            rewards = graph.rewards(n)
            terms = arriving * rewards
            value, size = weight * float(terms.sum()), weight * float(abs(terms).sum())
            yield Stop(n, banked + value, banked_size + size + paid, banked, paid, arriving)
            if stopping.any():
                banked += weight * float((stopping * rewards).sum())
                banked_size += weight * float(abs(stopping * rewards).sum())
        if n != depth:
            costs = graph.moves(n).costs
            cost = weight * float((arriving * np.where(costs < math.inf, costs, 0)).sum())
            banked, paid = banked - cost, paid + cost


class GraphCurve(Curve):
    """A path that reaches a terminal state before n stops there.

    `value_now` is the value of stopping as early as is allowed. The problem has no hidden truth to
    learn, so `evpi` is NaN. `evsi` is `enbs` before the costs that are stated apart from rewards.
    """

    process: StoppingProcess
    evpi = math.nan

    def __init__(
        self, problem: StoppingProblem, process: StoppingProcess, settings: Settings
    ) -> None:
        self.process, self.max_memory, self._settings = process, settings.max_memory, settings
        self._graph, self._first = process.graph, self._look_from(process.graph.min_samples)
        self._found = self._search(self._first)[2]  # rows of (value, paid), from n = min_samples
        self.value_now, self._paid_now = self._found[-1].tolist()

    def best(self, report: Report | None) -> Plan:
        graph, horizon = self._graph, self.process.horizon
        if horizon is not None or not isinstance(graph, ExploredGraph):
            best, _, self._found = self._search(horizon)
        elif graph.has_ceilings:
            what = "the bounds on the best n"
            best, _, self._found = deepen(graph, first_cut(graph), what, self._attempt)
        else:
            best, _, self._found = self._search(self._look_from(graph.find_end()))
        enbs = best.value - self.value_now
        return Plan((self._look_from(best.n),), enbs + best.paid - self._paid_now, enbs)

    def _look_from(self, n: int) -> int:
        looks = self.process.looks
        return int(looks.after(np.array([n - 1.0]))[0]) if looks and n else n

    def _search(self, depth: int | None) -> tuple[Stop, Stop, Floats]:
        """The best and the last stop to `depth` or, in a chain, as far as one could be better."""
        graph, end = self._graph, None if depth is None else self._graph.reach(depth)
        if isinstance(graph, ChainGraph):
            require_room(graph, end or graph.min_samples, self._settings, 0)
        found: list[float] = []
        best: Stop | None = None
        landmark: Stop | None = None
        for last in _stops(graph, end):
            found += last.value, last.paid
            if self._look_from(last.n) != last.n:
                continue
            best = _better(best, last)
            if depth is None:
                # Once the chances repeat, so do the values, less further costs.
                repeats = landmark and abs(last.chances - landmark.chances).sum() < 1e-14
                gap, allowed = self._gap(best, last)
                if (repeats and graph.discount == 1) or gap <= allowed:
                    break
                if last.n * (len(last.chances) + STAGE_WORK) * 10 > _SEARCH_WORK:
                    raise ProblemTooLarge(
                        f"an n beyond {last.n:,} might still gain {gap:.3g}; set a horizon"
                    )
                if landmark is None or last.n > 2 * landmark.n:
                    landmark = last
        # If all paths end between two looks, the last stop stands for the next look.
        return _better(best, last), last, np.reshape(found, (-1, 2))

    def _gap(self, best: Stop, last: Stop) -> tuple[float, float]:
        """What a stop after the last could gain on the best, and the gain too small to count."""
        ceiling = float((last.chances * self._graph.ceilings(last.n)).sum())
        gap = last.banked + self._graph.discount**last.n * ceiling - best.value
        size = best.size or abs(ceiling)  # a stop that pays exactly 0 gives no scale
        return gap, self._settings.tol * abs(best.value) / 1000 + _core.STOPPING_TIE * size

    def _attempt(self, depth: int) -> tuple[tuple[Stop, Stop, Floats], float, float]:
        search = self._search(self._look_from(depth))
        return search, *self._gap(*search[:2])

    def _rows(self, sizes: Ints) -> Floats:
        wanted, least, found = sizes[:, 0], self._graph.min_samples, self._found
        if wanted.min(initial=least) < least:
            raise ValueError(f"sizes must be at least min_samples, {least}, got {wanted.min()}")
        if wanted.max(initial=0) - least >= len(found):
            found = self._search(int(wanted.max()))[2]
        return found[np.minimum(wanted - least, len(found) - 1)]

    def enbs(self, sizes: Ints) -> Floats:
        return self._rows(sizes)[:, 0] - self.value_now

    def evsi(self, sizes: Ints) -> Floats:
        return np.asarray((self._rows(sizes) - (self.value_now, self._paid_now)).sum(axis=1))

    def near(self, best: Plan, loss: float) -> tuple[int, int]:
        """With no horizon, the range ends at most at twice the n that proved the optimum."""
        stop = self._graph.min_samples + len(self._found)
        if self.process.horizon is None and isinstance(self._graph, ChainGraph):
            stop *= 2
        sizes = np.arange(self._first, max(stop, best.sizes[0] + 1))
        if (looks := self.process.looks) is not None:
            sizes = sizes[(sizes == 0) | (looks.after(sizes.astype(np.float64) - 1) == sizes)]
        near = sizes[self.enbs(sizes[:, None]) >= best.enbs - loss]
        return int(near[0]), int(near[-1])

    def best_acts(self, sizes: tuple[int, ...]) -> Acts:
        return [STOP]


def _better(best: Stop | None, later: Stop) -> Stop:
    if best is None or later.value - best.value > _core.STOPPING_TIE * max(later.size, best.size):
        return later
    return best
