"""Tests in which a change from one grid to the next happens to be far below the error."""

import numpy as np
import pytest
import sprt_oracle as oracle
from pytest import approx
from scipy import special, stats

import meu
from meu.engines.ratio.members import MEASURES


def least_risk(h0, h1, cost, horizon=None):
    problem = meu.HypothesisTest(h0, h1, type1_loss=1, type2_loss=1, cost=cost)
    return meu.SPRTSolver(horizon).solve(problem)


def check_against_brute_force(test, mean, sd):
    lows, highs = special.logit(test.boundaries()).T
    if test.horizon is None:
        lows, highs = np.repeat(lows, 40), np.repeat(highs, 40)
    (type1, draws0), (power, draws1) = (
        oracle.staged_run(oracle.normal_steps(mean, sd, row), lows, highs) for row in (0, 1)
    )
    for key, truth in zip(MEASURES, (type1, 1 - power, draws0, draws1), strict=True):
        assert getattr(test, key) == approx(truth, abs=test.errors[key])
        assert test.errors[key] < 5e-3 * max(truth, 1)


@pytest.mark.parametrize(
    ("mean", "sd", "cost", "horizon"),
    [
        (1.972, 0.965, 0.03758, 1),
        (1.321, 0.605, 0.00176, 15),
        (0.89, 0.538, 0.03573, None),
    ],
)
def test_the_least_risk(mean, sd, cost, horizon):
    test = least_risk(stats.norm(), stats.norm(mean, sd), cost, horizon)
    check_against_brute_force(test, mean, sd)


@pytest.mark.parametrize(
    ("mean", "sd", "alpha", "beta", "horizon"),
    [(1.603, 1, 0.075, 0.171, 3), (1.387, 0.823, 0.01, 0.03, 7), (0.5, 1.3, 0.01, 0.03, 7)],
)
def test_wald(mean, sd, alpha, beta, horizon):
    test = meu.wald_sprt(stats.norm(), stats.norm(mean, sd), alpha, beta, horizon=horizon)
    check_against_brute_force(test, mean, sd)


@pytest.mark.parametrize(
    ("h0", "h1", "alpha", "beta"),
    [
        (stats.gamma(1.595), stats.gamma(3.729, scale=0.774), 0.183, 0.195),
        (stats.gamma(1.683), stats.gamma(3.844, scale=1.299), 0.194, 0.12),
        (stats.cauchy(), stats.cauchy(2.889), 0.1, 0.015),
    ],
)
def test_against_the_finest_grid(h0, h1, alpha, beta):
    usual, fine = (meu.wald_sprt(h0, h1, alpha, beta, tol=tol) for tol in (1e-4, 1e-7))
    for key, error in usual.errors.items():
        assert getattr(usual, key) == approx(getattr(fine, key), abs=error)
