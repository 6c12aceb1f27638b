"""Names for the array types, and the standard error of a mean."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

EPSILON = 2.0**-52


def standard_error(runs: Floats) -> float:
    """Of the mean of simulated runs, which may be too large or too small to square."""
    unit = float(np.abs(runs).max()) or 1.0
    return unit * float((runs / unit).std(ddof=min(len(runs) - 1, 1)) / len(runs) ** 0.5)
