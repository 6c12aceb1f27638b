"""The check of a `StoppingProblem`."""

import contextlib
import math

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu.graphs.base import unpack
from meu.graphs.calls import PayoffOverflow
from meu.graphs.chain import ChainGraph
from meu.graphs.explored import ExploredGraph
from meu.monotone import chains
from meu.monotone.findings import Findings, Values, Verdict, solved_bounds
from meu.monotone.rival import Rival
from meu.monotone.stages import Stages, find_sets, follow
from meu.policies.stopping.tables import require_room, sweep, tabulate
from meu.problems.stopping import ChainProblem, StoppingProblem
from meu.settings import Settings
from meu.solvers.sequential import MyopicSolver, SequentialSolver

_SEARCH_BYTES = 3e7  # of graph explored past the horizon, in case the process ends there
_PASSES = 8  # over a chain, at each stage
_ROUNDING = 16 * _core.STOPPING_TIE


def check(
    problem: StoppingProblem, horizon: int, rival: Rival | None, max_memory: float
) -> Findings:
    try:
        return _check(problem, horizon, rival, max_memory)
    except (OverflowError, PayoffOverflow) as error:
        raise ValueError(
            f"horizon must be small enough for the rewards to fit in a float, got {horizon} "
            f"({error})"
        ) from error


def _check(
    problem: StoppingProblem, horizon: int, rival: Rival | None, max_memory: float
) -> Findings:
    cap, is_stationary = None, False
    if isinstance(problem, ChainProblem) and not callable(problem.rewards):
        cap = problem.within(None)
        is_stationary = cap is None
    horizon = problem.within(horizon) or 0
    graph = problem.graph(max_memory)
    settings = Settings(horizon, 1e-9, max_memory)
    if isinstance(graph, ChainGraph):
        require_room(graph, _PASSES * horizon, settings, _PASSES * horizon)
    else:
        horizon = min(horizon, graph.reach(horizon + 1))
    stages = Stages(graph, cap)
    sets, witness = find_sets(stages, horizon)
    course = follow(stages, horizon, stages.draws, 1)
    rival_tail = None
    if rival is not None:
        rival_tail = follow(stages, horizon, stages.rule_of(rival, horizon), -1).tail
    bounded = tabulate(graph, horizon, settings).lower

    myopic = (course.value,) * 2 if course.left is None else (-math.inf, math.inf)
    optimal, size, proof = (bounded, math.inf), course.size, None
    if is_stationary:
        if course.left is not None:
            myopic = solved_bounds(MyopicSolver(max_memory=max_memory), problem) or myopic
        optimal = solved_bounds(SequentialSolver(max_memory=max_memory), problem) or optimal
    elif (end := _find_end(stages, horizon)) is not None:
        whole = follow(stages, end, stages.draws, 1)
        best, holds = _induce(stages, end, graph.rewards(end))
        myopic, optimal, size = (whole.value,) * 2, (best,) * 2, whole.size
        if holds:
            proof = f"the process ends by n={end:,}, and backward induction from there"
    elif problem.upper_bound is not None:
        ceilings = graph.ceilings(horizon + 1)
        most, holds = _induce(stages, horizon + 1, ceilings)
        optimal = bounded, max(most, bounded)
        if course.left is not None:
            headroom = course.left @ (graph.ceilings(horizon) - graph.rewards(horizon))
            myopic = -math.inf, course.value + float(headroom)
        elif holds:
            proof = "the intuitive rule ends, and backward induction from upper_bound"
    values = Values(myopic, optimal, _ROUNDING * (size + abs(optimal[0])))

    verdict = values.refutation()
    if verdict is None and proof is not None:
        verdict = Verdict(True, f"Proved: {proof} stops wherever the intuitive rule does.")
    elif verdict is None and is_stationary and isinstance(graph, ChainGraph):
        verdict = chains.judge(stages, graph, values)
    elif verdict is None:
        verdict = Verdict(None, _doubt(problem, horizon, optimal[0] == optimal[1]))
    vanishes = bool(verdict.is_optimal) or math.isfinite(myopic[0])
    return Findings(
        horizon,
        witness,
        sets,
        verdict,
        values,
        course.value,
        bounded,
        course.tail,
        rival_tail,
        vanishes,
    )


def _doubt(problem: StoppingProblem, horizon: int, is_solved: bool) -> str:
    if is_solved:
        why = "no rule beats the intuitive one beyond rounding, but no proof covers all its stops"
    elif problem.upper_bound is None:
        why = f"nothing is known of the rewards beyond n={horizon + 1:,}"
    else:
        why = f"upper_bound does not settle it by n={horizon:,}; a longer horizon may"
    return f"Not proved either way: {why}."


def _find_end(stages: Stages, horizon: int) -> int | None:
    """The last stage, if the process is found to have one."""
    graph = stages.graph
    if stages.cap is not None:
        return stages.cap
    if isinstance(graph, ExploredGraph):
        budget = graph.memory + _SEARCH_BYTES
        # Nobody asked for these stages, so functions that give out there only end the search.
        with contextlib.suppress(ArithmeticError, LookupError, ValueError):
            while not graph.has_ended and graph.memory < budget:
                graph.reach(graph.depth + 1)
        return graph.depth if graph.has_ended else None
    last = max(n for n, _, _ in stages.reach(horizon + 1))
    return last if last <= horizon else None


def _induce(stages: Stages, depth: int, last: Floats) -> tuple[float, bool]:
    """The best value if stage `depth` pays `last`, and whether that rule stops wherever the
    intuitive one does before then."""
    values, rows = last, {}
    for step in sweep(stages.graph, depth, last, None):
        values, rows[step.n] = step.values, step.row
    holds = not any(
        np.any(unpack(rows[n], len(reached)) & reached & ~going)
        for n, reached, going in (stages.reach(depth - 1, stages.draws) if depth else ())
    )
    return float(values[stages.graph.root]), holds
