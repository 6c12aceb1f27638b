import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import meu


def test_beta_matches_scipy():
    belief, frozen = meu.Beta(2, 3).update(4, 1), stats.beta(6, b=4)
    assert_allclose([belief.mean, belief.variance], frozen.stats())
    assert_allclose(belief.interval(0.9), frozen.interval(0.9))
    assert_allclose(belief.predictive(9), stats.betabinom.pmf(range(10), 9, 6, 4))
    assert meu.Problem(frozen, meu.LogScore(), 1).belief == belief


def test_grid_with_certain_rates_and_a_zero_weight():
    rates, weights = np.array([0, 0.2, 0.5, 1]), np.array([0.1, 0.6, 0, 0.3])
    belief = meu.Grid(rates, 10 * weights)
    row = stats.binom.pmf(np.arange(8)[:, None], 7, rates) @ weights
    assert_allclose(belief.predictive(7), row)
    assert_allclose(belief.chance(list(range(8)), [7] * 8), row)
    assert_allclose(belief.update(1, 0).weights, rates * weights / belief.mean)
    assert belief.interval(0.5) == (0.2, 1)


def test_a_weight_recovers_after_a_million_observations():
    belief = meu.Grid([0.25, 0.75]).update(10**6, 0)
    assert belief.weights.tolist() == [0, 1]
    assert_allclose(belief.update(0, 10**6 + 1).weights, [0.75, 0.25], rtol=1e-9)


def test_a_weight_too_small_to_normalise_is_not_ruled_out():
    assert meu.Grid([0.5, 1], [1e-300, 1e100]).update(0, 1).mean == 0.5


@pytest.mark.parametrize("density", [stats.beta(2, 3), lambda rate: rate * (1 - rate) ** 2])
def test_from_density(density):
    masses = np.diff(stats.beta(2, 3).cdf(np.linspace(0, 1, 21)))
    assert_allclose(meu.Grid.from_density(density, 20).weights, masses)


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, "1", None])
def test_bad_shapes(bad):
    with pytest.raises((ValueError, TypeError), match=r"^b must"):
        meu.Beta(1, bad)


@pytest.mark.parametrize(
    ("rates", "weights", "message"),
    [
        ([0.5, 1.1], None, r"rates\[1\]"),
        ([math.nan], None, r"rates\[0\]"),
        ([], None, "non-empty"),
        ([[0.5]], None, "shape"),
        ([0.1, 0.2], [1], "one entry for each"),
        ([0.1, 0.2], [1, -1], r"weights\[1\]"),
        ([0.1, 0.2], [0, 0], "all be 0"),
    ],
)
def test_bad_grids(rates, weights, message):
    with pytest.raises(ValueError, match=message):
        meu.Grid(rates, weights)


def test_data_that_the_prior_rules_out():
    with pytest.raises(ValueError, match="rules out"):
        meu.Grid([0, 0.5, 1], [1, 0, 1]).update(1, 1)
