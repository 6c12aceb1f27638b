"""Which of a rule's next moves a simulation follows, so that rare large payoffs are always met.

Moves are sorted into strata by what is at stake after them. Each stratum keeps its whole chance,
and is either followed in full or sampled. Independent groups of runs give the standard error.
"""

import numpy as np

from meu._support.arrays import Floats, Ints

GROUPS = 32
_LEVELS = 16  # of stakes, each four times the last


def thin(
    mass: Floats, stake: Floats, group: Ints, size: float, rng: "np.random.Generator"
) -> tuple[Ints, Floats]:
    """About `size` of each group's moves, with masses whose expectation is `mass`."""
    weight = mass * stake
    group_mass, group_weight = np.bincount(group, mass), np.bincount(group, weight)
    level = np.log2(stake * (mass.sum() / weight.sum())).clip(0, 2 * _LEVELS - 1) / 2
    strata = (group * _LEVELS + level.astype(np.int64)).astype(np.int16)
    counts, totals = np.bincount(strata), np.bincount(strata, mass)
    used = np.flatnonzero(counts)
    shares = totals[used] / group_mass[used // _LEVELS]
    shares += np.bincount(strata, weight)[used] / group_weight[used // _LEVELS]
    quotas = np.zeros(len(counts), np.int64)
    quotas[used] = np.maximum(np.round(size * shares / 2), 1)
    whole = np.flatnonzero((counts <= quotas)[strata])
    quotas[counts <= quotas] = 0
    # Laid end to end, each sampled stratum is as long as its quota. One move is drawn per unit.
    order = np.argsort(strata, kind="stable")
    ends = np.cumsum((mass / totals[strata] * quotas[strata])[order])
    owners = np.repeat(np.arange(len(counts)), quotas)
    drawn = np.searchsorted(ends, np.arange(len(owners)) + rng.random(len(owners)), side="right")
    last = np.cumsum(counts)[owners] - 1
    drawn = order[drawn.clip(last - counts[owners] + 1, last)]
    return np.append(whole, drawn), np.append(mass[whole], totals[owners] / quotas[owners])
