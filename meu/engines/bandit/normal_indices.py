"""Gittins indices of an arm with normal payoffs, by the quadrature of gittins_normal.pxd."""

import math

import numpy as np

from meu import _core
from meu._support import limits
from meu.beliefs import Normal

_PANEL = 2.0  # in steps; halving it moves no index by 1e-11 of the belief's sd


def solve_normal(
    belief: Normal, discount: float, top: int, tol: float, panel: float = _PANEL
) -> _core.NormalArm:
    """In units of the belief's sd. Its `edges` up to `top` are minus the index less the mean."""
    error = tol * (1 - discount) / 4
    depth = top + 2 + (math.ceil(math.log(error) / math.log(discount)) if discount else 0)
    memory, work = 64.0 * depth, depth * (2e4 + 2e3 / math.sqrt(1 - discount))
    if not limits.fits(memory, work, most := limits.default_memory()):
        advice = "lower the discount" + ", or ask for fewer draws" * (top > 0)
        raise limits.too_large(f"looking {depth:,} pulls ahead", memory, work, most, advice)
    n = np.arange(depth, dtype=np.float64)
    steps = belief.step(n)
    drops = error / depth * steps / max(discount, 1e-9) ** np.maximum(n - top, 0)
    nodes, weights = np.polynomial.legendre.leggauss(_core.GITTINS_NODES)
    levels = np.array([steps, drops])
    return _core.NormalArm(discount, levels, np.append(nodes + 1, weights) / 2, panel)
