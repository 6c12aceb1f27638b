import itertools
import math
import pickle
import runpy
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import stopping_oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

import meu
from meu import FixedSampleSolver, MyopicSolver, SequentialSolver, StoppingProblem, _core
from meu.engines.stopping import deepening as stopping_deepening
from meu.engines.stopping import stationary as stopping_stationary
from meu.graphs import explored

from_arrays = StoppingProblem.from_arrays
quick = settings(max_examples=80)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(explored, "_BYTES_TO_END", 2e6)
    monkeypatch.setattr(stopping_deepening, "_BUDGET_WHEN_SLOW", 2e6)


def walk(n, x):
    return [(0.5, x - 1), (0.5, x + 1)]


@st.composite
def chains(draw):
    size = draw(st.integers(1, 4))

    def row(low, high):
        return draw(st.lists(st.integers(low, high), min_size=size, max_size=size))

    weights = [[max(w, 0) for w in row(-1, 3)] for _ in range(size)]
    matrix = [[Fraction(w, sum(ws) or 1) for w in ws] for ws in weights]
    costs = [Fraction(c, 10) * draw(st.booleans()) for c in row(0, 3)]
    discount = draw(st.sampled_from([1, 1, Fraction(9, 10)]))
    least = draw(st.integers(0, 2)) if all(map(any, weights)) else 0
    return matrix, [row(-5, 5) for _ in range(5)], costs, discount, least


@quick
@given(chains(), st.sampled_from([1, 2, 3, None]), st.booleans(), st.sampled_from([1, 1e-30, 1e40]))
def test_both_forms_match_exact_recursion(chain, lookahead, as_arrays, scale):
    matrix, rewards, costs, discount, least = chain
    costs = costs if as_arrays else [0] * len(costs)

    def moves(n, i):
        return [(p, j) for j, p in enumerate(matrix[i]) if p]

    oracle = stopping_oracle.Oracle(
        moves, lambda n, i: rewards[n][i], 4, least, discount, costs.__getitem__
    )
    scaled = np.multiply(rewards, scale)
    problem = StoppingProblem(0, moves, lambda n, i: scaled[n, i], least, discount)
    if as_arrays:
        problem = from_arrays(matrix, scaled, np.multiply(costs, scale), discount, 0, least)
    solver = SequentialSolver(4) if lookahead is None else MyopicSolver(lookahead, 4)
    policy, steps = solver.solve(problem), lookahead or 9
    assert policy.value / scale == approx(float(oracle.earned(0, 0, steps)))
    times = np.trim_zeros(oracle.stopping_time(0, 0, steps), "b")
    assert policy.sample_size_distribution() == approx(times)
    for n, i in itertools.product(range(least, 5), range(len(matrix))):
        assert policy.should_stop(n, i) == oracle.stops(n, i, steps)
        exact = oracle.actions(n, i, n + steps)
        found = {action: value / scale for action, value in policy.action_values(n, i).items()}
        assert found == approx({action: float(value) for action, value in exact.items()})
        assert policy.best_actions(n, i) == tuple(
            action for action in exact if exact[action] == max(exact.values())
        )
    design = FixedSampleSolver(4).solve(problem)
    curve = [oracle.fixed(size, 0, 0) for size in range(least, 5)]
    assert design.n == least + curve.index(max(curve))
    assert design.curve(range(least, 5)) / scale == approx(list(map(float, curve)))


@quick
@given(chains(), st.booleans())
def test_no_horizon_matches_the_best_stationary_rule(chain, may_factor):
    matrix, rewards, costs, discount = (np.array(part, float) for part in chain[:4])
    rewards, least = rewards[0], chain[4]
    best = stopping_oracle.best_stationary(matrix, rewards, costs, discount)
    problem = from_arrays(matrix, rewards, costs, discount, min_samples=least)
    with pytest.MonkeyPatch.context() as patch:
        if not may_factor:
            patch.setattr(stopping_stationary, "_FACTOR_WORK", -1)
        policy, myopic = SequentialSolver().solve(problem), MyopicSolver().solve(problem)
        mean = policy.expected_samples
    states = range(len(best))
    assert [max(policy.action_values(50, i).values()) for i in states] == approx(best, abs=1e-8)
    draws = np.array([not myopic.should_stop(50, i) for i in states])
    earned = stopping_oracle.rule_values(matrix, rewards, costs, discount, draws)
    for _ in range(least):
        best, earned = (discount * matrix @ values - costs for values in (best, earned))
    assert policy.bounds[0] - 1e-12 <= best[0] <= policy.bounds[1] + 1e-12
    assert (policy.value, myopic.value) == approx((best[0], earned[0]), abs=1e-8)
    assert max(policy.action_values(0, 0).values()) == approx(best[0], abs=1e-8)
    times = policy.sample_size_distribution()
    assert mean == approx(times @ np.arange(len(times)) if times.sum() > 1 - 1e-9 else math.inf)
    fixed = FixedSampleSolver().solve(problem).value
    assert FixedSampleSolver(60).solve(problem).value - 1e-9 <= fixed <= policy.value + 1e-8


@pytest.mark.parametrize("horizon", [10, 1000, None])
def test_secretary(horizon):
    def interview(n, is_best):
        return [(1 / (n + 1), True), (n / (n + 1), False)] if n < 10 else []

    problem = StoppingProblem(False, interview, lambda n, is_best: is_best * n / 10)
    policy = SequentialSolver(horizon).solve(problem)
    assert policy.value == approx(0.398690476190, abs=1e-12)
    assert [policy.should_stop(n, True) for n in (3, 4)] == [False, True]


@pytest.mark.parametrize("k", [1, 2, 7, 200])
def test_counter_examples(root, k):
    for name, value in ("double_or_nothing", 2 * k / (k + 1)), ("capped_random_walk", -0.5):
        problem = runpy.run_path(str(root / f"examples/{name}.py"))["problem"]
        for solver in SequentialSolver(k), MyopicSolver(1, k), FixedSampleSolver(k):
            assert solver.solve(problem).value == approx(value, abs=1e-12)


def test_chow_robbins():
    horizon = 5000
    heads = np.arange(horizon + 1)
    matrix = sparse.diags([[0.5] * horizon + [1], [0.5] * horizon], [0, 1])

    def rewards(n):
        return np.maximum(heads / n, 0.5 * (n == horizon))

    policy = SequentialSolver(horizon).solve(from_arrays(matrix, rewards, min_samples=1))
    assert policy.value == approx(stopping_oracle.chow_robbins(horizon), abs=1e-12)
    assert policy.action_values(0, 0) == {"draw": policy.value}
    assert (policy.should_stop(1, 1), policy.should_stop(3, 2)) == (True, False)


@pytest.mark.parametrize("shifts", [(-1, 1), (-1, 0, 2), (-3, -1, 0, 1), (-300, -2, 0, 1, 5)])
@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok"])
def test_sparse_bands(shifts, kind):
    rng, size = np.random.default_rng(1), 1203
    matrix = sparse.diags([rng.random(size - abs(shift)) for shift in shifts], shifts)
    matrix = sparse.diags(1 / (matrix @ np.ones(size))) @ matrix
    values = rewards = rng.normal(size=size)
    for _ in range(9):
        draws = 0.99 * (matrix @ values) - 0.01
        values = np.maximum(rewards, draws)
    policy = SequentialSolver(9).solve(from_arrays(matrix.asformat(kind), rewards, 0.01, 0.99))
    assert [policy.should_stop(0, i) for i in range(size)] == list(rewards >= draws)
    assert [policy.action_values(0, i)["draw"] for i in range(size)] == approx(draws)


@pytest.mark.parametrize("length", [2, 3, 4, 5, 6])
def test_scattered_rows_of_one_length(length):
    rng, size = np.random.default_rng(length), 600
    matrix = np.zeros((size, size))
    for row in matrix:
        row[rng.choice(size, length, replace=False)] = rng.dirichlet(np.ones(length))
    rewards = rng.normal(size=size)
    policy = SequentialSolver(1).solve(from_arrays(matrix, rewards))
    assert [policy.action_values(0, i)["draw"] for i in range(size)] == approx(matrix @ rewards)


@pytest.mark.parametrize("ends", [True, False])
def test_a_gain_hidden_behind_a_long_drift_is_not_lost(ends):
    """Free draws reach the far reward surely, but one draw gains only 9 ** -60."""
    size = 60
    matrix = np.diag([0.9] * (size - 1), -1) + np.diag([0.1] * (size - 1), 1)
    matrix[0, 0], matrix[-1] = 0.9, matrix[-1] / 0.9 * (not ends)
    problem = from_arrays(matrix, [1] + [0] * (size - 2) + [2])
    if ends:
        with pytest.raises(meu.ProblemTooLarge, match="rounding"):
            SequentialSolver().solve(problem)
    else:
        assert SequentialSolver().solve(problem).value == approx(2)


def test_a_fair_game_stops_at_once():
    matrix = sparse.diags([[0.5] * 99 + [0], [0] + [0.5] * 99], [-1, 1])
    policy = SequentialSolver().solve(from_arrays(matrix, np.linspace(0, 1, 101), start=30))
    assert policy.bounds == approx((0.3, 0.3), abs=1e-11)
    assert policy.best_actions(0, 30) == ("stop", "draw")


def test_a_free_walk_earns_the_concave_majorant():
    size = 2001
    matrix = sparse.diags([[0.5] * (size - 2) + [0], [0] + [0.5] * (size - 2)], [-1, 1])
    problem = from_arrays(matrix, np.linspace(0, 1, size) ** 2, start=500)
    policy = SequentialSolver().solve(problem)
    assert policy.bounds == approx((0.25, 0.25), abs=1e-9)
    assert policy.expected_samples == approx(500 * 1500)


@pytest.mark.parametrize("solver", [SequentialSolver(), MyopicSolver(2), FixedSampleSolver()])
def test_an_upper_bound_serves_for_a_horizon_and_no_call_is_repeated(solver):
    calls = Counter()

    def counted(function):
        def call(n, x):
            calls[function, n, x] += 1
            assert n >= 1 or function is not reward
            return function(n, x)

        return call

    def reward(n, x):
        return min(max(x, 0), 5)

    functions = counted(walk), counted(reward)
    result = solver.solve(StoppingProblem(0, *functions, 1, 0.8, counted(lambda n, x: 5)))
    capped = type(solver)(**({"lookahead": 2} if solver.lookahead else {}), horizon=160)
    expected = capped.solve(StoppingProblem(0, walk, reward, 1, 0.8))
    assert result.value == approx(expected.value, abs=1e-9)
    if isinstance(result, meu.Policy):
        for n, x in (1, 1), (2, 1), (3, -3), (20, 4), (0, 0):
            assert result.should_stop(n, x) == expected.should_stop(n, x)
            assert result.action_values(n, x) == approx(expected.action_values(n, x), abs=1e-8)
        assert result.action_values(5000, 1) == approx(result.action_values(1, 1), abs=1e-8)
    assert max(calls.values()) == 1


def test_degroot_with_no_horizon():
    problem = StoppingProblem(
        False,
        lambda n, sure: [(1, True)] if sure else [(0.25, True), (0.75, False)],
        lambda n, sure: -0.1 * n - 4 * (not sure),
        upper_bound=lambda n, sure: -0.1 * n,
    )
    for solver in SequentialSolver(), MyopicSolver():
        policy = solver.solve(problem)
        assert (policy.value, policy.expected_samples) == approx((-0.4, 4), abs=1e-9)
    best = max(range(99), key=lambda n: -4 * 0.75**n - 0.1 * n)
    assert FixedSampleSolver().solve(problem).n == best
    assert not meu.bounded_values(problem, [1, 2, 3]).converged
    assert meu.bounded_values(problem, [100]).converged


def test_settled_values_are_not_called_proved(root, impatient):
    problem = runpy.run_path(str(root / "examples/capped_random_walk.py"))["problem"]
    found = meu.bounded_values(problem, range(1, 6))
    assert (found.values_settled, found.converged, found.global_value) == (True, False, None)
    one_option = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.01)
    found = meu.bounded_values(one_option, [0, 1, 200])
    assert (found.first_decisions, found.converged) == (("stop", "stop", "draw"), True)


@pytest.mark.parametrize("solver", [SequentialSolver(), MyopicSolver(), FixedSampleSolver()])
def test_bounds_that_never_meet_are_refused(solver, impatient):
    problem = StoppingProblem(
        1,
        lambda n, x: [(0.5, 2 * x), (0.5, 0)],
        lambda n, x: 2 * n / (n + 1) * x,
        upper_bound=lambda n, x: 2 * x,
    )
    with pytest.raises(meu.ProblemTooLarge, match="did not meet"):
        solver.solve(problem)


@pytest.mark.parametrize(
    ("changes", "horizon", "message"),
    [
        ({"transitions": lambda n, x: [(-0.5, 1), (1.5, 2)]}, 2, r"transitions\(0, 0\).*-0.5"),
        ({"transitions": lambda n, x: [(0.5, 1)]}, 2, r"transitions\(0, 0\) must sum to 1"),
        ({"transitions": lambda n, x: [(1, [1])]}, 2, r"transitions\(0, 0\) must be hashable"),
        ({"transitions": lambda n, x: [], "min_samples": 1}, 2, "state 0 has no transitions"),
        ({"reward": lambda n, x: math.nan if x == 2 else 0}, 2, r"reward\(2, 2\).*nan"),
        ({"start": []}, 2, "start must be hashable"),
        ({"min_samples": 3}, 2, "horizon must be at least min_samples"),
        ({"upper_bound": lambda n, x: x - 1}, None, "at least the reward"),
        ({"upper_bound": lambda n, x: x * x, "reward": lambda n, x: x * x}, None, "a rule earns"),
        ({}, None, "needs a horizon or an upper_bound"),
        ({"transitions": lambda n, x: [(0.5, 2 * x), (0.5, 2 * x + 1)]}, 60, "state space"),
    ],
)
def test_bad_functions(changes, horizon, message, impatient):
    given = {"start": 0, "transitions": walk, "reward": lambda n, x: x} | changes
    with pytest.raises((ValueError, TypeError), match=message):
        SequentialSolver(horizon, max_memory=1e7).solve(StoppingProblem(**given))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transitions": [[1, 0], [1.5, -0.5]]}, "row 1 .*-0.5"),
        ({"transitions": [[1, 0], [0.5, 0.4]], "states": ["a", "b"]}, r"row 1 \('b'\).*0.9"),
        ({"transitions": sparse.csr_matrix([[1, 0], [math.nan, 1]])}, "row 1 .*nan"),
        ({"transitions": [[0, 1], [0, 0]], "min_samples": 2}, "state 1 has no transitions"),
        ({"rewards": [0, math.nan]}, r"rewards\[1\]"),
        ({"rewards": lambda n: [0]}, "must have 2 entries"),
        ({"costs": [1, 2, 3]}, "costs must"),
        ({"start": 2}, "start must be at most 1"),
    ],
)
def test_bad_arrays(changes, message):
    with pytest.raises(ValueError, match=message):
        given = {"transitions": np.eye(2), "rewards": [0, 1]} | changes
        SequentialSolver(3).solve(from_arrays(**given))


def test_too_long_a_table_is_refused():
    with pytest.raises(meu.ProblemTooLarge, match="horizon of at most"):
        SequentialSolver(10**12).solve(from_arrays(np.eye(2), [0, 1]))


@pytest.mark.parametrize("sizes", [[9], [-1, 8], [2**62], []])
def test_a_rule_must_fill_its_bytes(sizes):
    with pytest.raises(ValueError):
        _core.StoppingRule(np.array(sizes, np.int64), np.zeros(1, np.uint8))


@pytest.mark.parametrize("problem", [StoppingProblem(0, walk, min), from_arrays([[1]], [2])])
def test_results_pickle(problem):
    policy = SequentialSolver(4).solve(problem)
    copy = pickle.loads(pickle.dumps(policy))
    assert copy.problem == problem
    assert (repr(copy), copy.action_values(1, 0)) == (repr(policy), policy.action_values(1, 0))


@pytest.mark.parametrize(("power", "cost"), [(1, 0), (2, 0), (2, 0.3), (10**9, 0)])
def test_a_slow_walk_meets_tol(power, cost):
    """Each is best played to an end, which takes a quarter of steps**2 draws."""
    steps = 20_000
    inner = np.full(steps - 1, 0.5)
    matrix = sparse.diags([np.append(inner, 0), np.append(0, inner)], [-1, 1])
    rewards = np.linspace(0, 1, steps + 1) ** power
    problem = from_arrays(matrix, rewards, cost / steps**2, start=steps // 2)
    lower, upper = SequentialSolver(tol=1e-10).solve(problem).bounds
    assert lower <= 0.5 - cost / 4 <= upper <= lower + 1e-10


@pytest.mark.parametrize("leak", [1e-9, 1e-12, 1e-15])
def test_a_slow_leak_meets_tol(leak):
    matrix = [[1 - leak, leak / 2, leak / 2], [0, 0, 0], [0, 0, 0]]
    policy = SequentialSolver().solve(from_arrays(matrix, [0.1, 0, 1], leak / 10))
    assert policy.bounds == approx((0.4, 0.4), abs=1e-12)
    assert not policy.should_stop(0, 0)


def test_values_that_settle_give_the_same_table():
    """Rewards by stage are never taken to have settled. The rows have uneven lengths."""
    rng = np.random.default_rng(0)
    weights = (rng.random((300, 300)) < 0.01) + np.eye(300, k=1) + np.eye(300, k=-299)
    matrix, rewards = weights / weights.sum(axis=1, keepdims=True), rng.random(300)
    fixed, staged = (
        SequentialSolver(200).solve(from_arrays(matrix, given, 0.01, 0.8, min_samples=3))
        for given in (rewards, np.tile(rewards, (201, 1)))
    )
    values = rewards
    for n in range(199, -1, -1):
        values = np.maximum(0.8 * matrix @ values - 0.01, rewards if n >= 3 else -np.inf)
    assert fixed.value == staged.value == approx(values[0], abs=1e-14)
    assert (fixed._rule._table.rule.draws == staged._rule._table.rule.draws).all()
    assert fixed.action_values(5, 7) == staged.action_values(5, 7)
