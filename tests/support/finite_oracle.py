"""Finite problems by plain memoised recursion. Nothing here comes from meu."""

import functools
import itertools
import math


def splits(n, parts):
    return [c for c in itertools.product(range(n + 1), repeat=parts) if sum(c) == n]


def best_of(payoffs):
    return lambda weights: max(sum(map(math.prod, zip(weights, r, strict=True))) for r in payoffs)


class Oracle:
    """`stop(weights)` is the value of stopping, and `cost(n)` that of the n-th draw."""

    def __init__(self, prior, likelihood, stop, cost, horizon, lookahead=None):
        self.prior, self.likelihood, self.stop_at = prior, likelihood, stop
        self.cost, self.horizon, self.lookahead = cost, horizon, lookahead or horizon
        self.root = (0,) * len(likelihood[0])
        for name in ("posterior", "stop", "best", "earned"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def joint(self, counts):
        return [
            p * math.prod(map(pow, row, counts))
            for p, row in zip(self.prior, self.likelihood, strict=True)
        ]

    def posterior(self, counts):
        joint = self.joint(counts)
        total = sum(joint)
        return [x / total for x in joint]

    def states(self, n):
        return [c for c in splits(n, len(self.root)) if sum(self.joint(c))]

    def children(self, counts, truth=None):
        weights = self.posterior(counts)
        for j, column in enumerate(zip(*self.likelihood, strict=True)):
            chance = sum(w * x for w, x in zip(weights, column, strict=True))
            chance = chance if truth is None else column[truth]
            if chance:
                yield chance, (*counts[:j], counts[j] + 1, *counts[j + 1 :])

    def stop(self, counts):
        return self.stop_at(self.posterior(counts))

    def draw(self, counts, left):
        total = -self.cost(sum(counts) + 1)
        for chance, child in self.children(counts):
            total += chance * self.best(child, left - 1)
        return total

    def best(self, counts, left):
        return max(self.stop(counts), self.draw(counts, left)) if left else self.stop(counts)

    def advantage(self, counts):
        left = min(self.lookahead, self.horizon - sum(counts))
        return self.draw(counts, left) - self.stop(counts) if left else -math.inf

    def draws(self, counts):
        return self.advantage(counts) > 1e-12

    def earned(self, counts):
        if not self.draws(counts):
            return self.stop(counts)
        later = sum(chance * self.earned(child) for chance, child in self.children(counts))
        return later - self.cost(sum(counts) + 1)

    def exits(self, truth=None):
        """The chance of ending at each state."""
        row, found = {self.root: 1.0}, {}
        while row:
            later = {}
            for counts, mass in row.items():
                if not self.draws(counts):
                    found[counts] = mass
                    continue
                for chance, child in self.children(counts, truth):
                    later[child] = later.get(child, 0.0) + mass * chance
            row = later
        return found

    def fixed(self, n):
        total = -sum(map(self.cost, range(1, n + 1)))
        for counts in self.states(n):
            orders = math.factorial(n) // math.prod(map(math.factorial, counts))
            total += orders * sum(self.joint(counts)) * self.stop(counts)
        return total
