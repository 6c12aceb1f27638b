"""Where any rule draws on, if a state is the number of draws and one more number."""

from typing import TYPE_CHECKING

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.processes.process import NO_ARM

if TYPE_CHECKING:
    from meu.policy.rule import Rule

_HALVINGS = 20


def drawing_runs(rule: "Rule", up_to: int) -> Floats | Ints:
    """Rows of (n, low, high), for each n at which the rule may stop."""
    runs = batch_runs(rule, up_to, by_size=False)[:, :3]
    return runs if rule.process.sources[0].method else runs.astype(np.int64)


def batch_runs(rule: "Rule", up_to: int, by_size: bool = True) -> Floats:
    """Rows of (n, low, high, the size of the batch that begins there)."""
    process = rule.process
    if len(process.sources) != 1 or (axis := process.sources[0].axis) is None:
        raise TypeError(
            "boundaries need a state that is the number of draws and one more number, as with one "
            "Beta, Grid or Normal belief; ask should_stop, or export the rule"
        )
    is_continuous, rows = process.sources[0].method is not None, [np.zeros((0, 4))]

    def batches(states: Floats) -> Ints:
        sizes = (rule.next_draws(states, np.full(len(states), NO_ARM)) != NO_ARM).astype(np.int64)
        if by_size:
            sizes[sizes > 0] = rule.next_batches(states[sizes > 0])
        return np.asarray(sizes)

    def cuts(near: Floats, far: Floats, sizes: Ints) -> Floats:
        """Where the batch stops being of each size, between two states."""
        for _ in range(_HALVINGS if len(near) else 0):
            is_same = (batches(middle := (near + far) / 2) == sizes)[:, None]
            near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
        return far[:, axis]

    n = 0
    while n <= up_to and n != process.horizon:
        sizes = batches(states := process.states_at(n))
        ends = np.flatnonzero(np.diff(sizes))
        firsts = np.append(0, ends + 1)
        low, high = states[firsts, axis], states[np.append(ends, -1), axis]
        if is_continuous:
            between = cuts(states[ends], states[ends + 1], sizes[ends])
            low, high = np.append(-np.inf, between), np.append(between, np.inf)
        runs = np.column_stack((np.full(len(low), n), low, high, sizes[firsts]))
        rows.append(runs[sizes[firsts] > 0])
        n = int(process.looks_ahead(states[:1], 1)[0])
    return np.concatenate(rows)
