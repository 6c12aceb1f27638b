"""A table as plain data."""

import numpy as np

from meu import _core
from meu.engines.stopping.tables import Table
from meu.graphs.explored import ExploredGraph
from meu.problems.stopping import StoppingProblem
from meu.processes.stopping import StoppingProcess
from meu.storage.container import Tree
from meu.storage.fields import Fields, joined, lengths, require, require_within
from meu.storage.stopping import read_stages, write_stages


def write(table: Table) -> Tree:
    rule, graph = table.rule, table.graph
    draws = [table.draws[n] for n in range(table.depth) if n in table.draws]
    saved: Tree = {"sizes": rule.sizes, "draws": rule.draws, "known": rule.known}
    if table.last_values is not None:
        saved |= {"last_values": table.last_values, "last_draws": table.draws[table.depth]}
    if not isinstance(graph, ExploredGraph):
        return saved | {"covered": np.array(draws, np.float64).reshape(-1, len(graph.states(0)))}
    settled = None if table.settled is None else [x for _, x in sorted(table.settled.items())]
    return saved | {
        **write_stages(graph, table.depth),
        "draw_values": joined(draws),
        "settled": None if settled is None else joined(settled, "uint8"),
        "settled_sizes": None if settled is None else lengths(settled),
    }


def read(saved: Fields, problem: StoppingProblem, process: StoppingProcess) -> Table:
    horizon, graph = process.horizon, process.graph
    sizes, bits = saved.array("sizes", "int64", None, low=1), saved.array("draws", "uint8", None)
    known = saved.array("known", "uint8", len(bits)) if saved.has("known") else None
    repeats = horizon is None and not isinstance(graph, ExploredGraph)
    rule = _core.StoppingRule(sizes, bits, known, repeats)
    table = Table(graph, rule, saved.number("lower_bound"), saved.number("upper_bound"), {})
    require_within(horizon, table.depth)
    require(table.depth >= graph.min_samples, "the table ends before min_samples")
    require(repeats or not table.row(table.depth).any(), "the last stage must stop")
    if isinstance(graph, ExploredGraph):
        graph.fill(read_stages(saved, problem))
        return _of_explored(saved, table)
    depth, size = graph.min_samples if horizon is None else horizon, len(graph.states(0))
    fits = known is None and table.depth == depth and (sizes == size).all()
    require(fits, "the table must have a row of all the chain's states for each stage")
    if repeats:
        table.draws[depth] = saved.array("last_draws", "float64", size)
        table = table._replace(last_values=saved.array("last_values", "float64", size))
    if saved.has("covered"):
        covered = saved.array("covered", "float64", None, size)
        require(len(covered) <= depth, "covered must end before the last stage")
        table.draws.update(enumerate(covered))
    return table


def _of_explored(saved: Fields, table: Table) -> Table:
    sizes, known, offsets = table.rule.sizes[:-1], table.rule.known, table.rule.offsets
    values = saved.array("draw_values", "float64", int(sizes.sum()))
    table.draws.update(enumerate(np.split(values, np.cumsum(sizes))[:-1]))
    require(saved.has("settled") == (known is not None), "known and settled go together")
    if known is None:
        return table
    settled = saved.pieces("settled_sizes", saved.array("settled", "uint8", None))
    fits = np.array_equal(lengths(settled), np.diff(offsets)[: len(settled)])
    require(fits and not known[offsets[len(settled)] :].any(), "settled must match the rule")
    return table._replace(settled=dict(enumerate(settled)))
