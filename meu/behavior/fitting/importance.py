"""Importance sampling of many posteriors at once, from mixtures of normals that adapt to them.

A mixture has eight equal parts: four follow the posterior in each quarter of its first axis, two
cover it whole, one is wider, and the last is the prior, which bounds the weights. Each part is
filled with Sobol points, twice over and shifted at random, so two halves give the error.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints

SLICES = 4
_PARTS = 8
_BITS = 30


class Normal(NamedTuple):
    mean: Floats  # ... x axes
    covariance: Floats  # ... x axes x axes

    @classmethod
    def standard(cls, count: int, size: int) -> "Normal":
        return cls(np.zeros((count, size)), np.tile(np.eye(size), (count, 1, 1)))

    def log_density(self, points: Floats) -> Floats:
        """At ... x axes x points, less the constant that depends on the number of axes alone."""
        root = np.linalg.cholesky(self.covariance)
        scores = np.linalg.inv(root) @ (points - self.mean[..., None])
        volume = np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1, keepdims=True)
        return np.asarray(-0.5 * np.einsum("...ij,...ij->...j", scores, scores) - volume)


class Proposal(NamedTuple):
    whole: Normal  # units x ...
    slices: Normal  # units x SLICES x ...

    @classmethod
    def plain(cls, whole: Normal) -> "Proposal":
        return cls(whole, Normal(*(np.repeat(x[:, None], SLICES, axis=1) for x in whole)))


class Nodes(NamedTuple):
    points: Floats  # units x axes x nodes
    log_volumes: Floats  # units x nodes: a density times these sums to its integral


@lru_cache(maxsize=32)
def _sobol(size: int, count: int) -> Ints:
    from scipy.stats import qmc

    points = qmc.Sobol(size, scramble=False, bits=_BITS).random_base2(count.bit_length() - 1)
    return np.asarray(points.T * 2**_BITS, np.int64)


def draw(proposal: Proposal, prior: Normal, count: int, rng: np.random.Generator) -> Nodes:
    """`count` is a power of two, from 32."""
    from scipy.special import ndtri

    (whole, slices), (units, size) = proposal, proposal.whole.mean.shape
    others = zip(whole, whole, whole, prior, strict=True)
    mean, covariance = (
        np.concatenate((x, np.stack(more, axis=1)), axis=1)
        for x, more in zip(slices, others, strict=True)
    )
    widths = 1 + np.array([0.25] * 6 + [1.6, 0]) / np.sqrt(size)
    covariance = covariance * widths[:, None, None] ** 2
    shifts = rng.integers(2**_BITS, size=(units, 2, _PARTS, size, 1))
    scores = ndtri(((_sobol(size, count // (2 * _PARTS)) ^ shifts) + 0.5) / 2**_BITS)
    points = mean[:, None, :, :, None] + np.linalg.cholesky(covariance)[:, None] @ scores
    points = points.transpose(0, 3, 1, 2, 4).reshape(units, size, count)
    densities = Normal(mean, covariance).log_density(points[:, None])
    return Nodes(points, -log_total(densities, 1) - np.log(count / _PARTS))


def log_total(logs: Floats, axis: int = -1) -> Floats:
    top = logs.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis))


def normalised(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs - log_total(logs)[..., None]))


def effective(weights: Floats) -> Floats:
    """The number of independent draws that normalised weights are worth."""
    return np.asarray(1 / (weights**2).sum(axis=-1))


def _moments(points: Floats, weights: Floats) -> Normal:
    weighted = points * weights[..., None, :]
    mean = weighted.sum(axis=-1)
    centred = points - mean[..., None]
    return Normal(mean, (centred * weights[..., None, :]) @ centred.swapaxes(-1, -2))


def adapted(old: Proposal, points: Floats, weights: Floats) -> Proposal:
    """Moments from few effective draws are noisy, so they are mixed with broader ones."""
    size = points.shape[1]
    doubt = 2 + size**2 / 2  # in effective draws
    found, trust = _moments(points, weights), 1 / (1 + doubt / effective(weights))[:, None, None]
    whole = Normal(found.mean, trust * found.covariance + (1 - trust) * old.whole.covariance)
    order, middles = np.argsort(points[:, 0], axis=1), np.zeros(weights.shape)
    ranked = np.take_along_axis(weights, order, 1)
    np.put_along_axis(middles, order, ranked.cumsum(axis=1) - ranked / 2, 1)
    is_in = (middles * SLICES).astype(np.int64).clip(0, SLICES - 1)[:, None] == np.arange(SLICES)[
        :, None
    ]
    own = weights[:, None] * is_in + 1e-12 * weights[:, None]
    own /= own.sum(axis=2, keepdims=True)
    found, trust = _moments(points[:, None], own), 1 / (1 + doubt / effective(own))[..., None]
    apart = found.mean - whole.mean[:, None]
    covariance = trust[..., None] * found.covariance + (1 - trust[..., None]) * (
        whole.covariance[:, None] + trust[..., None] * apart[..., None] * apart[..., None, :]
    )
    return Proposal(whole, Normal(whole.mean[:, None] + trust * apart, covariance))


def pick(weights: Floats, uniform: Floats) -> Ints:
    """For weights that are ... x nodes, the nodes at which their sums pass ... x draws shares."""
    sums = weights.cumsum(axis=-1).reshape(-1, weights.shape[-1])
    rows = np.arange(len(sums))[:, None]
    found = np.searchsorted(
        (sums / sums[:, -1:] + rows).ravel(), uniform.reshape(len(sums), -1) + rows
    )
    return np.asarray(
        (found - rows * sums.shape[1]).clip(0, sums.shape[1] - 1).reshape(uniform.shape)
    )


def resample(points: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Units x axes x `count` draws of equal weight, evenly spread along the first axis."""
    order = np.argsort(points[:, 0], axis=1)
    shares = (rng.permutation(count) + rng.random((len(points), 1))) / count
    places = pick(np.take_along_axis(weights, order, 1), shares)
    return np.take_along_axis(points, np.take_along_axis(order, places, 1)[:, None], 2)
