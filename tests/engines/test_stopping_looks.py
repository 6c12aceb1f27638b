"""Stopping problems in the general engine: looks, and looking ahead by the best batch."""

import csv
import functools
import pickle
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import meu

MATRIX = np.array([[0.2, 0.5, 0.3, 0], [0.3, 0.1, 0.5, 0.1], [0.5, 0.1, 0.2, 0.2], [0, 0, 0, 0]])
REWARDS, COSTS, HORIZON = [0.0, 1.0, 3.0, 2.0], [0.1, 0.05, 0.3, 0.0], 8


def moves(n, i):
    return [(p, j) for j, p in enumerate(MATRIX[i].tolist()) if p]


def build(form, least, discount):
    if form == "arrays":
        return meu.StoppingProblem.from_arrays(MATRIX, REWARDS, COSTS, discount, 0, least)
    return meu.StoppingProblem(0, moves, reward, least, discount, bound)


def reward(n, i):
    return REWARDS[i]


def bound(n, i):
    return 3.0


class Oracle:
    def __init__(self, form, least, discount, looks, batch, horizon=HORIZON):
        self.costs = COSTS if form == "arrays" else [0] * 4
        self.least, self.discount, self.looks, self.batch = least, discount, looks, batch
        self.horizon = horizon
        self.value, self.fixed = functools.cache(self.value), functools.cache(self.fixed)

    def draw(self, n, i, later):
        return self.discount * sum(p * later(n + 1, j) for p, j in moves(n, i)) - self.costs[i]

    def fixed(self, n, i, end):
        if n == end or not moves(n, i):
            return REWARDS[i]
        return self.draw(n, i, lambda m, j: self.fixed(m, j, end))

    def stops(self, n, i):
        if n == self.horizon or not moves(n, i):
            return True
        if n < self.least or n % self.looks:
            return False
        if not self.batch:
            return REWARDS[i] >= self.draw(n, i, self.value)
        ends = range(n + self.looks, self.horizon + 1, self.looks)
        return REWARDS[i] >= max(self.fixed(n, i, end) for end in ends)

    def value(self, n, i):
        return REWARDS[i] if self.stops(n, i) else self.draw(n, i, self.value)


@pytest.mark.parametrize("form", ["arrays", "functions"])
@pytest.mark.parametrize(("least", "discount"), [(0, 1), (1, 0.9)])
@pytest.mark.parametrize(("looks", "batch"), [(2, False), ("best", False), (None, True), (2, True)])
def test_against_a_recursion(form, least, discount, looks, batch, tmp_path):
    oracle = Oracle(form, least, discount, 2 if looks == 2 else 1, batch)
    solver = functools.partial(meu.MyopicSolver, batch=True) if batch else meu.SequentialSolver
    policy = solver(horizon=HORIZON, looks=looks).solve(build(form, least, discount))
    assert policy.value == approx(oracle.value(0, 0))
    assert policy.value_now == approx(oracle.fixed(0, 0, least * oracle.looks))
    assert policy.sample_size_distribution().sum() == approx(1)
    policy.save(tmp_path / "rule.meu")
    policy.export(tmp_path / "rule.csv")
    with open(tmp_path / "rule.csv") as file:
        rows = [(int(x["n"]), int(x["state"]), x["stop"] == "1") for x in csv.DictReader(file)]
    rows = [row for row in rows if row[0] >= least or row[1] != 3]
    assert len(rows) > 10
    for twin in policy, pickle.loads(pickle.dumps(policy)), meu.load(tmp_path / "rule.meu"):
        for n, i, stops in rows:
            assert stops == twin.should_stop(n, i) == oracle.stops(n, i)
        episode = twin.start()
        for n, i in enumerate([1, 0, 2, 3], 1):
            episode.observe(i)
            assert episode.should_stop() == oracle.stops(n, i)
        with pytest.raises(ValueError, match="the process ends"):
            episode.observe(0)
    assert policy.should_stop(2, 3) and policy.batch_action_values([(2, 3)])[0, 0] == 2


@pytest.mark.parametrize("form", ["arrays", "functions"])
@pytest.mark.parametrize("batch", [False, True])
def test_with_no_horizon(form, batch):
    solver = functools.partial(meu.MyopicSolver, batch=True) if batch else meu.SequentialSolver
    policy = solver(looks=3).solve(build(form, 0, 0.9))
    assert policy.value == approx(Oracle(form, 0, 0.9, 3, batch, 90).value(0, 0), abs=1e-8)


def test_no_call_is_repeated_and_any_state_is_answered():
    calls = Counter()

    def steps(n, x):
        calls["steps", n, x] += 1
        return [(0.5, x - 1), (0.5, x + 1)]

    def pays(n, x):
        calls["pays", n, x] += 1
        return abs(x) - 0.2 * n

    policy = meu.SequentialSolver(6, looks=2).solve(meu.StoppingProblem(0, steps, pays))
    assert policy.action_values(4, 101) == approx({"stop": 100.2, "draw": 99.8})
    assert policy.next_batch(3, 50) == 1
    assert set(calls.values()) == {1}
    with pytest.raises(meu.ProblemTooLarge, match="needs a horizon or an upper_bound"):
        meu.SequentialSolver(looks=2).solve(meu.StoppingProblem(0, lambda n, x: [(1, x)], pays))
