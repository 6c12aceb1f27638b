import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import meu
from meu import Beta, Choice, Dirichlet, Finite, Grid, Option, Problem, StoppingProblem

markov = pytest.importorskip("quantecon.markov")

TAKE = meu.TakeOrLeave(4, 0, 2.1)
GRID = Grid([0, 0.3, 0.6, 1], [0.1, 0.4, 0.3, 0.2])
# Two outcomes carry the same evidence, one settles the state, and one never occurs.
FINITE = Finite([0.4, 0.6], [[0.1, 0.2, 0.7, 0, 0], [0.2, 0.4, 0.3, 0.1, 0]])
MATRIX = meu.UtilityMatrix([[1, -1], [-1, 1], [0.2, 0.2]])
URN = Dirichlet([0, 1, 5], [1, 2, 0.5])
PAIR = [Option(Beta(1, 1), 3, 0, name="a"), Option(GRID, 3, 0.2)]
CHAIN = [[0.5, 0.5, 0, 0], [0.2, 0.3, 0.5, 0], [0.1, 0, 0.6, 0.3], [0, 0, 0, 0]]


def walk(n, x):
    return [] if x == 3 else [(0.5, x + 1), (0.25, x - 1), (0.25, x - 1)]


PROBLEMS = {
    "beta": Problem(Beta(1, 1), TAKE, 0.01),
    "quadratic": Problem(Beta(2, 3), meu.QuadraticLoss(), meu.LinearCost(1e-3, 5e-4)),
    "absolute": Problem(Beta(2, 3), meu.AbsoluteLoss(), lambda n: 0.02 / n),
    "log score": Problem(Beta(1, 2), meu.LogScore(), meu.RisingCost(lambda n: 0.02 * n)),
    "listed costs": Problem(Beta(1, 1), TAKE, [0.3, 0, 0.01]),
    "grid": Problem(GRID, TAKE, 0.01),
    "certain grid": Problem(Grid([0, 1], [0.5, 0.5]), TAKE, 0.01),
    "finite": Problem(FINITE, MATRIX, 0.02),
    "finite log score": Problem(FINITE, meu.LogScore(), 0.05),
    "dirichlet": Problem(URN, meu.MeanPayoff(1.3), 0.01),
    "two payoffs": Problem(Dirichlet([4, 0], [1, 2]), meu.MeanPayoff(1.5), 0.01),
    "sure": Choice([Option.sure(1), Option.sure(2)], 0.01),
    "single": Choice([Option.sure(0.55), Option(Beta(1, 1))], 0.01, switch_cost=0.1),
    "pair": Choice(PAIR, 0.01),
    "switching": Choice([Option.sure(1.4), *PAIR], meu.LinearCost(0.01, 0.002), 0.03),
    "three": Choice([*PAIR, Option(Beta(2, 2), 3, 0)], 0.02, 0.01, risk=meu.PowerUtility(0.5)),
    "urns": Choice([Option(URN), Option.sure(1), Option(Beta(1, 1), 3, 0)], 0.01, 0.02),
    "own costs": Choice([Option(GRID, 3, 0, cost=0.04), Option.sure(1.4), PAIR[0]], 0.01, 0.003),
    "urns' own costs": Choice([Option(URN, cost=0.01), Option(Beta(1, 1), 3, 0, cost=0.03)]),
    "functions": StoppingProblem(0, walk, lambda n, x: abs(x) - 0.1 * n, 2, discount=0.9),
    "chain": StoppingProblem.from_arrays(CHAIN, [0, 1, 2, 9], [0.1, 0, 0.3, 0], 0.95, 1, 1),
    "table": StoppingProblem.from_arrays(
        CHAIN, np.arange(12).reshape(3, 4) % 5, states=["a", "b", "c", "d"]
    ),
}


def decision_process(arrays):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "infinite horizon solution methods are disabled")
        return markov.DiscreteDP(*arrays.arguments)


@pytest.mark.parametrize("horizon", [2, 6])
@pytest.mark.parametrize("name", PROBLEMS)
def test_quantecon_finds_the_same_values(name, horizon):
    problem = PROBLEMS[name]
    arrays = meu.to_discrete_dp(problem, horizon)
    assert_allclose(arrays.Q.sum(axis=1), 1, rtol=1e-14)
    values = markov.backward_induction(decision_process(arrays), arrays.periods)[0][0]
    policy = meu.SequentialSolver(horizon).solve(problem)
    assert values[arrays.start] == pytest.approx(policy.value, abs=1e-12)
    for i in range(arrays.start, len(arrays.states), 1 + len(arrays.states) // 12):
        if name == "chain" and arrays.states[i] == (0, 3):
            continue  # it ends before min_samples, so it has no value
        where = {} if arrays.last[i] is None else {"last": arrays.last[i]}
        theirs = policy.action_values(*arrays.states[i], **where)
        assert values[i] == pytest.approx(max(theirs.values()), abs=1e-12)
        for j in np.flatnonzero((arrays.s_indices == i) & (arrays.a_indices > 0)):
            drawing = arrays.R[j] + arrays.beta * (arrays.Q[j] @ values)[0]
            assert drawing == pytest.approx(theirs[arrays.actions[arrays.a_indices[j]]], abs=1e-12)


def test_a_discounted_problem_suits_policy_iteration():
    arrays = meu.to_discrete_dp(PROBLEMS["functions"], 20)
    value = meu.SequentialSolver(20).solve(PROBLEMS["functions"]).value
    assert decision_process(arrays).solve().v[arrays.start] == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "horizon", "periods"), [("listed costs", None, 4), ("table", None, 3), ("pair", 0, 1)]
)
def test_periods_follow_the_cap_on_draws(name, horizon, periods):
    assert meu.to_discrete_dp(PROBLEMS[name], horizon).periods == periods


def test_only_possible_states_count():
    perfect = Problem(Finite([0.1] * 10, np.eye(10)), meu.UtilityMatrix(np.eye(10)), 0.1)
    assert len(meu.to_discrete_dp(perfect, 100, max_memory=1e7).states) == 1001


def test_arrays_print_and_pickle():
    arrays = pickle.loads(pickle.dumps(meu.to_discrete_dp(PROBLEMS["beta"], 3)))
    assert "state-action pairs" in repr(arrays)
    assert len(arrays.R) == 10 + 6 + 1 and not arrays.R.flags.writeable


@pytest.mark.parametrize("name", ["beta", "finite", "pair", "urns", "chain"])
def test_a_missing_or_huge_horizon_is_refused(name):
    with pytest.raises(ValueError, match="horizon must be"):
        meu.to_discrete_dp(PROBLEMS[name])
    with pytest.raises(meu.ProblemTooLarge, match="lower the horizon"):
        meu.to_discrete_dp(PROBLEMS[name], 10**12)


@pytest.mark.parametrize(
    "problem",
    [
        "problem.toml",
        Problem(meu.Normal(0, 1, 1), meu.MeanPayoff(), 0.01),
        Problem(Dirichlet([0], unseen=1, unseen_payoffs=[1, 2]), meu.MeanPayoff(), 0.01),
    ],
    ids=["text", "normal", "unseen"],
)
def test_problems_with_no_finite_table_are_refused(problem):
    with pytest.raises(TypeError, match="problem must be"):
        meu.to_discrete_dp(problem, 3)
