"""A choice's curve over the total number of draws."""

import math

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats
from meu.design import Design
from meu.models.finite import splits


def best_split_values(design: Design, totals: range) -> Floats:
    """The value of each total, when it is shared among the options in the best way."""
    options = design.problem.options
    drawn = [i for i, option in enumerate(options) if option.belief is not None]
    if not totals:
        return np.zeros(0)
    _, most = Design._sizes(design, sorted((totals[0], totals[-1]))).tolist()
    if not drawn:
        if most:
            raise ValueError(f"sizes must be 0, since every option is sure, got {most}")
        return np.array([design.value_now])
    count = float(min(math.comb(most + len(drawn) - 1, most), 10**200))
    memory = 64 * (count * len(options) + len(totals))
    limits.require_memory(f"trying every split of {most:,} draws", memory, design._max_memory)
    values = np.empty(len(totals))
    for row, total in enumerate(totals):
        shares = splits(total, len(drawn))
        sizes = np.zeros((len(shares), len(options)), dtype=np.int64)
        sizes[:, drawn] = shares
        values[row] = design.curve(sizes).max()
    return values
