"""The Beta distribution's tails, quantiles and best estimates."""

import itertools
import math
from pathlib import Path

import beta_reference
import beta_series
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

from meu import _core

# Powers of ten; the kernels change method around 1 and 10.
REGIMES = {"tiny": (-8, -1), "small": (-1, 1), "mid": (0.8, 2), "large": (2, 6), "huge": (6, 18)}
EXTREMES = [1e-8, 1e-3, 0.5, 1 - 2**-53, 1, 1 + 2**-52, 1.001, 2, 9.9, 10, 20, 1e3, 1e9, 1e16, 1e18]

every_regime = pytest.mark.parametrize(
    "regimes", list(itertools.combinations_with_replacement(REGIMES, 2)), ids="-".join
)
quick = settings(derandomize=True, deadline=None, max_examples=150)
shapes = st.floats(-8, 18).map(lambda power: 10**power)


def arrays(*values):
    return [np.array(v, dtype=float).ravel() for v in np.broadcast_arrays(*values)]


def cases(regimes, count):
    """Shapes in both orders, with their standard deviation and a source of further draws."""
    rng = np.random.default_rng(0)
    for i in range(count):
        a, b = [10 ** rng.uniform(*REGIMES[name]) for name in regimes][:: (-1) ** i]
        yield a, b, math.sqrt(a * b / (a + b + 1)) / (a + b), rng


def assert_mass(found, exact):
    # A mass of exp(-D) inherits the rounding of D.
    exact = float(exact)
    budget = 2e-14 * max(1, -math.log(max(exact, 1e-300)))
    assert_allclose(found, exact, rtol=budget, atol=1e-290)


@every_regime
def test_tails_match_mpmath(regimes):
    for a, b, sd, rng in cases(regimes, 8):
        mean, switch = a / (a + b), (a + 1) / (a + b + 2)
        for x in (mean + 3 * sd * rng.normal(), switch * rng.uniform(0.5, 1.5), rng.uniform()):
            found = _core.beta_tails(*arrays(x, a, b))[:2]
            for tail, exact in zip(found, beta_reference.tails(x, a, b), strict=True):
                assert_mass(tail, exact)


def test_tails_and_quantiles_match_scipy():
    rng = np.random.default_rng(1)
    a, b = 10 ** rng.uniform(-1, 3, (2, 5000))
    p = rng.uniform(size=a.size)
    x = special.betaincinv(a, b, p)
    lower, upper, slope = _core.beta_tails(x, a, b)
    log_slope = special.xlogy(a, x) + special.xlog1py(b, -x) - special.betaln(a, b)
    assert_allclose(slope, np.exp(log_slope), rtol=1e-10)
    assert_allclose(_core.beta_quantiles(p, a, b), x, rtol=1e-10)
    assert_allclose(lower, special.betainc(a, b, x), rtol=1e-10)
    assert_allclose(upper, stats.beta.sf(x, a, b), rtol=1e-10)


def test_ends_of_the_support():
    lower, upper, _ = _core.beta_tails(*arrays([-np.inf, -1, 0, 1, 2, np.inf], 0.5, 3))
    assert_array_equal(lower, [0, 0, 0, 1, 1, 1])
    assert_array_equal(upper, 1 - lower)
    assert_array_equal(_core.beta_quantiles(*arrays([0, 1], 0.5, 3)), [0, 1])


@pytest.mark.parametrize("p", [1e-250, 1e-30, 1e-3, 0.3, 0.5, 0.9, 1 - 1e-15])
def test_quantiles_invert_the_tails(p):
    spread = 10 ** np.random.default_rng(2).uniform(-8, 18, 60)
    grid = np.concatenate([EXTREMES, spread])
    p, a, b = arrays(p, grid[:, None], grid)
    x = _core.beta_quantiles(p, a, b)
    before = _core.beta_tails(x * (1 - 1e-15) - 3e-308, a, b)
    after = _core.beta_tails(x * (1 + 1e-15) + 3e-308, a, b)
    slack = 1 + 1e-12
    assert np.all((before[0] <= p * slack) & (p <= after[0] * slack))
    assert np.all((after[1] <= (1 - p) * slack) & (1 - p <= before[1] * slack))


@every_regime
def test_absolute_estimates_match_mpmath(regimes):
    for a, b, _, _ in cases(regimes, 6):
        a, b = sorted((a, b))
        (act, mirror), (loss, mirror_loss) = _core.beta_absolute_estimates(*arrays([a, b], [b, a]))
        assert (mirror, mirror_loss) == (1 - act, loss)
        assert_allclose(loss, float(beta_reference.absolute_loss(act, a, b)), rtol=1e-14)
        assert beta_reference.tails(act * (1 - 1e-15), a, b)[0] < 0.5 + 5e-15
        assert beta_reference.tails(act * (1 + 1e-15) + 3e-308, a, b)[0] > 0.5 - 5e-15


@pytest.mark.parametrize("h", [9.999, 10.001, 20.001, 50.001, 250.001, 4000.001])
@pytest.mark.parametrize("odds", [1, 1.5, 5, 1e6])
def test_absolute_loss_where_each_series_is_weakest(h, odds):
    a, b = h * (1 + 1 / odds), h * (1 + odds)
    (act,), (loss,) = _core.beta_absolute_estimates(*arrays(a, b))
    assert_allclose(loss, float(beta_reference.absolute_loss(act, a, b)), rtol=1e-14)
    assert_allclose(float(beta_reference.tails(act, a, b)[0]), 0.5, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 5), (0.6, 0.9), (40, 25)])
def test_no_act_beats_the_median(a, b):
    def risk(act):
        below = integrate.quad(lambda x: special.betainc(a, b, x), 0, act)[0]
        return below + integrate.quad(lambda x: special.betainc(b, a, x), 0, 1 - act)[0]

    (act,), (loss,) = _core.beta_absolute_estimates(*arrays(a, b))
    assert_allclose(loss, risk(act), rtol=1e-8)
    assert loss <= min(map(risk, np.linspace(0, 1, 51))) + 1e-9


@every_regime
def test_window_estimates_match_mpmath(regimes):
    for a, b, sd, rng in cases(regimes, 8):
        radius = min(sd * 10 ** rng.uniform(-2, 1), rng.uniform(0.3, 0.5))
        act, loss = _core.beta_window_estimates(*arrays(a, b), radius)
        exact_act, exact_loss = beta_reference.best_window(a, b, radius)
        assert_allclose(act, float(exact_act), rtol=2e-15)
        assert_mass(loss, exact_loss)


@pytest.mark.parametrize("radius", [1e-12, 1e-4, 0.05, 0.3, 0.4999])
@pytest.mark.parametrize(("a", "b"), [(1 + 2**-52, 1 + 2**-51), (1.001, 3), (1.3, 1.2), (2, 900)])
def test_windows_pushed_towards_an_end(a, b, radius):
    act, loss = _core.beta_window_estimates(*arrays(a, b), radius)
    exact_act, exact_loss = beta_reference.best_window(a, b, radius)
    assert_allclose(act, float(exact_act), rtol=2e-15)
    assert_mass(loss, exact_loss)


@pytest.mark.parametrize("radius", [0.003, 0.1, 0.45])
def test_no_centre_beats_the_best_window(radius):
    centres = np.linspace(0, 1, 1001)
    for a, b in itertools.product([0.2, 0.7, 1, 1.1, 3, 60], repeat=2):
        (act,), (loss,) = _core.beta_window_estimates(*arrays(a, b), radius)
        tried = np.append(centres, act)
        misses = stats.beta.cdf(tried - radius, a, b) + stats.beta.sf(tried + radius, a, b)
        assert loss <= misses[:-1].min() + 1e-13
        assert_allclose(loss, misses[-1], atol=1e-13)


def test_window_ties_go_to_the_lowest_centre():
    acts, _ = _core.beta_window_estimates(*arrays([1, 0.5, 1e-8], [1, 0.5, 1e-8]), 0.1)
    assert_array_equal(acts, 0.1)


@pytest.mark.parametrize("radius", [0.5, 2, np.inf])
def test_a_window_that_covers_everything(radius):
    assert_array_equal(_core.beta_window_estimates(*arrays(0.3, 7), radius), [[0.5], [0]])


@pytest.mark.parametrize("radius", [5e-324, 1e-300, 1e-17, 1e-9, 1e-3, 0.25, 0.5 - 2**-54])
def test_extreme_windows_stay_in_range(radius):
    a, b = arrays(np.array(EXTREMES)[:, None], EXTREMES)
    acts, losses = _core.beta_window_estimates(a, b, radius)
    assert np.all((radius <= acts) & (acts <= 1 - radius))
    assert np.all((losses >= 0) & (losses <= 1))


def test_extreme_absolute_losses_are_below_the_standard_deviation():
    a, b = arrays(np.array(EXTREMES)[:, None], EXTREMES)
    _, losses = _core.beta_absolute_estimates(a, b)
    assert np.all((losses > 0) & (losses <= np.sqrt(a * b / (a + b + 1)) / (a + b)))


@quick
@given(shapes, shapes, st.floats(-10, -0.31))
def test_one_more_draw_never_raises_the_expected_loss(a, b, power):
    states = arrays([a, a + 1, a], [b, b, b + 1])
    for _, (now, success, failure) in (
        _core.beta_absolute_estimates(*states),
        _core.beta_window_estimates(*states, 10**power),
    ):
        assert (a * success + b * failure) / (a + b) <= now * (1 + 1e-12) + 1e-290


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf])
def test_bad_shapes_give_nan(bad):
    x, a, b = arrays(0.5, [bad, 1], [1, bad])
    assert np.isnan(_core.beta_absolute_estimates(a, b)).all()
    assert np.isnan(_core.beta_window_estimates(a, b, 0.1)).all()
    assert np.isnan(_core.beta_tails(x, a, b)).all()
    assert np.isnan(_core.beta_quantiles(x, a, b)).all()


def test_bad_arguments():
    assert np.isnan(_core.beta_quantiles(*arrays([-0.1, 1.1, np.nan], 2, 3))).all()
    assert np.isnan(_core.beta_tails(*arrays(np.nan, [0.5, 2, 50], 40))).all()
    with pytest.raises(ValueError, match="equal size"):
        _core.beta_absolute_estimates(np.ones(2), np.ones(3))
    with pytest.raises(ValueError, match="radius"):
        _core.beta_window_estimates(np.ones(2), np.ones(2), 0.0)
    with pytest.raises(TypeError, match="float64"):
        _core.beta_absolute_estimates(np.ones(2, dtype=int), np.ones(2))


def test_the_series_tables_are_the_derived_ones():
    header = Path(_core.__file__).parent / "_kernels" / "beta_series.h"
    if not header.exists():
        pytest.skip("installed without its C sources")
    assert header.read_text().strip() == beta_series.header()
