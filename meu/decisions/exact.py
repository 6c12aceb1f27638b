"""The program of `admissibility`, in fractions, for tables that defeat floating point."""

from fractions import Fraction

import numpy as np

from meu._support.arrays import Floats


def prior_or_blend(changes: Floats) -> tuple[Floats | None, Floats | None]:
    """Maximise the total gain of a blend that loses nowhere, by the simplex method from no move.

    The gain is either 0, and the dual is a prior, or unbounded along a dominating blend.
    """
    states, moves = changes.shape
    rows = np.frompyfunc(Fraction, 1, 1)(np.hstack([-changes, np.eye(states)]))
    costs = np.append(rows[:, :moves].sum(axis=0), [0] * states)
    basis = np.arange(moves, moves + states)
    while (costs < 0).any():
        column = int(np.argmin(costs))
        blocking = np.flatnonzero(rows[:, column] > 0)
        if not blocking.size:
            ray = np.zeros(moves + states, dtype=object)
            ray[basis], ray[column] = -rows[:, column], Fraction(1)
            return None, (ray[:moves] / ray[:moves].max()).astype(float)
        # Every pivot is degenerate; the lexicographic rule keeps them from cycling.
        row = min(blocking, key=lambda i: tuple(rows[i, moves:] / rows[i, column]))
        pivot = rows[row] / rows[row, column]
        rows -= np.outer(rows[:, column], pivot)
        costs -= costs[column] * pivot
        rows[row], basis[row] = pivot, column
    weights = costs[moves:] + Fraction(1)
    return (weights / weights.sum()).astype(float), None
