"""Values of information by closed forms, nested simulation and plain sums."""

import functools
import itertools

import numpy as np
from scipy import stats


def normal_gain(mean, sd):
    """Of choosing between 0 and a normal variable after seeing it."""
    return sd * stats.norm.pdf(mean / sd) - abs(mean) * stats.norm.cdf(-abs(mean) / sd)


def gain(benefits):
    """Rows x acts."""
    return benefits.max(axis=1).mean() - benefits.mean(axis=0).max()


def nested(model, posterior, outer, inner):
    """`posterior(outer, inner)` gives each parameter, as an array that broadcasts to that shape."""
    acts = np.broadcast_arrays(*model(**posterior(outer, inner)))
    return gain(np.mean(acts, axis=2).T)


def summed(benefits, likelihoods):
    """Each arm's likelihood is outcomes x rows."""
    best = sum((np.prod(rows, axis=0) @ benefits).max() for rows in itertools.product(*likelihoods))
    return best / len(benefits) - benefits.mean(axis=0).max()


def sequential(benefits, likelihood, looks, cost):
    """A function from the batches so far to the value of going on optimally, and of stopping.

    `likelihood` is a batch's joint outcomes x rows. A batch is its outcome's place.
    """

    @functools.cache
    def values(*seen):
        weights = likelihood[list(seen)].prod(axis=0)
        weights = weights / weights.sum()
        stop = (weights @ benefits).max()
        if len(seen) == looks:
            return stop, stop
        later = sum(
            chance * values(*sorted((*seen, outcome)))[0]
            for outcome, chance in enumerate(likelihood @ weights)
            if chance > 1e-14
        )
        return max(stop, later - cost), stop

    return values
