"""Small descriptions of beliefs, for `recursion_oracle`.

Those that can be estimated also have `expect(state, function, kinks)`, the posterior mean of a
function of the unknown, and `information(state)`, the posterior's divergence from the prior.
"""

import functools
import math

import numpy as np
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import digamma, gammaln, rel_entr

POINTS, WEIGHTS = np.polynomial.legendre.leggauss(40)


def integral(function, low, high, kinks):
    edges = [low, *sorted(kink for kink in kinks if low < kink < high), high]
    halves = np.diff(edges)[:, None] / 2
    return float((halves * WEIGHTS * function(np.c_[edges[:-1]] + halves * (POINTS + 1))).sum())


class Source:
    def best_estimate(self, state, worth):
        bounds = self.mean(state) - 0.5, self.mean(state) + 0.5
        return minimize_scalar(lambda x: -worth(x), bounds=bounds, options={"xatol": 1e-9}).x


class Counted(Source):
    """The state is the count of each outcome."""

    def __init__(self, outcomes, payoffs=None):
        self.outcomes, self.payoffs = list(outcomes), payoffs or list(outcomes)
        self.empty = (0,) * len(self.outcomes)

    def add(self, state, outcome):
        return tuple(k + (x == outcome) for k, x in zip(state, self.outcomes, strict=True))

    def chances(self, state, truth=None):
        return list(zip(self.outcomes, truth or self.predictive(state), strict=True))

    def mean(self, state):
        return sum(x * p for x, p in zip(self.payoffs, self.predictive(state), strict=True))


class Urn(Counted):
    """A Dirichlet belief. With the outcomes 1 and 0, a Beta."""

    def __init__(self, prior, outcomes=(1, 0), payoffs=None):
        super().__init__(outcomes, payoffs)
        self.prior = prior

    def predictive(self, state):
        total = sum(self.prior) + sum(state)
        return [(a + k) / total for a, k in zip(self.prior, state, strict=True)]

    def expect(self, state, function, kinks=()):
        a, b = np.add(self.prior, state)
        scale = math.gamma(a + b) / math.gamma(a) / math.gamma(b)
        return scale * integral(
            lambda p: function(p) * p ** (a - 1) * (1 - p) ** (b - 1), 0, 1, kinks
        )

    def variance(self, state):
        """Of the mean payoff."""
        spread = np.dot(self.predictive(state), (np.array(self.payoffs) - self.mean(state)) ** 2)
        return spread / (sum(self.prior) + sum(state) + 1)

    def information(self, state):
        shapes = np.add(self.prior, state)
        before, after = (gammaln(x).sum() - gammaln(sum(x)) for x in (self.prior, shapes))
        return before - after + np.dot(state, digamma(shapes) - digamma(shapes.sum()))


class States(Counted):
    """The unknown is one of `values`, each with a row of the likelihood."""

    def __init__(self, prior, likelihood, values, outcomes=(1, 0)):
        super().__init__(outcomes)
        self.prior, self.likelihood, self.values = map(np.array, (prior, likelihood, values))

    def posterior(self, state):
        joint = self.prior * (self.likelihood**state).prod(axis=1)
        return joint / joint.sum()

    def predictive(self, state):
        return (self.posterior(state) @ self.likelihood).tolist()

    def expect(self, state, function, kinks=()):
        return float(self.posterior(state) @ function(self.values))

    def best_estimate(self, state, worth):
        middles = np.add.outer(self.values, self.values).ravel() / 2
        return max([self.expect(state, lambda x: x), *middles], key=worth)

    def information(self, state):
        return rel_entr(self.posterior(state), self.prior).sum()


class Items(States):
    """A lot, drawn from without replacement. The unknown is its number of successes."""

    def __init__(self, prior):
        Counted.__init__(self, (1, 0))
        self.prior, self.values = np.array(prior) / sum(prior), np.arange(len(prior))

    def posterior(self, state):
        ways = [
            math.perm(k, state[0]) * math.perm(self.values[-1] - k, state[1]) for k in self.values
        ]
        return self.prior * ways / (self.prior @ ways)

    def predictive(self, state, successes=None):
        successes = self.posterior(state) @ self.values if successes is None else successes
        chance = (successes - state[0]) / (self.values[-1] - sum(state))
        return [chance, 1 - chance]

    def chances(self, state, truth=None):
        return [(x, p) for x, p in zip((1, 0), self.predictive(state, truth), strict=True) if p > 0]


class Counts(Source):
    """Poisson counts with a Gamma mean. The state is their number and their total."""

    empty = (0, 0)

    def __init__(self, shape, rate):
        self.shape, self.rate = shape, rate
        self.chances = functools.cache(self.chances)

    def add(self, state, outcome):
        return state[0] + 1, state[1] + outcome

    def chances(self, state, truth=None):
        shape, rate, counts = self.shape + state[1], self.rate + state[0], np.arange(100)
        law = stats.nbinom.pmf(counts, shape, rate / (rate + 1))
        law = stats.poisson.pmf(counts, truth) if truth else law
        return [(k, p) for k, p in enumerate(law.tolist()) if p > 1e-17]

    def mean(self, state):
        return (self.shape + state[1]) / (self.rate + state[0])

    def expect(self, state, function, kinks=()):
        shape, rate = self.shape + state[1], self.rate + state[0]
        scale, high = shape * math.log(rate) - gammaln(shape), (3 * shape + 40) / rate
        return integral(
            lambda x: function(x) * np.exp(scale + (shape - 1) * np.log(x) - rate * x),
            0,
            high,
            [*kinks, *np.linspace(0, high, 6)],
        )

    def information(self, state):
        (n, total), shape, rate = state, self.shape + state[1], self.rate + state[0]
        logs = total * digamma(shape) - gammaln(shape) + gammaln(self.shape)
        return logs + self.shape * math.log(rate / self.rate) - shape * n / rate


class Lattice(Source):
    """Normal draws, kept to multiples of `step`. The state is their number and their total."""

    empty = (0, 0)

    def add(self, state, outcome):
        return state[0] + 1, state[1] + outcome

    def bell(self, mean, sd):
        first, last = (round((mean + k * sd) / self.step) for k in (-5, 5))
        outcomes = self.step * np.arange(first, last + 1)
        weights = np.exp(-(((outcomes - mean) / sd) ** 2) / 2)
        return list(zip(outcomes.tolist(), (weights / weights.sum()).tolist(), strict=True))


class NormalMean(Lattice):
    def __init__(self, mean, sd, noise_sd, step):
        self.prior, self.noise_sd, self.step = (mean, sd), noise_sd, step

    def variance(self, state):
        return 1 / (self.prior[1] ** -2 + state[0] / self.noise_sd**2)

    def mean(self, state):
        mean, sd = self.prior
        return self.variance(state) * (mean / sd**2 + state[1] / self.noise_sd**2)

    def chances(self, state, truth=None):
        if truth is not None:
            return self.bell(truth, self.noise_sd)
        return self.bell(self.mean(state), math.sqrt(self.variance(state) + self.noise_sd**2))

    def expect(self, state, function, kinks=()):
        mean, sd = self.mean(state), math.sqrt(self.variance(state))
        kinks = [(kink - mean) / sd for kink in kinks]
        total = integral(lambda z: function(mean + sd * z) * np.exp(-z * z / 2), -8, 8, kinks)
        return total / math.sqrt(2 * math.pi)

    def best_estimate(self, state, worth):
        return self.mean(state)

    def information(self, state):
        mean, sd = self.prior
        ratio = self.variance(state) / sd**2
        return (ratio - math.log(ratio) - 1 + ((self.mean(state) - mean) / sd) ** 2) / 2


class TwoMeans(Lattice):
    """Draws are N(0, 1), with the chance `prior`, or else N(1, 1)."""

    def __init__(self, prior, step):
        self.prior, self.step = prior, step

    def posterior(self, state):
        first = 1 / (1 + (1 / self.prior - 1) * math.exp(state[1] - state[0] / 2))
        return first, 1 - first

    def chances(self, state, truth=None):
        if truth is not None:
            return self.bell(truth, 1)
        weights = enumerate(self.posterior(state))
        return [(x, weight * p) for mean, weight in weights for x, p in self.bell(mean, 1)]


class Chain(Source):
    """The state is the last outcome."""

    empty = 0

    def __init__(self, transitions):
        self.transitions = transitions

    def add(self, state, outcome):
        return outcome

    def chances(self, state, truth=None):
        return list(enumerate(self.transitions[state]))
