"""The tuned rules for looks, against the general engine and against known values."""

import math
import pickle

import numpy as np
import pytest
from general_engine import by_general_engine
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import meu

SHAPES = st.sampled_from([0.4, 1, 2.5, 12])
RATES = st.one_of(
    st.builds(meu.Beta, SHAPES, SHAPES),
    st.sampled_from(
        [meu.Grid([0.2, 0.5, 0.7], [1, 2, 1]), meu.Grid([0, 0.4, 1]), meu.Grid([0, 1])]
    ),
)
COSTS = st.sampled_from([0.0, 0.002, meu.LinearCost(0.001, 0.0004)])


def by_both(solver, problem):
    tuned, plain = solver.solve(problem), by_general_engine(solver, problem)
    assert type(tuned._rule) is not type(plain._rule)
    return tuned, plain


def assert_agree(tuned, plain, sizes, truth):
    assert (tuned.value, *tuned.bounds) == approx([plain.value] * 3, abs=1e-8)
    for state in (x for n in sizes for x in plain.states(n, 12)):
        assert tuned.action_values(*state) == approx(plain.action_values(*state), abs=1e-7)
        assert tuned.next_batch(*state) == plain.next_batch(*state)
    for rates in None, truth:
        ours, theirs = (x.outcomes(truth=rates) for x in (tuned, plain))
        assert ours.draws == approx(theirs.draws, abs=1e-6)
        assert ours.switches == approx(theirs.switches, abs=1e-6)
        assert tuned.act_probabilities(rates) == approx(plain.act_probabilities(rates), abs=1e-7)


def ab_test(payoff=1e6, cost=0.03, **terms):
    return meu.Choice([meu.Option(meu.Beta(30, 970), payoff, 0)] * 2, cost, **terms)


@st.composite
def pairs(draw):
    payoffs = st.sampled_from([(1, 0), (-0.1, 1.2), (0.9, 0.3)])
    options = [meu.Option(draw(RATES), *draw(payoffs)) for _ in range(2)]
    if draw(st.booleans()):
        options.insert(draw(st.integers(0, 2)), meu.Option.sure(0.56))
    population = draw(st.sampled_from([None, 15, 200]))
    return meu.Choice(
        options,
        draw(COSTS),
        switch_cost=draw(st.sampled_from([0, 0.001])),
        setup_cost=draw(st.sampled_from([0, 0.004])),
        look_cost=draw(st.sampled_from([0, 0.003])),
        discount=draw(st.sampled_from([1, 0.995])),
        population=population,
        draws_pay=population is None or draw(st.booleans()),
    )


@settings(max_examples=50, deadline=None, derandomize=True)
@given(pairs(), st.sampled_from([1, 3, [2, 3, 7]]))
def test_two_options(problem, looks):
    truth = [
        x.belief.rates[1] if isinstance(x.belief, meu.Grid) else 0.45 for x in problem.model.arms
    ]
    assert_agree(*by_both(meu.SequentialSolver(14, looks=looks), problem), [0, 6], truth)


@pytest.mark.parametrize(
    "terms", [{}, {"population": math.inf, "discount": 0.9}, {"discount": 0.97, "look_cost": 0.01}]
)
def test_two_options_with_no_horizon(terms):
    options = [meu.Option(meu.Beta(1, 1)), meu.Option(meu.Beta(2, 2), 1.1, 0)]
    found = by_both(meu.SequentialSolver(looks=2), meu.Choice(options, 0.004, **terms))
    assert_agree(*found, [0, 8], [0.5, 0.6])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    RATES,
    st.sampled_from([meu.TakeOrLeave(4, 0, 2.1), meu.QuadraticLoss(3), meu.Window(0.17)]),
    COSTS,
    st.sampled_from([0, 0.003, 0.02]),
    st.sampled_from([0, 0.01]),
)
def test_chosen_batches(belief, utility, cost, look_cost, setup_cost):
    problem = meu.Problem(belief, utility, cost, look_cost=look_cost, setup_cost=setup_cost)
    truth = belief.rates[1] if isinstance(belief, meu.Grid) else 0.45
    assert_agree(*by_both(meu.SequentialSolver(16, looks="best"), problem), [0, 5, 15], truth)


def test_chosen_batches_with_no_horizon():
    problem = meu.Problem(meu.Beta(2, 3), meu.TakeOrLeave(4, 0, 1.7), 0.01, look_cost=0.01)
    assert_agree(*by_both(meu.SequentialSolver(looks="best"), problem), [0, 9, 300], 0.5)


@pytest.mark.parametrize(
    ("looks", "value"), [(2, 32084.169), (3, 32267.492), (20, 32625.74297), (40, 32629.958)]
)
def test_an_ab_test(looks, value):
    policy = meu.SequentialSolver(1000 * looks, looks=500).solve(ab_test())
    assert policy.value == approx(value, abs=6e-4)
    assert policy.bounds[1] - policy.bounds[0] < 1e-4


def test_an_ab_test_for_a_population():
    policy = meu.SequentialSolver(20_000, looks=500).solve(ab_test(1, 0, population=10**6))
    assert policy.value == approx(32865.35962, abs=1e-5)


def test_unlikely_states_and_truths_of_an_ab_test():
    policy = meu.SequentialSolver(3000, looks=500).solve(ab_test())
    assert not policy.should_stop((400, 100), (400, 100))
    assert policy.should_stop((400, 100), (200, 300))
    far = policy.outcomes(truth=(0.5, 0.5))
    assert far.sample_sizes.sum() == approx(1)
    assert policy.act_probabilities((0.5, 0.5)) == approx({0: 0.5, 1: 0.5}, abs=0.02)


@pytest.mark.parametrize(
    ("problem", "looks", "state"),
    [
        (ab_test(), 500, ((13, 487), (17, 483))),
        (
            meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1e6, 0, 6e5), 200, look_cost=1e3),
            "best",
            (7, 4),
        ),
    ],
)
def test_files_and_pickles(problem, looks, state, tmp_path):
    policy = meu.SequentialSolver(2000, looks=looks).solve(problem)
    policy.save(tmp_path / "rule.meu")
    for copy in meu.load(tmp_path / "rule.meu"), pickle.loads(pickle.dumps(policy)):
        assert (copy.bounds, copy.expected_samples) == (policy.bounds, policy.expected_samples)
        assert copy.action_values(*state) == policy.action_values(*state)
        assert copy.next_batch(*state) == policy.next_batch(*state) > 1
        assert np.array_equal(copy.sample_size_distribution(), policy.sample_size_distribution())
