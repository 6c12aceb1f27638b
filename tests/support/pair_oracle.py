"""Two options by a full NumPy sweep over every state, in values rather than advantages."""

import functools
from collections import defaultdict

import numpy as np


class PairOracle:
    """Options are (belief, success, failure). The option last drawn is 0, 1 or None."""

    def __init__(self, options, cost, horizon, switch_cost=0.0, sure=-np.inf):
        self.options, self.horizon, self.switch_cost = options, horizon, switch_cost
        self.cost = cost if callable(cost) else lambda n: cost
        self.sure = sure
        self.rate = functools.cache(self._rate)
        self.draws = {}
        for n in range(horizon - 1, -1, -1):
            for first in range(n + 1):
                second = n - first
                p, q = self.rate(0, first)[:, None], self.rate(1, second)
                down, right = self._value(first + 1, second, 0), self._value(first, second + 1, 1)
                self.draws[first, second] = (
                    p * down[1:] + (1 - p) * down[:-1] - self.cost(n + 1),
                    q * right[:, 1:] + (1 - q) * right[:, :-1] - self.cost(n + 1),
                )
        self.value = self._value(0, 0, None)[0, 0]

    def _rate(self, option, n):
        belief, s = self.options[option][0], np.arange(n + 1)
        if hasattr(belief, "a"):
            return (belief.a + s) / (belief.a + belief.b + n)
        joint = belief.weights * belief.rates ** s[:, None] * (1 - belief.rates) ** (n - s[:, None])
        return joint @ belief.rates / np.maximum(joint.sum(axis=1), 1e-300)

    def _mean(self, option, n):
        _, success, failure = self.options[option]
        return failure + (success - failure) * self.rate(option, n)

    def _net(self, first, second, last):
        draws = self.draws.get((first, second), ())
        return [x - self.switch_cost * (last not in (None, i)) for i, x in enumerate(draws)]

    def _value(self, first, second, last):
        stop = np.maximum.outer(self._mean(0, first), self._mean(1, second)).clip(self.sure)
        return np.max([stop, *self._net(first, second, last)], axis=0)

    def values(self, a, b, last=None):
        """Of choosing each option, and of drawing from each."""
        choices = [self._mean(0, sum(a))[a[0]], self._mean(1, sum(b))[b[0]]]
        choices += [self.sure] if self.sure > -np.inf else []
        return choices, [x[a[0], b[0]] for x in self._net(sum(a), sum(b), last)]

    def action(self, a, b, last=None, tie=1e-13):
        """("choose" or "draw", the option)."""
        choices, draws = self.values(a, b, last)
        kind = "draw" if draws and max(draws) > max(choices) + tie else "choose"
        values = draws if kind == "draw" else choices
        best = [i for i, x in enumerate(values) if x >= max(values) - tie]
        return kind, last if last in best else best[0]

    def outcomes(self, rates=None):
        """The chances of each sample size and each choice, and the mean number of switches."""
        sizes, choices, switches = np.zeros(self.horizon + 1), np.zeros(3), 0.0
        now = {((0, 0), (0, 0), None): 1.0}
        for n in range(self.horizon + 1):
            later = defaultdict(float)
            for (*seen, last), chance in now.items():
                kind, i = self.action(*seen, last)
                if kind == "choose":
                    sizes[n] += chance
                    choices[i] += chance
                    continue
                switches += chance * (last not in (None, i))
                s, f = seen[i]
                p = self.rate(i, s + f)[s] if rates is None else rates[i]
                for seen[i], step in ((s + 1, f), p), ((s, f + 1), 1 - p):
                    later[(*seen, i)] += chance * step
            now = {state: chance for state, chance in later.items() if chance}
        return sizes, choices, switches
