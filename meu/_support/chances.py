"""How near to 1 a sum of probabilities must be."""

import math

from meu._support.arrays import Floats
from meu._support.frozen import brief

_SINGLE_EPSILON = 2.0**-23
_MOST_SLACK = 1e-5


def sum_slack(terms: int) -> float:
    """What normalising so many terms in single precision leaves, but not 0.333 for a third."""
    return min(_SINGLE_EPSILON * (2 + math.sqrt(terms)), _MOST_SLACK)


def normalised(name: str, chances: Floats) -> Floats:
    """One distribution, rescaled to take out any rounding."""
    total = math.fsum(chances)
    if abs(total - 1) > sum_slack(len(chances)):
        raise ValueError(f"{name} must sum to 1, got {brief(chances)}, which sums to {total:.10g}")
    return chances / total
