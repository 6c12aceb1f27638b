"""A problem laid out as stages: the states after n draws, and the moves to those after n + 1."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu.approximation import Approximation
from meu.models.base import DRAW
from meu.problems.stopping import ChainProblem, StoppingProblem

# Peak bytes, with the copies made while the stages are joined.
_STAGE_BYTES, _STATE_BYTES, _MOVE_BYTES = 2000.0, 250.0, 120.0


class Draw(NamedTuple):
    """One way to draw. State `sources[j]` leads to `targets[j]` of the next stage."""

    costs: Floats  # one a state; infinite where there is no such draw
    sources: Ints
    targets: Ints
    chances: Floats


class Stage(NamedTuple):
    states: Sequence[tuple[Any, ...]]
    last: Sequence[Hashable]
    rewards: Floats  # of stopping; minus infinity where that is not allowed
    draws: Sequence[Draw]  # none at the last stage


class Layout(NamedTuple):
    stages: Iterator[Stage]
    draw_names: tuple[Hashable, ...] = (DRAW,)
    start: int = 0
    discount: float = 1.0
    approximation: Approximation | None = None


def need_horizon(horizon: int | None) -> int:
    if horizon is None:
        raise ValueError("horizon must be a number of draws, as nothing else caps them, got None")
    return horizon


def require_room(horizon: int, states: float, moves: float, max_memory: float) -> None:
    memory = _STAGE_BYTES * horizon + _STATE_BYTES * states + _MOVE_BYTES * moves
    if memory > max_memory:
        job = f"a table of {states:.3g} states"
        raise limits.too_large(job, memory, 0, max_memory, "lower the horizon")


def stopping_layout(problem: StoppingProblem, horizon: int | None, max_memory: float) -> Layout:
    graph = problem.graph(max_memory)
    depth = graph.reach(need_horizon(problem.within(horizon)))
    if isinstance(problem, ChainProblem):
        size, links = (depth + 1) * len(problem.states), depth * len(graph.moves(0).targets)
    else:
        size = sum(len(graph.states(n)) for n in range(depth + 1))
        links = sum(len(graph.moves(n).targets) for n in range(depth))
    require_room(depth, size, links, max_memory)

    def stage(n: int) -> Stage:
        states = [(n, state) for state in graph.states(n)]
        draws = []
        if n < depth:
            moves = graph.moves(n)
            sources = np.repeat(np.arange(len(states)), np.diff(moves.starts))
            draws.append(Draw(moves.costs, sources, moves.targets.astype(np.int64), moves.chances))
        return Stage(states, [None] * len(states), graph.rewards(n), draws)

    return Layout(map(stage, range(depth + 1)), start=graph.root, discount=problem.discount)
