"""Backward induction on a graph of states, to a given depth."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.threads import Crew
from meu.graphs.base import Bits, Graph
from meu.graphs.chain import ChainGraph
from meu.settings import Settings

STAGE_WORK = 5000  # what a stage takes however few its states
_REPORT_EVERY = 64
_COMPARE_EVERY = 16


class Table(NamedTuple):
    """A solved rule, whose row 0 is the graph's first stage, and bounds on its value at the root.

    `draws` has the value of drawing from each state, for the stages at which it was kept.
    `settled` marks those that answer the problem as posed, and is None if all do. A rule whose
    last row repeats has that row's values in `last_values`.
    """

    graph: Graph
    rule: _core.StoppingRule
    lower: float
    upper: float
    draws: dict[int, Floats]
    settled: dict[int, Bits] | None = None
    last_values: Floats | None = None

    @property
    def depth(self) -> int:
        return self.graph.first + len(self.rule.sizes) - 1

    def row(self, n: int) -> Bits:
        return self.rule.row(n - self.graph.first)


class Step(NamedTuple):
    """Stage n's values under the rule, its row, and the value of drawing that decided the row."""

    n: int
    values: Floats
    row: Bits
    draws: Floats | None


def empty_row(size: int) -> Bits:
    return np.zeros((size + 7) // 8, np.uint8)


def sweep(
    graph: Graph,
    depth: int,
    last: Floats,
    lookahead: int | None,
    keep: Container[int] = (),
    crew: Crew | None = None,
) -> Iterator[Step]:
    """The stages before `depth`, whose values are `last`, from the latest to the first."""
    values = last
    if lookahead is not None and lookahead >= depth - graph.first:
        lookahead = None
    ahead = [last]  # entry j: the next stage's optimal values, with j draws left
    can_settle = isinstance(graph, ChainGraph) and graph.has_fixed_rewards and lookahead is None
    settled: Step | None = None  # a stage that changed no value, as no like stage before it will
    for n in range(depth - 1, graph.first - 1, -1):
        if settled is not None and n >= graph.min_samples and n not in keep:
            yield Step(n, values, settled.row, None)
            continue
        moves, rewards = graph.moves(n), graph.rewards(n)
        row = empty_row(len(rewards))
        draws = np.empty(len(rewards)) if n in keep else None
        if lookahead is None or n < graph.min_samples:
            later, values = values, moves.choose(values, rewards, row, draws, crew)
            if can_settle and n % _COMPARE_EVERY == 0 and np.array_equal(later, values):
                settled = Step(n, values, row, draws)
        else:
            furthest = moves.choose(ahead[-1], rewards, row, draws)
            nearer = [moves.choose(later, rewards) for later in ahead[:-1]]
            ahead = [rewards, *nearer, furthest][:lookahead]
            values = moves.follow(values, rewards, row)
        yield Step(n, values, row, draws)


def require_room(graph: ChainGraph, stages: int, settings: Settings, rows: int) -> None:
    """Refuse so many passes through a chain, if they or a table of `rows` would be too much."""
    lookahead = settings.lookahead
    passes = 1 if lookahead is None or lookahead >= stages else lookahead + 1
    memory = rows * (graph.size / 8 + 32) + 8.0 * graph.size * (2 * passes + 4)
    work = float(stages) * passes * (graph.size + len(graph.step.chances) + STAGE_WORK)
    if not limits.fits(memory, work, settings.max_memory):
        job = f"solving {graph.size:,} states for {stages:,} stages"
        advice = "lower the horizon" + " or the lookahead" * (passes > 1)
        raise limits.too_large(job, memory, work, settings.max_memory, advice)


def _sizes(graph: Graph, depth: int) -> Ints:
    if isinstance(graph, ChainGraph):
        return np.full(depth + 1, graph.size, np.int64)
    return np.array([len(graph.states(n)) for n in range(graph.first, depth + 1)], np.int64)


def tabulate(graph: Graph, horizon: int, settings: Settings, report: Report | None = None) -> Table:
    """The rule when stopping is forced at `horizon`. A chain's action values are not kept."""
    depth = graph.reach(horizon)
    keep = range(depth)
    if isinstance(graph, ChainGraph):
        require_room(graph, depth, settings, depth + 1)
        keep = range(0)
    sizes = _sizes(graph, depth)
    bits = np.zeros(((sizes + 7) // 8).sum(), np.uint8)
    end = len(bits) - (int(sizes[-1]) + 7) // 8
    values = graph.rewards(depth)
    draws = {}
    with Crew(settings.threads) as crew:
        for step in sweep(graph, depth, values, settings.lookahead, keep, crew):
            values = step.values
            bits[end - len(step.row) : end] = step.row
            end -= len(step.row)
            if step.draws is not None:
                draws[step.n] = step.draws
            if report is not None and step.n % _REPORT_EVERY == 0:
                report((depth - step.n) / (depth - graph.first))
    value = float(values[graph.root])
    return Table(graph, _core.StoppingRule(sizes, bits), value, value, draws)
