"""The general engine against the slow recursion, and the tuned engines against it."""

import math
import pickle

import numpy as np
import pytest
from general_engine import by_general_engine
from hypothesis import given, settings
from hypothesis import strategies as st
from recursion_oracle import Node, Rule, Study
from source_oracle import Urn

import meu

FLAT = meu.Beta(1, 1)
THREE = meu.Finite([0.5, 0.3, 0.2], [[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]])


TUNED = {
    "beta": meu.Problem(meu.Beta(2, 3), meu.TakeOrLeave(4, 0, 1.7), 0.01),
    "window": meu.Problem(FLAT, meu.Window(0.2), 0.01),
    "log score": meu.Problem(FLAT, meu.LogScore(), 0.03),
    "grid": meu.Problem(meu.Grid([0, 0.3, 0.8]), meu.QuadraticLoss(), meu.LinearCost(1e-3, 1e-4)),
    "finite": meu.Problem(THREE, meu.UtilityMatrix(np.eye(3)), 0.01),
    "dirichlet": meu.Problem(meu.Dirichlet([-2, 1, 4]), meu.MeanPayoff(1), 0.02),
    "report": meu.Problem(meu.Dirichlet([-2, 1, 4]), meu.LogScore(), 0.1),
    "pair": meu.Choice([meu.Option(FLAT, 4, 0), meu.Option(FLAT, 3, 0)], 0.03, switch_cost=0.01),
    "three": meu.Choice([meu.Option(meu.Beta(a, 2)) for a in (1, 2, 3)], 0.02),
}


@pytest.mark.parametrize(
    "solver", [meu.SequentialSolver(), meu.SequentialSolver(9), meu.MyopicSolver(2)], ids=repr
)
@pytest.mark.parametrize("problem", TUNED.values(), ids=TUNED)
def test_tuned_engines_agree_with_it(problem, solver):
    tuned, plain = solver.solve(problem), by_general_engine(solver, problem)
    assert type(tuned._rule) is not type(plain._rule)
    assert plain.value == pytest.approx(tuned.value, abs=1e-8)
    assert plain.expected_samples == pytest.approx(tuned.expected_samples, abs=1e-6)
    states = plain._rule.process.states_at(4).astype(int).tolist()
    assert plain.batch_action_values(states) == pytest.approx(
        tuned.batch_action_values(states), abs=1e-8
    )


@st.composite
def studies(draw):
    """A problem, a solver and the oracle's rule, with any of a study's terms."""
    arms, horizon = draw(st.integers(1, 2)), draw(st.integers(4, 8))
    terms = {
        "setup_cost": draw(st.sampled_from([0, 0.013])),
        "look_cost": draw(st.sampled_from([0, 0.007])),
        "discount": draw(st.sampled_from([1, 0.93])),
        "population": draw(st.sampled_from([None, 7, 30])),
    }
    terms["draws_pay"] = terms["population"] is None or draw(st.booleans())
    cost = draw(st.sampled_from([meu.LinearCost(0.003), meu.LinearCost(0.001, 0.002)]))
    looks, ahead = (
        draw(st.sampled_from([None, 2, [1, 3], "best"])),
        draw(st.sampled_from([None, 1, 2])),
    )
    switch_cost, shift = draw(st.sampled_from([0, 0.004])), draw(st.sampled_from([0, -3]))
    urns, options = [None], [meu.Option.sure(shift + 0.53)]
    for _ in range(arms):
        prior = draw(st.lists(st.floats(0.5, 3), min_size=2, max_size=2 if arms > 1 else 3))
        payoffs = [shift + x for x in (1.1, 0, 0.4)[: len(prior)]]
        is_beta = len(prior) == 2
        urns.append(Urn(prior, (1, 0) if is_beta else payoffs, payoffs))
        belief = meu.Beta(*prior) if is_beta else meu.Dirichlet(payoffs, prior)
        options.append(meu.Option(belief, *payoffs[: 2 * is_beta]))

    def acts(*states):
        return {
            i: urn.mean(x) if urn else shift + 0.53
            for i, (urn, x) in enumerate(zip(urns, states, strict=True))
        }

    study = Study(urns, acts, lambda n, _: cost(n), horizon, switch_cost, looks, **terms)
    solver = meu.SequentialSolver(horizon, looks=looks)
    if ahead:
        solver = meu.MyopicSolver(ahead, horizon, looks=looks)
    return meu.Choice(options, cost, switch_cost, **terms), solver, Rule(study, ahead or math.inf)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(studies())
def test_any_study_against_the_recursion(drawn):
    problem, solver, oracle = drawn
    policy = solver.solve(problem)
    assert policy.value == pytest.approx(oracle.value, abs=1e-10)
    sizes = np.trim_zeros(np.array(oracle.endings()[0]), "b")
    assert policy.sample_size_distribution() == pytest.approx(sizes, abs=1e-10)


def test_states_off_the_path_between_looks():
    problem = meu.Problem(FLAT, meu.TakeOrLeave(1, 0, 0.55), 0.002, look_cost=0.01)
    policy, urn = meu.SequentialSolver(12, looks=4).solve(problem), Urn([1, 1])
    study = Study(
        [urn], lambda x: {"leave": 0.55, "take": urn.mean(x)}, 0.002, 12, looks=4, look_cost=0.01
    )
    for n in range(13):
        for k in range(n + 1):
            wanted = Rule(study).action_values(Node(((k, n - k),), n))
            assert list(policy.action_values(k, n - k).values()) == pytest.approx(
                list(wanted.values())
            )
            assert n % 4 == 0 or policy.next_batch(k, n - k) == 4 - n % 4


def test_a_rule_that_has_solved_further_pickles_and_saves(tmp_path):
    problem = meu.Choice([meu.Option(meu.Dirichlet([0, 1, 3])), meu.Option(FLAT, 3, 0)], 0.04)
    policy, state = meu.SequentialSolver().solve(problem), ((9, 0, 8), (7, 8))
    values = policy.action_values(*state)
    policy.save(tmp_path / "rule.meu")
    for twin in pickle.loads(pickle.dumps(policy)), meu.load(tmp_path / "rule.meu"):
        assert twin.action_values(*state) == pytest.approx(values, abs=1e-8)
        assert twin.bounds == policy.bounds


def test_a_hopeless_problem_is_refused_before_much_work():
    options, reports = [meu.Option(meu.Dirichlet([0, 1, 2, 5]))] * 3, []
    with pytest.raises(meu.ProblemTooLarge, match="horizon"):
        meu.SequentialSolver(progress=reports.append).solve(meu.Choice(options, 1e-6))
    assert len(reports) < 200


def test_chosen_batches_at_unequal_counts_are_alike_together_and_apart():
    options = [meu.Option(meu.Beta(1, 1)), meu.Option(meu.Beta(2, 1), 0, 1.5)]
    problem = meu.Choice(options, 0.001, look_cost=0.01)
    together, apart = (meu.SequentialSolver(8, looks="best").solve(problem) for _ in range(2))
    states = [state for n in range(5) for state in together.states(n)]
    wanted = [apart.batch_action_values([state])[0] for state in states]
    assert together.batch_action_values(states) == pytest.approx(np.array(wanted), abs=1e-9)
