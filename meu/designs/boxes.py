"""Branch and bound over pairs of sample sizes, for an EVSI that is quick to compute.

EVSI and cost rise in both sizes, so no pair in a box nets more than the EVSI of its top corner less
the cost of its bottom corner.
"""

from collections.abc import Callable

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats, Ints

_MOST_BOXES = 2_000_000
_BOX_BYTES = 300


def search_boxes(
    evsi: Callable[[Ints], Floats],
    cost: Callable[[Ints], Floats],
    most: int,
    floor: float | None,
    tie: float,
    max_memory: float,
) -> tuple[Ints, Floats]:
    """Pairs of at most `most` draws in all, in the order that settles ties, and their net gains.

    They hold the best pairs or, with a `floor`, the least and the greatest that net so much.
    """
    low, high = np.zeros((1, 2), np.int64), np.full((1, 2), most, np.int64)
    sizes, nets = low[:0], np.zeros(0)
    while len(low):
        if len(low) > min(_MOST_BOXES, max_memory / _BOX_BYTES):
            raise limits.ProblemTooLarge(
                f"proving the best pair takes more than {len(low):,} trials at once; "
                "raise the options' costs, or give both the same"
            )
        middle = (low + high) // 2  # within `most`, since each side is cut to what the other leaves
        sizes, nets = np.vstack((sizes, middle)), np.append(nets, evsi(middle) - cost(middle))
        needed = (nets.max() if floor is None else floor) - tie
        sizes, nets = sizes[nets >= needed], nets[nets >= needed]
        kept = (low < high).any(axis=1) & (evsi(high) - cost(low) >= needed)
        if floor is not None and len(sizes):
            totals = sizes.sum(axis=1)
            kept &= (low.sum(axis=1) < totals.min()) | (high.sum(axis=1) > totals.max())
        low, high = _halves(low[kept], high[kept], cost)
        high = np.minimum(high, most - low[:, ::-1])
        is_box = (low <= high).all(axis=1)
        low, high = low[is_box], high[is_box]
    order = np.lexsort((sizes[:, 1], sizes.sum(axis=1)))
    return sizes[order], nets[order]


def _halves(low: Ints, high: Ints, cost: Callable[[Ints], Floats]) -> tuple[Ints, Ints]:
    """Cut each box across the side that spans more cost, since that loosens its bound more."""
    spans = np.where(low < high, (high - low) * cost(np.eye(2, dtype=np.int64)), -1)
    is_cut = np.eye(2, dtype=bool)[spans.argmax(axis=1)]
    middle = (low + high) // 2
    lows, highs = (low, np.where(is_cut, middle + 1, low)), (np.where(is_cut, middle, high), high)
    return np.vstack(lows), np.vstack(highs)
