"""The best fixed samples for a choice at every constant cost in a range, from one search."""

import numpy as np

from meu._support.arrays import Flags, Floats, Ints
from meu._support.display import Table
from meu._support.progress import Report
from meu.costs import LinearCost
from meu.designs.choice import by_option, value_now
from meu.designs.choice_search import TupleSearch, preferred, switches
from meu.designs.surface import LISTED, extent, listing
from meu.models.choice_information import perfect_information
from meu.problems.choice import Choice
from meu.result import Result
from meu.settings import Settings


def _envelope(best: Floats, low: float, high: float, tie: float) -> Ints:
    """The totals that are best at some cost from `low` to `high`, given each one's gross."""
    totals = np.arange(len(best))
    first, last = (
        int(np.argmax(nets >= nets.max() - tie))
        for nets in (best - high * totals, best - low * totals)
    )
    gross: list[float] = best.tolist()
    hull: list[int] = []
    for n in (first + np.flatnonzero(best[first : last + 1] > -np.inf)).tolist():
        while len(hull) > 1:
            a, b = hull[-2:]
            if gross[b] - gross[a] > (gross[n] - gross[a]) * (b - a) / (n - a) + tie:
                break
            hull.pop()
        hull.append(n)
    return np.array(hull or [first], dtype=np.int64)


class ChoiceSurface(Result):
    """For each `cost`, the fields of the same names in `Design`. `n` has a last axis of options.

    `cost_intervals` maps every tuple that is best somewhere between the least and the greatest
    cost to the costs from which and up to which it is. Totals that it lacks are never best there.
    """

    cost: Floats
    n: Ints
    total: Ints
    value: Floats
    evsi: Floats
    enbs: Floats
    cost_intervals: dict[tuple[int, ...], tuple[float, float]]

    def __init__(
        self, problem: Choice, cost: Floats, settings: Settings, report: Report | None
    ) -> None:
        low, high, model = float(cost.min()), float(cost.max()), problem.model
        evpi = perfect_information(model)
        search = TupleSearch(
            model, evpi, problem.switch_cost, settings.horizon, settings.max_memory
        )
        tie = search.tie

        def may_win(best: Floats, bounds: Floats, least: Ints, most: Ints) -> Flags:
            hull = _envelope(best, low, high, tie)
            needed = np.interp(least, hull, best[hull]) + high * np.minimum(least - hull[0], 0)
            needed += np.where(least > hull[-1], low * (least - hull[-1]) + tie, -tie)
            return np.asarray(bounds >= needed)

        search.explore(search.budget(LinearCost(low)), may_win, report)
        tried, gross = search.tried()
        totals = tried.sum(axis=1)
        best = np.full(totals.max() + 1, -np.inf)
        np.maximum.at(best, totals, gross)
        hull = _envelope(best, low, high, tie)
        tried = tried[gross >= best[totals] - tie]
        sizes = np.array([preferred(tried[tried.sum(axis=1) == total]) for total in hull])
        edges = np.diff(best[hull]) / np.diff(hull)
        places = np.searchsorted(-(edges - tie / np.diff(hull)), -cost)
        enbs = best[hull][places] - cost * hull[places]
        edges = np.concatenate(([high], edges.clip(low, high), [low]))
        keys = map(tuple, by_option(problem, sizes).tolist())
        intervals = zip(edges[1:].tolist(), edges[:-1].tolist(), strict=True)
        self._set(
            cost=cost,
            n=by_option(problem, sizes[places]),
            total=hull[places],
            evsi=(best[hull] + problem.switch_cost * switches(sizes))[places],
            enbs=enbs,
            value=value_now(problem) + enbs,
            cost_intervals=dict(zip(keys, intervals, strict=True)),
        )

    def _title(self) -> str:
        return f"Best fixed samples for {extent(self.cost.shape, 'cost')}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("smallest total", int(self.total.min())), ("largest total", int(self.total.max()))]

    def _printed_tables(self) -> list[Table]:
        if self.cost.size > LISTED:
            return super()._printed_tables()
        sizes = self.n.reshape(-1, self.n.shape[-1]).tolist()
        return [listing(self.cost, [tuple(n) for n in sizes], self.value)]
