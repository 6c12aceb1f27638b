"""Bandits and Gittins indices, the slow and obvious way."""

import functools
import math
from collections import defaultdict

import numpy as np
from scipy import optimize, signal

import meu


def chance(belief, successes, failures):
    if isinstance(belief, meu.Beta):
        return (belief.a + successes) / (belief.a + belief.b + successes + failures)
    weights = belief.weights * belief.rates**successes * (1 - belief.rates) ** failures
    return float(weights @ belief.rates / weights.sum())


class Bandit:
    """A state has (successes, failures) for every option. Actions are named as a policy's are."""

    def __init__(self, problem, horizon=None):
        self.options, self.switch_cost = problem.options, problem.switch_cost
        self.population, self.discount = problem.population, problem.discount
        self.horizon = min(self.population, math.inf if horizon is None else horizon)
        self.costs = [problem.cost if x.cost is None else x.cost for x in self.options]
        self.root = ((0, 0),) * len(self.options)
        self.values, self.chance = functools.cache(self.values), functools.cache(self.chance)

    def chance(self, i, own):
        belief = self.options[i].belief
        return 1.0 if belief is None else chance(belief, *own)

    def mean(self, i, p):
        return p * self.options[i].success + (1 - p) * self.options[i].failure

    def weight(self, n):
        left, d = self.population - n, self.discount
        return left if d == 1 else (1 - d**left) / (1 - d)

    def steps(self, state, i, p):
        s, f = state[i]
        moves = [(p, (s + 1, f)), (1 - p, (s, f + 1))]
        return [(x, (*state[:i], own, *state[i + 1 :])) for x, own in moves if x > 1e-14]

    def values(self, state, last=None):
        n, found = sum(map(sum, state)), {}
        chances = [self.chance(i, own) for i, own in enumerate(state)]
        for i, p in enumerate(chances):
            found[f"choose {i}"] = self.weight(n) * self.mean(i, p)
        for i, p in enumerate(chances):
            if n < self.horizon and self.options[i].belief is not None:
                cost = self.costs[i] + self.switch_cost * (last not in (None, i))
                after = i if self.switch_cost else None
                later = sum(x * self.value(y, after) for x, y in self.steps(state, i, p))
                found[f"draw {i}"] = self.mean(i, p) - cost + self.discount * later
        return found

    def value(self, state, last=None):
        return max(self.values(state, last).values())

    def follow(self, policy, rates=None):
        """The chance of each sample size and choice, the mean pulls, switches and reward."""
        sizes, choices, pulls = defaultdict(float), defaultdict(float), defaultdict(float)
        level, switches, reward, n = {(self.root, None): 1.0}, 0, 0, 0
        while level:
            later = defaultdict(float)
            for (state, last), mass in level.items():
                drawn = policy.next_option(*state, last=last)
                i = policy.decision(*state, last=last) if drawn is None else drawn
                p = self.chance(i, state[i]) if not rates or rates[i] is None else rates[i]
                units, weight = (self.population - n, self.weight(n)) if drawn is None else (1, 1)
                pulls[i] += mass * units
                reward += mass * self.discount**n * weight * self.mean(i, p)
                if drawn is None:
                    sizes[n] += mass
                    choices[i] += mass
                    continue
                switches += mass * (last not in (None, i))
                for x, after in self.steps(state, i, p):
                    later[after, i] += mass * x
            level, n = later, n + 1
        return sizes, choices, pulls, switches, reward


def two_arms(a, b, pulls):
    """Every state of two Beta arms that pay 1 or 0."""
    later = [np.zeros((n + 1, pulls - n + 1)) for n in range(pulls + 1)]
    for total in range(pulls - 1, -1, -1):
        level = []
        for n in range(total + 1):
            p = ((a[0] + np.arange(n + 1)) / (a[0] + b[0] + n))[:, None]
            q = (a[1] + np.arange(total - n + 1)) / (a[1] + b[1] + total - n)
            first = p * (1 + later[n + 1][1:]) + (1 - p) * later[n + 1][:-1]
            second = q * (1 + later[n][:, 1:]) + (1 - q) * later[n][:, :-1]
            level.append(np.maximum(first, second))
        later = level
    return later[0][0, 0]


def rate_index(belief, discount, depth):
    chances = [
        np.array([_chance_or_half(belief, s, n - s) for s in range(n + 1)])
        for n in range(depth + 1)
    ]

    def gain(sure):
        value = (chances[depth] - sure) / (1 - discount)
        for p in chances[-2::-1]:
            value = np.maximum(value, 0)
            value = p - sure + discount * (p * value[1:] + (1 - p) * value[:-1])
        return value[0]

    return optimize.brentq(gain, -0.1, 1.1, xtol=1e-14)


def _chance_or_half(belief, successes, failures):
    return chance(belief, successes, failures) if belief.allows(successes, failures) else 0.5


def normal_index(sd, noise_sd, discount, depth, spacing):
    """For a mean of 0, on a lattice of posterior means."""
    x = spacing * np.arange(-round(9 * sd / spacing), round(9 * sd / spacing) + 1)
    variances = 1 / (sd**-2 + np.arange(depth + 1) * noise_sd**-2)
    bonus = np.maximum(-x, 0) / (1 - discount)  # the value, less that of pulling for ever
    for n in range(depth - 1, -1, -1):
        weights = np.exp(-0.5 * x**2 / (variances[n] - variances[n + 1]))
        padded = np.concatenate((-(x[:-1] + x[0] - x[-1]) / (1 - discount), bonus, 0 * x[1:]))
        mean = signal.fftconvolve(padded, weights / weights.sum(), "same")[len(x) - 1 : 1 - len(x)]
        gain = x / (1 - discount) + discount * mean
        bonus = np.maximum(gain, 0) - x / (1 - discount)
    return -np.interp(0, gain, x)
