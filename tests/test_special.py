import pickle
from itertools import product

import numpy as np
import pytest
import special_accuracy as accuracy
import special_reference as reference
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from meu import _core, special

METHODS = ["pmf", "logpmf", "cdf", "sf"]
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
shapes = st.floats(-8, 18).map(lambda x: 10**x)
counts = st.floats(0, 9).map(lambda x: int(10**x))


def close(expected, rel=1e-12):
    return pytest.approx(float(expected), rel=rel, abs=1e-300)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("betabinom_logpmf", (3, 10, 2, 3), -1.93894147973922),
        ("betabinom_logpmf", (0, 1000, 1e-8, 1e-8), -0.6931472554046537),
        ("betabinom_logpmf", (200, 5000, 0.001, 1), -12.20929412102877),
        ("betabinom_logpmf", (500, 1000, 5e18, 5e18), -3.6799189920941293),
        ("betabinom_logpmf", (400020000, 10**9, 2e12, 3e12), -11.400283668853872),
        ("betabinom_logpmf", (10**9, 10**9, 0.5, 0.5), -10.933997861522906),
        ("betabinom_pmf", (200, 5000, 0.001, 1), 4.98391853943e-6),
        ("betabinom_sf", (90, 100, 2, 200), 2.602732923872e-65),
        ("beta_kl", (5, 10, 2, 3), 0.2635877346757781),
        ("beta_kl", (1e9 + 1, 1e9, 1e9, 1e9), 2.499999999375e-10),
        ("beta_kl", (2e9, 2e9, 1e9, 1e9), 0.09657359031122266),
        ("beta_kl", (1e-6, 7, 1e-6, 1), 1.5287282571413387e-06),
        ("beta_kl", (1e6, 3e6, 0.5, 0.5), 7.326693839964629),
        ("expected_information", (10, 2, 3), 0.5412417113518728),
        ("expected_information", (1000, 0.5, 0.5), 3.1961720808409355),
        ("expected_information", (50, 1e8, 1e8), 1.249999843750026e-07),
    ],
)
def test_known_values(name, arguments, expected):
    assert getattr(special, name)(*arguments) == close(expected)


@pytest.mark.parametrize(
    ("measure", "count", "budget"),
    [
        (accuracy.logpmf_error, 1000, 1e-13),
        (accuracy.kl_error, 1500, 1e-10),
        (accuracy.row_error, 200, 5e-12),
        (accuracy.tail_error, 12, 5e-12),
        (accuracy.information_error, 4, 1e-12),
        (accuracy.increment_error, 4, 1e-12),
    ],
)
def test_random_problems_against_mpmath(measure, count, budget):
    error, case = accuracy.worst(measure, count, seed=1)
    assert error < budget, case


@pytest.mark.parametrize(
    "case",
    [
        (3, 1000, 1e-8, 1e-3),  # the short side holds nearly everything
        (0, 10**9, 1e-8, 5),
        (10**9 - 2, 10**9, 0.3, 1e-8),
        (400_400_000, 10**9, 2e12, 3e12),
    ],
)
def test_both_tails_keep_relative_accuracy(case):
    assert special.betabinom_cdf(*case) == close(reference.cdf(*case))
    assert special.betabinom_sf(*case) == close(reference.sf(*case))


@pytest.mark.parametrize(("a", "b"), [(1e-8, 1e18), (1e-8, 1e-8), (1e-8, 1e-4), (1e18, 3e17)])
@pytest.mark.parametrize("n", [0, 1, 2, 20])
def test_tiny_information_keeps_relative_accuracy(n, a, b):
    assert special.expected_information(n, a, b) == close(reference.expected_information(n, a, b))
    assert _core.information_increment(n, a, b) == close(reference.information_increment(n, a, b))


@pytest.mark.parametrize("n", [511, 512, 513, 514, 8192, 8193, 8195, 10**5, 10**9, 2**53 - 1])
def test_flat_prior_has_closed_forms(n):
    k = np.array([0, 1, n // 3, n // 2, n - 1])
    assert_allclose(special.betabinom_cdf(k, n, 1, 1), (k + 1) / (n + 1), rtol=1e-13)
    assert_allclose(special.betabinom_sf(k, n, 1, 1), (n - k) / (n + 1), rtol=1e-13)
    mp = reference.mp
    log_choose = mp.loggamma(n + 1) - 2 * mp.log(mp.barnesg(n + 2)) / (n + 1)
    assert special.expected_information(n, 1, 1) == close(
        mp.log(n + 1) + log_choose - mp.mpf(n) / 2
    )


@pytest.mark.parametrize("method", METHODS)
def test_edge_cases_match_scipy(method):
    odd = [-1, 0, np.inf, -np.inf, np.nan]
    grid = product([*odd, -0.5, 0.5, 2, 2.5, 5, 5.5, 6], [*odd, 1, 2.5, 5], [*odd, 0.5], [*odd, 3])
    arguments = np.array(list(grid)).T
    with np.errstate(all="ignore"):
        expected = getattr(stats.betabinom, method)(*arguments)
    with np.errstate(all="raise"):
        actual = getattr(special, f"betabinom_{method}")(*arguments)
    assert_allclose(actual, expected, rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64, np.float32, np.float64])
def test_broadcasting_and_types_match_scipy(method, dtype):
    ours, theirs = getattr(special, f"betabinom_{method}"), getattr(stats.betabinom, method)
    k = np.arange(12, dtype=dtype)[::2, None, None]
    for arguments in [
        (k, np.array([[4], [9]], dtype), [0.5, 2, 30], 1.5),
        (dtype(2), dtype(7), 2, 3),
        (k[:0], 7, 2, 3),
    ]:
        actual, expected = ours(*arguments), theirs(*arguments)
        assert type(actual) is type(expected)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        assert_allclose(actual, expected, rtol=1e-5 if dtype is np.float32 else 1e-11)


@pytest.mark.parametrize("name", special.__all__)
def test_public_functions_are_documented_picklable_ufuncs(name):
    function = getattr(special, name)
    assert isinstance(function, np.ufunc)
    assert "NaN unless" in function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("bad", [0, -1, np.inf, np.nan])
def test_bad_shapes_give_nan(bad):
    assert np.isnan(special.beta_kl(*np.where(np.eye(4), bad, 2))).all()
    assert np.isnan(special.expected_information(3, [bad, 1], [1, bad])).all()
    assert np.isnan(_core.betabinom_row(3, bad, 1)).all()


def test_bad_counts_give_nan():
    n = [-1, 2.5, np.inf, np.nan, 1e17]
    assert np.isnan(special.expected_information(n, 2, 3)).all()
    assert np.isnan(_core.information_increment(n, 2, 3)).all()
    assert np.isnan(special.betabinom_cdf(5e16, 1e17, 2, 3))


def test_extreme_shapes_give_numbers_and_no_warnings():
    a, b, c, d = 10 ** np.random.default_rng(0).uniform(-300, 300, (4, 2000))
    with np.errstate(all="raise"):
        total = special.betabinom_pmf(np.arange(6)[:, None], 5, a, b)
        assert (special.expected_information(5, a, b) >= 0).all()
        assert (special.beta_kl(a, b, c, d) >= 0).all()
    assert_allclose(total.sum(axis=0), 1, rtol=1e-12)


@seeded
@given(st.integers(0, 30_000), shapes, shapes)
def test_rows_and_tails_agree_with_the_pmf(n, a, b):
    row = _core.betabinom_row(n, a, b)
    assert_allclose(row, special.betabinom_pmf(np.arange(n + 1), n, a, b), rtol=1e-11, atol=1e-300)
    assert row.sum() == close(1)
    for k in (0, n // 3, int(n * a / (a + b))):
        assert special.betabinom_cdf(k, n, a, b) == close(row[: k + 1].sum(), rel=1e-11)
        assert special.betabinom_sf(k, n, a, b) == close(row[k + 1 :].sum(), rel=1e-11)


@seeded
@given(counts, shapes, shapes)
def test_information_is_concave_and_rises_by_its_increment(n, a, b):
    before, after = special.expected_information([n, n + 1], a, b)
    previous, increment = _core.information_increment([n - 1, n], a, b)
    assert 0 < increment <= previous * (1 + 1e-12)
    assert before + increment == close(after)


@seeded
@given(shapes, shapes, shapes, shapes)
def test_kl_is_zero_at_equality_and_blind_to_labels(a1, b1, a2, b2):
    assert special.beta_kl(a1, b1, a1, b1) == 0
    assert special.beta_kl(a1, b1, a2, b2) == close(special.beta_kl(b1, a1, b2, a2), rel=1e-10)


@pytest.mark.parametrize("rate", [0, 1e-300, 1e-9, 0.3, 0.5, 1 - 1e-12, 1])
@pytest.mark.parametrize("n", [0, 1, 7, 3000])
def test_binomial_against_mpmath(n, rate):
    k = np.unique(np.linspace(0, n, 31).astype(int))
    expected = [float(reference.binomial_pmf(int(i), n, rate)) for i in k]
    row = _core.binomial_mixture_row(n, np.array([rate], float), np.ones(1))
    assert_allclose(_core.binomial_pmf(k, n, rate), expected, rtol=5e-12, atol=1e-300)
    assert_allclose(row[k], expected, rtol=5e-12, atol=1e-300)


def test_binomial_mixture_weighs_its_rows():
    rates, weights = np.array([0, 0.2, 0.5, 0.9, 1]), np.array([0.1, 0.3, 0, 0.4, 0.2])
    expected = stats.binom.pmf(np.arange(41)[:, None], 40, rates) @ weights
    assert_allclose(_core.binomial_mixture_row(40, rates, weights), expected, rtol=1e-12)


def test_rows_refuse_bad_input():
    with pytest.raises(ValueError, match=r"n must be .* got -1"):
        _core.betabinom_row(-1, 1, 1)
    with pytest.raises(ValueError, match="one entry per rate"):
        _core.binomial_mixture_row(3, np.ones(2), np.ones(3))
    with pytest.raises(TypeError, match="float64"):
        _core.binomial_mixture_row(3, np.ones(2, int), np.ones(2))
