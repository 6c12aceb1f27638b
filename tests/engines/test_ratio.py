import functools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sprt_oracle as oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats

import meu
from meu.engines.ratio.members import MEASURES


def problem(h0, h1, cost, prior=0.5, loss1=1, loss2=1):
    return meu.HypothesisTest(h0, h1, prior, type1_loss=loss1, type2_loss=loss2, cost=cost)


def solve(*args, horizon=None, tol=1e-4, **named):
    return meu.SPRTSolver(horizon, tol).solve(problem(*args, **named))


def listed(masses):
    return stats.rv_discrete(values=(range(len(masses)), [float(mass) for mass in masses]))()


def histogram(heights):
    return stats.rv_histogram((np.array(heights), np.linspace(0, 1, len(heights) + 1)))()


THIRDS = stats.bernoulli(1 / 3), stats.bernoulli(2 / 3)
NORMALS = stats.norm(0, 1), stats.norm(1, 1)
PAIRS = {
    "two-sided": (stats.norm(0, 1), stats.norm(0, 2)),
    "heavy tails": (stats.cauchy(0), stats.cauchy(1)),
    "infinite densities": (stats.beta(0.5, 0.5), stats.beta(0.3, 0.8)),
    "shifted supports": (stats.expon(0, 1), stats.expon(0.1, 2)),
    "atoms and a density": (stats.laplace(0), stats.laplace(1)),
    "piecewise constant": (histogram([1, 2, 3]), histogram([3, 1, 2, 2])),
    "counts": (stats.poisson(3, loc=2), stats.poisson(4, loc=2)),
    "two families": (stats.poisson(3), stats.geom(0.3)),
}


def test_wald_friedman():
    test = solve(stats.beta(1, 1), stats.beta(3, 1.2), 1.25, loss1=25, loss2=25)
    assert (test.risk, test.lower, test.upper) == approx((7.643, 0.213, 0.733), abs=5e-4)
    assert test.expected_samples_h0 == approx(2.80, abs=5e-3)
    assert test.value == -test.risk and test.approximation.error < 1e-4 * test.risk
    assert test.lower_ratio == approx(test.lower / (1 - test.lower))
    assert test.action_values(test.lower)["draw"] == approx(-25 * test.lower, rel=1e-4)
    fine = meu.SequentialSolver().solve(test.problem)
    assert fine.approximation.error < 1e-5
    assert fine.action_values(fine.lower)["draw"] == approx(-25 * fine.lower, rel=1e-6)
    usual = meu.SPRTSolver().solve(test.problem)
    for key in ("risk", "lower", "upper"):
        assert getattr(usual, key) == approx(getattr(fine, key), abs=1e-4)


def test_a_third_against_two_thirds():
    test = solve(*THIRDS, 1, loss1=20, loss2=20)
    assert (test.risk, test.expected_samples) == approx((38 / 5, 3.6), rel=1e-12)
    assert test.approximation is None and not test.errors
    assert not test.should_stop(test.posterior([1])) and test.should_stop(test.posterior([1, 1]))
    assert test.sample_size_distribution()[:5] == approx([0, 0, 5 / 9, 0, 20 / 81])
    assert solve(*THIRDS, 1, loss1=20, loss2=20, horizon=1).risk == approx(23 / 3, rel=1e-12)
    assert meu.SequentialSolver().solve(test.problem).risk == test.risk


def test_overshoot():
    test = meu.wald_sprt(stats.bernoulli(0.3), stats.bernoulli(0.7), 0.05, 0.05)
    assert test.type1_error == approx(0.0326, abs=5e-5)
    assert test.type1_error == approx(1 / (1 + (7 / 3) ** 4), rel=1e-12)


def test_degroot():
    test = solve(listed([0.4, 0, 0.6]), listed([0, 0.4, 0.6]), 0.01, prior=0.3)
    assert (test.risk, test.type1_error) == approx((0.01 / 0.4, 0), abs=1e-14)


def test_nested_uniforms():
    test = solve(stats.uniform(0, 1), stats.uniform(0, 2), 0.01)
    risks = [0.01 * n / 2 + (0.02 * (1 - 0.5**n) + 0.5**n) / 2 for n in range(1, 30)]
    assert test.risk == approx(min(risks), rel=1e-12)


@pytest.mark.parametrize("pair", [(stats.norm(), stats.norm()), NORMALS, THIRDS])
def test_where_no_draw_pays(pair):
    test = solve(*pair, 0.9, prior=0.25, loss1=3)
    assert test.lower == test.upper == approx(0.25)
    assert (test.risk, test.expected_samples, test.type1_error) == approx((0.75, 0, 1))
    assert test.best_actions(0.25) == ("H1", "H0") and test.start().decision == "H1"
    assert test.operating_characteristic(pair[0]).accept_h1 == 1


@pytest.mark.parametrize(
    ("gap", "cost", "tol"), [(1, 0.01, 1e-6), (1, 0.01, 1e-4), (3, 1e-5, 1e-6), (0.05, 1e-5, 1e-4)]
)
def test_normal_means_lie_within_the_stated_errors(gap, cost, tol):
    test = solve(stats.norm(0), stats.norm(gap), cost, prior=0.4, loss2=2, tol=tol)

    @functools.cache
    def run(sign, low=0, high=0):
        cuts = math.log(test.lower_ratio) + low, math.log(test.upper_ratio) + high
        return oracle.normal_run(sign * gap**2 / 2, gap, *cuts, 400 if gap < 1 else 60)

    def risk(*moves):
        (type1, draws0), (power, draws1) = run(1, *moves), run(-1, *moves)
        return 0.4 * (type1 + cost * draws0) + 0.6 * (2 * (1 - power) + cost * draws1)

    type1, draws = run(1)
    assert test.type1_error == approx(type1, abs=test.errors["type1_error"])
    assert test.expected_samples_h0 == approx(draws, abs=test.errors["expected_samples_h0"])
    best = risk()
    assert test.risk == approx(best, abs=test.errors["risk"])
    assert test.errors["risk"] < 10 * tol * test.risk
    assert all(risk(*moves) > best for moves in [(0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01)])


@pytest.mark.parametrize("cost", np.geomspace(1e-3, 0.1, 12))
def test_the_cut_off_for_one_draw_lies_within_its_error(cost):
    def gain(p):
        edge = 0.5 + special.logit(p)  # below this, the draw accepts H0
        return p * special.ndtr(edge) - (1 - p) * special.ndtr(edge - 1) - cost

    test = solve(*NORMALS, cost, horizon=1)
    assert test.lower == approx(optimize.brentq(gain, 1e-6, 0.5), abs=test.errors["lower"])


def test_a_third_distribution():
    test = meu.wald_sprt(*NORMALS, 0.05, 0.1, tol=1e-6)
    found = test.operating_characteristic(stats.norm(0.4, 1.5))
    accept_h1, draws = oracle.normal_run(0.1, 1.5, math.log(0.05 / 0.9), math.log(9.5))
    assert found.accept_h1 == approx(accept_h1, abs=found.approximation.error)
    assert found.expected_samples == approx(draws, rel=1e-5)
    assert test.act_probabilities(stats.bernoulli(1))["H1"] == 1


@pytest.mark.parametrize("horizon", [None, 6])
@pytest.mark.parametrize("name", PAIRS)
def test_against_simulation(name, horizon):
    h0, h1 = PAIRS[name]
    test = solve(h0, h1, 0.01, horizon=horizon)
    lows, highs = special.logit(test.boundaries()).T
    for truth, accept_h1, mean in [
        (h0, test.type1_error, test.expected_samples_h0),
        (h1, 1 - test.type2_error, test.expected_samples_h1),
    ]:
        rng, runs = np.random.default_rng(1), 20_000
        accepts, draws = oracle.simulate(h0, h1, truth, lows, highs, runs, rng)
        assert accepts.mean() == approx(accept_h1, abs=4 * accepts.std() / runs**0.5 + 1e-4)
        assert draws.mean() == approx(mean, abs=4 * draws.std() / runs**0.5)


@pytest.mark.parametrize(
    ("name", "horizon"),
    [
        *((name, None) for name in PAIRS if not hasattr(PAIRS[name][0].dist, "pmf")),
        ("two-sided", 5),
        ("heavy tails", 5),
    ],
)
def test_default_solves_state_their_errors(name, horizon):
    coarse, fine = (solve(*PAIRS[name], 0.004, 0.6, horizon=horizon, tol=t) for t in (1e-4, 1e-6))
    for key in (*MEASURES, "lower", "upper", "risk"):
        error = coarse.errors.get(key, 1e-11)
        assert getattr(coarse, key) == approx(getattr(fine, key), abs=error)


@pytest.mark.parametrize(
    ("f0", "f1", "horizon"),
    [
        ("7/10 3/10", "11/20 9/20", 60),
        ("7/10 3/10", "11/20 9/20", None),
        ("2/3 1/3", "1/3 2/3", None),
        ("2/3 1/3", "1/3 2/3", 4),
        ("1/5 3/10 1/2", "2/5 7/20 1/4", 12),
    ],
)
def test_wald_is_exact_for_discrete_draws(f0, f1, horizon):
    f0, f1 = ([Fraction(mass) for mass in row.split()] for row in (f0, f1))
    test = meu.wald_sprt(listed(f0), listed(f1), 0.2, 0.2, horizon=horizon)
    final = Fraction(test.final_ratio or 1) * (1 + Fraction(1, 10**12))
    type1, sizes = oracle.wald_run(f0, f1, f0, Fraction(1, 4), 4, final, horizon or 700)
    assert test.approximation is None
    assert test.type1_error == approx(type1, abs=1e-12)
    assert test.expected_samples_h0 == approx(sizes @ np.arange(len(sizes)), rel=1e-11)
    assert test.sample_size_distribution("H0")[:5] == approx(sizes[:5], abs=1e-13)


def test_wald_is_exact_for_poisson_counts():
    test = meu.wald_sprt(stats.poisson(3), stats.poisson(4), 0.05, 0.05)
    counts, alive, type1 = np.arange(2000), np.ones(1), 0.0
    for n in range(1, 400):
        alive = np.convolve(alive, stats.poisson.pmf(counts[:40], 3))[:2000]
        ratio = n + counts[: len(alive)] * math.log(3 / 4)
        type1 += alive[ratio <= -math.log(19)].sum()
        alive[np.abs(ratio) >= math.log(19)] = 0
    assert test.approximation is None and test.type1_error == approx(type1, abs=1e-12)


def test_continuous_sample_sizes():
    test = meu.wald_sprt(*NORMALS, 0.05, 0.05, tol=1e-4)
    sizes = test.sample_size_distribution("H0")
    first = stats.norm(0.5).sf(math.log(19)) + stats.norm(0.5).cdf(-math.log(19))
    assert sizes[1] == approx(first, rel=1e-4)
    assert sizes @ np.arange(len(sizes)) == approx(test.expected_samples_h0, rel=1e-4)
    once = meu.wald_sprt(*NORMALS, 0.05, 0.05, horizon=1)
    assert once.sample_size_distribution("H0") == approx([0, 1])


masses = st.lists(st.integers(0, 9), min_size=3, max_size=3).filter(any)


@settings(max_examples=15)
@given(masses, masses, st.floats(0.05, 0.95), st.floats(0.5, 3), st.floats(0.003, 0.2))
def test_against_the_oracle(f0, f1, prior, loss, cost):
    f0, f1 = np.divide(f0, sum(f0)), np.divide(f1, sum(f1))
    arguments = listed(f0), listed(f1), cost, prior, loss
    risk, draw = oracle.best_risk(f0, f1, prior, loss, 1, cost, 7)
    capped, free = solve(*arguments, horizon=7), solve(*arguments)
    assert capped.risk == approx(risk, rel=1e-9)
    assert capped.action_values(prior)["draw"] == approx(-draw, rel=1e-9)
    assert free.risk <= risk + 1e-9
    assert free.lower <= capped.lower + 1e-6 and capped.upper <= free.upper + 1e-6
    assert max(free.action_values(prior).values()) == approx(free.value, rel=1e-6)
    swapped = solve(listed(f1), listed(f0), 7 * cost, 1 - prior, 7, 7 * loss)
    assert (swapped.risk / 7, 1 - swapped.upper) == approx((free.risk, free.lower), rel=1e-6)


@settings(max_examples=15)
@given(st.floats(0.05, 0.4), st.floats(0.6, 0.95), st.floats(0.2, 0.8), st.floats(0.02, 0.1))
def test_no_cap_against_the_oracle(p0, p1, prior, cost):
    risk, _ = oracle.best_risk([1 - p0, p0], [1 - p1, p1], prior, 1, 1, cost, 90)
    assert solve(stats.bernoulli(p0), stats.bernoulli(p1), cost, prior).risk == approx(risk, 1e-9)


def test_a_long_horizon_is_as_good_as_none():
    free, capped = (solve(*NORMALS, 0.02, horizon=horizon, tol=1e-5) for horizon in (None, 5000))
    assert (capped.risk, capped.lower) == approx((free.risk, free.lower), rel=1e-4)


def test_a_shift_that_rounds_changes_nothing():
    shifted = solve(stats.binom(5, 0.3, loc=0.1), stats.binom(5, 0.5, loc=0.1), 0.01)
    plain = solve(stats.binom(5, 0.3), stats.binom(5, 0.5), 0.01)
    assert shifted.risk == approx(plain.risk, rel=1e-12)
    assert shifted.posterior([4.1]) == approx(plain.posterior([4]))


def test_a_run():
    run = meu.wald_sprt(*THIRDS, 0.2, 0.2, horizon=4).start()
    for x, stops in [(1, False), (0, False), (0, False), (0, True)]:
        run.observe(x)
        assert run.should_stop() == stops
    assert (run.decision, run.n, run.posterior) == ("H0", 4, approx(0.8))
    with pytest.raises(ValueError, match="draw 5 is past the horizon"):
        run.observe(1)
    run.reset()
    assert (run.n, run.posterior) == (0, 0.5)


@pytest.mark.parametrize(
    ("x", "message"),
    [(7, "impossible under both"), (math.nan, "finite"), (0, "infinite density under both")],
)
def test_a_bad_draw_changes_nothing(x, message):
    run = solve(*PAIRS["infinite densities"], 0.01, tol=1e-2).start()
    run.observe(0.3)
    before = run.n, run.posterior
    with pytest.raises(ValueError, match=f"draw 2.*{message}"):
        run.observe(x)
    assert (run.n, run.posterior) == before


def test_results_pickle_and_print():
    test = solve(*THIRDS, 0.05)
    copy = pickle.loads(pickle.dumps(test))
    assert repr(copy) == repr(test) and "bernoulli(p=0.33" in repr(test)
    assert copy.problem == test.problem != problem(*THIRDS[::-1], 0.05)
    with pytest.raises(AttributeError):
        test.risk = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: problem(stats.poisson(1), stats.norm(), 1), "both discrete or both continuous"),
        (lambda: problem(stats.beta, stats.norm(), 1), "h0 must be a frozen"),
        (lambda: problem(stats.norm(), stats.norm(0, -1), 1), "h1 must have parameters"),
        (lambda: problem(stats.norm([0, 1]), stats.norm(), 1), "not an array"),
        (lambda: problem(*THIRDS, 0), "cost must be"),
        (lambda: problem(*THIRDS, 1, prior=2), "prior must be"),
        (lambda: meu.SPRTSolver().solve(3), "must be a meu.HypothesisTest"),
        (lambda: meu.wald_sprt(*THIRDS, 0.6, 0.5), "must be below 1"),
        (lambda: meu.wald_sprt(stats.norm(), stats.norm(), 0.1, 0.1), "never ends"),
        (lambda: meu.wald_sprt(stats.norm(), stats.norm(1e-6), 0.1, 0.1), "further apart"),
        (lambda: solve(*THIRDS, 0.05).act_probabilities(stats.poisson(1)), "impossible under both"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
