"""The program of `admissibility`, in fractions, for tables that defeat floating point."""

from fractions import Fraction

import numpy as np

from meu._support.arrays import Floats
from meu._support.limits import ProblemTooLarge

MOST_WORK = 3e10  # in steps of about a nanosecond
_ENTRY_WORK = 8000  # to update one fraction, besides what its digits take


def prior_or_blend(changes: Floats) -> tuple[Floats | None, Floats | None]:
    """Maximise the total gain of a blend that loses nowhere, by the simplex method from no move.

    The gain is either 0, and the dual is a prior, or unbounded along a dominating blend.
    """
    states, moves = changes.shape
    entries = states * (moves + states)
    _require(10 * _ENTRY_WORK * entries, states, moves)  # no room for even a few pivots
    work = 0.0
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
        bits = max(x.numerator.bit_length() + x.denominator.bit_length() for x in pivot)
        work += entries * (_ENTRY_WORK + 12 * bits + bits**2 / 400)
        _require(work, states, moves)
        rows -= np.outer(rows[:, column], pivot)
        costs -= costs[column] * pivot
        rows[row], basis[row] = pivot, column
    weights = costs[moves:] + Fraction(1)
    return (weights / weights.sum()).astype(float), None


def _require(work: float, states: int, moves: int) -> None:
    if work > MOST_WORK:
        raise ProblemTooLarge(
            f"this test of admissibility needs exact arithmetic, and {states:,} states by "
            f"{moves:,} changes of act are too many for that; round the smallest likelihoods "
            "to 0, or use fewer states, acts or outcomes"
        )
