"""Stopping problems by plain recursion, and by trying every stationary rule."""

import functools
import itertools

import numpy as np


class Oracle:
    def __init__(self, transitions, reward, horizon, min_samples=0, discount=1, cost=lambda s: 0):
        self.transitions, self.reward, self.cost = transitions, reward, cost
        self.horizon, self.min_samples, self.discount = horizon, min_samples, discount
        self.best = functools.cache(self.best)
        self.earned = functools.cache(self.earned)

    def mean(self, n, state, value):
        total = sum(p * value(n + 1, later) for p, later in self.transitions(n, state))
        return self.discount * total - self.cost(state)

    def actions(self, n, state, end):
        values = {"stop": self.reward(n, state)} if n >= self.min_samples else {}
        if n < min(end, self.horizon) and self.transitions(n, state):
            values["draw"] = self.mean(n, state, lambda m, s: self.best(m, s, end))
        return values

    def best(self, n, state, end):
        return max(self.actions(n, state, end).values())

    def stops(self, n, state, lookahead):
        if n < self.min_samples:
            return False
        values = self.actions(n, state, n + lookahead)
        return values["stop"] >= values.get("draw", -np.inf)

    def earned(self, n, state, lookahead):
        if self.stops(n, state, lookahead):
            return self.reward(n, state)
        return self.mean(n, state, lambda m, s: self.earned(m, s, lookahead))

    def fixed(self, size, n, state):
        if n == size or not self.transitions(n, state):
            return self.reward(n, state)
        return self.mean(n, state, functools.partial(self.fixed, size))

    def stopping_time(self, n, state, lookahead):
        if self.stops(n, state, lookahead):
            return np.eye(self.horizon + 1)[n]
        moves = self.transitions(n, state)
        return sum(float(p) * self.stopping_time(n + 1, s, lookahead) for p, s in moves)


def rule_values(matrix, rewards, costs, discount, draws):
    """None for a rule that may never stop, unless the future is discounted."""
    system = np.eye(len(rewards)) - discount * matrix * draws[:, None]
    if abs(np.linalg.det(system)) < 1e-12:
        return None
    return np.linalg.solve(system, np.where(draws, -costs, rewards))


def best_stationary(matrix, rewards, costs, discount):
    choices = [(False, True) if row.any() else (False,) for row in matrix]
    rules = map(np.array, itertools.product(*choices))
    values = (rule_values(matrix, rewards, costs, discount, draws) for draws in rules)
    return np.max([v for v in values if v is not None], axis=0)


def chow_robbins(horizon):
    """With max(heads / n, 1/2) paid at the horizon."""
    values = np.maximum(np.arange(horizon + 1) / horizon, 0.5)
    for n in range(horizon - 1, 0, -1):
        values = np.maximum(np.arange(n + 1) / n, (values[:-1] + values[1:]) / 2)
    return values.mean()
