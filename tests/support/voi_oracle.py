"""Values of information by closed forms, nested simulation and plain sums."""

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
