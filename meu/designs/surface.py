"""Optimal sample sizes over many priors or costs at once."""

import functools
import math
from typing import Any

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.display import Table
from meu._support.progress import Report
from meu._support.threads import share_out
from meu.beliefs import Beta
from meu.costs import LinearCost, Schedule
from meu.designs import normal, search
from meu.designs.binary import too_many_draws
from meu.designs.count_curves import count_curve
from meu.models.beta import BetaModel
from meu.models.binary import BinaryModel
from meu.models.counts import CountModel
from meu.models.normal import NormalModel
from meu.problems import Problem
from meu.result import Result
from meu.settings import Settings
from meu.utilities import Utility

LISTED = 20  # a surface of more problems prints as a summary
_PIECE = 256  # the fewest priors worth handing to a thread
_MOST_PIECES = 64


class DesignSurface(Result):
    """Arrays of one shape: for each problem, the fields of the same names in `Design`."""

    n: Ints
    cost: Floats
    value: Floats
    evsi: Floats
    enbs: Floats

    def __init__(self, cost: Floats, n: Ints, evsi: Floats, value_now: Any) -> None:
        enbs = evsi - cost.ravel() * n
        flat = {"n": n, "evsi": evsi, "enbs": enbs, "value": value_now + enbs}
        self._set(cost=cost, **{name: x.reshape(cost.shape) for name, x in flat.items()})

    def _title(self) -> str:
        return f"Best fixed samples for {extent(self.n.shape, 'problem')}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("smallest n", int(self.n.min())), ("largest n", int(self.n.max()))]

    def _printed_tables(self) -> list[Table]:
        if self.n.size > LISTED:
            return super()._printed_tables()
        return [listing(self.cost, self.n.ravel().tolist(), self.value)]


def extent(shape: tuple[int, ...], noun: str) -> str:
    """As in "2 x 3 problems"."""
    return f"1 {noun}" if math.prod(shape) == 1 else f"{' x '.join(map(str, shape))} {noun}s"


def listing(cost: Floats, sizes: list[Any], value: Floats) -> Table:
    """A row for each problem of a small surface."""
    places = (", ".join(map(str, place)) for place in np.ndindex(cost.shape))
    rows = zip(places, cost.flat, sizes, value.flat, strict=True)
    return Table([("index", "cost", "n", "value"), *rows], has_header=True)


def _cap(settings: Settings) -> float:
    return math.inf if settings.horizon is None else settings.horizon


def over_costs(
    model: Any, cost: Floats, settings: Settings, report: Report | None
) -> DesignSurface:
    """`model` is any that has an EVSI curve."""
    costs = cost.ravel()
    if getattr(model, "beta_utility", None) is not None:
        model = model.beta_utility.model(Beta(*model.belief.counts.tolist()))
    if isinstance(model, BetaModel) and model.concave:
        a, b = np.full_like(costs, model.belief.a), np.full_like(costs, model.belief.b)
        n, evsi = _search_priors(model, a, b, costs, settings, report)
    elif isinstance(model, NormalModel):
        n, evsi = normal.best_sizes(model, costs, settings.horizon)
    elif isinstance(model, CountModel):
        n, evsi = count_curve(model, settings.max_memory).best_sizes(costs, _cap(settings), report)
    else:
        n, evsi = search.best_sizes(model, costs, _cap(settings), settings.max_memory, report)
    surface = DesignSurface(cost, n, evsi, model.value_now)
    surface._set(approximation=model.approximation)
    return surface


def over_priors(
    utility: Utility, a: Floats, b: Floats, cost: Floats, settings: Settings, report: Report | None
) -> DesignSurface:
    a, b, costs = a.ravel(), b.ravel(), cost.ravel()
    model = Problem(Beta(a[0], b[0]), utility, costs[0]).model
    if isinstance(model, BetaModel):
        hardest = _hardest(model, a, b, costs, settings)
        model = utility.model(Beta(a[hardest], b[hardest]))
        assert isinstance(model, BetaModel)
        schedule = LinearCost(costs[hardest])
        n, evsi = _search_priors(model, a, b, costs, settings, report, schedule)
        return DesignSurface(cost, n, evsi, model.prior_values(a, b))

    # Each prior needs its own quadrature nodes, but its costs can share them.
    n, evsi, value_now = np.zeros(a.size, np.int64), np.zeros(a.size), np.zeros(a.size)
    priors, group = np.unique(np.column_stack((a, b)), axis=0, return_inverse=True)
    errors = []
    # The cheapest draws come first, because they are the likeliest to be refused.
    for done, i in enumerate(dict.fromkeys(group.ravel()[costs.argsort(kind="stable")].tolist())):
        model = utility.model(Beta(*priors[i]))
        assert isinstance(model, BinaryModel) and model.approximation
        rows = group.ravel() == i
        part = over_costs(model, costs[rows], settings, None)
        n[rows], evsi[rows], value_now[rows] = part.n, part.evsi, model.value_now
        errors.append(model.approximation)
        if report is not None:
            report(done / len(priors))
    surface = DesignSurface(cost, n, evsi, value_now)
    surface._set(approximation=max(errors, key=lambda approximation: approximation.error))
    return surface


def _caps(model: BetaModel, a: Floats, b: Floats, cost: Floats, settings: Settings) -> Floats:
    """The draws past which none is allowed or can pay."""
    with np.errstate(all="ignore"):
        useful = np.where(cost > 0, np.ceil(model.provable_total(cost) - (a + b)), math.inf)
    return np.asarray(np.clip(useful, 0, _cap(settings)))


def _hardest(model: BetaModel, a: Floats, b: Floats, cost: Floats, settings: Settings) -> int:
    """The place of the problem that is likely to need the longest search."""
    caps = np.minimum(_caps(model, a, b, cost, settings), _core.MAX_DEPTH)
    places = np.flatnonzero(caps == caps.max())
    places = places[cost[places] == cost[places].min()]
    return int(places[model.regrets(a[places], b[places]).argmax()])


def _search_priors(
    model: BetaModel,
    a: Floats,
    b: Floats,
    cost: Floats,
    settings: Settings,
    report: Report | None,
    schedule: Schedule | None = None,
) -> tuple[Ints, Floats]:
    """`schedule` is that of the model's own prior, by which a hopeless search is foreseen."""
    caps = _caps(model, a, b, cost, settings)
    evpi = model.regrets(a, b)
    n, evsi = np.full(a.size, -1), np.zeros(a.size)
    sizes = search.growing_limits(model, caps.max(), settings.max_memory, schedule)
    while (left := np.flatnonzero(n < 0)).size:
        limit = checks.MAX_COUNT if model.concave else next(sizes)
        reach = np.minimum(caps, limit)
        arrays = a, b, cost, evpi, reach.astype(np.int64), (reach == caps).astype(np.int64)
        depth = 0 if model.concave else limit
        room = int(settings.max_memory // max(model.curve_size(depth, 1)[0], 1))
        pieces = np.array_split(left, min(math.ceil(left.size / _PIECE), _MOST_PIECES))
        solve = functools.partial(_search_piece, model, depth, arrays)
        for piece, found in zip(
            pieces, share_out(solve, pieces, min(settings.threads, room), report), strict=True
        ):
            n[piece], evsi[piece] = found
    if (n == checks.MAX_COUNT).any():
        raise too_many_draws()
    return n.astype(np.int64), evsi


def _search_piece(
    model: BetaModel, depth: int, arrays: tuple[Any, ...], piece: Ints, check: Report
) -> tuple[Ints, Floats]:
    a, b, cost, evpi, limits, capped = (array[piece] for array in arrays)
    return _core.search_priors(model.lattice(depth), a, b, cost, evpi, limits, capped, check)
