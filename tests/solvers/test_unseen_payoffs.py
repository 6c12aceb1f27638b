"""Unseen payoffs of every shape get the right value, within the error that is stated."""

import math

import numpy as np
import pytest
import unseen_oracle as slow
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

import meu
from meu.beliefs import bins, unseen
from meu.beliefs.unseen import as_points
from meu.policy import rule
from meu.policy.thinning import thin

JACKPOT = [0] * 99_999 + [100_000]


def solve(payoffs, outside, cost, risk=None, **options):
    belief = meu.Dirichlet(unseen=1, unseen_payoffs=payoffs)
    problem = meu.Problem(belief, meu.MeanPayoff(outside, risk), cost)
    return meu.MyopicSolver(**options).solve(problem)


@pytest.fixture
def always_simulated(monkeypatch):
    monkeypatch.setattr(rule, "_OPEN_WORK", 0)
    monkeypatch.setattr(rule, "_EXACT_WORK", 0)


def test_a_shifted_lattice_loses_no_value():
    policy = solve(stats.poisson(3, loc=0.3), 3, 0.02)
    assert policy.value == approx(3.5314, abs=7e-4)
    assert policy.value == approx(solve(stats.poisson(3), 2.7, 0.02).value + 0.3, abs=1e-6)


@pytest.mark.parametrize(
    "payoffs", [JACKPOT, stats.rv_discrete(values=([0, 100_000], [1 - 1e-5, 1e-5]))]
)
def test_a_jackpot_is_summed_over(payoffs):
    policy = solve(payoffs, 49_000, 1e-3)
    assert policy.value - 49_000 == approx(0.098149, abs=1e-6)
    truth = slow.summed([0, 1e5], [1 - 1e-5, 1e-5], 49_000, 1e-3)
    assert abs(policy.value - truth) <= policy.approximation.error < 1e-6


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("is_known", [True, False])
def test_a_simulation_meets_the_jackpot(sign, is_known, always_simulated):
    payoffs, chances = sign * np.array([0, 1, 1e5]), np.array([0.9, 0.1 - 1e-5, 1e-5])
    listed = stats.rv_discrete(values=(payoffs, chances))
    belief = meu.Dirichlet(payoffs, chances) if is_known else meu.Dirichlet([], None, 1, listed)
    other = meu.Option(meu.Dirichlet([sign * 30_000 + x for x in (-1e-6, 0, 1e-6)]))
    policy = meu.MyopicSolver(runs=2000).solve(meu.Choice([meu.Option(belief), other], 0.01))
    truth = slow.summed(payoffs, chances, sign * 30_000, 0.01)
    assert policy.bounds[0] < truth < policy.bounds[1]
    assert 0 < policy.approximation.error < 0.002
    assert policy.sample_size_distribution().sum() == approx(1, abs=1e-12)


def test_the_standard_error_covers_the_truth(always_simulated):
    payoffs = [-3, 0, 0, 0, 1, 9]
    truth = slow.summed([-3, 0, 1, 9], np.array([1, 3, 1, 1]) / 6, 1.3, 0.03)
    found = [solve(payoffs, 1.3, 0.03, runs=300, rng=seed) for seed in range(30)]
    misses = np.array([(x.value - truth) / x.standard_error for x in found])
    assert np.abs(misses).max() < 4
    assert 0.2 < np.sqrt(np.mean(misses**2)) < 1.3


@pytest.mark.parametrize(
    ("payoffs", "outside", "cost"),
    [
        (stats.geom(0.05), 20, 0.1),
        (stats.poisson(5000), 5000, 0.5),
        (stats.norm(3, 2), 3, 0.02),
        (stats.lognorm(2), 20, 0.05),
        (stats.t(2.5), 3, 0.001),
    ],
)
def test_unbounded_payoffs(payoffs, outside, cost):
    policy = solve(payoffs, outside, cost, runs=5000)
    value, error = slow.simulated(*slow.table(payoffs), outside, cost, 50_000)
    assert policy.value == approx(value, abs=2 * policy.approximation.error + 3 * error)
    assert policy.approximation.error < 0.1 * (value - max(outside, payoffs.mean()))


def test_a_tail_with_no_variance():
    """The stated error allows for an outside amount far up the tail, so here it is generous."""
    policy = solve(stats.pareto(1.2), 300, 0.01, runs=5000)
    value, error = slow.simulated(*slow.table(stats.pareto(1.2)), 300, 0.01, 50_000)
    assert abs(policy.value - value) < 3 * (policy.standard_error + error) < 0.03
    assert abs(policy.value - value) < policy.approximation.error


def zipf_excess(t):
    k = math.floor(t) + 1
    return (special.zeta(1.5, k) - t * special.zeta(2.5, k)) / special.zeta(2.5)


@pytest.mark.parametrize(
    ("payoffs", "excess", "levels"),
    [
        (stats.zipf(2.5), zipf_excess, [0, 3, 500, 1e5, 1e6, 1e8]),
        (stats.geom(1e-7), lambda t: 1e7 * (1 - 1e-7) ** t, [0, 1e7, 1e8]),
        (stats.geom(0.001, loc=0.5), lambda t: 1e3 * 0.999 ** (t - 0.5), [0.5, 900.5, 9000.5]),
        (stats.pareto(1.05), lambda t: 20 * t**-0.05, [1, 10, 1e4, 1e8]),
        (tuple(range(50_000)), lambda t: (49_999 - t) * (50_000 - t) / 1e5, [0, 777, 49_000]),
    ],
)
def test_bins_keep_the_mean_and_the_tail(payoffs, excess, levels):
    values, chances, error = as_points(payoffs, np.asarray)
    assert len(values) <= 160
    assert chances @ values == approx(levels[0] + excess(levels[0]), rel=1e-7)
    for level in levels:
        assert chances @ np.maximum(values - level, 0) == approx(excess(level), abs=error)


@pytest.mark.skipif(not hasattr(stats, "Mixture"), reason="needs SciPy 1.15")
def test_a_jackpot_within_a_continuous_distribution():
    parts = [stats.Normal(mu=0, sigma=1), stats.Normal(mu=1e5, sigma=1)]
    policy = solve(stats.Mixture(parts, weights=[1 - 1e-5, 1e-5]), 49_000, 1e-3, runs=2000)
    assert policy.value - 49_000 == approx(0.098149, abs=policy.approximation.error)
    assert policy.approximation.error < 0.01


@pytest.mark.parametrize("payoffs", [stats.lognorm(1), stats.randint(0, 5000)])
def test_a_saved_utility_that_knows_only_the_first_bins(payoffs, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:  # as format 1 has it
        patch.setattr(bins, "_MOST_BINS", 48)
        patch.setattr(unseen, "_from_lattice", lambda *_: None)
        policy = solve(payoffs, payoffs.mean(), 0.05, math.sqrt, runs=50, horizon=2)
        policy.save(tmp_path / "policy.meu")
    assert meu.load(tmp_path / "policy.meu").action_values() == approx(policy.action_values())


def test_a_utility_that_fails_on_a_lattice_is_refused():
    with pytest.raises(ValueError, match="cannot be computed"):
        solve(stats.poisson(3), 3, 0.02, math.log)


def test_a_truth_may_be_a_discrete_distribution():
    policy = solve(stats.norm(3, 2), 3, 0.02)
    expected = policy.act_probabilities({2.1: 0.25, 3.1: 0.5, 4.1: 0.25})
    assert policy.act_probabilities(stats.binom(2, 0.5, loc=2.1)) == approx(expected)
    with pytest.raises(ValueError, match="discrete distribution"):
        policy.act_probabilities(stats.norm(3, 1))


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 400), st.floats(0, 60))
def test_thinning_keeps_each_groups_mass(seed, moves, size):
    rng = np.random.default_rng(seed)
    mass, stake = np.exp(rng.normal(0, 8, (2, moves)))
    group = rng.integers(4, size=moves)
    kept, masses = thin(mass, stake, group, size, rng)
    assert np.bincount(group[kept], masses, 4) == approx(np.bincount(group, mass, 4), rel=1e-12)
