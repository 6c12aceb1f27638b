"""People who vary around a population.

In scores, a person's parameter is normal around their condition's mean, with a standard deviation
that is log-normal. The means and the shared parameters have the model's priors. Each person is
integrated out over nodes of their own, and those sums are the likelihood of the population, whose
posterior is then sampled in the same way. Nodes and population adapt to each other in rounds.

Where people are in several conditions, a person keeps one distance from the conditions' means.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting import importance
from meu.behavior.fitting.batches import Batch, Layout, Space
from meu.behavior.fitting.climb import Height, climb, covariances
from meu.behavior.fitting.importance import Nodes, Normal, Proposal
from meu.behavior.fitting.separate import DRAWS, first_proposal, nodes_for
from meu.behavior.pool import Pool

TYPICAL_SD, LOG_SD_SPREAD = 0.35, 0.6  # of the prior on how far people's scores vary
_ROUNDS = 12
_SETTLED = 0.5  # posterior standard deviations: a smaller move of the peak ends the rounds
_COLUMNS = 256  # populations that are evaluated at once
_ELEMENTS = 2**18  # in one array of weights
_PICKED = 250  # populations from which each person's kept draws come
_NOISY = 0.5  # the variance of the sum of log-likelihoods above which the nodes are doubled
_MOST_WORK = 6e7  # steps x nodes for one population, past which the nodes are not doubled
_OPTIMISM = 2.0  # the most by which a log weight is raised for its noise, while adapting
_ENOUGH_EFFECTIVE = 0.35  # of the draws, at which the population's proposal adapts no further
# Populations that are sampled, while steps x nodes x populations is below this.
_AFFORDED = {4096: 4e8, 1024: 1.2e10, 512: 1.2e10}


class Shape(NamedTuple):
    """A population is a vector with a standard normal prior: means, spreads, shared parameters."""

    conditions: int
    own: int
    shared: int
    is_within: bool

    @property
    def size(self) -> int:
        return (self.conditions + 1) * self.own + self.shared

    def means(self, tops: Floats) -> Floats:
        """Populations x conditions x parameters."""
        return tops[:, : self.conditions * self.own].reshape(-1, self.conditions, self.own)

    def sds(self, tops: Floats) -> Floats:
        scores = tops[:, self.conditions * self.own : self.size - self.shared]
        return np.asarray(TYPICAL_SD * np.exp(LOG_SD_SPREAD * scores))

    def commons(self, tops: Floats) -> Floats:
        return tops[:, self.size - self.shared :]

    def centres(self, tops: Floats) -> Floats:
        """As `means`, but of the nodes. Within people, those are for the average condition."""
        means = self.means(tops)
        return means.mean(axis=1, keepdims=True) + 0 * means if self.is_within else means

    def shifts(self, tops: Floats) -> Floats:
        return self.means(tops) - self.centres(tops)

    @property
    def is_fixed(self) -> bool:
        """Whether the likelihood at a node is the same in every population."""
        return not self.shared and not self.is_within


class Sample(NamedTuple):
    """A batch's nodes, with their log-likelihoods if `Shape.is_fixed`."""

    nodes: Nodes
    heights: Floats | None


class Hierarchy(NamedTuple):
    """In scores. Row j of `tops` and the draws j of all cells are one draw of the posterior."""

    shape: Shape
    draws: Floats  # cells x parameters x draws
    tops: Floats
    population: Floats  # more distinct draws of the same, for intervals
    log_evidence: float
    error: float
    effective: float  # draws of the population


def _heights(batch: Batch, shape: Shape, points: Floats, tops: Floats) -> Floats:
    """Units x populations x nodes. Populations that differ only in their spreads share the work."""
    shifts = shape.shifts(tops)
    keys = np.hstack((shape.commons(tops), shifts.reshape(len(tops), -1).round(12)))
    _, first, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    found = batch(points, shape.commons(tops[first]), shifts[first] if shape.is_within else None)
    return found[:, inverse.ravel()]


def _conditions(layout: Layout) -> Ints:
    return layout.condition[np.searchsorted(layout.unit, np.arange(layout.units))]


def _weights(
    batch: Batch, shape: Shape, sample: Sample, tops: Floats
) -> Iterator[tuple[int, slice, Floats, Floats]]:
    """For a unit and some populations at a time: the nodes' weights, and their logs' offsets."""
    points, volumes = sample.nodes
    conditions = _conditions(batch.layout)
    wide = min(_COLUMNS, max(_ELEMENTS // points.shape[2], 1))
    for first in range(0, len(tops), wide):
        own = tops[first : first + wide]
        heights = _heights(batch, shape, points, own) if sample.heights is None else None
        centres, sds = shape.centres(own), shape.sds(own)[:, None]
        constant = -((centres / sds) ** 2 / 2 + np.log(sds)).sum(axis=2, keepdims=True)
        factors = np.dstack(
            (centres / sds**2, 0 * centres - 0.5 / sds**2, constant, 1 + 0 * constant)
        )
        for unit, (nodes, base) in enumerate(zip(points, volumes, strict=True)):
            base = base if sample.heights is None else base + sample.heights[unit]
            logs = factors[:, conditions[unit]] @ np.vstack((nodes, nodes**2, 1 + 0 * base, base))
            if heights is not None:
                logs += heights[unit]
            top = logs.max(axis=1)
            logs -= top[:, None]
            yield (
                unit,
                slice(first, first + wide),
                np.exp(np.maximum(logs, -700, out=logs), out=logs),
                top,
            )


def _marginals(batch: Batch, shape: Shape, sample: Sample, tops: Floats) -> Floats:
    """Each population's log-likelihood, and the variance of that estimate."""
    found = np.zeros((2, len(tops)))
    for _, columns, weights, top in _weights(batch, shape, sample, tops):
        first, second = weights.reshape(len(weights), 2, -1).sum(axis=2).T
        variance = ((first - second) / (first + second)) ** 2
        found[:, columns] += top + np.log(first + second), variance
    return found


def _picks(
    batch: Batch, shape: Shape, sample: Sample, tops: Floats, seed: tuple[int, ...]
) -> Floats:
    """Cells x parameters x draws, which go round the populations."""
    rng, (units, size, _) = np.random.default_rng(seed), sample.nodes.points.shape
    each = DRAWS // len(tops)
    found = np.zeros((units, size, each, len(tops)))
    for unit, columns, weights, _ in _weights(batch, shape, sample, tops):
        places = importance.pick(weights, rng.random((len(weights), each)))
        found[unit, :, :, columns] = sample.nodes.points[unit][:, places.T]
    shifts = shape.shifts(tops)[:, batch.layout.condition].transpose(1, 2, 0)
    return (found[batch.layout.unit] + shifts[:, :, None]).reshape(len(shifts), size, -1)


def _start(batch: Batch, seed: tuple[int, ...]) -> Proposal:
    """For people taken apart, with the shared parameters at their priors' medians."""
    own, shared, held = batch.space
    held = held | {name: float(x.value(0.0)) for name, x in shared.items()}
    return first_proposal(batch._replace(space=Space(own, {}, held)), np.random.default_rng(seed))


def _adapt(
    batch: Batch,
    shape: Shape,
    proposal: Proposal,
    top: Floats,
    priors: Normal,
    count: int,
    seed: tuple[int, ...],
) -> tuple[Proposal, Sample]:
    """Fit the proposal to people's posteriors under these priors, and draw `count` nodes."""
    rng = np.random.default_rng(seed)
    prior = Normal(*(x[_conditions(batch.layout)] for x in priors))
    points, volumes = importance.draw(proposal, prior, max(nodes_for(shape.own) // 4, 128), rng)
    logs = _heights(batch, shape, points, top[None])[:, 0] + prior.log_density(points) + volumes
    proposal = importance.adapted(proposal, points, importance.normalised(logs))
    nodes = importance.draw(proposal, prior, count, rng)
    return proposal, Sample(nodes, batch(nodes.points)[:, 0] if shape.is_fixed else None)


class _Search:
    def __init__(self, batches: Sequence[Batch], shape: Shape, seed: int, pool: Pool) -> None:
        self.batches, self.shape, self.seed, self.pool = batches, shape, seed, pool
        jobs = [(batch, (seed, 0, i)) for i, batch in enumerate(batches)]
        self.proposals = list(pool.run(_start, jobs, 0.4, 0.45))
        self.samples: Sequence[Sample] = []
        self.belief = Normal(np.zeros(shape.size), np.zeros((shape.size, shape.size)))
        self.done = 0.45

    def renew(self, count: int, is_first: bool = False) -> None:
        """New nodes, for the people of populations like the one now believed in."""
        shape, (top, covariance) = self.shape, self.belief
        # The centres are linear in the population, so their covariance follows from its.
        slopes = shape.centres(np.eye(shape.size)).swapaxes(0, 1)
        doubts = slopes.swapaxes(1, 2) @ covariance @ slopes
        sds = shape.sds((top + np.sqrt(np.diag(covariance)) / 2)[None])[0]
        priors = Normal(shape.centres(top[None])[0], np.diag(sds**2) + 1.5 * doubts)
        if is_first:
            priors = Normal.standard(shape.conditions, shape.own)
        # The same seed in each round keeps chance from moving the peak.
        jobs = [
            (batch, shape, proposal, top, priors, count, (self.seed, 1, i))
            for i, (batch, proposal) in enumerate(zip(self.batches, self.proposals, strict=True))
        ]
        self.samples, before, self.done = [], self.done, self.done + (0.85 - self.done) / 5
        found = list(self.pool.run(_adapt, jobs, before, self.done))
        self.proposals, self.samples = [x for x, _ in found], [x for _, x in found]

    def marginals(self, tops: Floats) -> Floats:
        jobs = [
            (x, self.shape, own, tops) for x, own in zip(self.batches, self.samples, strict=True)
        ]
        return np.asarray(sum(self.pool.run(_marginals, jobs, self.done, self.done)))

    def climb(self, starts: Floats, rounds: int) -> float:
        """Believe in the highest peak. Gives how far that moved, in its standard deviations."""

        def height_of(_: Ints) -> Height:
            return lambda x: self.marginals(x[0].T)[:1] - (x**2).sum(axis=1) / 2

        peak = climb(height_of, starts[None], rounds, 0.2, 0.02).best()
        before, self.belief = self.belief.mean, Normal(peak.points[0], covariances(peak.bends[0]))
        return float(
            (abs(self.belief.mean - before) / np.sqrt(np.diag(self.belief.covariance))).max()
        )

    def starts(self) -> Floats:
        """People as they seem when taken apart; and more alike, and more unlike, than that."""
        shape = self.shape
        middle = np.median(np.vstack([own.whole.mean for own in self.proposals]), axis=0)
        means, shared = np.tile(middle, shape.conditions), np.zeros(shape.shared)
        return np.array([[*means, *[x] * shape.own, *shared] for x in (0.0, -1.5, 1.5)])

    def sample(
        self, proposal: Proposal, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """Populations, their log weights, and the variance that people's nodes add to each."""
        prior = Normal.standard(1, self.shape.size)
        points, volumes = importance.draw(proposal, prior, count, rng)
        heights, variances = self.marginals(points[0].T)
        return points, heights + prior.log_density(points) + volumes, variances

    def settle(self, count: int) -> None:
        """Find the posterior's peak, on so many nodes a person."""
        self.renew(count, is_first=True)
        self.climb(self.starts(), 4)
        for _ in range(_ROUNDS):
            self.renew(count)
            if self.climb(self.belief.mean[None], 3) < _SETTLED:
                break


def _prepared(search: _Search, units: int, rng: np.random.Generator) -> tuple[Proposal, int]:
    """A proposal for the population and how many to draw, with nodes that serve all of them."""
    shape, steps = search.shape, sum(int(x.likelihood.steps.sum()) for x in search.batches)
    # Where each population takes a new likelihood, nodes are dear.
    count = max(nodes_for(shape.own) // (1 if shape.is_fixed else 4), 128)
    work = units * 10 if shape.is_fixed else steps * (1 + 9 * shape.is_within)

    def afforded() -> int:
        return next((x for x, most in _AFFORDED.items() if x * count * work < most), 256)

    search.settle(max(count // 4, 64))
    search.renew(count)
    if shape.is_fixed:
        search.climb(search.belief.mean[None], 2)
    proposal = Proposal.plain(Normal(*(x[None] for x in search.belief)))
    for _ in range(_ROUNDS // 2 if afforded() > 256 else 0):
        points, logs, variances = search.sample(proposal, 256, rng)
        # A noisy log weight is mostly too low, which would hide where the nodes are too few.
        weights = importance.normalised(logs + np.minimum(variances / 2, _OPTIMISM))
        proposal = importance.adapted(proposal, points, weights)
        if weights[0] @ variances > _NOISY and 2 * count * work <= _MOST_WORK:
            search.belief, count = Normal(*(x[0] for x in proposal.whole)), 2 * count
            search.renew(count)
        elif importance.effective(weights)[0] > _ENOUGH_EFFECTIVE * 256:
            break
    return proposal, max(afforded(), 512 * shape.is_fixed)


def estimate(batches: Sequence[Batch], layout: Layout, seed: int, pool: Pool) -> Hierarchy:
    own, shared, _ = batches[0].space
    shape = Shape(layout.conditions, len(own), len(shared), layout.is_within)
    search, rng = _Search(batches, shape, seed, pool), np.random.default_rng((seed, 2))
    proposal, draws = _prepared(search, layout.units, rng)
    points, logs, variances = search.sample(proposal, draws, rng)
    weights = importance.normalised(logs)
    effective = float(importance.effective(weights)[0])
    tops = importance.resample(points, weights, _PICKED, rng)[0].T
    jobs = [
        (batch, shape, sample, tops, (seed, 3, i))
        for i, (batch, sample) in enumerate(zip(batches, search.samples, strict=True))
    ]
    return Hierarchy(
        shape,
        np.concatenate(list(pool.run(_picks, jobs, search.done, 1.0))),
        np.tile(tops, (DRAWS // len(tops), 1)),
        importance.resample(points, weights, 2 * DRAWS, rng)[0].T,
        float(importance.log_total(logs)[0]),
        float(np.sqrt(weights[0] @ variances + max(1 / effective - 1 / draws, 0))),
        effective,
    )
