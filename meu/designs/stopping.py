"""The best number of draws, fixed in advance, for a `StoppingProblem`."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats
from meu._support.limits import ProblemTooLarge
from meu._support.progress import Report
from meu.design import Design
from meu.graphs.base import Graph, flow
from meu.graphs.chain import ChainGraph
from meu.graphs.explored import ExploredGraph
from meu.policies.stopping.deepening import deepen, find_end, first_cut
from meu.policies.stopping.tables import STAGE_WORK, require_room
from meu.problems.stopping import StoppingProblem
from meu.settings import Settings

_SEARCH_WORK = 2e10


class Plan(NamedTuple):
    """Drawing n times. `banked` is from paths that ended sooner, less the costs `paid`."""

    n: int
    value: float
    size: float
    banked: float
    paid: float
    chances: Floats


def _plans(graph: Graph, depth: int | None) -> Iterator[Plan]:
    banked = banked_size = paid = 0.0
    for n, arriving, stopping in flow(graph, depth):
        weight = graph.discount**n
        if n >= graph.min_samples:
            rewards = graph.rewards(n)
            terms = arriving * rewards
            value, size = weight * float(terms.sum()), weight * float(abs(terms).sum())
            yield Plan(n, banked + value, banked_size + size + paid, banked, paid, arriving)
            if stopping.any():
                banked += weight * float((stopping * rewards).sum())
                banked_size += weight * float(abs(stopping * rewards).sum())
        if n != depth:
            costs = graph.moves(n).costs
            cost = weight * float((arriving * np.where(costs < math.inf, costs, 0)).sum())
            banked, paid = banked - cost, paid + cost


class StoppingDesign(Design):
    """A path that reaches a terminal state before n stops there.

    `value_now` is the value of stopping as early as is allowed. The problem has no hidden truth to
    learn, so `evpi` is NaN. `evsi` is `enbs` before the costs that are stated apart from rewards.
    """

    problem: StoppingProblem
    n: int
    _graph: Graph
    _settings: Settings
    _found: Floats  # rows of (value, paid), from n = min_samples

    def __init__(self, problem: StoppingProblem, settings: Settings, report: Report | None) -> None:
        horizon = problem.within(settings.horizon)
        graph = problem.graph(settings.max_memory)
        self._set(problem=problem, horizon=horizon, _graph=graph, _settings=settings)
        if horizon is None and isinstance(graph, ExploredGraph):
            if problem.upper_bound is None:
                search = self._search(find_end(graph))
            else:
                search = deepen(graph, first_cut(graph), "the bounds on the best n", self._attempt)
        else:
            search = self._search(horizon)
        best, _, found = search
        enbs = best.value - found[0, 0]
        self._set(n=best.n, value=best.value, value_now=float(found[0, 0]), enbs=float(enbs))
        self._set(evsi=float(enbs + best.paid - found[0, 1]), evpi=math.nan, _found=found)

    def _search(self, depth: int | None) -> tuple[Plan, Plan, Floats]:
        """The best and the last plan to `depth` or, in a chain, as far as one could be better."""
        graph = self._graph
        if depth is not None:
            depth = graph.reach(depth)
        if isinstance(graph, ChainGraph):
            require_room(graph, depth or graph.min_samples, self._settings, 0)
        plans = _plans(graph, depth)
        best = last = landmark = next(plans)
        found = [best.value, best.paid]
        for last in plans:
            found += last.value, last.paid
            if last.value - best.value > _core.STOPPING_TIE * max(last.size, best.size):
                best = last
            if depth is None:
                # Once the chances repeat, so do the values, less further costs.
                repeats = graph.discount == 1 and abs(last.chances - landmark.chances).sum() < 1e-14
                gap, allowed = self._gap(best, last)
                if repeats or gap <= allowed:
                    break
                if last.n * (len(last.chances) + STAGE_WORK) * 10 > _SEARCH_WORK:
                    raise ProblemTooLarge(
                        f"an n beyond {last.n:,} might still gain {gap:.3g}; set a horizon"
                    )
                if last.n > 2 * landmark.n:
                    landmark = last
        return best, last, np.reshape(found, (-1, 2))

    def _gap(self, best: Plan, last: Plan) -> tuple[float, float]:
        """What a plan after the last could gain on the best, and the gain too small to count."""
        ceiling = float((last.chances * self._graph.ceilings(last.n)).sum())
        gap = last.banked + self._graph.discount**last.n * ceiling - best.value
        size = best.size or abs(ceiling)  # a plan that pays exactly 0 gives no scale
        return gap, self._settings.tol * abs(best.value) / 1000 + _core.STOPPING_TIE * size

    def _attempt(self, depth: int) -> tuple[tuple[Plan, Plan, Floats], float, float]:
        search = self._search(depth)
        return search, *self._gap(*search[:2])

    def _curves(self, sizes: ArrayLike) -> Floats:
        wanted, least = self._sizes(sizes), self.problem.min_samples
        if wanted.min(initial=least) < least:
            raise ValueError(f"sizes must be at least min_samples, {least}, got {wanted.min()}")
        found = self._found
        if wanted.max(initial=0) - least >= len(found):
            found = self._search(int(wanted.max()))[2]
        return found[np.minimum(wanted - least, len(found) - 1)]

    def curve(self, sizes: ArrayLike) -> Floats:
        return self._curves(sizes)[..., 0][()]

    def evsi_curve(self, sizes: ArrayLike) -> Floats:
        gains: Floats = (self._curves(sizes) - self._found[0]).sum(axis=-1)
        return gains

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        """With no horizon, the range ends at most at twice the n that proved the optimum."""
        least = self.problem.min_samples
        values = self._found[:, 0]
        if self.horizon is None and isinstance(self._graph, ChainGraph):
            values = self.curve(range(least, 2 * (least + len(values))))
        near = np.flatnonzero(values >= self.value - loss)
        return least + int(near[0]), least + int(near[-1])

    def best_acts(self, n: int | None = None) -> list[Hashable]:
        """Stopping is the only act."""
        if n is not None:
            checks.count("n", n)
        return ["stop"]

    def _rows(self) -> list[tuple[str, object]]:
        return [("n", self.n), ("value", self.value), ("value of stopping first", self.value_now)]
