"""Labelled input gives what the same numbers give as lists in the right order."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import meu
from meu import behavior

STATES, ACTS, SIGNS = ["low", "mid", "high"], ["go", "wait"], ["bad", "good"]
U = pd.DataFrame([[-60, 10, 100], [0, 0, 0]], ACTS, STATES)
PRIOR = pd.Series({"high": 0.1, "low": 0.6, "mid": 0.3})
SHOWS = pd.DataFrame([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]], STATES, SIGNS)
LISTED = [0.6, 0.3, 0.1]
FORMS = pytest.mark.parametrize("form", [dict, pd.Series])


@FORMS
@pytest.mark.parametrize(
    ("u", "names"), [(U, ()), (U.T.to_dict(), ()), (U.to_numpy(), (ACTS, STATES))]
)
def test_a_table_waits(form, u, names):
    table = meu.DecisionTable(u, form(PRIOR), *names)
    assert (table.best_act, table.value, table.states) == ("wait", 0, tuple(STATES))
    assert table.prior.tolist() == pytest.approx(LISTED)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(*[st.permutations(STATES)] * 3, st.permutations(SIGNS))
def test_no_order_matters(first, second, third, signs):
    table = meu.DecisionTable(U[first], PRIOR[second])
    experiment = meu.Experiment(SHOWS.loc[third, signs], {"good": 2, "bad": 1})
    # Going pays only after "good", which has the chance 0.29.
    worth = -60 * 0.06 + 10 * 0.15 + 100 * 0.08
    assert table.evaluate(experiment).value == pytest.approx(worth - 1.29)
    belief = meu.Finite(PRIOR[second], SHOWS.loc[third, signs])
    problem = meu.Problem(belief, meu.UtilityMatrix(U[first]), 1)
    policy = meu.SequentialSolver(1).solve(problem)
    assert policy.value == pytest.approx(worth - 1)
    assert policy.decision(pd.Series({"good": 1, "bad": 0})) == "go"
    assert policy.act_probabilities("high")["go"] == pytest.approx(0.8)


def test_a_prior_for_each_act_and_mixtures():
    priors = pd.DataFrame([[1, 0, 0], [0, 0, 1]], ["wait", "go"], STATES)[STATES[::-1]]
    assert meu.DecisionTable(U, priors).value == 100
    table = meu.DecisionTable([[1, 1], [0, 0]], [0.5, 0.5], ACTS)
    assert not table.admissibility(pd.Series({"wait": 1, "go": 0})).admissible


def test_a_lottery():
    lottery = meu.Lottery(pd.Series({10: 0.25, 2: 0.75}))
    assert lottery.expected_utility(pd.Series({2: 0, 10: 8})) == 2


def test_a_matrix_with_states_is_saved_and_pickled(tmp_path):
    problem = meu.Problem(meu.Finite(PRIOR, SHOWS), meu.UtilityMatrix(U[STATES[::-1]]), 1)
    policy = meu.SequentialSolver(3).solve(problem)
    policy.save(tmp_path / "rule.meu")
    for again in meu.load(tmp_path / "rule.meu"), pickle.loads(pickle.dumps(policy)):
        assert again.action_values(0, 1) == policy.action_values(0, 1)


@FORMS
def test_grids(form):
    grid = meu.Grid([0.2, 0.8], [1, 3])
    weights = form({0.8: 3, 0.2: 1})
    assert meu.Grid([0.2, 0.8], weights) == grid
    assert meu.Grid(weights).mean == pytest.approx(grid.mean)
    assert meu.Grid(form({"a": 0.2, "b": 0.8}), form({"b": 3, "a": 1})) == grid
    problem = meu.Problem(grid, meu.UtilityMatrix({"go": form({0.8: 4, 0.2: 0})}), 1)
    assert meu.FixedSampleSolver().solve(problem).value == pytest.approx(3)


@FORMS
def test_dirichlets(form):
    belief, counts = meu.Dirichlet([0, 1, 5], [1, 2, 3]), form({5: 3, 0: 1, 1: 2})
    assert meu.Dirichlet([0, 1, 5], counts) == belief
    assert meu.Dirichlet(counts=counts).mean == pytest.approx(belief.mean)
    doubled = meu.Dirichlet([0, 1, 5], [2, 4, 6])
    assert belief.update(counts) == belief.observe([0, 1, 5], counts) == doubled
    assert belief.observe(counts) == doubled
    assert belief.read_chances(form({5: 0.75, 0: 0.25})).tolist() == [0.25, 0, 0.75]


def test_draws_and_their_tally():
    drawn = pd.Series([5, 0, 5], name="payoff")
    belief = meu.Dirichlet(unseen=1, unseen_payoffs=[0, 5])
    assert belief.update(drawn) == belief.update(drawn.value_counts()) == belief.update([5, 0, 5])
    assert meu.Dirichlet(drawn.value_counts()) == meu.Dirichlet([5, 0], [2, 1])


CHOICES = {
    "beta": (meu.Beta(1, 1), (2, 0), (0, 1), 0.9, 0.2),
    "normal": (meu.Normal(0.5, 1, 1), (2, 0.7), (1, -1.0), 0.9, 0.2),
    "urns": (meu.Dirichlet([0, 0.4, 1]), (0, 0, 2), (1, 0, 0), (0, 0.1, 0.9), (0.8, 0.2, 0)),
}


@FORMS
@pytest.mark.parametrize("kind", CHOICES)
@pytest.mark.parametrize("has_sure", [False, True])
def test_choices(form, kind, has_sure):
    belief, seen, other_seen, truth, other_truth = CHOICES[kind]
    other = meu.Option.sure(0.5) if has_sure else meu.Option(belief)
    problem = meu.Choice(form({"a": meu.Option(belief), "b": other}), 0.01)
    assert problem.labels == ("a", "b")

    def labelled(a, b):
        return form({"a": a} if has_sure else {"b": b, "a": a})

    policy = meu.SequentialSolver(4).solve(problem)
    values = policy.action_values(seen, None if has_sure else other_seen)
    assert policy.action_values(labelled(seen, other_seen)) == values
    chances = policy.act_probabilities([truth, other_truth])
    assert policy.act_probabilities(labelled(truth, other_truth)) == chances
    with pytest.raises(ValueError, match="'c'"):
        policy.act_probabilities(form({"a": truth, "c": truth}))
    design, sizes = meu.FixedSampleSolver(4).solve(problem), [3, 0 if has_sure else 1]
    assert design.curve(labelled(*sizes)) == design.curve(sizes)
    assert design.curve(pd.DataFrame([sizes[::-1]], columns=["b", "a"])) == design.curve([sizes])


def test_chains():
    moves = pd.DataFrame([[0.5, 0.5, 0], [0, 0.2, 0.8], [0, 0, 1]], STATES, STATES)
    rewards, costs = pd.Series([0, 1, 9], STATES), pd.Series([1, 2, 3], STATES)
    chain = meu.StoppingProblem.from_arrays
    listed = chain(moves.to_numpy(), [0, 1, 9], [1, 2, 3], states=STATES)
    assert chain(moves[STATES[::-1]], rewards[::-1], dict(costs[::-1])) == listed
    assert chain(sparse.dok_array(moves.to_numpy()), rewards[::-1], costs, states=STATES) == listed
    solve = meu.SequentialSolver(2).solve
    for staged in pd.DataFrame([rewards[::-1]] * 3), lambda n: rewards[::-1]:
        assert solve(chain(moves, staged, costs)).value == pytest.approx(solve(listed).value)


def test_arguments_that_pair_up():
    solve = meu.FixedSampleSolver().solve_grid
    a, b = pd.Series({"x": 1, "y": 9}), pd.Series({"y": 2, "x": 30})
    loss = meu.QuadraticLoss()
    assert solve(loss, a, b, 1e-4).n.tolist() == solve(loss, [1, 9], [30, 2], 1e-4).n.tolist()
    assert meu.Problem(meu.Beta(1, 1), loss, pd.Series({2: 0.5, 1: 0.1})).cost.tolist() == [
        0.1,
        0.5,
    ]
    gambles = behavior.Gambles([[4, 0], [3]], [pd.Series({0: 0.2, 4: 0.8}), [1]])
    assert gambles == behavior.Gambles([[4, 0], [3]], [[0.8, 0.2], [1]])


WRONG = PRIOR.rename({"mid": "medium"})
PAIR = [meu.Option(meu.Beta(1, 1), name=name) for name in "ab"]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: meu.DecisionTable(U, WRONG), "medium"),
        (lambda: meu.DecisionTable(U, PRIOR, states=["a", "b", "c"]), "must be the states"),
        (lambda: meu.DecisionTable(U, PRIOR.rename({"mid": "low"})), "twice"),
        (lambda: meu.DecisionTable(U, PRIOR).evaluate(meu.Experiment(SHOWS[:2])), "lacks.*high"),
        (lambda: meu.Finite(WRONG, SHOWS), "medium"),
        (lambda: meu.Finite(PRIOR, SHOWS).update(pd.Series({"fair": 1})), "fair"),
        (lambda: meu.Problem(meu.Finite(WRONG, np.eye(3)), meu.UtilityMatrix(U), 1), "medium"),
        (lambda: meu.Grid([0.2, 0.8], {0.2: 1, 0.7: 1}), "0.7"),
        (lambda: meu.Dirichlet([0, 5], {0: 1, 4: 1}), "lacks.*5"),
        (lambda: meu.Dirichlet([1, 0], pd.Series([3, 4])), "default index"),
        (lambda: meu.Dirichlet(unseen=1, unseen_payoffs=pd.Series({0: 0.9, 7: 0.1})), "labels"),
        (lambda: meu.Dirichlet(unseen=1, unseen_payoffs=[1]).update(pd.Series([3])), "default"),
        (lambda: meu.Choice({"b": PAIR[0], "a": PAIR[1]}, 0.1), "another label"),
        (lambda: meu.Problem(meu.Beta(1, 1), meu.QuadraticLoss(), PRIOR), "draws' numbers"),
        (lambda: meu.StoppingProblem.from_arrays(np.eye(3), PRIOR, WRONG), "medium"),
    ],
)
def test_labels_that_do_not_match(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


def test_a_test_takes_one_number_for_its_prior():
    from scipy.stats import norm

    with pytest.raises(TypeError, match="prior must be a number"):
        prior = pd.Series({"H1": 0.1, "H0": 0.9})
        meu.HypothesisTest(norm(0), norm(1), prior, type1_loss=1, type2_loss=1, cost=0.1)
