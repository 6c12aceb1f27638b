import pickle
import random
import re

import numpy as np
import pytest
from choice_oracle import ChoiceOracle, choices
from hypothesis import given, settings
from hypothesis import strategies as st

import meu
from meu import Beta, Choice, FixedSampleSolver, Grid, MyopicSolver, Option, SequentialSolver
from meu.engines.choice.sweeps import Sweeper
from meu.policy import rule

FLAT = Option(Beta(1, 1))


def check_along_paths(policy, oracle, lookahead):
    """Also at states that the rule never reaches."""
    rng, size = random.Random(1), len(oracle.options)
    states, lasts, expected = [], [], []
    for _ in range(2):
        state, last = oracle.start, None
        for _ in range(oracle.horizon):
            assert policy.next_option(*state, last=last) == oracle.next_option(
                state, last, lookahead
            )
            states.append(state)
            lasts.append(-1 if last is None else last)
            expected.append(list(oracle.draws(state, last, lookahead).values()))
            last = rng.choice(oracle.drawable)
            state = rng.choice(list(oracle.after(state, last)))[1]
    if states:
        values = policy.batch_action_values(states, lasts)[:, size:]
        assert values == pytest.approx(np.array(expected), abs=1e-12)


@settings(max_examples=30, deadline=None)
@given(choices(3, 4), st.integers(0, 5))
def test_optimal_rule(problem, horizon):
    oracle, policy = ChoiceOracle(problem, horizon), SequentialSolver(horizon).solve(problem)
    policy = pickle.loads(pickle.dumps(policy))
    assert policy.value == pytest.approx(oracle.optimal(oracle.start, None), abs=1e-13)
    check_along_paths(policy, oracle, np.inf)
    design = FixedSampleSolver(horizon).solve(problem)
    assert design.value_now <= design.value <= policy.value + 1e-13
    far_sighted = MyopicSolver(max(horizon, 1), horizon).solve(problem)
    assert policy.sample_size_distribution() == pytest.approx(
        far_sighted.sample_size_distribution()
    )


@settings(max_examples=50, deadline=None)
@given(choices(1, 3), st.integers(0, 8), st.sampled_from([1, 2, None, None]))
def test_myopic_rules(problem, horizon, lookahead):
    oracle = ChoiceOracle(problem, horizon)
    policy = MyopicSolver(lookahead or 1, horizon, batch=not lookahead).solve(problem)
    assert policy.value == pytest.approx(oracle.earned(oracle.start, None, lookahead), abs=1e-12)
    assert policy.value <= SequentialSolver(horizon).solve(problem).value + 1e-12
    check_along_paths(policy, oracle, lookahead)


@pytest.mark.parametrize("belief", [Beta(2, 5), Grid([0.1, 0.3, 0.5, 0.8], [3, 3, 2, 1])])
@pytest.mark.parametrize("cost", [2e-4, meu.LinearCost(1e-4, 1e-5)])
def test_a_long_batch_is_the_best_fixed_sample(belief, cost):
    problem = Choice([Option(belief, 0, 1), Option.sure(0.52)], cost)
    policy, design = MyopicSolver(batch=True).solve(problem), FixedSampleSolver().solve(problem)
    assert policy.action_values((0, 0))["draw 0"] == pytest.approx(design.value, abs=1e-13)
    assert MyopicSolver().solve(problem).value < design.value < policy.value


@pytest.mark.parametrize(("horizon", "cost"), [(14, 0.001), (None, 0.015), (5000, 0.015)])
@pytest.mark.parametrize("switch_cost", [0, 0.01])
def test_a_dominated_third_option_changes_nothing(horizon, cost, switch_cost):
    options = [FLAT, Option(Grid([0.2, 0.5, 0.9]), 0.1, 1.1)]
    pair, wide = (
        SequentialSolver(horizon).solve(Choice(x, cost, switch_cost))
        for x in (options, [*options, Option(Beta(1, 1), 0, -1)])
    )
    assert wide.value == pytest.approx(pair.value, abs=2e-9)
    assert wide.bounds[0] <= pair.bounds[1] + 1e-14 and pair.bounds[0] <= wide.bounds[1] + 1e-14
    ours, theirs = wide.outcomes([0.6, 0.5, 0.1]), pair.outcomes([0.6, 0.5])
    assert ours.switches == pytest.approx(theirs.switches, abs=1e-6)
    assert ours.choices == pytest.approx({**theirs.choices, 2: 0}, abs=1e-6)
    for state in [((3, 3), (2, 2)), ((1, 0), (0, 4))] + [((60, 60), (1, 0))] * (horizon != 14):
        assert wide.next_option(*state, (0, 0), last=0) == pair.next_option(*state, last=0)
        assert wide.action_values(*state, (0, 0))["draw 1"] == pytest.approx(
            pair.action_values(*state)["draw 1"], abs=2e-9
        )


def test_loose_bounds_hold_the_value():
    problem = Choice([FLAT, Option(Beta(2, 2), 1.2, -0.1), FLAT, Option.sure(0.55)], 0.008)
    low, high = SequentialSolver(tol=0.1).solve(problem).bounds
    assert low < SequentialSolver(30).solve(problem).value < high


def test_simulation_agrees_with_the_exact_pass(monkeypatch):
    problem = Choice([FLAT] * 3, 0.002, 0.001)
    exact = MyopicSolver(batch=True).solve(problem)
    monkeypatch.setattr(rule, "_EXACT_WORK", 0)
    one, again, other = (MyopicSolver(batch=True, rng=x).solve(problem) for x in (0, 0, 1))
    assert exact.approximation is None
    assert one.value == again.value != other.value
    assert abs(one.value - exact.value) < 4 * one.approximation.error < 0.005
    assert one.expected_samples == pytest.approx(exact.expected_samples, rel=0.03)
    assert one.act_probabilities() == pytest.approx(exact.act_probabilities(), abs=0.015)


def test_refusals():
    with pytest.raises(meu.ProblemTooLarge, match=r"horizon of at most \d+.*MyopicSolver"):
        SequentialSolver(max_memory=1e7).solve(Choice([FLAT] * 4, 1e-4))
    with pytest.raises(meu.ProblemTooLarge, match="lookahead to at most"):
        MyopicSolver(30).solve(Choice([FLAT] * 10, 1e-4))
    for name, value in ("batch", 3), ("runs", 1), ("rng", "x"):
        with pytest.raises((TypeError, ValueError), match=name):
            MyopicSolver(**{name: value})


@pytest.mark.parametrize(("cost", "horizon"), [(0.005, 12), (0.03, None), (0.03, 10**9)])
def test_questions_one_at_a_time_share_sweeps(monkeypatch, cost, horizon):
    policy = SequentialSolver(horizon).solve(Choice([FLAT] * 3, cost, 0.002))
    states = np.random.default_rng(0).integers(0, 2, (40, 3, 2))
    expected = policy.batch_action_values(states, last=1)
    sweeps, sweep = [], Sweeper._sweep
    monkeypatch.setattr(Sweeper, "_sweep", lambda *args: sweeps.append(1) or sweep(*args))
    found = [list(policy.action_values(*state, last=1).values()) for state in states]
    assert np.array(found) == pytest.approx(expected, abs=2e-9)
    assert 0 < len(sweeps) < 12
    sweeps.clear()
    pickle.loads(pickle.dumps(policy)).action_values(*states[0])
    assert not sweeps


@pytest.mark.parametrize("memory", [1e5, 3e6])
@pytest.mark.parametrize("switch_cost", [0, 1e-6])
def test_the_advised_horizon_can_be_followed(memory, switch_cost):
    problem = Choice([FLAT] * 3, 1e-5, switch_cost)
    with pytest.raises(meu.ProblemTooLarge) as refusal:
        SequentialSolver(max_memory=memory).solve(problem)
    horizon = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    policy = SequentialSolver(horizon, max_memory=memory).solve(problem)
    assert 1 < policy.expected_samples <= horizon


def test_a_rule_too_large_to_follow_prints():
    policy = SequentialSolver(13, max_memory=1e5).solve(Choice([FLAT] * 3, 1e-5))
    assert "too large" in str(policy)
    with pytest.raises(meu.ProblemTooLarge, match="set a lower horizon"):
        policy.outcomes()


@pytest.mark.parametrize("cost", [1e-300, 1e-25, meu.LinearCost(1e-300, 1e-300)])
@pytest.mark.parametrize("options", [[FLAT] * 2, [FLAT] * 5])
def test_batches_without_end_are_refused(options, cost):
    problem = Choice(options, cost)
    with pytest.raises(meu.ProblemTooLarge, match=r"set a horizon.*raise the cost"):
        MyopicSolver(batch=True).solve(problem)
    assert MyopicSolver(batch=True, horizon=3).solve(problem).value > 0.5


def test_a_free_first_draw_is_not_taken_for_batches_without_end():
    problem = Choice([FLAT] * 2, meu.LinearCost(0, 0.01))
    assert MyopicSolver(batch=True).solve(problem).value > 0.5
