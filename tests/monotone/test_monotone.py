import math
import pickle
import runpy
from pathlib import Path

import monotone_oracle as oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import meu

EXAMPLES = Path(__file__).parents[2] / "examples"
GUESS = meu.UtilityMatrix([[0, -100], [-100, 0]])


def degroot(p, alpha, cost):
    likelihood = [[1 - alpha, 0, alpha], [0, 1 - alpha, alpha]]
    return meu.Problem(meu.Finite([p, 1 - p], likelihood), GUESS, cost)


def hold_against(problem, slow, horizon, long, rival):
    """A short check agrees with the definitions, and its verdict with a long solve."""
    report = meu.check_monotone(problem, horizon, rival)
    horizon = report.horizon
    exits = slow.exits(horizon)
    assert report.is_monotone == (not exits)
    if exits:
        assert report.witness.probability == pytest.approx(exits[report.witness[:3]])
    for n in range(horizon + 1):
        assert set(report.stopping_set(n)) == {s for s in slow.states(n) if slow.stops(n, s)}
        assert {*report.stopping_set(n), *report.continuation_set(n)} == slow.states(n)
    assert report.myopic_tail == pytest.approx(slow.tail(horizon, slow.stops, 1), abs=1e-10)
    assert report.rival_tail == pytest.approx(slow.tail(horizon, rival, -1), abs=1e-10)
    bounded = report.bounded_myopic_value, report.bounded_optimal_value
    assert bounded == pytest.approx(slow.values(horizon), abs=1e-10)
    myopic, best = slow.values(long)
    assert best <= report.optimal_bounds[1] + 1e-9
    assert myopic <= report.myopic_bounds[1] + 1e-9
    if report.myopic_is_optimal:
        assert best <= myopic + 1e-10
    return report, best - myopic


def chances(size):
    weights = st.lists(st.integers(0, 4), min_size=size, max_size=size).filter(any)
    return weights.map(lambda row: [x / sum(row) for x in row])


def rows(entries, count):
    return st.lists(entries, min_size=count, max_size=count)


@settings(max_examples=40)
@given(st.data(), st.integers(2, 3), st.integers(2, 3), st.sampled_from([0.02, 0.1, 0.25, 1.0]))
def test_finite_beliefs(data, states, outcomes, cost):
    prior, likelihood = data.draw(chances(states)), data.draw(rows(chances(outcomes), states))
    payoffs = (3 * np.eye(states) + data.draw(rows(st.integers(-2, 2), states))).tolist()
    problem = meu.Problem(meu.Finite(prior, likelihood), meu.UtilityMatrix(payoffs), cost)
    slow = oracle.of_counts(prior, likelihood, payoffs, lambda n: cost)
    hold_against(problem, slow, data.draw(st.integers(0, 5)), 16, lambda n, s: s[0] > 1)


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([0, 0.1, 0.3, 0.5, 0.8, 1]), min_size=1, max_size=3, unique=True),
    st.sampled_from([0.003, 0.03, 0.2]),
    st.sampled_from([lambda c: c, lambda c: meu.LinearCost(c, c), lambda c: lambda n: c / n]),
)
def test_grids_and_costs(rates, cost, form):
    cost = form(cost)
    problem = meu.Problem(meu.Grid(rates), meu.TakeOrLeave(1, -1), cost)
    payoffs = [[0] * len(rates), [2 * r - 1 for r in rates]]
    each = cost if callable(cost) else lambda n: cost
    slow = oracle.of_counts([1] * len(rates), [[r, 1 - r] for r in rates], payoffs, each)
    hold_against(problem, slow, 4, 30, lambda n, s: s[1] > 1)


@settings(max_examples=40)
@given(st.integers(1, 4), st.integers(1, 4), st.floats(0.004, 0.2), st.booleans())
def test_beta_beliefs_are_always_settled(a, b, cost, linear):
    def utility(a, b):
        return max((a - b) / (a + b), 0) if linear else -5 * a * b / (a + b) ** 2 / (a + b + 1)

    given = meu.TakeOrLeave(1, -1) if linear else meu.QuadraticLoss(scale=5)
    problem, slow = meu.Problem(meu.Beta(a, b), given, cost), oracle.of_beta(a, b, utility, cost)
    report, loss = hold_against(problem, slow, 3, 60, lambda n, s: s[1] > 1)
    assert report.myopic_is_optimal is (loss < 1e-12)


@settings(max_examples=60)
@given(rows(chances(4), 4), rows(st.integers(-5, 5), 4), st.sampled_from([0, 0.1, 1]), st.data())
def test_chains_in_both_forms(matrix, rewards, cost, data):
    end = data.draw(st.sampled_from([None, 2, 9]))

    def moves(n, state):
        return [(p, j) for j, p in enumerate(matrix[state]) if p and n != end]

    def reward(n, state):
        return rewards[state] - cost * n

    slow, rival = oracle.Oracle(0, moves, reward), lambda n, state: state == 2
    table = rewards if end is None else [rewards] * (end + 1)
    arrays, loss = hold_against(
        meu.StoppingProblem.from_arrays(matrix, table, cost), slow, 4, 100, rival
    )
    assert arrays.myopic_is_optimal is (loss < 1e-10)
    if end is not None:
        functions, _ = hold_against(meu.StoppingProblem(0, moves, reward), slow, 4, 100, rival)
        assert functions.myopic_is_optimal is arrays.myopic_is_optimal


@pytest.mark.parametrize("p", [1e-3, 0.3, 0.5])
@pytest.mark.parametrize("alpha", [0, 0.8, 0.999, 1 - 1e-7])
@pytest.mark.parametrize("share", [0, 0.5, 1, 1.5])
def test_degroot(p, alpha, share):
    cost = share * (1 - alpha) * p * 100
    report = meu.check_monotone(degroot(p, alpha, cost), 20)
    assert report.is_monotone and report.witness is None and report.myopic_is_optimal is True
    assert report.myopic_value == pytest.approx(-min(share, 1) * p * 100, rel=1e-6, abs=1e-6)
    assert not report.failing_tails


def test_later_costs_count():
    def verdict(cost):
        return meu.check_monotone(degroot(0.4, 0.8, cost), 5).myopic_is_optimal

    assert verdict(meu.LinearCost(1, 0.01)) is True
    assert verdict([1] * 300) is True
    assert verdict([9] + [0] * 300) is False
    assert verdict(lambda n: 1) is None


@pytest.mark.parametrize("horizon", [20, 200, 1000])
def test_double_or_nothing(horizon):
    problem = runpy.run_path(str(EXAMPLES / "double_or_nothing.py"))["problem"]
    report = meu.check_monotone(problem, horizon)
    assert report.is_monotone and report.myopic_is_optimal is None
    assert report.failing_tails == ("myopic",)
    assert report.myopic_tail[-1] == pytest.approx(2 * horizon / (horizon + 1))
    assert report.bounded_optimal_value == pytest.approx(2 * horizon / (horizon + 1))


@pytest.mark.parametrize("horizon", [20, 200])
@pytest.mark.parametrize("bound", [None, lambda n, position: 1 / (n + 1)])
def test_capped_random_walk(horizon, bound):
    example = runpy.run_path(str(EXAMPLES / "capped_random_walk.py"))
    problem = meu.StoppingProblem(0, example["step"], example["reward"], 1, upper_bound=bound)
    report = meu.check_monotone(problem, horizon, example["first_reaches_one"])
    assert report.is_monotone and report.myopic_is_optimal is None
    assert report.failing_tails == ("rival",) and "E[Y-; t > n] fails to vanish" in report.reason
    assert report.myopic_value == report.bounded_optimal_value == -0.5


def test_a_repeating_pattern_proves_nothing_but_an_upper_bound_does():
    def stay(n, state):
        return [(1, 0)]

    late_prize = meu.StoppingProblem(0, stay, lambda n, _: 1 if n == 10**6 else -n)
    assert meu.check_monotone(late_prize).myopic_is_optimal is None
    assert meu.check_monotone(late_prize, 0).optimal_bounds == (0, math.inf)
    falling = meu.StoppingProblem(0, stay, lambda n, _: -n, upper_bound=lambda n, _: -n)
    assert meu.check_monotone(falling).myopic_is_optimal is True


def test_gains_that_pass_for_ties_do_not_make_a_proof():
    slow = meu.StoppingProblem.from_arrays([[1 - 1e-15, 1e-15], [0, 1]], [1, 2])
    assert meu.check_monotone(slow).myopic_is_optimal is not True


def test_discounted_costs_and_waiting():
    problem = meu.StoppingProblem.from_arrays(
        [[0.5, 0.5], [0, 1]], [1, 10], [0.5, 2], discount=0.9, min_samples=2
    )
    report, policy = meu.check_monotone(problem, 9), meu.MyopicSolver(horizon=9).solve(problem)
    assert report.bounded_myopic_value == pytest.approx(policy.value)
    assert report.myopic_is_optimal is True and report.stopping_set(1) == []


@pytest.mark.parametrize("scale", [1e-12, 1, 3e12])
def test_take_or_leave_at_any_scale(scale):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(scale, -scale), 1e-3 * scale)
    report = meu.check_monotone(problem, rival=meu.SequentialSolver().solve(problem))
    assert report.witness == (1, (0, 1), (1, 1), pytest.approx(1 / 3))
    assert report.is_monotone is False and report.myopic_is_optimal is False
    copy = pickle.loads(pickle.dumps(report))
    assert repr(copy) == repr(report) and copy.continuation_set(4) == [(2, 2)]
    tied = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(scale, -scale), scale / 6)
    assert meu.check_monotone(tied).stopping_set(0) == [(0, 0)]


@pytest.mark.parametrize("belief", [meu.Beta(2, 3), meu.Grid([0.2, 0.5, 0.7])])
@pytest.mark.parametrize(
    "utility", [meu.AbsoluteLoss(), meu.LogScore(), meu.Window(0.1), meu.QuadraticLoss(acts=[0, 1])]
)
def test_sets_are_where_the_myopic_solver_stops(belief, utility):
    problem = meu.Problem(belief, utility, 0.006)
    report, policy = meu.check_monotone(problem, 12), meu.MyopicSolver().solve(problem)
    for n in range(13):
        row = [(s, n - s) for s in range(n + 1)]
        assert report.stopping_set(n) == [state for state in row if policy.should_stop(*state)]
    assert report.approximation is None or report.myopic_is_optimal is None


def test_refusals():
    problem = degroot(0.4, 0.8, 1)
    with pytest.raises(TypeError, match="problem must be"):
        meu.check_monotone(meu.Beta(1, 1))
    with pytest.raises(ValueError, match="horizon"):
        meu.check_monotone(problem, -1)
    with pytest.raises(TypeError, match="rival must be"):
        meu.check_monotone(problem, rival=3)
    with pytest.raises(TypeError, match=r"rival\(0, \(0, 0, 0\)\) must be True"):
        meu.check_monotone(problem, rival=lambda n, state: None)
    with pytest.raises(meu.ProblemTooLarge, match="lower the horizon"):
        meu.check_monotone(problem, 10**12)
    wide = meu.Finite([0.5, 0.5], np.random.default_rng(0).dirichlet(np.ones(12), 2))
    with pytest.raises(meu.ProblemTooLarge, match="lower the horizon"):
        meu.check_monotone(meu.Problem(wide, GUESS, 60))
