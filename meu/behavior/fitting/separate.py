"""Each group's own posterior, evidence, maximum and profile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting import importance
from meu.behavior.fitting.batches import Batch
from meu.behavior.fitting.climb import Height, climb, covariances
from meu.behavior.fitting.importance import SLICES, Normal, Proposal

DRAWS = 2000  # that are kept of each posterior
_MANY = 6  # parameters, above which a climb is dear and has fewer starts
_FEW_EFFECTIVE = 0.15  # of the nodes, below which a proposal adapts again
_ROUNDS = 5


class Separate(NamedTuple):
    """In scores, with a row for each unit."""

    draws: Floats  # units x parameters x draws
    log_evidence: Floats
    error: Floats
    maximum: Floats  # units x parameters
    log_likelihood: Floats


def nodes_for(size: int) -> int:
    return (256, 1024)[size - 1] if size < 3 else 2048


def _height(batch: Batch, precision: float) -> Callable[[Ints], Height]:
    """The log-likelihood, or with a `precision` of 1 the log posterior."""

    def height_of(units: Ints) -> Height:
        own = batch if len(units) == batch.layout.units else batch.take(units)
        return lambda points: own(points)[:, 0] - precision / 2 * (points**2).sum(axis=1)

    return height_of


def _best_in_slices(points: Floats, heights: Floats, slices: int) -> Floats:
    """Units x slices x axes: the highest point in each share of them along the first axis."""
    order = np.argsort(points[:, 0], axis=1).reshape(len(points), slices, -1)
    ranked = np.take_along_axis(heights[:, None], order, 2)
    best = np.take_along_axis(order, ranked.argmax(axis=2)[..., None], 2)
    return np.take_along_axis(points.swapaxes(1, 2), best, 1)


def _limits(batch: Batch) -> Floats:
    return np.array([x.limit_scores for x in batch.space.own.values()]).T


def first_proposal(batch: Batch, rng: np.random.Generator) -> Proposal:
    """Normals at the posterior's peaks, which are sought from the best of the prior's draws."""
    units, size = batch.layout.units, len(batch.space.own)
    prior, height_of = Normal.standard(units, size), _height(batch, 1.0)
    points = importance.draw(Proposal.plain(prior), prior, 128, rng).points
    starts = _best_in_slices(points, height_of(np.arange(units))(points), SLICES)
    if size > _MANY:
        starts = np.zeros((units, 1, size))
    peaks = climb(height_of, starts, 30, 0.05, 0.01)
    best = peaks.best()
    whole = Normal(best.points, covariances(best.bends))
    if size > _MANY:
        return Proposal.plain(whole)
    return Proposal(whole, Normal(peaks.points, covariances(peaks.bends)))


def estimate(batch: Batch, seed: tuple[int, ...], maximise: bool) -> Separate:
    units, size = batch.layout.units, len(batch.space.own)
    if not size:
        found = batch(np.zeros((units, 0, 1)))[:, 0, 0]
        return Separate(np.zeros((units, 0, DRAWS)), found, 0 * found, np.zeros((units, 0)), found)
    rng, prior, count = np.random.default_rng(seed), Normal.standard(units, size), nodes_for(size)

    def weigh(proposal: Proposal, count: int) -> tuple[Floats, Floats, Floats]:
        points, volumes = importance.draw(proposal, prior, count, rng)
        heights = batch(points)[:, 0]
        return points, heights, heights + prior.log_density(points) + volumes

    proposal = first_proposal(batch, rng)
    for done in range(_ROUNDS):
        points, _, logs = weigh(proposal, count // 4)
        weights = importance.normalised(logs)
        proposal = importance.adapted(proposal, points, weights)
        if done and importance.effective(weights).min() > _FEW_EFFECTIVE * count / 4:
            break
    points, heights, logs = weigh(proposal, count)
    weights = importance.normalised(logs)
    error = np.sqrt((1 / importance.effective(weights) - 1 / count).clip(0))
    draws = importance.resample(points, weights, DRAWS, rng)
    best = _best_in_slices(points, heights, 1)
    top = heights.max(axis=1)
    if maximise:
        starts = _best_in_slices(points, heights, SLICES) if 1 < size <= _MANY else best
        peak = climb(_height(batch, 0.0), starts, 60, 1e-6, 5e-4, *_limits(batch)).best()
        best, top = peak.points[:, None], peak.heights
    return Separate(draws, importance.log_total(logs), error, best[:, 0], top)


def profile(batch: Batch, maximum: Floats, scores: Floats) -> Floats:
    """The greatest log-likelihood with the first parameter at each of units x values scores."""
    starts = [maximum] + [0 * maximum] * (1 < maximum.shape[1] <= _MANY)
    points = np.concatenate([np.repeat(x[:, None], scores.shape[1], axis=1) for x in starts], 1)
    points[..., 0] = np.tile(scores, len(starts))
    low, high = (np.tile(end, (*points.shape[:2], 1)) for end in _limits(batch))
    low[..., 0] = high[..., 0] = points[..., 0]
    heights = climb(_height(batch, 0.0), points, 60, 1e-5, 5e-4, low, high).heights
    return np.asarray(heights.reshape(len(scores), len(starts), -1).max(axis=1))
