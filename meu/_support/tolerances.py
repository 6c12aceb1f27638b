"""What every solver treats as too small to matter."""

import math

COST_TIE = 1e-13  # an advantage within this share of the cost is rounding
MAX_DRIFT_ROWS = 100_000  # rounding is taken to grow for this many draws, as in lattice.pxd
GAP_PER_COST = 1e-6  # decisions turn on amounts like the cost, so bounds must meet well within it
UNFINISHED = 1e-15  # the chance of still drawing, at which a distribution is complete


def allowed_gap(wanted: float, cost: float, noise: float, per_cost: float = GAP_PER_COST) -> float:
    """How far apart bounds may stay: little beside a draw's cost, but never less than noise."""
    return max(min(wanted, per_cost * (cost or math.inf)), noise)
