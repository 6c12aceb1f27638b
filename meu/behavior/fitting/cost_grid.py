"""The costs at which the sequential and myopic models are solved, and their units."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import brief

_SHARES = np.geomspace(1e-4, 1, 81)


class CostGrid(NamedTuple):
    name: str  # of the parameter: "cost", in the payoffs' units, or "cost_share"
    log_costs: Floats
    is_default: bool = False
    is_exact: bool = False  # the cost is held at the first of them


def is_auto(costs: object) -> bool:
    return isinstance(costs, str) and costs == "auto"


def log_grid(name: str, costs: ArrayLike) -> Floats:
    grid = np.unique(np.log(checks.array(name, costs, above=0)))
    if len(grid) < 3:
        raise ValueError(f"{name} must be a grid of 3 or more different costs, got {brief(costs)}")
    return grid


def cost_grid(
    held: Mapping[str, float],
    costs: ArrayLike | None,
    shares: ArrayLike | None,
    widest_spread: float,
    coarse: bool,
) -> CostGrid:
    """The arguments say which of the two is the same in all of a group's trials."""
    grids = {"cost": costs, "cost_share": shares}
    named = [name for name, grid in grids.items() if grid is not None or name in held]
    if len(named) > 1:
        first, second = (f"fixed[{x!r}]" if x in held else f"{x}s" for x in named)
        raise ValueError(
            f"{first} is in the payoffs' units and {second} in shares of their spread: "
            "give one or the other"
        )
    name = named[0] if named else "cost_share"
    if (grid := grids[name]) is not None and not is_auto(grid):
        return CostGrid(name, log_grid(f"{name}s", grid))
    if name in held:
        value = checks.number(f"fixed[{name!r}]", held[name], above=0)
        return CostGrid(name, np.log(value) + np.array([0, 1e-3, 2e-3]), is_exact=True)
    unit = widest_spread if name == "cost" else 1.0
    return CostGrid(name, np.log(unit * _SHARES[:: 1 + coarse]), is_default=True)
