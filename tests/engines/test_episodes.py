import copy
import gc
import math
import pickle
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from episode_cases import CASES, TAKE, chain, moves, solve, solved
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import meu
from meu import _core
from meu.engines.binary import tables as binary_tables
from meu.engines.choice import myopic as choice_myopic
from meu.engines.choice import sweeps as choice_sweeps
from meu.engines.counts import tables as count_tables
from meu.engines.general import tabulator
from meu.engines.normal import pair_tables as normal_pair_tables
from meu.engines.normal import strips as normal_strips
from meu.engines.pair import tables as pair_tables
from meu.engines.stopping import rules as stopping

every_case = pytest.mark.parametrize("name", CASES)


def ask(policy, question, episode):
    last = {"last": episode.last} if isinstance(policy.problem, meu.Choice) else {}
    return getattr(policy, question)(*episode.state, **last)


def wander(name, episode, picks):
    """Yields before each draw, and after the last."""
    yield
    for pick in picks:
        if not (possible := moves(name, episode)):
            return
        episode.observe(*possible[pick % len(possible)])
        yield


@every_case
@settings(max_examples=6, deadline=None)
@given(st.lists(st.integers(0, 59), min_size=3, max_size=12))
def test_an_episode_agrees_with_its_policy(name, picks):
    policy = solved(name)
    episode = policy.start()
    assert isinstance(episode, meu.Episode)
    for n, _ in enumerate(wander(name, episode, picks)):
        assert episode.n == n
        assert episode.should_stop() is bool(ask(policy, "should_stop", episode))
        assert (episode.next_option is None) == episode.should_stop()
        if isinstance(policy.problem, meu.Choice):
            assert episode.next_option == ask(policy, "next_option", episode)
    assert episode.decision == ask(policy, "decision", episode)
    assert episode.action_values == ask(policy, "action_values", episode)
    assert episode.best_actions == ask(policy, "best_actions", episode)
    episode.reset()
    assert (episode.n, episode.last, episode.state) == (0, None, policy.start().state)
    assert episode.should_stop() == policy.start().should_stop()


@pytest.mark.parametrize(
    ("name", "draws", "state"),
    [
        ("beta", [(1,), (True,), (np.int8(0),), (1.0,), (np.False_,), (np.float32(1),)], (4, 2)),
        ("finite", [("z",), (0,), (np.str_("z"),)], (1, 0, 0, 2)),
        ("two payoffs", [(4,), (4.0,), (0,)], (1, 2)),
        ("unseen", [(7,), (0,), (7,)], (7, 0, 7)),
        ("normal payoff", [(1e16,), (3,), (np.float32(-(2**53)),), (2**53 - 1e16,)], (4, 0.75)),
        ("single", [(1,), (0, 1), (1,)], (None, (2, 1))),
        ("pair", [(1, "b"), (0, 0), (1, np.int64(1))], ((0, 1), (2, 0))),
        ("urns", [(5, 0), (1, 1)], ((0, 0, 1), (1, 0))),
        ("normal pair", [(1, 1), (2, 1)], ((0, 0), (2, 1.5))),
        ("named chain", [("mid",), (2,)], (2, "top")),
        ("functions", [(-1,), (-2,)], (2, -2)),
    ],
)
def test_the_state(name, draws, state):
    episode = solved(name).start()
    for draw in draws:
        episode.observe(*draw)
    assert episode.state == state


def test_the_posterior():
    episode = solved("beta").start()
    episode.observe(1)
    assert episode.posterior == meu.Beta(2, 1)
    with pytest.raises(TypeError, match="no losses"):
        _ = (
            meu.wald_sprt(stats.bernoulli(0.3), stats.bernoulli(0.7), 0.1, 0.1)
            .start()
            .action_values
        )


@pytest.mark.parametrize("name", [name for name in CASES if name != "sure"])
def test_a_bad_outcome_changes_nothing(name):
    episode = solved(name).start()
    episode.observe(*moves(name, episode)[0])
    before, option = (episode.n, episode.state, episode.last), moves(name, episode)[-1][1]
    bad = [(math.nan, "nan"), (None, "None"), ("1", "'1'"), (np.array([1, 0]), r"\[1, 0\]")]
    bad += [(np.array(1), "1"), (math.inf, "inf"), ([1], r"\[1\]")]
    if "normal" not in name:
        bad += [(17, "17"), (0.5, "0.5")]
    for outcome, named in bad:
        with pytest.raises((TypeError, ValueError), match=named):
            episode.observe(outcome, option)
    with pytest.raises(ValueError, match=r"option must be.*'c'"):
        episode.observe(moves(name, episode)[0][0], option="c")
    assert (episode.n, episode.state, episode.last) == before


def test_the_option_must_be_one_that_can_be_drawn_from():
    with pytest.raises(TypeError, match=r"option must be.*\['a', 'b'\], got None"):
        solved("pair").start().observe(1)
    with pytest.raises(ValueError, match=r"one of \[1\], got 0"):
        solved("single").start().observe(1, option=0)
    with pytest.raises(ValueError, match="every option is sure"):
        solved("sure").start().observe(1)


@pytest.mark.parametrize(
    ("belief", "utility", "seen", "outcome"),
    [
        (meu.Grid([0, 1], [0.5, 0.5]), TAKE, 1, 0),
        (meu.Finite([0.5, 0.5], [[0.5, 0.5, 0], [0, 0.5, 0.5]]), meu.LogScore(), 0, 2),
        (meu.Finite([1, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5]]), meu.LogScore(), 1, 2),
    ],
)
def test_an_outcome_that_the_prior_rules_out(belief, utility, seen, outcome):
    episode = meu.SequentialSolver(cover=4).solve(meu.Problem(belief, utility, 0.01)).start()
    episode.observe(seen)
    with pytest.raises(ValueError, match=f"prior rules out {outcome} as draw 2"):
        episode.observe(outcome)
    episode.observe(seen)
    assert episode.n == 2 and episode.should_stop()


@pytest.mark.parametrize("risk", [None, meu.ExponentialUtility(0.5)])
def test_an_unseen_payoff_must_be_in_the_support(risk):
    belief = meu.Dirichlet([9], unseen=1, unseen_payoffs=stats.uniform(0, 4))
    problem = meu.Problem(belief, meu.MeanPayoff(3, risk), 0.1)
    episode = meu.MyopicSolver(runs=10).solve(problem).start()
    episode.observe(np.float32(1.25))
    episode.observe(9)
    with pytest.raises(ValueError, match="prior rules out 5 as draw 3"):
        episode.observe(5)
    assert episode.posterior == belief.update(1.25, 9)


def test_a_state_that_cannot_follow():
    for name, state in ("chain", 2), ("named chain", "top"), ("functions", 0):
        with pytest.raises(ValueError, match="must be one that can follow"):
            solved(name).start().observe(state)
    ending = meu.StoppingProblem(0, lambda n, x: [], lambda n, x: 1)
    with pytest.raises(ValueError, match="process ends in state 0"):
        meu.SequentialSolver().solve(ending).start().observe(1)


@pytest.mark.parametrize("name", ["beta, capped", "pair, switching", "functions", "named chain"])
def test_a_draw_past_the_horizon(name):
    episode = solved(name).start()
    while possible := moves(name, episode):
        episode.observe(*(draw := possible[0]))
    assert episode.should_stop()
    with pytest.raises(ValueError, match=f"draw {episode.n + 1} is past the horizon"):
        episode.observe(*draw)


@pytest.mark.parametrize("name", ["grid", "finite", "pair", "normal payoff", "functions, uncapped"])
def test_far_outside_the_table(name):
    policy = solve(name)
    episode = policy.start()
    for n, _ in enumerate(wander(name, episode, [0, -1] * 60)):
        if n % 30 == 0:
            assert episode.should_stop() == ask(policy, "should_stop", episode)


@every_case
def test_copies_and_pickles_go_their_own_way(name):
    episode = solved(name).start()
    list(wander(name, episode, [0, 1]))
    state = episode.state
    for twin in copy.copy(episode), copy.deepcopy(episode), pickle.loads(pickle.dumps(episode)):
        assert (twin.n, twin.state, twin.last) == (episode.n, state, episode.last)
        assert twin.should_stop() == episode.should_stop() and repr(twin) == repr(episode)
        list(wander(name, twin, [1]))
        assert episode.state == state


def forbid_solving(monkeypatch):
    def refuse(*args, **kwargs):
        raise AssertionError("a further solve")

    for owner, method in [
        (binary_tables.Tabulator, "_sweep"),
        (count_tables.Tabulator, "_settle"),
        (pair_tables.Tabulator, "_sweep"),
        (choice_sweeps.Sweeper, "_sweep"),
        (choice_myopic.LookAheadRule, "_seen"),
        (normal_strips.Strips, "optimal"),
        (normal_strips.Strips, "bounds"),
        (normal_pair_tables.PairTables, "solve"),
        (tabulator.Tabulator, "_sweep"),
        (stopping.GraphRule, "_solve"),
        (stopping, "sweep"),
    ]:
        monkeypatch.setattr(owner, method, refuse)


@pytest.mark.parametrize("name", [x for x in CASES if "unseen" not in x and "test" not in x])
def test_a_covered_state_never_waits(name, monkeypatch):
    cover = 5 if "wide" in name or "urns" in name else 40
    plain, covered = solved(name), solve(name, cover=cover)
    assert covered.value == approx(plain.value, abs=1e-8)
    assert covered.expected_samples == approx(plain.expected_samples, abs=1e-5)  # may re-solve
    rng, seen = np.random.default_rng(0), []
    with monkeypatch.context() as patch:
        forbid_solving(patch)
        for picks in [
            [0] * cover,
            [-1] * cover,
            [0, -1] * cover,
            *rng.integers(60, size=(3, cover)),
        ]:
            episode = covered.start()
            for _ in wander(name, episode, picks[:cover]):
                assert episode.should_stop() == ask(covered, "should_stop", episode)
                assert episode.best_actions
                seen.append((copy.copy(episode), episode.action_values))
    for episode, values in seen[:: len(seen) // 12 + 1]:
        assert values == approx(ask(plain, "action_values", episode), abs=1e-7)
        assert episode.should_stop() == ask(plain, "should_stop", episode)


@pytest.mark.parametrize(
    "name", ["beta", "grid", "finite", "pair", "wide", "batch", "urns", "normal pair"]
)
def test_a_cover_that_cannot_fit_is_refused(name):
    with pytest.raises(meu.ProblemTooLarge, match="set cover to at most"):
        solve(name, cover=10**7)


@pytest.mark.parametrize(("horizon", "cover"), [(0, 0), (0, 3), (1, 0), (1, 1), (3, 2), (3, 10**9)])
def test_covers_near_the_horizon(horizon, cover, monkeypatch):
    for name in (x for x in CASES if "unseen" not in x and "test" not in x):
        plain, covered = solve(name, horizon=horizon), solve(name, horizon=horizon, cover=cover)
        episode = covered.start()
        for _ in wander(name, episode, [0, -1, 1][:cover]):
            with monkeypatch.context() as patch:
                forbid_solving(patch)
                stops, values = episode.should_stop(), episode.action_values
            assert stops == ask(plain, "should_stop", episode), name
            assert values == approx(ask(plain, "action_values", episode), abs=1e-10), name


def test_bad_covers():
    with pytest.raises(ValueError, match="cover must be at least 0"):
        meu.SequentialSolver(cover=-1)
    with pytest.raises(ValueError, match="cover needs known payoffs"):
        solve("unseen", cover=3)


@pytest.mark.parametrize(
    "name",
    [
        *("beta", "grid", "finite", "pair", "wide", "urns", "batch", "normal payoff"),
        *("normal pair", "functions", "chain", "discrete test", "normal test"),
    ],
)
def test_a_step_inside_the_table_allocates_nothing(name):
    episode = solve(name, cover=3).start()
    draws = []
    for _ in range(3):
        draws.append(moves(name, episode)[-1])
        episode.observe(*draws[-1])
    episode.reset()
    (a, i), (b, j), (c, k) = draws
    tracemalloc.start()
    episode.observe(a, i)
    episode.should_stop()
    episode.observe(b, j)
    episode.should_stop()
    episode.observe(c, k)
    _ = episode.next_option
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == 0


def test_an_episode_keeps_a_table_that_its_policy_drops():
    policy = solve("grid")
    rule = policy._rule
    episode, edges = policy.start(), weakref.ref(rule._table.boundaries.edges)
    rule._table = rule._tabulator.solve(rows=200)
    gc.collect()
    assert edges() is not None
    for _ in wander("grid", episode, [0, 1] * 5):
        assert episode.should_stop() == policy.should_stop(episode.state)


@pytest.mark.parametrize(
    "name",
    ["grid", "finite", "pair", "wide", "urns", "normal pair", "functions, uncapped", "chain"],
)
def test_threads_share_a_policy(name):
    def run(policy, seed):
        episode, stops, values = policy.start(), [], []
        for n, _ in enumerate(
            wander(name, episode, np.random.default_rng(seed).integers(60, size=6))
        ):
            if n == seed:
                policy.sample_size_distribution()  # may replace the table
            stops.append(episode.should_stop())
            values += episode.action_values.values()
        return stops, values

    policy, interval = solve(name), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(run, [policy] * 4, range(4)))
    finally:
        sys.setswitchinterval(interval)
    for seed, (stops, values) in enumerate(found):
        expected = run(solved(name), seed)
        assert stops == expected[0] and values == approx(expected[1], abs=1e-7)


@pytest.mark.parametrize(
    ("h0", "h1"),
    [
        (stats.norm(0, 1), stats.norm(0.5, 1)),
        (stats.norm(1e6, 2), stats.norm(1e6 + 1, 3)),
        (stats.bernoulli(0.3), stats.bernoulli(0.6)),
        (stats.binom(9, 0.3), stats.binom(11, 0.4)),
        (stats.binom(10_000, 0.5), stats.binom(10_000, 0.505)),
        (stats.poisson(3, loc=2), stats.poisson(4.5, loc=2)),
        (stats.expon(scale=2), stats.expon(scale=3)),
        (stats.gamma(2, scale=2), stats.gamma(0.7, scale=3)),
        (stats.gamma(2, 1), stats.expon(1, 3)),
        (stats.beta(1, 1), stats.beta(3, 1.2)),
        (stats.beta(2, 3, 1, 4), stats.beta(0.5, 0.5, 1, 4)),
        (stats.rv_discrete(values=([1, 4], [0.3, 0.7])), stats.randint(1, 5)),
    ],
)
def test_compiled_ratios_are_scipys(h0, h1, monkeypatch):
    test = meu.wald_sprt(h0, h1, 0.2, 0.2, tol=0.1)
    monkeypatch.setattr(type(test._rule.process.model), "log_ratio", None)
    density = "logpmf" if test.hypotheses[0].discrete else "logpdf"
    draws = h0.rvs(size=30, random_state=0)
    expected = getattr(h0, density)(draws) - getattr(h1, density)(draws)
    found = [test.posterior([x]) for x in draws]
    assert found == approx(1 / (1 + np.exp(-expected)), rel=1e-10)


@pytest.mark.parametrize(
    ("h0", "h1", "x", "posterior"),
    [
        (stats.cauchy(0), stats.cauchy(1), 0, 2 / 3),
        (stats.expon(scale=1), stats.expon(scale=2), 0, 2 / 3),
        (stats.expon(0), stats.expon(1), 0.5, 1),
        (stats.poisson(1), stats.poisson(1, loc=1), 2, 1 / 3),
    ],
)
def test_other_ratios_go_through_scipy(h0, h1, x, posterior):
    assert meu.wald_sprt(h0, h1, 0.2, 0.2, tol=0.1).posterior([x]) == approx(posterior)


def test_a_count_must_be_whole():
    with pytest.raises(ValueError, match=r"2\.5, is impossible"):
        meu.wald_sprt(stats.poisson(3), stats.poisson(4), 0.2, 0.2, tol=0.1).posterior([2.5])


def test_a_state_may_be_one_tuple():
    for name, state in ("normal payoff", (3, 0.2)), ("functions", (2, 0)), ("chain", (1, 1)):
        policy = solved(name)
        for question in "should_stop", "action_values", "best_actions", "decision":
            assert getattr(policy, question)(state) == getattr(policy, question)(*state)
    assert meu.SequentialSolver().solve(chain(states=[None, 1, 2])).should_stop(0, None) is False


def test_a_table_for_other_options_is_refused():
    with pytest.raises(ValueError, match="other options"):
        outcomes = _core.Outcomes((1, 0), {1: 0, 0: 1})
        _core.CountEpisode(solved("beta"), (outcomes,), solved("pair")._rule.lookup())
