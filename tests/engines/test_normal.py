import itertools
import math
import pickle

import mpmath
import normal_oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import meu
from meu.engines.normal import strips as normal_strips

FIXED, SEQUENTIAL = meu.FixedSampleSolver(), meu.SequentialSolver()
ESTIMATES = [meu.QuadraticLoss(2), meu.AbsoluteLoss(), meu.Window(0.4), meu.LogScore(0.1)]
UNEVEN = [0.002, 0.3, 0.0, 0.001, 0.02, 0.0005, 0.004, 0.001]


def payoff(cost, mean=0.3, sd=1.0, noise_sd=2.0):
    return meu.Problem(meu.Normal(mean, sd, noise_sd), meu.MeanPayoff(), cost)


def test_known_values():
    curve = FIXED.solve(payoff(0.01, 1, 1, 1)).evsi_curve([10, 100])
    assert curve == pytest.approx([0.0723251203, 0.0821176056], abs=1e-10)
    sd = 0.5  # after 3 draws
    values = [-2 * sd**2, -sd * math.sqrt(2 / math.pi), math.erf(0.8 / 2**0.5), 0.1 * math.log(2)]
    for utility, value in zip(ESTIMATES, values, strict=True):
        design = FIXED.solve(meu.Problem(meu.Normal(5, 1, 1), utility, 0.01))
        assert design.curve(3) == pytest.approx(value - 0.03, rel=1e-13)


@pytest.mark.parametrize("z", [0, 3, 5.9, 6.1, 12, 35])
def test_tails(z):
    with mpmath.workdps(50):
        exact = float(mpmath.npdf(z) - z * mpmath.ncdf(-z))
    assert FIXED.solve(payoff(1, z)).evpi == pytest.approx(exact, rel=1e-12, abs=0)


@settings(max_examples=150, deadline=None)
@given(
    st.floats(-3, 3),
    st.floats(0.1, 8),
    st.floats(-4, -0.5),
    st.sampled_from([meu.MeanPayoff(), meu.MeanPayoff(1), *ESTIMATES]),
    st.sampled_from([float, lambda c: meu.LinearCost(c, c / 9), lambda c: [c, 9 * c, 0] * 30]),
    st.sampled_from([None, 0, 3, 40]),
)
def test_fixed_size_is_the_best_of_all(mean, noise_sd, power, utility, cost, horizon):
    problem = meu.Problem(meu.Normal(mean, 1, noise_sd), utility, cost(10**power))
    design = meu.FixedSampleSolver(horizon).solve(problem)
    curve = design.curve(range(5000 if design.horizon is None else design.horizon + 1))
    assert design.value == pytest.approx(curve.max(), abs=1e-13)
    near = np.flatnonzero(curve >= design.value - 0.00123)
    assert design.near_optimal(0.00123) == range(near[0], near[-1] + 1)
    if utility in ESTIMATES:
        policy = meu.SequentialSolver(horizon).solve(problem)
        assert policy.value == pytest.approx(design.value, abs=1e-13)
        assert max(policy.action_values(0).values()) == pytest.approx(design.value, abs=1e-13)


def test_many_costs_and_tiny_ones():
    costs = [1e-20, 1e-4, 1e-2, 1]
    sizes = FIXED.solve_costs(meu.Normal(0.3, 1, 2), meu.MeanPayoff(), costs).n
    assert sizes.tolist() == [FIXED.solve(payoff(cost)).n for cost in costs]
    assert sizes[0] == pytest.approx(math.sqrt(2 * mpmath.npdf(0.3) / 1e-20), rel=1e-8)


@pytest.mark.parametrize("lookahead", [None, 1, 3])
@pytest.mark.parametrize("costs", [[0.01] * 20, UNEVEN])
def test_against_the_oracle(costs, lookahead):
    value, centres, rows = normal_oracle.solve(0.3, 1, 2, 0, costs, lookahead)
    policy = (meu.MyopicSolver(lookahead) if lookahead else SEQUENTIAL).solve(payoff(costs))
    # A look-ahead rule's value jumps at its boundary, which the oracle's grid places roughly.
    assert policy.value == pytest.approx(value, abs=1e-5 if lookahead else 2e-8)
    for n, i in itertools.product(range(1, len(costs)), range(35_000, 43_000, 731)):
        mean = (centres[i] * (4 + n) - 4 * 0.3) / n
        assert policy.action_values(n, mean)["draw"] == pytest.approx(rows[n][0][i], abs=5e-8)
        assert policy.should_stop(n, mean) != rows[n][1][i]


@pytest.mark.parametrize(("cost", "noise_sd"), [(1e-2, 1), (1e-3, 10), (1e-4, 1), (1e-6, 0.01)])
def test_stated_error_covers_a_finer_and_deeper_solve(cost, noise_sd, monkeypatch):
    problem = payoff(cost, 0.1, 1, noise_sd)
    policy = SEQUENTIAL.solve(problem)
    rows = policy.boundaries()
    monkeypatch.setattr(normal_strips, "WIDTH", 4.0)
    monkeypatch.setattr(normal_strips, "FADED", 100.0)
    finer = meu.SequentialSolver(tol=1e-12).solve(problem)
    assert abs(policy.value - finer.value) <= policy.approximation.error < 1e-9
    assert rows == pytest.approx(finer.boundaries()[: len(rows)], abs=1e-9)


def test_states_beyond_the_table():
    policy = SEQUENTIAL.solve(payoff(1e-4, 0, 1, 1))
    n, _, high = policy.boundaries(3000)[-1]
    assert n == 3000 > policy.boundaries()[-1, 0]
    restarted = SEQUENTIAL.solve(meu.Problem(policy.posterior(n, high / 2), meu.MeanPayoff(), 1e-4))
    assert policy.action_values(n, high / 2)["draw"] == pytest.approx(restarted.value, rel=1e-10)
    assert [policy.should_stop(n, high * x) for x in (0.999, 1.001)] == [False, True]


@pytest.mark.parametrize("truth", [None, -0.2])
def test_distributions_match_simulation(truth):
    policy = pickle.loads(pickle.dumps(SEQUENTIAL.solve(payoff(0.01))))
    rng, runs = np.random.default_rng(0), 100_000
    means = rng.normal(0.3, 1, runs) if truth is None else np.full(runs, truth)
    sums, sizes = np.zeros(runs), np.zeros(runs)
    for n, low, high in policy.boundaries():
        going = (sizes == n) & (low < sums / max(n, 1)) & (sums / max(n, 1) < high)
        sums[going] += rng.normal(means[going], 2)
        sizes += going
    chances = policy.sample_size_distribution(truth)
    assert chances.sum() == pytest.approx(1, abs=1e-12)
    seen = np.bincount(sizes.astype(int), minlength=len(chances)) / runs
    assert chances == pytest.approx(seen, abs=0.005)
    assert policy.act_probabilities(truth)["take"] == pytest.approx((sums > -1.2).mean(), abs=0.005)


@pytest.mark.parametrize("switch_cost", [0, 0.02, 1])
@pytest.mark.parametrize("second", [(0, 1, 2), (1, 3, 1), (-0.5, 0.3, 4)])
def test_best_pair(second, switch_cost):
    options = [meu.Option(meu.Normal(0, 1, 2)), meu.Option(meu.Normal(*second))]
    design = FIXED.solve(meu.Choice(options, 0.002, switch_cost))
    values = design.curve(list(itertools.product(range(120), repeat=2)))
    assert design.value == pytest.approx(values.max(), abs=1e-14)
    assert design.curve(design.n) == pytest.approx(design.value)
    mean, sd, noise_sd = second
    spread = math.sqrt(1 - 1 / (1 + 5 / 4) + sd**2 - 1 / (1 / sd**2 + 7 / noise_sd**2))
    best = mean * mpmath.ncdf(mean / spread) + spread * mpmath.npdf(mean / spread)
    assert design.curve((5, 7)) == pytest.approx(float(best) - 0.024 - switch_cost)


def test_against_a_sure_option():
    choice = meu.Choice([meu.Option.sure(0), meu.Option(meu.Normal(0.3, 1, 2), name="B")], 0.01)
    policy, plain = SEQUENTIAL.solve(choice), SEQUENTIAL.solve(payoff(0.01))
    assert FIXED.solve(choice).n == (0, FIXED.solve(payoff(0.01)).n)
    assert (policy.next_option((2, 0.1)), policy.decision((0, 0), (9, -4), last="B")) == ("B", 0)
    values = policy.batch_action_values([[(0, 0), (2, 0.1)]])
    assert values.tolist() == [list(plain.action_values(2, 0.1).values())]
    assert policy.outcomes([0, 1]).choices["B"] == pytest.approx(plain.act_probabilities(1)["take"])


def test_monotone():
    report = meu.check_monotone(payoff(0.01))
    assert (report.is_monotone, report.myopic_is_optimal) == (False, False)
    rule = meu.MyopicSolver().solve(payoff(0.01))
    assert rule.should_stop(*report.witness.state)
    assert not rule.should_stop(*report.witness.next_state)
    for cost, holds in ((0.01, True), (UNEVEN, False)):
        report = meu.check_monotone(meu.Problem(meu.Normal(0, 1, 2), meu.QuadraticLoss(), cost))
        assert (report.is_monotone, report.myopic_is_optimal) == (holds, holds)


def test_refusals():
    normal = meu.Normal(0, 1, 1)
    with pytest.raises(ValueError, match="noise_sd must be finite and above 0"):
        meu.Normal(0, 1, 0)
    with pytest.raises(TypeError, match="success and failure must not"):
        meu.Option(normal, 1, 0)
    with pytest.raises(ValueError, match="acts must be None"):
        meu.Problem(normal, meu.QuadraticLoss(acts=[0, 1]), 0.1)
    with pytest.raises(meu.ProblemTooLarge, match="raise the cost"):
        SEQUENTIAL.solve(payoff(1e-14))
