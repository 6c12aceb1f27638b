import itertools
import math
import pickle
import re

import bandit_oracle as oracle
import numpy as np
import pytest
from general_engine import by_general_engine
from hypothesis import given, settings
from hypothesis import strategies as st

import meu
from meu import Beta, Choice, Grid, Option, SequentialSolver, _core

FLAT = Option(Beta(1, 1))


def bandit(options, population, cost=0, **terms):
    return Choice(options, cost, population=population, **terms)


def solve(problem, *arguments, **named):
    policy = SequentialSolver(*arguments, **named).solve(problem)
    assert policy._rule.kind == "bandit"
    return policy


def solve_in_general(problem, horizon=None):
    return by_general_engine(SequentialSolver(horizon), problem)


def random_bandit(seed):
    rng = np.random.default_rng(seed)

    def arm():
        shapes, rates = rng.choice([0.3, 1, 2, 7.5], 2), rng.choice([0, 0.2, 0.45, 0.7, 1], 3)
        belief = Beta(*shapes) if rng.random() < 0.7 else Grid(rates, rng.random(3))
        payoffs = (1, 0) if rng.random() < 0.5 else rng.choice([-0.5, 0, 0.4, 1, 1.3], 2)
        return Option(belief, *payoffs, cost=0.004 if rng.random() < 0.08 else None)

    count, kinds = seed % 4 + 1, [arm() for _ in range(3)]
    options = [kinds[i] for i in rng.integers(0, 3, count)]
    if count == 1 or rng.random() < 0.3:
        options.insert(rng.integers(count + 1), Option.sure(rng.choice([0.3, 0.5, 0.6])))
    pulls = (60, 14, 8, 6)[count - 1]
    horizon = pulls if rng.random() < 0.25 else None
    is_priced = any(x.belief is not None and x.cost is None for x in options)
    problem = bandit(
        options,
        pulls if horizon is None else 5 * pulls,
        0.01 * (rng.random() < 0.15) * is_priced,
        switch_cost=0.03 * (rng.random() < 0.35),
        discount=rng.choice([1, 1, 0.9]),
    )
    return problem, horizon, rng


def random_state(problem, pulls, rng):
    arms = [i for i, x in enumerate(problem.options) if x.belief is not None]
    state, shares = [[0, 0] for _ in problem.options], rng.dirichlet(np.ones(len(arms)))
    for i in rng.choice(arms, pulls, p=shares):
        state[i][int(rng.random() >= oracle.chance(problem.options[i].belief, *state[i]))] += 1
    return tuple(map(tuple, state)), [None, *arms][rng.integers(len(arms) + 1)]


@pytest.mark.parametrize(
    ("options", "pulls", "value"),
    [
        ([FLAT] * 2, 20, 12.431264905858743),
        ([FLAT] * 2, 60, 38.562343246635564),
        ([FLAT] * 2, 200, 131.0940810131155),
        ([FLAT] * 2, 400, 263.8491369984789),
        ([FLAT] * 3, 15, 9.912538079865461),
        ([FLAT, Option.sure(0.6)], 100, 66.76003915891356),
    ],
)
def test_known_values(options, pulls, value):
    low, high = solve(bandit(options, pulls)).bounds
    assert low - 1e-12 <= value <= high + 1e-12
    assert high - low <= 1e-9


def test_three_arms_as_published():
    assert solve(bandit([FLAT] * 3, 60)).value / 60 == pytest.approx(0.709057, abs=1e-6)


@pytest.mark.parametrize("seed", range(48))
def test_against_the_recursion(seed):
    problem, horizon, rng = random_bandit(seed)
    policy, slow = solve(problem, horizon), oracle.Bandit(problem, horizon)
    assert policy.value == pytest.approx(slow.value(slow.root), abs=1e-11)
    for _ in range(40):
        state, last = random_state(problem, rng.integers(slow.horizon + 1), rng)
        values = slow.values(state, last)
        assert policy.action_values(*state, last=last) == pytest.approx(values, abs=1e-10)
        taken = policy.best_actions(*state, last=last)[0]
        assert values[taken] >= max(values.values()) - 1e-11


@pytest.mark.parametrize("seed", range(100, 124))
def test_outcomes_against_the_recursion(seed):
    problem, horizon, rng = random_bandit(seed)
    horizon = 12 if seed % 4 == 0 else horizon
    policy, slow = solve(problem, horizon), oracle.Bandit(problem, horizon)
    rates = [
        x.belief and (rng.choice(x.belief.rates) if isinstance(x.belief, Grid) else rng.random())
        for x in problem.options
    ]
    places = range(len(rates))
    for truth in (None, rates):
        sizes, choices, pulls, switches, reward = slow.follow(policy, truth)
        found = policy.outcomes(truth)
        assert found.sample_sizes == pytest.approx([sizes[n] for n in range(max(sizes) + 1)])
        assert found.choices == pytest.approx({i: choices[i] for i in places})
        assert found.switches == pytest.approx(switches)
    earned = policy.earnings(rates)
    means = [slow.mean(i, 1 if rates[i] is None else rates[i]) for i in places]
    assert earned.reward == pytest.approx(reward)
    assert earned.regret == pytest.approx(slow.weight(0) * max(means) - reward, abs=1e-11)
    assert earned.pulls == pytest.approx({i: pulls[i] for i in places})
    best = sum(choices[i] for i in places if means[i] > max(means) - 1e-13)
    assert earned.chance_of_best == pytest.approx(best)


@pytest.mark.parametrize(
    "problem",
    [
        bandit([FLAT, FLAT], 30),
        bandit([FLAT, Option(Beta(3, 2), 0, 1.2), Option.sure(0.55)], 30),
        bandit([FLAT, FLAT], 26, switch_cost=0.1, discount=0.95),
        bandit([FLAT, Option(Grid([0.3, 0.7]))], 30, lambda n: 0.0005 * n * n),
        bandit([FLAT, FLAT, Option(Beta(2, 2))], 12),
        bandit([Option(meu.Dirichlet([0, 2], [2, 1])), FLAT], 20, risk=meu.PowerUtility(0.5)),
    ],
)
def test_against_the_general_engine(problem):
    ours, theirs = solve(problem), solve_in_general(problem)
    assert ours.value == pytest.approx(theirs.value, abs=1e-11)
    rates = [x.belief and 0.3 + 0.2 * i for i, x in enumerate(problem.options)]
    if isinstance(problem.options[0].belief, meu.Dirichlet):
        rates[0] = [0.4, 0.6]
    for truth in (None, rates):
        first, second = ours.outcomes(truth), theirs.outcomes(truth)
        assert first.draws == pytest.approx(second.draws)
        assert first.choices == pytest.approx(second.choices)
    assert ours.earnings(rates).regret == pytest.approx(theirs.earnings(rates).regret)
    assert ours.earnings(rates).pulls == pytest.approx(theirs.earnings(rates).pulls)


@pytest.mark.parametrize(("a", "b"), [((1, 4), (1, 2)), ((0.2, 30), (0.1, 40)), ((3, 3), (97, 60))])
@pytest.mark.parametrize("tol", [1e-9, 1e-2])
def test_skipped_states_are_within_the_bounds(a, b, tol):
    policy = solve(bandit([Option(Beta(*x)) for x in zip(a, b, strict=True)], 130), tol=tol)
    low, high = policy.bounds
    assert low - 1e-12 <= oracle.two_arms(a, b, 130) <= high + 1e-12
    assert high - low <= tol


def test_deep_states_that_the_rule_never_reaches():
    policy = solve(bandit([FLAT, FLAT], 240))
    for first, second in [((3, 140), (1, 50)), ((90, 2), (80, 9)), ((0, 1), (100, 90))]:
        a, b = np.transpose([first, second]) + 1
        values = policy.action_values(first, second)
        best = oracle.two_arms(a, b, 240 - sum(first + second))
        assert max(values.values()) == pytest.approx(best, abs=1e-9)
        assert values[policy.best_actions(first, second)[0]] == pytest.approx(best, abs=1e-9)


def test_the_packed_rule_is_that_of_the_values():
    problem, rng = (
        bandit([Option(Beta(2, 1)), Option(Beta(1, 1), 0, 1.5)], 110),
        np.random.default_rng(0),
    )
    policy = solve(problem)
    states = [random_state(problem, n, rng)[0] for n in range(110) for _ in range(4)]
    for state, values in zip(states, policy.batch_action_values(states), strict=True):
        drawn = policy.next_option(*state)
        taken = values[:2].max() if drawn is None else values[2 + drawn]
        assert taken >= values.max() - 1e-11


@pytest.mark.parametrize("arms", [1, 2, 3, 4])
@pytest.mark.parametrize("switch_cost", [0, 0.05])
def test_threads_and_vectors_change_no_bit(arms, switch_cost, tmp_path):
    options = [*[FLAT, Option(Beta(2, 3)), FLAT, FLAT][:arms], Option.sure(0.3)]
    problem = bandit(options, (3000, 100, 30, 18)[arms - 1], switch_cost=switch_cost)
    solve(problem, threads=3).save(tmp_path / "quick")
    before = _core.use_vectors(False)
    try:
        solve(problem, threads=1).save(tmp_path / "plain")
    finally:
        _core.use_vectors(before)
    assert (tmp_path / "quick").read_bytes() == (tmp_path / "plain").read_bytes()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0.1, 20), st.floats(0.1, 20)), min_size=2, max_size=4),
    st.integers(1, 14),
    st.sampled_from([1e-100, 0.3, 1e100]),
)
def test_order_and_units_do_not_matter(shapes, pulls, unit):
    plain = solve(bandit([Option(Beta(*x)) for x in shapes], pulls))
    turned = [Option(Beta(b, a), 2 * unit, 3 * unit) for a, b in reversed(shapes)]
    assert solve(bandit(turned, pulls)).value / unit == pytest.approx(plain.value + 2 * pulls)
    assert plain.value_now - 1e-12 <= plain.value <= pulls


@pytest.mark.parametrize("switch_cost", [0, 0.05])
def test_episodes_files_and_pickles(switch_cost, tmp_path):
    options = [Option(Beta(2, 1), 0, 1), FLAT, Option(Grid([0.2, 0.7]))]
    policy = solve(bandit(options, 24, switch_cost=switch_cost))
    policy.save(tmp_path / "rule")
    copies = [meu.load(tmp_path / "rule"), pickle.loads(pickle.dumps(policy))]
    rng = np.random.default_rng(1)
    for copy, _ in itertools.product(copies, range(5)):
        episode, state, last = copy.start(), [[0, 0] for _ in options], None
        while (arm := policy.next_option(*state, last=last)) is not None:
            assert episode.next_option == arm
            outcome, last = int(rng.random() < 0.5), arm
            episode.observe(outcome, arm)
            state[arm][1 - outcome] += 1
        assert episode.should_stop and episode.decision == policy.decision(*state, last=last)
        assert copy.bounds == policy.bounds
        assert copy.action_values(*state) == pytest.approx(policy.action_values(*state))


def test_a_discount_lets_the_sweep_end_early():
    problem = bandit([FLAT, Option(Beta(2, 2))], math.inf, switch_cost=0.02, discount=0.5)
    policy, slow = solve(problem), solve(problem.with_changes(population=45))
    assert policy.bounds[0] - 1e-12 <= slow.value <= policy.bounds[1] <= policy.value + 1e-9
    state = (31, 29), (20, 19)
    moved = [Option(x.belief.update(*own)) for x, own in zip(problem.options, state, strict=True)]
    later = solve(problem.with_changes(options=moved, population=45))
    for last in (0, 1):
        expected = later.action_values((0, 0), (0, 0), last=last)
        assert policy.action_values(*state, last=last) == pytest.approx(expected, abs=1e-9)
        assert policy.next_option(*state, last=last) == later.next_option((0, 0), (0, 0), last=last)
    assert "cut off" in str(policy.outcomes([0.5, 0.5]).approximation)


def test_one_arm_for_a_large_population():
    problem = bandit([Option(Beta(6, 4)), Option.sure(0.6)], 3000)
    value = np.zeros(3001)
    for n in range(2999, -1, -1):
        p = (6 + np.arange(n + 1)) / (10 + n)
        value = np.maximum(0.6 * (3000 - n), p * (1 + value[1:]) + (1 - p) * value[:-1])
    assert solve(problem).value == pytest.approx(value[0], abs=1e-9)


def test_a_simulation_agrees():
    policy = solve(bandit([FLAT, FLAT], 40))
    exact, simulated = policy.outcomes([0.4, 0.6]), policy.outcomes([0.4, 0.6], runs=4000, rng=1)
    assert simulated.draws == pytest.approx(exact.draws, abs=0.6)


@pytest.mark.parametrize("arms", [2, 3, 4])
def test_a_refusal_names_a_size_that_fits(arms):
    solver = SequentialSolver(max_memory=4e6)
    with pytest.raises(meu.ProblemTooLarge, match="would fit") as refusal:
        solver.solve(bandit([FLAT] * arms, 10**6))
    most = int(re.search(r"where ([\d,]+) would", str(refusal.value))[1].replace(",", ""))
    assert solver.solve(bandit([FLAT] * arms, most)).value > most / 2
    with pytest.raises(meu.ProblemTooLarge):
        solver.solve(bandit([FLAT] * arms, most + 1))


def test_progress_can_stop_a_solve():
    shares = []

    def watch(share):
        shares.append(share)
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve(bandit([FLAT, FLAT], 300), progress=watch)
    assert shares == sorted(shares) and 0.3 < shares[-1] < 0.6


def test_damaged_codes_stay_within_the_table():
    table = solve(bandit([FLAT, FLAT, FLAT], 12, switch_cost=0.01))._rule._table.decisions
    _, (*given, codes, tile_starts, starts) = table.__reduce__()
    noise = np.random.default_rng(0).choice([255, 200, 3, 1, 0], codes.shape).astype(np.uint8)
    stops = _core.BanditTable(*given, noise, tile_starts + 5, starts).walk(None, 3, 0, 0)[2]
    assert stops.sum() == pytest.approx(1)


@pytest.mark.parametrize(("cost", "risk"), [(0.05, None), (0.1, meu.PowerUtility(0.5))])
def test_take_or_leave_over_many_units_is_one_arm(cost, risk, tmp_path):
    problem = meu.Problem(Beta(1, 1), meu.TakeOrLeave(-1, 3, 1, risk), cost, population=400)
    policy, slow = solve(problem, 12), solve_in_general(problem, 12)
    policy.save(tmp_path / "rule.meu")
    states = [state for n in range(13) for state in slow.states(n)]
    for found in policy, meu.load(tmp_path / "rule.meu"):
        assert found.value == pytest.approx(slow.value)
        assert found.batch_action_values(states) == pytest.approx(slow.batch_action_values(states))
        assert found.act_probabilities() == pytest.approx(slow.act_probabilities())
    regrets = (x.operating_characteristics([0.4]).regret for x in (policy, slow))
    assert next(regrets) == pytest.approx(next(regrets))
