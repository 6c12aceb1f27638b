"""Comparisons up to rounding."""

import numpy as np

from meu._support.arrays import EPSILON, Flags, Floats

ROUNDING = 16 * EPSILON


def best(values: Floats, sizes: Floats) -> Flags:
    """Which entries of the last axis tie for the most. `sizes` sum the sizes of their terms."""
    slack = ROUNDING * sizes
    return np.asarray(values + slack >= (values - slack).max(axis=-1, keepdims=True))


def difference(first: Floats, second: Floats) -> Floats:
    """`first - second`, and 0 where only rounding parts them."""
    gap = first - second
    return np.where(np.abs(gap) > EPSILON * (np.abs(first) + np.abs(second)), gap, 0.0)
