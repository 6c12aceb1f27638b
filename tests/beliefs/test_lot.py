"""Draws without replacement."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import meu


def by_recursion(weights, u, cost):
    size = len(weights) - 1

    def joint(s, f):
        return np.array(
            [w * math.perm(d, s) * math.perm(size - d, f) for d, w in enumerate(weights)], float
        )

    @functools.cache
    def value(s, f):
        here = joint(s, f)
        stop = max(np.array(u) @ here) / here.sum()
        if s + f == size:
            return stop
        later = [
            (joint(*x).sum() / here.sum() / (size - s - f), x) for x in ((s + 1, f), (s, f + 1))
        ]
        return max(stop, sum(p * value(*x) for p, x in later if p) - cost)

    return value(0, 0)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 9))
def test_against_a_recursion(seed, size):
    rng = np.random.default_rng(seed)
    weights, u = rng.random(size + 1) * (rng.random(size + 1) < 0.7), rng.random((3, size + 1))
    weights[rng.integers(size + 1)] = 1
    policy = meu.SequentialSolver().solve(
        meu.Problem(meu.Lot(size, weights), meu.UtilityMatrix(u), 0.004)
    )
    assert policy.horizon == size
    assert policy.value == pytest.approx(by_recursion(weights, u, 0.004), abs=1e-12)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0.3, 5), st.floats(0.3, 5), st.sampled_from([None, 3, "best"]), st.booleans())
def test_with_a_beta_prior_it_draws_as_that_beta_does(a, b, looks, is_listed):
    beta, solver = meu.Beta(a, b), meu.SequentialSolver(12, looks=looks)
    lot = meu.Lot(15, beta.predictive(15) if is_listed else beta)
    found, wanted = (
        solver.solve(meu.Problem(x, meu.TakeOrLeave(2, 0, 0.93), 0.003, look_cost=0.001))
        for x in (lot, beta)
    )
    assert found.value == pytest.approx(wanted.value, abs=1e-12)
    assert found.sample_size_distribution() == pytest.approx(wanted.sample_size_distribution())


def test_under_a_true_number_draws_are_hypergeometric(tmp_path):
    accept = meu.UtilityMatrix([5 - np.arange(21.0), np.zeros(21)], acts=["accept", "reject"])
    meu.SequentialSolver(looks=[8]).solve(
        meu.Problem(meu.Lot(20, meu.Beta(1, 3)), accept, 0.01)
    ).save(tmp_path / "a")
    policy = meu.load(tmp_path / "a")
    most = max(s for s in range(9) if policy.decision(s, 8 - s) == "accept")
    assert policy.act_probabilities(truth=6)["accept"] == pytest.approx(
        stats.hypergeom(20, 6, 8).cdf(most)
    )


def test_what_a_lot_rules_out():
    episode = (
        meu.SequentialSolver()
        .solve(meu.Problem(meu.Lot(3, [1, 1, 0, 0]), meu.QuadraticLoss(), 0.01))
        .start()
    )
    episode.observe(1)
    assert episode.decision == 1 and episode.should_stop()
    with pytest.raises(ValueError, match="rules out successes=2"):
        episode.observe(1)
    with pytest.raises(ValueError, match="each of 0 to 3"):
        meu.Lot(3, [1, 1, 1])


def test_an_act_that_pays_for_an_item_keeps_one_back():
    known, take = meu.Lot(3, [0, 0, 1, 0]), meu.TakeOrLeave(1, 0, 0)
    policy = meu.SequentialSolver().solve(meu.Problem(known, take, 1e-6))
    assert (policy.horizon, policy.value) == (2, pytest.approx(2 / 3))
    whole = meu.Problem(known, take, 1e-6, population=3)
    assert meu.SequentialSolver().solve(whole).horizon == 3


def test_a_matrix_with_named_states_is_saved_by_name(tmp_path):
    matrix = meu.UtilityMatrix([[1, 0, 2], [0, 2, 1]], states=[2, 0, 1])
    policy = meu.SequentialSolver().solve(meu.Problem(meu.Lot(2, [1, 1, 1]), matrix, 0.01))
    policy.save(tmp_path / "rule.meu")
    for found in policy, meu.load(tmp_path / "rule.meu"):
        assert [found.action_values(1, 0)[act] for act in (0, 1)] == pytest.approx([4 / 3, 1 / 3])
