"""What a sweep leaves: bounds on each draw's advantage at the states that it met."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu.processes.process import Process
from meu.storage.container import Tree
from meu.storage.fields import Fields, joined, lengths, require


class Level(NamedTuple):
    held: _core.RowIndex
    bounds: Floats  # states x arms x (lower, upper); both are minus infinity for no such draw
    batches: Floats | None = None  # where they are chosen: the best size by the lower bounds


Table = dict[int, Level]  # by the number of draws


def find(tables: Sequence[Table], states: Floats, n: int, arms: int) -> Floats:
    """The closest bounds at states of n draws, and then the batch that goes with the lower."""
    found = np.empty((len(states), arms, 3))
    found[:] = -np.inf, np.inf, 0
    for level in (table[n] for table in tables if n in table):
        places = level.held.find(states)
        held = np.flatnonzero(places >= 0)
        bounds, known = level.bounds[places[held]], found[held]
        if level.batches is not None:
            is_better = bounds[..., 0] > known[..., 0]
            known[..., 2] = np.where(is_better, level.batches[places[held], None], known[..., 2])
        known[..., 0] = np.maximum(known[..., 0], bounds[..., 0])
        known[..., 1] = np.minimum(known[..., 1], bounds[..., 1])
        found[held] = known
    return found


def extended(table: Table, earlier: Table) -> Table:
    """With the states that a sweep passed by, as an earlier one had settled the way to them."""
    for n, old in earlier.items():
        new = table.setdefault(n, old)
        if new.batches is None and (lacking := new.held.find(old.held.rows) < 0).any():
            new.held.add(old.held.rows[lacking])
            table[n] = Level(new.held, np.concatenate((new.bounds, old.bounds[lacking])))
    return table


def write(table: Table, process: Process) -> Tree:
    levels = [level for _, level in sorted(table.items())]
    batches = [level.batches for level in levels if level.batches is not None]
    return {
        "depth": max(table, default=0),
        "sizes": lengths([level.held for level in levels]),
        "states": joined([level.held.rows for level in levels], "float64", len(process.root)),
        "advantages": joined([x.bounds for x in levels], "float64", len(process.sources), 2),
        "batches": joined(batches) if batches else None,
    }


def read(saved: Fields, process: Process, is_format_1: bool = False) -> Table:
    """Format 1 has whole counts for states, and the two bounds before the arms."""
    width, arms = len(process.root), len(process.sources)
    if is_format_1:
        states = saved.array("states", "int64", None, width, low=0).astype(np.float64)
        bounds = saved.array("advantages", "float64", len(states), 2, arms).swapaxes(1, 2)
    else:
        states = saved.array("states", "float64", None, width)
        bounds = saved.array("advantages", "float64", len(states), arms, 2)
    batches = np.zeros(len(states))
    if process.chooses_batches and len(states):
        batches = saved.array(
            "batches", "float64", len(states), low=0, high=process.horizon or 2**53
        )
    table, parts = {}, (saved.pieces("sizes", x) for x in (states, bounds, batches))
    for rows, found, sizes in zip(*parts, strict=True):
        if len(rows):
            index, n = _core.RowIndex(width, rows), process.draws(rows)
            require(
                len(index) == len(rows) and (n == n[0]).all(),
                "a level's states must differ, and have one number of draws",
            )
            require(
                process.horizon is None or n[0] <= process.horizon,
                "the table goes past the horizon",
            )
            table[int(n[0])] = Level(index, found, sizes if process.chooses_batches else None)
    return table
