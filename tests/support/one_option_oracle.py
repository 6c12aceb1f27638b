"""The one-option problem by its definitions: every state, every n, every path.

It reads the fields of meu's beliefs and utilities, and calls none of their methods.
"""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np
from scipy import optimize, special

import meu


def payoff_table(utility, rates):
    """Acts x rates, where a finite list of acts holds the best one."""
    match utility:
        case meu.TakeOrLeave():
            take = [utility.success * r + utility.failure * (1 - r) for r in rates]
            return [[utility.outside] * len(rates), take]
        case meu.UtilityMatrix():
            return utility.u
        case meu.CustomUtility():
            return [[utility.function(act, r) for r in rates] for act in utility.acts]
        case meu.QuadraticLoss():
            return -utility.scale * np.subtract.outer(utility.acts, rates) ** 2
        case meu.AbsoluteLoss():
            return -utility.scale * abs(np.subtract.outer(utility.acts or rates, rates))
        case meu.Window():
            errors = abs(np.subtract.outer(utility.acts or rates + utility.radius, rates))
            return utility.scale * (errors <= utility.radius + 1e-12)


class GridWorld:
    def __init__(self, belief, utility):
        self.rates, self.prior, self.utility = belief.rates, belief.weights, utility

    def _log_weights(self, s, f):
        logs = special.xlogy(1, self.prior)
        return logs + special.xlogy(s, self.rates) + special.xlog1py(f, -self.rates)

    def possible(self, s, f):
        return self._log_weights(s, f).max() > -math.inf

    def _posterior(self, s, f):
        logs = self._log_weights(s, f)
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def chances(self, s, f):
        weights = self._posterior(s, f)
        return weights @ self.rates, weights @ (1 - self.rates)

    def act_values(self, s, f):
        utility, weights = self.utility, self._posterior(s, f)
        if isinstance(utility, meu.LogScore):
            reports = [act.weights for act in utility.acts] if utility.acts else [weights]
            prior = special.xlogy(weights, self.prior).sum()
            return [utility.scale * (special.xlogy(weights, r).sum() - prior) for r in reports]
        if isinstance(utility, meu.QuadraticLoss) and not utility.acts:
            return [-utility.scale * weights @ (self.rates - weights @ self.rates) ** 2]
        values = np.array(payoff_table(utility, self.rates)) @ weights
        return list(values) if utility.acts else [values.max()]


class BetaWorld:
    """A `CustomUtility` must be a polynomial of degree three at most."""

    def __init__(self, belief, utility):
        self.a, self.b, self.utility = belief.a, belief.b, utility

    def possible(self, s, f):
        return True

    def chances(self, s, f):
        a, b = self.a + s, self.b + f
        return a / (a + b), b / (a + b)

    def act_values(self, s, f):
        utility, a, b = self.utility, self.a + s, self.b + f
        mean = a / (a + b)

        def below(x, extra=0):
            return special.betainc(a + extra, b, min(max(x, 0), 1))

        def deviation(x):
            return mean - x + 2 * (x * below(x) - mean * below(x, 1))

        def covered(x):
            return below(x + utility.radius) - below(x - utility.radius)

        def log_density(belief):
            logs = special.digamma([a, b]) - special.digamma(a + b)
            return logs @ [belief.a - 1, belief.b - 1] - special.betaln(belief.a, belief.b)

        match utility:
            case meu.TakeOrLeave():
                return [utility.outside, utility.success * mean + utility.failure * (1 - mean)]
            case meu.CustomUtility():
                points = np.linspace(0.1, 0.9, 4)
                moments = np.cumprod([1, *((a + i) / (a + b + i) for i in range(3))])
                weights = np.linalg.solve(np.vander(points, increasing=True).T, moments)
                return list(np.array(payoff_table(utility, points)) @ weights)
            case meu.QuadraticLoss():
                variance = a * b / (a + b) ** 2 / (a + b + 1)
                values = [-variance - (x - mean) ** 2 for x in utility.acts or [mean]]
            case meu.AbsoluteLoss():
                values = [-deviation(x) for x in utility.acts or [special.betaincinv(a, b, 0.5)]]
            case meu.Window() if utility.acts:
                values = [covered(x) for x in utility.acts]
            case meu.Window():
                values = [max(map(covered, _window_centres(a, b, utility.radius)))]
            case meu.LogScore():
                reports = utility.acts or [meu.Beta(a, b)]
                values = [log_density(report) - log_density(self) for report in reports]
        return [utility.scale * value for value in values]


def _window_centres(a, b, radius):
    """The best window touches an end, or has the same density at both its edges."""

    def imbalance(x):
        low, high = x - radius, x + radius
        return (a - 1) * math.log(high / low) + (b - 1) * math.log((1 - high) / (1 - low))

    low, high = radius + 1e-15, 1 - radius - 1e-15
    if low < high and imbalance(low) > 0 > imbalance(high):
        return [optimize.brentq(imbalance, low, high, xtol=1e-14)]
    return [radius, 1 - radius]


class ExactWorld:
    """Take-or-leave with a Beta belief, in fractions, where ties are exact."""

    def __init__(self, a, b, success, failure, outside):
        self.a, self.b = Fraction(a), Fraction(b)
        self.success, self.failure, self.outside = success, failure, outside

    possible = BetaWorld.possible
    chances = BetaWorld.chances

    def act_values(self, s, f):
        p, q = self.chances(s, f)
        return [self.outside, p * self.success + q * self.failure]


def world_of(belief, utility):
    return (BetaWorld if isinstance(belief, meu.Beta) else GridWorld)(belief, utility)


class Oracle:
    """`costs[n]` is the cost of the draw after n draws, and their number is the horizon."""

    def __init__(self, world, costs):
        self.world, self.costs, self.horizon = world, list(costs), len(costs)
        self.chances = cache(world.chances)
        self.act_values = cache(world.act_values)
        self._best = cache(self._best)

    def states(self, n):
        return [(s, n - s) for s in range(n + 1) if self.world.possible(s, n - s)]

    def stop_value(self, s, f):
        return max(self.act_values(s, f))

    def _children(self, s, f, chances=None):
        pairs = zip(chances or self.chances(s, f), [(s + 1, f), (s, f + 1)], strict=True)
        return [(chance, child) for chance, child in pairs if chance > 0]

    def _best(self, s, f, end):
        if s + f == end:
            return self.stop_value(s, f)
        later = sum(chance * self._best(*child, end) for chance, child in self._children(s, f))
        return max(self.stop_value(s, f), later - self.costs[s + f])

    def draw_value(self, s, f, lookahead=None):
        """Of drawing, and then doing the best within `lookahead` draws in all."""
        end = self.horizon if lookahead is None else min(s + f + lookahead, self.horizon)
        later = sum(chance * self._best(*child, end) for chance, child in self._children(s, f))
        return later - self.costs[s + f]

    def should_stop(self, s, f, lookahead=None):
        return s + f == self.horizon or self.draw_value(s, f, lookahead) <= self.stop_value(s, f)

    def exits(self, stops, rate=None):
        """The chance of ending at each state, under the rule `stops(s, f)`."""
        ends, row = {}, {(0, 0): 1}
        while row:
            following = defaultdict(int)
            for state, mass in row.items():
                if stops(*state):
                    ends[state] = mass
                    continue
                chances = None if rate is None else (rate, 1 - rate)
                for chance, child in self._children(*state, chances):
                    following[child] += mass * chance
            row = following
        return ends

    def earned(self, stops):
        return sum(
            mass * (self.stop_value(s, f) - sum(self.costs[: s + f]))
            for (s, f), mass in self.exits(stops).items()
        )

    def curve(self):
        """The value of each fixed sample size up to the horizon."""
        return [self.earned(lambda s, f, n=n: s + f == n) for n in range(self.horizon + 1)]
