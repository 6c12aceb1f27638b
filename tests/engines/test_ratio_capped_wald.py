import math
import struct
from pathlib import Path

import numpy as np
import pytest
import sprt_oracle as oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

import meu

RARE = stats.bernoulli(0.04), stats.bernoulli(0.10)
COINS = stats.bernoulli(0.3), stats.bernoulli(0.7)


def cuts(test):
    """Log ratios by stage, from the public cut-offs, which include a tie."""
    lows, highs = special.logit(test.boundaries()).T - special.logit(test.prior)
    return lows + 1e-9, np.append(highs[:-1] - 1e-9, lows[-1] + 1e-9)


def test_rare_events():
    test = meu.wald_sprt(*RARE, alpha=0.04, beta=0.2, horizon=75)
    type1, power = (oracle.counted_run(0.04, 0.1, p, *cuts(test))[0] for p in (0.04, 0.1))
    assert (test.type1_error, test.power) == approx((type1, power), abs=1e-12)
    assert (type1, power) == approx((0.032506, 0.618922), abs=1e-6)
    assert f"The power is {power:.4g}, short of the 0.8" in repr(test)
    assert test.lower_ratio == approx(0.05) and test.approximation is None


@settings(max_examples=60)
@given(
    st.floats(0.02, 0.98),
    st.floats(0.02, 0.98),
    st.floats(0.001, 0.3),
    st.floats(0.01, 0.6),
    st.integers(1, 80),
    st.floats(0.1, 0.9),
)
def test_no_higher_cut_holds_alpha(p0, p1, alpha, beta, horizon, prior):
    p1 = p1 if abs(p1 - p0) > 0.01 else p0 / 2
    pair = stats.bernoulli(p0), stats.bernoulli(p1)
    test = meu.wald_sprt(*pair, alpha, beta, horizon=horizon, prior=prior)
    lows, highs = cuts(test)
    type1, power = (oracle.counted_run(p0, p1, p, lows, highs)[0] for p in (p0, p1))
    assert (test.type1_error, test.power) == approx((type1, power), abs=1e-11)
    assert test.type1_error <= alpha
    ones = np.arange(horizon + 1)
    ends = ones * math.log(p0 / p1) + (horizon - ones) * math.log((1 - p0) / (1 - p1))
    higher = ends[(ends > lows[-1]) & (ends < highs[0] - 0.01)]
    if power < 1 - beta - 1e-9 and len(higher):
        lows[-1] = highs[-1] = higher.min() + 1e-9
        more = oracle.counted_run(p0, p1, p0, lows, highs)[0]
        assert more > alpha or more == approx(type1, abs=1e-11)


def test_one_normal_draw_is_the_z_test():
    test = meu.wald_sprt(stats.norm(0), stats.norm(1), 0.05, 0.05, horizon=1)
    type1 = stats.norm.sf(0.5 - math.log(test.final_ratio))
    assert 0.0495 < type1 <= 0.05
    assert test.type1_error == approx(type1, abs=test.errors["type1_error"])
    assert test.power == approx(stats.norm.sf(stats.norm.isf(0.05) - 1), abs=2e-3)


def test_the_lower_cut_off_falls_if_the_earlier_draws_exceed_alpha():
    test = meu.wald_sprt(stats.uniform(0, 1), stats.uniform(0, 0.5), 0.2, 0.6, horizon=9)
    assert test.lower_ratio < 0.5 and test.type1_error == approx(1 / 8) and test.power == approx(1)


@pytest.mark.parametrize(
    "pair",
    [
        (stats.norm(0, 1), stats.norm(0, 1.5)),
        (stats.cauchy(0), stats.cauchy(1)),
        (stats.laplace(0), stats.laplace(0.5)),
        (stats.expon(0, 1), stats.expon(0.1, 1.5)),
        (stats.poisson(3), stats.poisson(4)),
        (stats.poisson(3), stats.geom(0.3)),
        (stats.norm(), stats.norm()),
    ],
)
def test_every_kind_of_hypothesis(pair):
    test = meu.wald_sprt(*pair, 0.05, 0.1, horizon=6)
    assert test.type1_error + test.errors.get("type1_error", 0) <= 0.05 + 1e-13
    for truth, chance in zip(pair, (test.type1_error, test.power), strict=True):
        accepts, _ = oracle.simulate(*pair, truth, *cuts(test), 40_000, np.random.default_rng(1))
        assert accepts.mean() == approx(chance, abs=4 * accepts.std() / 200 + 1e-4)


def test_no_draw_accepts_h0():
    test = meu.wald_sprt(*COINS, 0.05, 0.05, horizon=0)
    assert (test.type1_error, test.power, test.start().decision) == (0, 0, "H0")


@pytest.mark.parametrize(("horizon", "version"), [(0, 2), (3, 2), (101, 1), (None, 1)])
def test_only_a_moved_cut_needs_format_2(horizon, version, tmp_path):
    test = meu.wald_sprt(*COINS, 0.05, 0.05, horizon=horizon, prior=0.3)
    test.save(path := tmp_path / "test.meu")
    assert struct.unpack_from("<Q", path.read_bytes(), 8) == (version,)
    assert repr(meu.load(path)) == repr(test)


def test_episodes_of_a_saved_test_hold_alpha(tmp_path):
    meu.wald_sprt(*COINS, 0.05, 0.05, horizon=3).save(tmp_path / "test.meu")
    run = meu.load(tmp_path / "test.meu").start()
    for draws, decision in [((1, 1, 1), "H1"), ((1, 1, 0), "H0")]:
        run.reset()
        for x in draws:
            run.observe(x)
        assert (run.should_stop(), run.decision) == (True, decision)


def test_a_format_1_file_keeps_its_cut_and_says_what_that_costs():
    test = meu.load(Path(__file__).parents[1] / "storage" / "format1" / "wald-test.meu")
    assert (test.final_ratio, test.decision(0.5, 9), test.decision(0.51, 9)) == (1, "H1", "H0")
    assert test.type1_error == approx(oracle.counted_run(0.3, 0.7, 0.3, *cuts(test))[0])
    assert "The type 1 error is above alpha=0.05" in repr(test)
