"""Stopping problems and their tables."""

import contextlib
from typing import Any

import numpy as np

from meu import ProblemTooLarge, StoppingProblem, _core
from meu._support.limits import require_memory
from meu.graphs import chain
from meu.graphs.base import MAX_REWARD, SUM_TOLERANCE
from meu.graphs.explored import ExploredGraph
from meu.policies.stopping.policy import StoppingPolicy
from meu.policies.stopping.tables import Table
from meu.problems.stopping import ChainProblem
from meu.saving.container import Tree
from meu.saving.fields import Fields, joined, lengths, read_name, require, write_name
from meu.saving.stand_ins import SavedFunctions
from meu.saving.summary import require_within, unsolved
from meu.settings import Settings


def describe_problem(policy: StoppingPolicy) -> Tree:
    problem = policy.problem
    terms = {
        "start": write_name(problem.start),
        "discount": problem.discount,
        "min_samples": problem.min_samples,
    }
    if not isinstance(problem, ChainProblem):
        return {"kind": "stopping-problem", **terms, "bounded": problem.upper_bound is not None}
    graph, rewards = problem._graph, problem.rewards
    if callable(rewards):
        stages = policy._table.depth + 1
        require_memory(f"a table of {stages:,} stages of rewards", 8.0 * stages * graph.size)
        rewards = np.zeros((stages, graph.size))
        for n in range(problem.min_samples, stages):
            rewards[n] = graph.rewards(n)
    is_named = not isinstance(problem.states, range)
    return {
        "kind": "chain",
        **terms,
        "transitions": _write_moves([graph.step]),
        "rewards": rewards,
        "costs": problem.costs,
        "states": write_name(problem.states) if is_named else None,
    }


def _write_moves(stages: list[_core.Moves]) -> Tree:
    return {
        "sizes": joined([np.diff(moves.starts) for moves in stages], "int64"),
        "targets": joined([moves.targets for moves in stages], "int32"),
        "chances": joined([moves.chances for moves in stages]),
    }


def _read_moves(saved: Fields) -> tuple[Any, Any, Any]:
    """Starts, targets and chances, as in a CSR matrix."""
    targets = saved.array("targets", "int32", None, low=0)
    chances = saved.array("chances", "float64", len(targets), low=0, high=1 + SUM_TOLERANCE)
    sizes = saved.array("sizes", "int64", None, low=0, high=len(targets))
    require(sizes.sum() == len(targets), "sizes must sum to the number of transitions")
    totals = np.bincount(np.repeat(np.arange(len(sizes)), sizes), chances, len(sizes))
    require((abs(totals - (sizes > 0)) <= SUM_TOLERANCE).all(), "chances must sum to 1")
    return np.concatenate(([0], np.cumsum(sizes)), dtype=np.int64), targets, chances


def build_problem(saved: Fields) -> StoppingProblem:
    start, discount = read_name(saved["start"]), saved.number("discount")
    min_samples = saved.count("min_samples")
    if saved["kind"] == "stopping-problem":
        given = SavedFunctions()
        bound = given.upper_bound if saved.flag("bounded") else None
        return StoppingProblem(start, given.transitions, given.reward, min_samples, discount, bound)
    from scipy import sparse

    starts, targets, chances = _read_moves(saved.part("transitions"))
    size = len(starts) - 1
    require((targets < size).all(), "targets must be states of the chain")
    matrix = sparse.csr_array((chances, targets, starts), shape=(size, size))
    states: Any = read_name(saved["states"])
    problem = StoppingProblem.from_arrays(
        matrix, saved["rewards"], saved["costs"], discount, start, min_samples, states
    )
    # Rescaling the rows a second time would move their last digits.
    graph = problem._graph
    require(np.array_equal(graph.step.targets, targets), "each row's targets must rise")
    rows = np.repeat(np.arange(size), np.diff(starts))
    bands = chain._bands(rows, targets - rows, chances, size)
    graph.step = _core.Moves(starts, targets, chances, graph.step.costs, size, discount, *bands)
    return problem


def write(policy: StoppingPolicy) -> Tree:
    saved: Tree = {}
    if policy._table.rule.known is not None:
        # This deepens the table to all that the rule reaches, which the functions are needed for.
        with contextlib.suppress(ProblemTooLarge):
            if "_distribution" in vars(policy) or not _is_loaded(policy):
                saved["sample_sizes"] = policy.sample_size_distribution()
    table = policy._table
    rule, graph, stages = table.rule, table.graph, range(table.depth + 1)
    saved |= {"sizes": rule.sizes, "draws": rule.draws, "known": rule.known}
    if table.last_values is not None:
        saved |= {"last_values": table.last_values, "last_draws": table.draws[table.depth]}
    if not isinstance(graph, ExploredGraph):
        covered = [table.draws[n] for n in stages[:-1] if n in table.draws]
        saved["covered"] = np.array(covered, np.float64).reshape(-1, len(graph.states(0)))
    else:
        settled = None if table.settled is None else [x for _, x in sorted(table.settled.items())]
        saved |= {
            "states": [write_name(state) for n in stages for state in graph.states(n)],
            "rewards": joined([graph.rewards(n) for n in stages]),
            "transitions": _write_moves([graph.moves(n) for n in stages[:-1]]),
            "draw_values": joined([table.draws[n] for n in stages[:-1]]),
            "settled": None if settled is None else joined(settled, "uint8"),
            "settled_sizes": None if settled is None else lengths(settled),
        }
    return saved


def _is_loaded(policy: StoppingPolicy) -> bool:
    return _functions(policy.problem) is not None


def _functions(problem: StoppingProblem) -> SavedFunctions | None:
    owner = getattr(problem.reward, "__self__", None)
    return owner if isinstance(owner, SavedFunctions) else None


def read(saved: Fields, problem: Any, settings: Settings) -> StoppingPolicy:
    policy = unsolved(StoppingPolicy, saved, problem, settings)
    horizon, graph = problem.within(settings.horizon), problem.graph(settings.max_memory)
    is_chain = isinstance(problem, ChainProblem)
    sizes, bits = saved.array("sizes", "int64", None, low=1), saved.array("draws", "uint8", None)
    known = saved.array("known", "uint8", len(bits)) if saved.has("known") else None
    rule = _core.StoppingRule(sizes, bits, known, is_chain and horizon is None)
    table = Table(graph, rule, *policy.bounds, {})
    require_within(horizon, table.depth)
    require(table.depth >= problem.min_samples, "the table ends before min_samples")
    require(rule.repeats or not table.row(table.depth).any(), "the last stage must stop")
    if is_chain:
        depth = problem.min_samples if horizon is None else horizon
        fits = known is None and table.depth == depth and (sizes == graph.size).all()
        require(fits, "the table must have a row of all the chain's states for each stage")
        if rule.repeats:
            table = table._replace(
                draws={depth: saved.array("last_draws", "float64", graph.size)},
                last_values=saved.array("last_values", "float64", graph.size),
            )
        if saved.has("covered"):
            covered = saved.array("covered", "float64", None, graph.size)
            require(len(covered) <= depth, "covered must end before the last stage")
            table.draws.update(enumerate(covered))
    else:
        table = _with_stages(table, saved, problem)
    policy._set(horizon=horizon, _settings=settings, _table=table, _branches=(), _kept={})
    if saved.has("sample_sizes"):
        policy._set(_distribution=saved.array("sample_sizes", "float64", None, low=0, high=2))
    return policy


def _with_stages(table: Table, saved: Fields, problem: StoppingProblem) -> Table:
    """Fill the graph as if the functions had been called."""
    graph, functions = table.graph, _functions(problem)
    assert isinstance(graph, ExploredGraph) and functions is not None
    functions.graph = graph
    states = saved.pieces("sizes", [read_name(state) for state in saved.items("states")])
    graph._numbers = [{state: i for i, state in enumerate(stage)} for stage in states]
    sizes = table.rule.sizes.tolist()
    require(list(map(len, graph._numbers)) == sizes, "a stage's states must differ")
    require(states[0] == [problem.start], "the first stage must hold the start alone")
    rewards = saved.array("rewards", "float64", None, high=MAX_REWARD)
    graph._rewards = dict(enumerate(saved.pieces("sizes", rewards)))
    starts, targets, chances = _read_moves(saved.part("transitions"))
    require(len(starts) - 1 == sum(sizes[:-1]), "transitions must match the states")
    values, first = saved.array("draw_values", "float64", len(starts) - 1), 0
    for n, size in enumerate(sizes[:-1]):
        edges = starts[first : first + size + 1]
        span, costs = slice(edges[0], edges[-1]), np.where(np.diff(edges), 0.0, np.inf)
        moves = edges - edges[0], targets[span], chances[span], costs
        graph._moves.append(_core.Moves(*moves, sizes[n + 1], problem.discount))
        table.draws[n], first = values[first : first + size], first + size
    known = table.rule.known
    require(saved.has("settled") == (known is not None), "known and settled go together")
    if known is None:
        return table
    settled = saved.pieces("settled_sizes", saved.array("settled", "uint8", None))
    offsets = table.rule.offsets
    fits = np.array_equal(lengths(settled), np.diff(offsets)[: len(settled)])
    require(fits and not known[offsets[len(settled)] :].any(), "settled must match the rule")
    return table._replace(settled=dict(enumerate(settled)))
