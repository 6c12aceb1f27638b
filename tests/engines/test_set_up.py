"""Tuned rules with a set-up cost, against the general engine."""

import json

import numpy as np
import pytest
from general_engine import by_general_engine
from pytest import approx

import meu

FLAT = meu.Beta(1, 1)
PROBLEMS = {
    "beta": meu.Problem(meu.Beta(2, 3), meu.TakeOrLeave(4, 0, 1.7), 0.01),
    "dirichlet": meu.Problem(meu.Dirichlet([-2, 1, 4]), meu.MeanPayoff(1), 0.02),
    "two payoffs": meu.Choice([meu.Option(meu.Dirichlet([4, 0])), meu.Option.sure(2.1)], 0.02),
    "pair": meu.Choice([meu.Option(FLAT, 4, 0), meu.Option(FLAT, 3, 0)], 0.03, switch_cost=0.01),
    "three": meu.Choice([meu.Option(meu.Beta(a, 2)) for a in (2, 2.2, 2.1)], 0.01),
}


@pytest.mark.parametrize("setup_cost", [0.003, 5])
@pytest.mark.parametrize("solver", [meu.SequentialSolver(7), meu.MyopicSolver(2, 7)], ids=repr)
@pytest.mark.parametrize("name", PROBLEMS)
def test_against_the_general_engine(name, solver, setup_cost, tmp_path):
    problem = PROBLEMS[name].with_changes(setup_cost=setup_cost)
    plain = by_general_engine(solver, problem)
    solver.solve(problem).save(tmp_path / "rule.meu")
    for tuned in solver.solve(problem), meu.load(tmp_path / "rule.meu"):
        assert type(tuned._rule) is not type(plain._rule)
        assert (tuned.value, *tuned.bounds) == approx([plain.value] * 3, abs=1e-10)
        assert tuned.expected_samples == approx(plain.expected_samples)
        assert tuned.act_probabilities() == approx(plain.act_probabilities())
        assert tuned.start().should_stop() == (setup_cost == 5)
        for state in plain.states(0) + plain.states(2):
            assert tuned.action_values(*state) == approx(plain.action_values(*state))
            assert tuned.best_actions(*state) == plain.best_actions(*state)
        tables = []
        for policy in tuned, plain:
            policy.export(tmp_path / "rule.json", up_to=3)
            tables.append(json.loads((tmp_path / "rule.json").read_text()))
        assert tables[0] == tables[1]


@pytest.mark.parametrize(("setup_cost", "value"), [(1, 25.8359), (7, 20)])
def test_normal_payoffs(setup_cost, value):
    belief = meu.Normal(20, 50, 120)
    problem = meu.Problem(belief, meu.MeanPayoff(), 0.25, setup_cost=setup_cost)
    policy = meu.SequentialSolver().solve(problem)
    assert policy.value == approx(value, abs=1e-4)
    assert policy.should_stop(0, 0) == policy.start().should_stop() == (value == 20)
    assert not policy.should_stop(5, -10)
    assert (0 in policy.boundaries(up_to=2)[:, 0]) == (value > 20)
    assert np.sum(policy.sample_size_distribution()) == approx(1)
