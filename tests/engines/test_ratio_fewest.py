"""`optimal_test`, against plain enumerations and against following its answers draw by draw."""

import csv
import itertools
import math
import pickle
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.stats import bernoulli, binom

import meu

SIMON = [(0.05, 0.2, 0.1, 0.1, 37, 23.491), (0.1, 0.3, 0.05, 0.2, 29, 15.01)]


def followed(test, values, h0, h1, truth):
    """The chance of accepting H1, and the mean draws, from the policy's answers alone."""
    steps, chances = h0.logpmf(values) - h1.logpmf(values), truth.pmf(values)
    alive, accepts, draws = {0.0: 1.0}, 0.0, 0.0
    for n in range(test.horizon + 1):
        states = [(1 / (1 + math.exp(-odds)), n) for odds in alive]
        answers = zip(test.batch_next_options(states), test.batch_decisions(states), strict=True)
        later, seen = Counter(), {}
        for (odds, mass), (option, act) in zip(alive.items(), answers, strict=True):
            if option is None:
                accepts, draws = accepts + mass * (act == "H1"), draws + mass * n
                continue
            for step, chance in zip(steps, chances, strict=True):
                later[seen.setdefault(round(odds + step, 8), odds + step)] += mass * chance
        alive = later
    assert not alive
    return accepts, draws


def check(test, values, h0, h1):
    (type1, draws0), (power, draws1) = (followed(test, values, h0, h1, x) for x in (h0, h1))
    stated = test.type1_error, test.power, test.expected_samples_h0, test.expected_samples_h1
    assert stated == pytest.approx((type1, power, draws0, draws1), abs=1e-9)
    assert test.type1_error <= test.alpha and test.type2_error <= test.beta
    assert test.approximation is None


def two_stages(p0, p1, alpha, beta, most, under, is_simon):
    """The fewest mean draws. Go on from `low` to below `high` successes; accept H1 from `final`."""
    best, finals = math.inf, np.arange(most + 2)
    for first, last in itertools.combinations_with_replacement(range(1, most + 1), 2):
        k = np.arange(first + 1)
        rates = np.array([p0, p1, under])[:, None, None]
        masses = binom.pmf(k[:, None], first, rates)
        later = masses * binom.sf(finals - k[:, None] - 1, last - first, rates)
        masses, later = (
            np.pad(x.cumsum(axis=1), ((0, 0), (1, 0), (0, 0))) for x in (masses, later)
        )
        accepts = 1 - masses[:, None] + later[:, None] - later[:, :, None]  # rate, low, high, final
        holds = np.triu(((accepts[0] <= alpha) & (accepts[1] >= 1 - beta)).any(axis=2))
        holds[:, :-1] &= not is_simon
        draws = first + (last - first) * (masses[2].T - masses[2])
        best = min(best, draws[holds].min(initial=math.inf))
    return best


@pytest.mark.parametrize(("p0", "p1", "alpha", "beta", "most", "draws"), SIMON)
def test_fewer_draws_than_simon(p0, p1, alpha, beta, most, draws):
    asked = bernoulli(p0), bernoulli(p1), alpha, beta
    two, three = (meu.optimal_test(*asked, stages=k) for k in (2, 3))
    every = meu.optimal_test(*asked, horizon=most)
    assert (len(two.looks), len(three.looks), every.horizon) == (2, 3, most)
    assert every.expected_samples_h0 < three.expected_samples_h0 < two.expected_samples_h0 <= draws
    assert every.expected_samples_h0 <= 0.9 * draws
    for test in two, three, every:
        check(test, [0, 1], *asked[:2])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(0.03, 0.5), st.floats(0.28, 0.45), st.floats(0.04, 0.2), st.floats(0, 1))
def test_two_stages_against_all_of_them(p0, rise, alpha, share):
    p1, under, most = p0 + rise, p0 + share * rise, 17
    asked = bernoulli(p0), bernoulli(p1), alpha, 0.17
    best = two_stages(p0, p1, alpha, 0.17, most, under, False)
    if best == math.inf:
        with pytest.raises(ValueError, match="would"):
            meu.optimal_test(*asked, stages=2, horizon=most)
        return
    test = meu.optimal_test(*asked, stages=2, horizon=most, under=bernoulli(under))
    assert test.expected_samples_under == pytest.approx(best, abs=1e-9)
    check(test, [0, 1], *asked[:2])
    simon = two_stages(p0, p1, alpha, 0.17, most, p0, True)
    assert meu.optimal_test(*asked, stages=2).expected_samples_h0 <= simon + 1e-9


def all_cut_offs(looks, rates, alive, n=0):
    """Rows of each rate's chance of accepting H1, and then each rate's mean draws."""
    size, rows = looks[0] - n, []
    steps = binom.pmf(np.arange(size + 1), size, rates[:, None])
    draws, alive = size * alive.sum(axis=1), np.array(list(map(np.convolve, alive, steps)))
    held = np.flatnonzero(alive[0])
    cuts = range(held[0], held[-1] + 2)
    for low, high in itertools.combinations_with_replacement(cuts, 2):
        now = np.append(alive[:, high:].sum(axis=1), draws)[None]
        if low == high:
            rows.append(now)
        elif looks[1:]:
            going = alive * np.isin(np.arange(alive.shape[1]), range(low, high))
            rows.append(now + all_cut_offs(looks[1:], rates, going, looks[0]))
    return np.vstack(rows)


@pytest.mark.parametrize(
    ("p0", "p1", "looks"), [(0.2, 0.7, [2, 4, 6, 9]), (0.35, 0.75, [4, 7, 13])]
)
def test_the_search_finds_the_best_cut_offs(p0, p1, looks):
    every = all_cut_offs(looks, np.array([p0, p1]), np.ones((2, 1)))
    for alpha, beta, under in itertools.product([0.09, 0.15, 0.22], [0.11, 0.2], [0, 1]):
        best = every[(every[:, 0] <= alpha) & (every[:, 1] >= 1 - beta), 2 + under].min()
        test = meu.optimal_test(bernoulli(p0), bernoulli(p1), alpha, beta, looks, under=f"H{under}")
        assert test.expected_samples_under == pytest.approx(best, abs=1e-9)


def three(*chances):
    return stats.rv_discrete(values=([0, 1, 2], chances))()


@pytest.mark.parametrize("plan", [{"stages": 2}, {"looks": 4}, {"horizon": 20, "under": "H1"}])
@pytest.mark.parametrize(
    ("h0", "h1", "values"),
    [
        (stats.poisson(1.4), stats.poisson(0.6), np.arange(22)),
        (three(0.5, 0.3, 0.2), three(0.15, 0.35, 0.5), [0, 1, 2]),
    ],
)
def test_other_discrete_draws(h0, h1, values, plan):
    test = meu.optimal_test(h0, h1, 0.05, 0.1, **plan)
    check(test, values, h0, h1)
    assert test.expected_samples_under < 0.8 * meu.optimal_test(h0, h1, 0.05, 0.1, stages=1).horizon


def test_normal_draws_in_two_stages():
    test = meu.optimal_test(stats.norm(0), stats.norm(0.5), 0.05, 0.1, stages=2)
    (first, last), cuts = test.looks, test.boundaries()
    high, low, final = (
        2 * (n / 8 - math.log(p / (1 - p)))  # the total at which P(H0) is p
        for n, p in ((first, cuts[first, 0]), (first, cuts[first, 1]), (last, cuts[last, 0]))
    )

    def accepts(mean):
        early, late = (stats.norm(n * mean, n**0.5) for n in (first, last - first))
        return (
            early.sf(high)
            + integrate.quad(lambda x: early.pdf(x) * late.sf(final - x), low, high)[0]
        )

    assert 0.049 < accepts(0) <= 0.05 and 0.9 <= accepts(0.5) < 0.901
    assert abs(accepts(0) - test.type1_error) <= test.errors["type1_error"]
    going_on = np.diff(stats.norm.cdf([low, high], 0, first**0.5))[0]
    assert test.expected_samples_h0 == pytest.approx(first + (last - first) * going_on, abs=0.01)
    assert np.flatnonzero(test.sample_size_distribution("H1")).tolist() == [first, last]


def test_it_beats_walds_test_at_its_own_rates_away_from_the_hypotheses():
    h0, h1, between = stats.norm(0), stats.norm(1), stats.norm(0.5)
    wald = meu.wald_sprt(h0, h1, 0.01, 0.01)
    at_h0, at_middle = (
        meu.optimal_test(h0, h1, wald.type1_error, wald.type2_error, under=x) for x in (h0, between)
    )
    # Under either hypothesis none is better than Wald's (Wald and Wolfowitz).
    assert 1 - 1e-3 < at_h0.expected_samples_h0 / wald.expected_samples_h0 < 1.005
    walds = wald.operating_characteristic(between).expected_samples
    assert at_middle.expected_samples_under < 0.85 * walds


def test_a_draw_that_rules_a_hypothesis_out_still_waits_for_the_look():
    test = meu.optimal_test(bernoulli(0), bernoulli(0.1), 0.05, 0.05, looks=10, under="H1")
    assert (test.type1_error, test.type2_error) == pytest.approx((0, 0.9**30))
    assert test.expected_samples_h1 == pytest.approx(10 * (1 + 0.9**10 + 0.9**20))
    test = meu.optimal_test(bernoulli(0), bernoulli(0.1), 0.05, 0.05)
    assert test.should_stop(0.0, 1) and test.expected_samples_h0 == pytest.approx(29)
    assert test.expected_samples_h1 == pytest.approx(10 * (1 - 0.9**29))


@pytest.mark.parametrize("plan", [{}, {"stages": 2}, {"looks": 5}])
@pytest.mark.parametrize("pair", [(bernoulli(0.1), bernoulli(0.4)), (stats.norm(0), stats.norm(1))])
def test_the_horizon_that_it_names_is_the_least_that_works(pair, plan):
    with pytest.raises(ValueError, match="at most 5 draws holds") as refusal:
        meu.optimal_test(*pair, 0.05, 0.1, horizon=5, **plan)
    enough = int(re.search(r"horizon=(\d+) would", str(refusal.value))[1])
    assert meu.optimal_test(*pair, 0.05, 0.1, horizon=enough, **plan).power >= 0.9
    with pytest.raises(ValueError, match=f"horizon={enough} would"):
        meu.optimal_test(*pair, 0.05, 0.1, horizon=enough - 1, **plan)


@pytest.mark.parametrize("plan", [{"stages": 2}, {"horizon": 30, "under": bernoulli(0.2)}])
def test_episodes_files_and_print(plan, tmp_path):
    test = meu.optimal_test(bernoulli(0.1), bernoulli(0.3), 0.05, 0.2, prior=0.3, **plan)
    test.save(tmp_path / "test.meu")
    test.export(tmp_path / "test.csv")
    rows = list(csv.DictReader((tmp_path / "test.csv").read_text().splitlines()))
    for twin in meu.load(tmp_path / "test.meu"), pickle.loads(pickle.dumps(test)):
        assert (twin.problem, twin.looks, repr(twin)) == (test.problem, test.looks, repr(test))
        assert twin.boundaries().tolist() == test.boundaries().tolist()
        for draws in np.random.default_rng(0).random((30, test.horizon)) < 0.25:
            run = twin.start()
            while not run.should_stop():
                run.observe(int(draws[run.n]))
            state = test.posterior(draws[: run.n].astype(int).tolist()), run.n
            assert test.should_stop(*state) and run.decision == test.decision(*state)
            assert (run.decision == "H1") == (state[0] <= float(rows[run.n]["middle"]))
    simulated = test.outcomes("H1", runs=4000, rng=0)
    assert simulated.choices["H1"] == pytest.approx(test.power, abs=0.02)


def test_its_tables_and_plots():
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib.figure import Figure

    test = meu.optimal_test(stats.norm(0), stats.norm(1), 0.05, 0.1, stages=2)
    assert {row[0] for row in test.boundary_table().rows} - {0} == set(test.looks)
    assert len(meu.plot.cut_offs(test, Figure().subplots()).patches) == 3
    line = meu.plot.operating_characteristic(test, Figure().subplots()).lines[0]
    assert np.interp([0, 1], *line.get_data()) == pytest.approx([0.95, 0.1], abs=2e-3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"stages": 0}, "stages"),
        ({"looks": [5, 3]}, "rises"),
        ({"looks": "best"}, "stages="),
        ({"under": "H2"}, "under must be"),
        ({"under": stats.norm()}, "must be discrete"),
        ({"looks": [2, 4]}, "a last look at 17 would"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ValueError, match=message):
        meu.optimal_test(bernoulli(0.3), bernoulli(0.7), 0.05, 0.05, **given)
