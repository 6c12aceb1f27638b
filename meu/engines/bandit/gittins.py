"""Gittins indices."""

import math

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu.beliefs import Beta, Grid, Normal
from meu.engines.bandit.normal_indices import solve_normal
from meu.engines.bandit.rate_indices import rate_indices, require_indices

LEAST_TOL = 1e-12  # rounding is not far below


def _checked(belief: object, discount: float, tol: float) -> tuple[float, float]:
    if not isinstance(belief, Beta | Grid | Normal):
        raise TypeError(f"belief must be a Beta, Grid or Normal, got {brief(belief)}")
    if (discount := checks.number("discount", discount, 0, 1)) == 1:
        raise ValueError("discount must be below 1, or the pulls' payoffs have no sum, got 1")
    return discount, checks.number("tol", tol, LEAST_TOL, 1)


def gittins_index(belief: Beta | Grid | Normal, discount: float, *, tol: float = 1e-10) -> float:
    """The sure payoff per pull that ties with an arm, when one may change to it at any time.

    Parameters
    ----------
    belief : Beta, Grid or Normal
        With a `Beta` or a `Grid`, the arm pays 1 or 0.
    discount : float
        Pull t, counted from 0, has weight `discount**t`. It is below 1.
    tol : float, default 1e-10
        The true index is proved to be at most this much higher. For a `Normal` it is a share of
        the belief's sd, and the quadrature meets it without proof.

    Returns
    -------
    float

    Examples
    --------
    >>> round(gittins_index(Beta(1, 1), 0.9), 6)
    0.702889
    """
    return float(gittins_table(belief, discount, 0, tol=tol).flat[0])


def gittins_table(
    belief: Beta | Grid | Normal, discount: float, draws: int, *, tol: float = 1e-6
) -> Floats:
    """The index of an arm at every state of up to so many draws.

    Parameters
    ----------
    belief, discount
        As for `gittins_index`.
    draws : int
    tol : float, default 1e-6
        As for `gittins_index`.

    Returns
    -------
    array
        Entry `[successes, failures]`, which is NaN past `draws` and where the belief rules the
        state out. For a `Normal`, entry `[n]` is the index after n draws whose mean is the
        belief's; after others, add the change in the posterior mean.

    Examples
    --------
    >>> gittins_table(Beta(1, 1), 0.9, 1).round(4).tolist()
    [[0.7029, 0.5001], [0.8001, nan]]
    """
    discount, tol = _checked(belief, discount, tol)
    draws = checks.count("draws", draws)
    if isinstance(belief, Normal):
        edges = solve_normal(belief, discount, draws, tol).edges[: draws + 1]
        return np.asarray(belief.mean - belief.sd * edges)
    require_indices(belief, discount, draws, math.comb(draws + 2, 2), tol)
    n, successes = np.tril_indices(draws + 1)
    possible = np.array([[belief.allows(s, f) for f in (0, 1)] for s in (0, 1)])
    states = np.column_stack((n, successes))[possible[np.sign(successes), np.sign(n - successes)]]
    table = np.full((draws + 1, draws + 1), np.nan)
    indices = rate_indices(belief, discount, states.astype(np.int64), tol)
    table[states[:, 1], states[:, 0] - states[:, 1]] = indices
    return table
