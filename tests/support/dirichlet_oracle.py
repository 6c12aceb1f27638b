"""Slow, obvious solutions for Dirichlet beliefs. A state is a tuple of counts for each urn."""

import functools
import itertools
import math

import numpy as np
from scipy.special import digamma, gammaln


def mean(payoffs, shapes):
    return sum(x * a for x, a in zip(payoffs, shapes, strict=True)) / sum(shapes)


def best_mean(payoffs, sure):
    return lambda shapes: max([*sure, *map(mean, payoffs, shapes)])


def minus_variance(payoffs):
    def value(shapes):
        (a,) = shapes
        return (mean(payoffs, a) ** 2 - mean(np.square(payoffs), a)) / (sum(a) + 1)

    return value


def divergence(prior):
    def value(shapes):
        a, b = np.array(shapes[0]), np.array(prior)
        constants = gammaln(a.sum()) - gammaln(b.sum()) - (gammaln(a) - gammaln(b)).sum()
        return constants + (a - b) @ (digamma(a) - digamma(a.sum()))

    return value


class Oracle:
    def __init__(self, priors, worth, cost, horizon, switch_cost=0.0, extra=None):
        self.extra = extra or [0] * len(priors)  # on top of the cost, for each urn
        self.priors, self.worth = priors, worth
        self.horizon, self.switch_cost = horizon, switch_cost
        self.cost = cost if callable(cost) else lambda n: cost
        self.root = tuple((0,) * len(prior) for prior in priors)
        for name in ("stop", "best", "earned"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def shapes(self, state):
        return [tuple(np.add(*pair)) for pair in zip(self.priors, state, strict=True)]

    def stop(self, state):
        return self.worth(self.shapes(state))

    def children(self, state, urn):
        shapes = self.shapes(state)[urn]
        for j, shape in enumerate(shapes):
            counts = tuple(k + (i == j) for i, k in enumerate(state[urn]))
            yield shape / sum(shapes), (*state[:urn], counts, *state[urn + 1 :])

    def paid(self, state, urn, last):
        cost = self.cost(sum(map(sum, state)) + 1) + self.extra[urn]
        return cost + self.switch_cost * (last not in (None, urn))

    def draws(self, state, last=None, steps=math.inf):
        steps = min(steps, self.horizon - sum(map(sum, state)))
        return [
            sum(p * self.best(child, urn, steps - 1) for p, child in self.children(state, urn))
            - self.paid(state, urn, last)
            for urn in range(len(state) if steps else 0)
        ]

    def best(self, state, last=None, steps=math.inf):
        return max([self.stop(state), *self.draws(state, last, steps)])

    def earned(self, state, steps, last=None):
        """By the rule that looks so many steps ahead."""
        draws = self.draws(state, last, steps)
        if max(draws, default=-math.inf) <= self.stop(state) + 1e-12:
            return self.stop(state)
        tied = [urn for urn, x in enumerate(draws) if x >= max(draws) - 1e-12]
        urn = last if last in tied else tied[0]
        later = sum(p * self.earned(child, steps, urn) for p, child in self.children(state, urn))
        return later - self.paid(state, urn, last)

    def fixed(self, sizes):
        chances = {self.root: 1.0}
        for urn in itertools.chain(*([urn] * n for urn, n in enumerate(sizes))):
            later = {}
            for state, chance in chances.items():
                for p, child in self.children(state, urn):
                    later[child] = later.get(child, 0.0) + chance * p
            chances = later
        paid = sum(map(self.cost, range(1, sum(sizes) + 1))) + np.dot(self.extra, sizes)
        paid += self.switch_cost * max(np.count_nonzero(sizes) - 1, 0)
        return sum(chance * self.stop(state) for state, chance in chances.items()) - paid
