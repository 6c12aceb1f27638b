"""The best fixed samples for a choice at every constant cost in a range, from one search."""

import numpy as np

from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints
from meu._support.display import Table
from meu._support.progress import Report
from meu.design.acts import by_option
from meu.design.curve import InformationCurve
from meu.design.search import Search, looks_line, preferred
from meu.design.surface import LISTED, extent, listing
from meu.result import Result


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


def over_costs(curve: InformationCurve, cost: Floats, report: Report | None) -> "ChoiceSurface":
    """`curve` is that at the least cost. "Gross" is the net gain before the cost of the draws."""
    low, high, process, tie = float(cost.min()), float(cost.max()), curve.process, curve.tie
    search = Search(curve, looks_line(curve.prices) if process.looks and process.sources else None)

    def best_by_total() -> Floats:
        sizes, nets = search.tried()
        totals = sizes.sum(axis=1)
        most = int(totals.max())
        limits.require_memory(f"a search to {most:,} draws", 40.0 * most, curve.max_memory)
        best = np.full(most + 1, -np.inf)
        np.maximum.at(best, totals, nets + low * totals)
        return best

    def may_win(bounds: Floats, least: Ints, most: Ints) -> Flags:
        best = best_by_total()
        hull = _envelope(best, low, high, tie)
        needed = np.interp(least, hull, best[hull]) + high * np.minimum(least - hull[0], 0)
        needed += np.where(least > hull[-1], low * (least - hull[-1]) + tie, -tie)
        return np.asarray(bounds + low * least >= needed)

    search.explore(search.budget(), may_win, report)
    (tried, nets), best = search.tried(), best_by_total()
    hull, totals = _envelope(best, low, high, tie), tried.sum(axis=1)
    tried = tried[nets + low * totals >= best[totals] - tie]
    sizes = np.array([preferred(tried[tried.sum(axis=1) == total]) for total in hull])
    edges = np.diff(best[hull]) / np.diff(hull)
    places = np.searchsorted(-(edges - tie / np.diff(hull)), -cost)
    enbs = best[hull][places] - cost * hull[places]
    edges = np.concatenate(([high], edges.clip(low, high), [low]))
    keys = [by_option(process, row) for row in sizes.tolist()]
    intervals = zip(edges[1:].tolist(), edges[:-1].tolist(), strict=True)
    return ChoiceSurface(
        cost=cost,
        n=np.array(keys)[places],
        total=hull[places],
        evsi=curve.evsi(sizes)[places],
        enbs=enbs,
        value=curve.value_now + enbs,
        cost_intervals=dict(zip(keys, intervals, strict=True)),
        approximation=curve.approximation_at(sizes[-1]),
    )


class ChoiceSurface(Result):
    """The best fixed sizes of a choice, at each of many costs.

    Attributes
    ----------
    cost, value, evsi, enbs : array
        For each cost, as in `Design`.
    n, total : array
        The sizes, with a last axis of options, and their sum.
    cost_intervals : dict
        For every tuple of sizes that is best somewhere between the least and the greatest cost,
        the costs from which and up to which it is. Totals that it lacks are never best there.
    """

    cost: Floats
    n: Ints
    total: Ints
    value: Floats
    evsi: Floats
    enbs: Floats
    cost_intervals: dict[tuple[int, ...], tuple[float, float]]

    def __init__(self, **fields: object) -> None:
        self._set(**fields)

    def _title(self) -> str:
        return f"Best fixed samples for {extent(self.cost.shape, 'cost')}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("smallest total", int(self.total.min())), ("largest total", int(self.total.max()))]

    def _printed_tables(self) -> list[Table]:
        if self.cost.size > LISTED:
            return super()._printed_tables()
        sizes = self.n.reshape(-1, self.n.shape[-1]).tolist()
        return [listing(self.cost, [tuple(n) for n in sizes], self.value)]
