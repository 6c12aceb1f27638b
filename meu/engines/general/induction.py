"""Backward induction over a graph, on both bounds at once. Values are absolute."""

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu.engines.general.graph import Edges, Graph, Layer
from meu.engines.general.table import Level, Table


def _expected(graph: Graph, edges: Edges, later: Floats) -> Floats:
    """The value of a move, for each column of the values that follow it."""
    means = _core.expect(edges.starts, edges.targets, edges.chances, later)
    means *= graph.process.terms.discount**edges.size
    means += edges.rewards[:, None]
    return means


def _values(layer: Layer, switch_costs: Floats) -> Floats:
    """States x (lower, upper), where the rule is free to choose."""
    best = np.full((len(layer.stop), 2), -np.inf)
    for arm, cost in enumerate(switch_costs.tolist()):
        np.maximum(best, layer.bounds[:, arm] - cost, out=best)
    # A state that may not stop, and was not followed, is too unlikely to matter.
    may_stop = layer.may_stop | (best[:, 0] == -np.inf)
    return layer.stop[:, None] + np.where(may_stop[:, None], np.maximum(best, 0), best)


def induce(graph: Graph) -> Table:
    process, layers = graph.process, graph.layers
    switches = process.switch_costs(np.arange(len(process.sources)))
    for n in reversed(layers):
        layer, later = layers[n], {}
        while layer.edges:
            edges = layer.edges.pop()
            key = n + edges.size, edges.arm if process.switch_cost else 0
            if key not in later:
                later[key] = _values(layers[key[0]], switches[key[1]])
            adds = _expected(graph, edges, later[key]) - (layer.stop + layer.fees)[edges.at, None]
            known = layer.bounds[edges.at, edges.arm]
            lower = np.maximum(adds[:, 0], known[:, 0])
            layer.bounds[edges.at, edges.arm, 0] = lower
            layer.bounds[edges.at, edges.arm, 1] = np.minimum(adds[:, 1], known[:, 1]).clip(lower)
    return {n: Level(layer.held, layer.bounds) for n, layer in layers.items()}


def induce_batches(graph: Graph, most: int | None, tie: float) -> Table:
    """Where each batch's size is chosen, and with at most so many batches left at each state."""
    ceilings = {n: layer.bounds.copy() for n, layer in graph.layers.items()}
    free = None
    if most is not None:
        free = {n: np.repeat(x.stop[:, None], 2, axis=1) for n, x in graph.layers.items()}
    for _ in range(min(most or 1, len(graph.layers))):
        table, values = _batches_once(graph, ceilings, free, tie)
        free = None if free is None else values
    return table


def _batches_once(
    graph: Graph, ceilings: dict[int, Floats], free: dict[int, Floats] | None, tie: float
) -> tuple[Table, dict[int, Floats]]:
    """`bound[n][:, j]` is the value of a state from which a batch goes on for j more looks.

    A batch ends in the values `free` or, with none, in those being found.
    """
    table, values, bound = Table(), {}, dict[int, Floats]()
    # From unequal counts, which the rule itself never has at a look, a move may be of any size.
    longest = max((edges.size for x in graph.layers.values() for edges in x.edges), default=1)
    for n, layer in reversed(graph.layers.items()):
        layer.bounds[:] = ceilings[n]
        batches, is_look = np.ones(len(layer.stop)), layer.may_stop
        width = max((bound[n + edges.size].shape[1] for edges in layer.edges), default=1)
        going = np.empty((len(layer.stop), width, 2))
        # Where the graph ends, so must the batch; a state left out on the way hardly matters.
        going[..., 0] = layer.stop[:, None] - (layer.fees[:, None] if layer.edges else np.inf)
        going[..., 1] = (layer.stop + layer.fees + ceilings[n][..., 1].max(axis=1))[:, None]
        for edges in layer.edges:
            later = bound[n + edges.size]
            found = _expected(graph, edges, later.reshape(len(later), -1))
            going[edges.at] = found = _widened(found.reshape(len(found), -1, 2), width)
            found[~is_look[edges.at]] = found[~is_look[edges.at], :1]
            best = np.column_stack([found[..., i].max(axis=1) for i in (0, 1)])
            layer.bounds[edges.at, edges.arm] = best - (layer.stop + layer.fees)[edges.at, None]
            batches[edges.at] = 1 + (found[..., 0] >= best[:, :1] - tie).argmax(axis=1)
        table[n] = Level(layer.held, layer.bounds, batches)
        values[n] = _values(layer, np.zeros(layer.bounds.shape[1]))
        bound = {m: x for m, x in bound.items() if m < n + longest} | {n: going}
        if is_look.any():
            ended = (values if free is None else free)[n][:, None]
            # To go on where stopping the batch is everywhere as good is of no use to any before.
            is_useful = (going > ended).any(axis=(0, 2)) | ~is_look.all()
            useful = np.flatnonzero(is_useful).max(initial=-1) + 1
            bound[n] = np.concatenate((ended, going[:, :useful]), axis=1)
            if not is_look.all():
                bound[n][~is_look] = _widened(going[~is_look], width + 1)
    return table, values


def _widened(values: Floats, width: int) -> Floats:
    """The longest batch that is of any use stands for all longer ones."""
    if values.shape[1] == width:
        return values
    return values[:, np.arange(width).clip(max=values.shape[1] - 1)]
