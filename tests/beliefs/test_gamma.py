"""Gamma, against sums and integrals from SciPy."""

import functools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from scipy.special import digamma, gammaincinv, gammaln

import meu

TAKE = meu.Problem(meu.Gamma(3, 1), meu.MeanPayoff(3), cost=0.01)


def plain_value(shape, rate, stop, cost, horizon, size=1):
    """`stop` takes the posterior."""

    @functools.cache
    def value(n, total):
        a, b = shape + total, rate + n
        now = stop(a, b)
        if n + size > horizon:
            return now
        counts = np.arange(stats.nbinom.isf(1e-14, a, b / (b + size)) + 1).astype(int)
        later = [value(n + size, total + k) for k in counts.tolist()]
        return max(now, stats.nbinom.pmf(counts, a, b / (b + size)) @ later - size * cost)

    return value(0, 0)


def test_reference_values():
    policy = meu.SequentialSolver(40).solve(TAKE)
    assert policy.value == pytest.approx(3.594302060171204, abs=1e-12)
    design = meu.FixedSampleSolver().solve(TAKE)
    assert (design.n, design.value) == (5, pytest.approx(3.5629961199004816, abs=1e-12))
    assert design.evpi == pytest.approx(3 * stats.poisson.pmf(3, 3), abs=1e-10)


def test_no_horizon_is_needed():
    problem = TAKE.with_changes(cost=0.03)
    free, capped = meu.SequentialSolver().solve(problem), meu.SequentialSolver(60).solve(problem)
    assert free.value == pytest.approx(capped.value, abs=1e-8)
    assert free.bounds[1] - free.bounds[0] < 1e-8


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(0.2, 9), st.floats(1, 4), st.floats(0.6, 1.5), st.integers(1, 3))
def test_against_a_plain_recursion(shape, rate, share, size):
    outside = share * shape / rate
    problem = meu.Problem(meu.Gamma(shape, rate), meu.MeanPayoff(outside), cost=0.004)
    found = meu.SequentialSolver(2 * size, looks=size).solve(problem).value
    wanted = plain_value(shape, rate, lambda a, b: max(a / b, outside), 0.004, 2 * size, size)
    assert found == pytest.approx(wanted, abs=1e-10)
    assert meu.MyopicSolver(1, 2 * size, looks=size).solve(problem).value <= found + 1e-12


def inside(act, mean):
    return act * (2000 * (1.7001 < mean < 1.7009) + (mean > 2.5) - 0.7)


def mean_inside(a, b):
    cdf = stats.gamma.cdf([1.7001, 1.7009, 2.5], a, scale=1 / b)
    return max(0, 2000 * (cdf[1] - cdf[0]) + 0.3 - cdf[2])


def absolute(a, b):
    lower_half = integrate.quad(lambda p: gammaincinv(a, p), 0, 0.5, epsabs=1e-11)[0]
    return (2 * lower_half - a) / b


def window(a, b):
    def missed(x):
        return -np.diff(stats.gamma.cdf([x, x + 1], a, scale=1 / b))[0]

    if a <= 1:
        return -missed(0)
    span = max((a - 1) / b - 1, 0), (a - 1) / b
    found = optimize.minimize_scalar(missed, bounds=span, options={"xatol": 1e-9})
    return -found.fun


def divergence(a, b, shape, rate):
    logs = shape * np.log(rate) - gammaln(shape) + (shape - 1) * (digamma(a) - np.log(b))
    return -stats.gamma.entropy(a, scale=1 / b) - logs + rate * a / b


@pytest.mark.parametrize("shape", [0.3, 4])
@pytest.mark.parametrize(
    ("utility", "stop"),
    [
        (meu.CustomUtility(inside, [0, 1], [1.7001, 1.7009]), mean_inside),
        (meu.QuadraticLoss(), lambda a, b: -a / b**2),
        (meu.QuadraticLoss(acts=[1, 3]), lambda a, b: -a / b**2 - (abs(a / b - 2) - 1) ** 2),
        (meu.AbsoluteLoss(), absolute),
        (meu.Window(0.5), window),
        (meu.LogScore(), None),
        (meu.MeanPayoff(1, meu.PowerUtility(0.5)), None),
    ],
)
def test_utilities(shape, utility, stop):
    if isinstance(utility, meu.LogScore):
        stop = functools.partial(divergence, shape=shape, rate=3)
    elif stop is None:

        def stop(a, b):
            return max(1, stats.nbinom.pmf(np.arange(200), a, b / (b + 1)) @ np.arange(200) ** 0.5)

    problem = meu.Problem(meu.Gamma(shape, 3), utility, cost=1e-4)
    wanted = pytest.approx(plain_value(shape, 3, stop, 1e-4, 2, 2), abs=1e-8)
    assert meu.SequentialSolver(looks=[2]).solve(problem).value == wanted
    assert meu.FixedSampleSolver(2, looks=2).solve(problem).value == wanted


def test_a_truth_and_an_episode():
    policy = meu.SequentialSolver(looks=[4]).solve(TAKE)
    assert policy.act_probabilities(mean=3.5)["take"] == pytest.approx(stats.poisson.sf(12, 14))
    run = policy.start()
    for count in (2, 7, 0, 4):
        assert not run.should_stop()
        run.observe(count)
    assert (run.should_stop(), run.decision, run.posterior) == (True, "take", meu.Gamma(16, 5))
    for bad in (-1, 2.5):
        with pytest.raises(ValueError, match="draw 1"):
            policy.start().observe(bad)


def test_an_option():
    options = [meu.Option(meu.Gamma(3, 1)), meu.Option(meu.Gamma(5, 2))]
    choice = meu.Choice(options, cost=0.01)
    k = np.arange(150)
    chances = np.outer(stats.nbinom.pmf(k, 3, 1 / 3), stats.nbinom.pmf(k, 5, 2 / 4))
    wanted = (chances * np.maximum.outer((3 + k) / 3, (5 + k) / 4)).sum() - 0.04
    assert meu.SequentialSolver(looks=[2]).solve(choice).value == pytest.approx(wanted, abs=1e-11)
    laws = stats.gamma(3), stats.gamma(5, scale=0.5)
    best = integrate.quad(lambda x: 1 - laws[0].cdf(x) * laws[1].cdf(x), 0, 60)[0]
    design = meu.FixedSampleSolver().solve(choice)
    assert abs(design.evpi - (best - 3)) <= design.evpi_error < 1e-3


@pytest.mark.parametrize(
    "utility", [TAKE.utility, meu.Window(0.5), meu.CustomUtility(inside, [0, 1], [1.7001, 1.7009])]
)
def test_saving(utility, tmp_path):
    policy = meu.SequentialSolver(4).solve(TAKE.with_changes(utility=utility))
    policy.save(tmp_path / "policy.meu")
    policy.export(tmp_path / "policy.csv")
    for twin in (meu.load(tmp_path / "policy.meu"), pickle.loads(pickle.dumps(policy))):
        assert (twin.value, twin.approximation) == (policy.value, policy.approximation)
        assert twin.boundaries().tolist() == policy.boundaries().tolist()
        assert twin.action_values(3, 31) == pytest.approx(policy.action_values(3, 31))


def test_refusals():
    with pytest.raises(ValueError, match="rate must be"):
        meu.Gamma(1, 0)
    with pytest.raises(ValueError, match="total must be 0"):
        meu.Gamma(1, 1).update(0, 2)
    with pytest.raises(TypeError, match="finitely many states"):
        TAKE.with_changes(utility=meu.UtilityMatrix([[0, 1]]))
    with pytest.raises(ValueError, match="outcomes of 1 and 0"):
        TAKE.with_changes(utility=meu.TakeOrLeave(1, 0))
    with pytest.raises(ValueError, match="grow so fast"):
        TAKE.with_changes(utility=meu.MeanPayoff(3, lambda x: 2.0**x))


def test_the_log_score_has_bounds_that_meet_under_a_rising_cost():
    problem = meu.Problem(meu.Gamma(3, 6), meu.LogScore(), meu.LinearCost(0.005, 0.005))
    low, high = meu.SequentialSolver().solve(problem).bounds
    assert (low, high) == pytest.approx([meu.SequentialSolver(35).solve(problem).value] * 2)
