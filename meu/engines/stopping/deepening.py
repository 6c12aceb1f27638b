"""A user's functions with no horizon: truncate twice, ever deeper, until the two values meet.

Stopping by force at the cut gives a lower bound. Paying `upper_bound` there gives an upper one.
"""

from collections.abc import Callable
from typing import Literal, TypeVar

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu._support.limits import ProblemTooLarge
from meu.engines.stopping.tables import Table, empty_row, sweep, tabulate
from meu.graphs.base import Bits, flow, pack, unpack
from meu.graphs.calls import PayoffOverflow, show
from meu.graphs.explored import ExploredGraph
from meu.policy import deepening
from meu.policy.cover import covered_rows
from meu.settings import Settings

T = TypeVar("T")
Need = Literal["value", "decision", "draw", "paths"]

# Bytes of explored graph, which stand for time too, after which a search gives up.
_BUDGET_TO_MEET = 6e8
_BUDGET_WHEN_SLOW = 6e7  # if the gap is not closing fast enough to meet in the larger budget

_ADVICE = "set a horizon, raise tol, or give a tighter upper_bound"


def deepen(
    graph: ExploredGraph, least: int, what: str, attempt: Callable[[int], tuple[T, float, float]]
) -> T:
    """Try cuts that each about double the graph, until a result's gap is within what it allows."""
    gaps, refusal = [np.inf], ""

    def deeper(depth: int, found: tuple[T, float, float]) -> int:
        nonlocal refusal
        _, gap, allowed = found
        refusal = (
            f"{what} did not meet: at n={depth:,} the gap is {gap:.3g}, and tol allows "
            f"{allowed:.3g}"
        )
        # A gap that falls geometrically gains at most 2 + 4 + 8 times the last cut's digits.
        is_slow = gap * min(gap / gaps[-1], 1) ** 14 > allowed
        if graph.memory > (_BUDGET_WHEN_SLOW if is_slow else _BUDGET_TO_MEET):
            message, refusal = f"{refusal}; {_ADVICE}", ""
            raise ProblemTooLarge(message)
        gaps.append(gap)
        goal = 2 * graph.memory
        while not graph.has_ended and graph.memory < goal:
            graph.reach(graph.depth + 1)
        return graph.depth

    try:
        return deepening.deepen(graph.reach(least), attempt, lambda x: x[1] <= x[2], deeper)[0]
    except (OverflowError, PayoffOverflow, ProblemTooLarge) as error:
        if not refusal:
            raise
        cause = str(error).partition("; ")[0]
        raise ProblemTooLarge(f"{refusal} (going deeper failed: {cause}); {_ADVICE}") from error


def first_cut(graph: ExploredGraph) -> int:
    return max(graph.first, graph.min_samples) + 4


def _covered(settings: Settings, need: Need) -> int:
    """The stages at all of whose states a policy's main table must be settled."""
    return covered_rows(settings, None) if need in ("value", "paths") else 0


def solve_open(graph: ExploredGraph, settings: Settings, need: Need) -> Table:
    """A table deep enough for the root's value, decision or value of drawing, or for all paths."""

    def attempt(depth: int) -> tuple[Table, float, float]:
        if graph.has_ended:
            for n in range(graph.first, depth + 1):
                graph.ceilings(n)  # checks them
            return tabulate(graph, depth, settings), 0, 0
        table, gap, allowed = _bracket(graph, depth, settings, need)
        if gap <= allowed and need == "paths":
            return table, _unsettled_chance(table), settings.tol / 1000
        return table, gap, allowed

    what = f"the bounds on the {'stopping time' if need == 'paths' else 'value'}"
    return deepen(
        graph,
        max(first_cut(graph), _covered(settings, need) + 1) + (settings.lookahead or 0),
        what,
        attempt,
    )


def _unsettled_chance(table: Table) -> float:
    known, offsets = table.rule.known, table.rule.offsets
    assert known is not None
    return sum(
        float(
            stage.arriving[~unpack(known[offsets[i] : offsets[i + 1]], len(stage.arriving))].sum()
        )
        for i, stage in enumerate(flow(table.graph, table.depth, table.row))
    )


def _bracket(
    graph: ExploredGraph, depth: int, settings: Settings, need: Need
) -> tuple[Table, float, float]:
    """The table for one cut, the gap at its root, and the gap that would do."""
    lookahead = settings.lookahead
    table = tabulate(graph, depth, settings)
    cut = depth if lookahead is None else depth - lookahead + 1  # later rows see the end
    lower, upper = graph.rewards(cut), graph.ceilings(cut)
    sizes = abs(lower)  # the mean size of the payoff, which scales the tolerance
    # A look-ahead rule is worth at least the reward at the cut only if its own tail vanishes.
    tail = sizes
    stages = range(graph.first, depth + 1)
    spread = _spread([graph.rewards(n) for n in stages if n >= graph.min_samples])
    known = {n: empty_row(len(graph.rewards(n))) for n in stages}
    settled: dict[int, Bits] = {}
    optimists = sweep(graph, cut, upper, None, stages)
    gap = allowed = 0.0
    uncovered = None  # the gap at a state that must be settled and is not, and the gap allowed
    for n in range(cut - 1, graph.first - 1, -1):
        moves, rewards, row = graph.moves(n), graph.rewards(n), table.row(n)
        lower = moves.follow(lower, rewards, row)
        sizes = moves.follow(sizes, abs(rewards), row)
        ceilings = graph.ceilings(n)
        _check_ceilings(graph, n, lower, ceilings, sizes)
        tolerance = settings.tol * np.minimum(sizes, spread or np.inf)
        tolerance += _core.STOPPING_TIE * sizes
        # A value of 0, or one that tends to 0, has only its upper bound for a scale.
        tolerance += abs(ceilings) * _core.STOPPING_TIE ** np.where(sizes == 0, 1, 2)
        if lookahead is None:
            optimist = next(optimists)
            assert optimist.draws is not None
            upper, draws, gaps = optimist.values, table.draws[n], np.zeros(len(rewards))
            np.subtract(optimist.draws, draws, out=gaps, where=np.isfinite(draws))
            # Where stopping pays 0, the value of drawing is the only scale.
            tolerance = np.maximum(tolerance, settings.tol * np.minimum(_size(draws), spread))
            settled[n] = pack(gaps <= tolerance)
            if n < _covered(settings, need) and (gaps > tolerance).any():
                worst = np.argmax(gaps - tolerance)
                uncovered = float(gaps[worst]), float(tolerance[worst])
            known[n] = settled[n] | row | pack(~unpack(optimist.row, len(rewards)))
        else:
            upper = moves.follow(upper, rewards, row)
            tail = moves.follow(tail, np.zeros(len(rewards)), row)
            gaps = np.maximum(upper - lower, tail)
            known[n] = settled[n] = pack(np.ones(len(rewards), bool))
        gap, allowed = float(gaps[0]), float(tolerance[0])
    if need == "draw" and lookahead is not None:
        gap = 0.0
    elif need != "draw" and lookahead is None:
        gap = float(upper[0] - lower[0])
    if need == "decision" and known[graph.first][0] & 1:
        gap = 0.0
    if uncovered is not None and gap <= allowed:
        gap, allowed = uncovered
    rule = _core.StoppingRule(table.rule.sizes, table.rule.draws, np.concatenate([*known.values()]))
    bounds = float(lower[0]), float(max(lower[0], upper[0]))
    return Table(graph, rule, *bounds, table.draws, settled), gap, allowed


def _size(values: Floats) -> Floats:
    return np.where(np.isfinite(values), abs(values), 0.0)


def _spread(rewards: list[Floats]) -> float:
    return float(np.ptp(np.concatenate(rewards)))


def _check_ceilings(
    graph: ExploredGraph, n: int, earned: Floats, ceilings: Floats, sizes: Floats
) -> None:
    for i in np.flatnonzero(earned - ceilings > 1e-9 * sizes)[:1]:
        raise ValueError(
            f"upper_bound({n}, {show(graph.states(n)[i])}) must be at least {brief(earned[i])}, "
            f"which a rule earns from there, got {brief(ceilings[i])}"
        )
