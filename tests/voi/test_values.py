import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import voi_oracle as oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from meu import voi

CHEMO = Path(__file__).parents[3] / "shared" / "data" / "chemo"


def against_zero(inputs, gain):
    return voi.PSA(inputs, np.column_stack((0 * gain, gain)))


def linear(seed, rows=1500, mean=1.0):
    x = np.random.default_rng(seed).normal(size=(rows, 3))
    return against_zero(x, mean + x[:, 0] - 2 * x[:, 1])


def sample_mean(x, n, rng):
    return rng.normal(x, 2 / np.sqrt(n))


def agrees(estimate, truth, slack=0.0):
    return abs(estimate.value - truth) < 3 * estimate.error + slack


@pytest.mark.parametrize(
    ("ask", "sd"),
    [
        (lambda psa, _: psa.evpi, 5**0.5),
        (lambda psa, _: psa.evppi(0), 1),
        (lambda psa, _: psa.evsi(voi.Mean(0, noise_sd=2), 12), 0.75**0.5),
        (lambda psa, k: psa.evsi(voi.Simulator(sample_mean, 1, rng=k + 999), 4), 2**0.5),
    ],
    ids=["evpi", "evppi", "summed", "simulated"],
)
def test_intervals_cover_and_are_no_wider_than_they_need_be(ask, sd):
    found = [ask(linear(seed), seed) for seed in range(150)]
    z = np.array([(x.value - oracle.normal_gain(1, sd)) / x.error for x in found])
    assert np.mean(np.abs(z) < 1.96) > 0.9
    assert 0.8 < z.std() < 1.2 and abs(z.mean()) < 0.3


@pytest.mark.parametrize("mean", [0, 1])
def test_what_does_not_matter_is_worth_nearly_nothing(mean):
    for seed in range(10):
        psa = linear(seed, 10_000, mean)
        for estimate in psa.evppi(2), psa.evsi(voi.Mean(2, noise_sd=0.1), 1000):
            assert estimate.value <= min(0.025 * psa.evpi.value, 2 * estimate.error)


@pytest.mark.parametrize(
    ("size", "effect"),
    [
        (1, lambda x: x**2 - 1.2),
        (1, lambda x: np.sin(3 * x) + 0.2),
        (1, lambda x: np.sign(x - 0.3)),
        (2, lambda x, y: x * y + 0.1),
        (3, lambda x, y, z: x * y * z + 0.1),
        (6, lambda a, b, c, d, e, f: a * b + np.abs(c) * d + e**2 - 1),
    ],
)
def test_curves_and_interactions(size, effect):
    rng = np.random.default_rng(size)
    x = rng.normal(size=(size, 8000))
    estimate = against_zero(x.T, effect(*x) + rng.normal(size=8000)).evppi(range(size))
    known = effect(*rng.normal(size=(size, 400_000)))
    assert agrees(estimate, oracle.gain(np.column_stack((0 * known, known))))
    assert estimate.error < 0.06 * estimate.value


def test_skewed_discrete_constant_and_repeated_parameters():
    rng = np.random.default_rng(0)
    z, switch, noise = (
        rng.normal(size=20_000),
        rng.integers(2, size=20_000),
        rng.normal(size=20_000),
    )
    inputs = {"skewed": np.exp(3 * z), "z": z, "twin": 2 * z, "switch": switch, "fixed": 0 * z + 5}
    psa = against_zero(inputs | {"floored": np.maximum(z, 0)}, z + 2 * switch - 1.2 + noise)
    for names in ["skewed"], ["z", "twin"], ["z", "fixed"]:
        assert agrees(psa.evppi(names), oracle.normal_gain(0.2, 1))
    assert agrees(psa.evppi("switch"), 0.4)
    assert agrees(psa.evppi("floored"), oracle.normal_gain(0.2, 1))
    assert psa.evppi("fixed").value == psa.evsi(voi.Counts("fixed"), 9).value == 0
    assert next(iter(psa.ranking())) == "switch" and list(psa.ranking())[-1] == "fixed"


def three_acts(p, rate, u):
    return 0 * (p + rate + u) + 1.4, 9 * p**2 * np.exp(u), 2 * np.sqrt(rate) * (1 - p) + u**2 - 0.6


@pytest.mark.parametrize("question", ["p", "p and rate", "binomial", "counts", "mean"])
def test_against_nested_simulation(question):
    rng = np.random.default_rng(5)

    def prior(shape):
        return {
            "p": rng.beta(4, 8, shape),
            "rate": rng.gamma(3, 1 / 1.5, shape),
            "u": rng.normal(0, 0.5, shape),
        }

    def posterior(outer, inner):
        true, shape = prior((outer, 1)), (outer, inner)
        later = prior((1, inner)) | {"u": stats.norm.ppf((np.arange(inner) + 0.5) / inner, 0, 0.5)}
        if question == "binomial":
            seen = rng.binomial(15, true["p"])
            return later | {"p": rng.beta(4 + seen, 23 - seen, shape)}
        if question == "counts":
            seen = rng.poisson(6 * true["rate"])
            return later | {"rate": rng.gamma(3 + seen, 1 / 7.5, shape)}
        if question == "mean":
            seen = rng.normal(true["u"], 0.5)
            return later | {"u": rng.normal(seen / 2, 0.125**0.5, shape)}
        return later | {name: true[name] for name in question.split(" and ")}

    inputs = prior(20_000)
    psa = voi.PSA(inputs, np.column_stack(three_acts(**inputs)))
    studies = {
        "binomial": (voi.Binomial("p"), 15),
        "counts": (voi.Counts("rate", exposure=2), 3),
        "mean": (voi.Mean("u", noise_sd=1), 4),
    }
    estimate = (
        psa.evsi(*studies[question]) if question in studies else psa.evppi(question.split(" and "))
    )
    runs = [oracle.nested(three_acts, posterior, 250, 800) for _ in range(16)]
    assert agrees(estimate, np.mean(runs), 3 * stats.sem(runs))
    assert estimate.error + stats.sem(runs) < 0.12 * estimate.value


@pytest.mark.parametrize("kind", [voi.Binomial, voi.Counts])
@pytest.mark.parametrize("arms", [1, 2, 3])
def test_sums_over_few_values_are_exact(kind, arms):
    rng = np.random.default_rng(arms)
    rates = rng.choice([0, 0.2, 0.5, 1], (arms, 400))
    benefits = np.column_stack((0 * rates[0] + 0.45, rates[0], rates[-1] ** 2 + 0.1))
    totals = np.arange(3 if kind is voi.Binomial else 15)[:, None]
    each = [stats.binom(2, x) if kind is voi.Binomial else stats.poisson(2 * x) for x in rates]
    expected = oracle.summed(benefits, [x.pmf(totals) for x in each])
    assert voi.PSA(rates.T, benefits).evsi(kind(range(arms)), 2).value == pytest.approx(expected)


@pytest.mark.parametrize("n", [1500, 10**5, 10**7])
@pytest.mark.parametrize("kind", [voi.Binomial, voi.Counts])
def test_large_studies(kind, n):
    """The prior is about as wide as the study's noise, which is nearly normal."""
    z = stats.norm.ppf((np.arange(5000) + 0.5) / 5000)
    noise = np.sqrt((0.25 if kind is voi.Binomial else 0.5) / n)
    value = against_zero(0.5 + noise * z, z + 0.3).evsi(kind(0), n).value
    assert value == pytest.approx(oracle.normal_gain(0.3, 0.5**0.5), rel=0.006)


@pytest.mark.parametrize(("arms", "loss"), [(2, 0.003), (3, 0.005), (4, 0.015), (5, 0.04)])
def test_what_the_grid_loses_with_several_arms(arms, loss):
    x = stats.norm.ppf(stats.qmc.Sobol(arms, seed=0).random(2**13))
    psa = against_zero(x, 0.3 + x.sum(axis=1) / arms**0.5)
    estimate, truth = (
        psa.evsi(voi.Mean(range(arms), noise_sd=2), 4),
        oracle.normal_gain(0.3, 0.5**0.5),
    )
    assert estimate.value == pytest.approx(truth, rel=loss)
    assert abs(estimate.value - truth) < 1.5 * estimate.error


def test_a_thin_sample_shows_in_the_error():
    """One arm all but names the row, and so seems to tell what the other arm hardly does."""
    for seed in range(10):
        estimate = linear(seed, 300, 0.2).evsi(voi.Mean(0, 2, noise_sd={2: 1e-3, 0: 10}), 4)
        assert estimate.is_thin and "Run more" in repr(estimate)
        assert abs(estimate.value - oracle.normal_gain(0.2, 26**-0.5)) < 2 * estimate.error
    assert not linear(0).evsi(voi.Mean(0, noise_sd=1), 5).is_thin
    assert linear(0, mean=6).evpi.is_thin


def test_more_rows_than_are_held_at_once():
    estimate = linear(3, 60_000).evppi(0)
    assert agrees(estimate, oracle.normal_gain(1, 1))
    assert estimate.error == pytest.approx(linear(3, 15_000).evppi(0).error / 2, rel=0.15)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 2), st.integers(2, 4), st.integers(-60, 60))
def test_invariants(seed, arms, acts, power):
    rng = np.random.default_rng(seed)
    x = rng.beta(*rng.uniform(0.3, 9, 2), (rng.integers(30, 600), 3))
    benefits = np.sin(3 * (x - x.mean(axis=0)) @ rng.normal(size=(3, acts)))
    psa, names = voi.PSA(x, benefits), list(range(arms))
    sizes = [0, 1, 2, 3, 50, 51, 52, 5000, 10**9]
    other = voi.PSA(x, (benefits[:, ::-1] + x[:, 2:]) * 10.0**power)
    for study in voi.Binomial(names), voi.Counts(names), voi.Mean(names, noise_sd=1):
        curve = psa.evsi(study, sizes)
        assert curve.value[0] == 0 and (np.diff(curve.value) >= 0).all()
        assert curve.value[-1] <= psa.evppi(names[::-1]).value <= psa.evpi.value
        scaled = other.evsi(study, sizes[::-1])
        assert scaled.value[::-1] / 10.0**power == pytest.approx(curve.value, rel=1e-4, abs=1e-9)
        assert scaled.error[::-1] / 10.0**power == pytest.approx(curve.error, rel=1e-2, abs=1e-9)


def test_a_simulator_of_several_summaries():
    def both(x, y, n, rng):
        return sample_mean(x, n, rng), sample_mean(y, n, rng)

    psa, study = linear(0, 5000), voi.Simulator(both, 0, 1, arms=2, rng=7)
    curve = psa.evsi(study, [4, 5, 6, 7])
    assert (np.diff(curve.value) >= 0).all() and curve == psa.evsi(study, [4, 5, 6, 7])
    assert agrees(psa.evsi(study, 4), oracle.normal_gain(1, 2.5**0.5))


def test_results_pickle_and_are_immutable():
    psa = linear(0)
    design = psa.design(voi.Mean(0, noise_sd=2), 1, population=1e4)
    for result in psa, psa.evpi, psa.ranking(), design, design.study:
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        with pytest.raises(AttributeError, match="immutable"):
            result.value = 0


@pytest.mark.skipif(not CHEMO.is_dir(), reason="the published model is not in ../shared")
def test_chemotherapy():
    inputs, benefits = (pd.read_csv(CHEMO / f"{x}.csv.gz") for x in ("inputs", "net-benefit"))
    psa, rate = voi.PSA(inputs, benefits), "p_side_effects_t2"
    assert psa.evpi.value == pytest.approx(368.605096226)
    assert psa.evppi(rate).value == pytest.approx(262.1, rel=0.005)
    assert psa.evsi(voi.Binomial(rate), [100, 1000]).value == pytest.approx([222.4, 257], rel=0.005)
    two_arms = voi.Binomial(rate, "p_side_effects_t1")
    assert psa.evsi(two_arms, 100).value == pytest.approx(242.6, rel=0.005)

    # R's voi is quoted at 323.8 for this pair, but a plain rule gains 333 on rows it has not seen.
    pair = [rate, "logor_side_effects"]
    x, y = np.column_stack((np.ones(len(inputs)), inputs[pair])), benefits.to_numpy()
    chosen = np.empty(len(y), int)
    for half in 0, 1:
        slopes = np.linalg.lstsq(x[half::2], y[half::2], rcond=None)[0]
        chosen[1 - half :: 2] = (x[1 - half :: 2] @ slopes).argmax(axis=1)
    held_out = y[np.arange(len(y)), chosen].mean() - psa.value_now
    assert psa.evppi(pair).value == pytest.approx(held_out, rel=0.005)
