"""What every policy for a choice shares, and choices with one option to draw from, or none."""

import math

import numpy as np
import pytest

import meu
from meu import Beta, Choice, Grid, Option, SequentialSolver

RISKY = Option(Beta(1, 1), success=4, failure=0)


def test_one_option_against_a_sure_one_is_take_or_leave():
    policy = SequentialSolver().solve(Choice([Option.sure(3), RISKY], 0.01, switch_cost=5))
    single = SequentialSolver().solve(meu.Problem(Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 0.01))
    assert policy.value == single.value
    assert policy.expected_switches == 0
    assert policy.sample_size_distribution([None, 0.8]) == pytest.approx(
        single.sample_size_distribution(0.8)
    )
    assert policy.act_probabilities()[1] == pytest.approx(single.act_probabilities()["take"])
    expected = pytest.approx(list(single.action_values(3, 1).values()))
    for state in [(3, 1)], [(0, 0), (3, 1)], [(), (3, 1)], [[None, [3, 1]]]:
        assert list(policy.action_values(*state).values()) == expected
    assert policy.next_option((3, 1)) == 1
    assert policy.posterior((3, 1)) == (None, Beta(4, 2))


def test_sure_options_alone():
    policy = SequentialSolver().solve(Choice([Option.sure(1), Option.sure(2)], 0.1))
    assert (policy.value, policy.should_stop(), policy.decision()) == (2, True, 1)
    assert policy.act_probabilities() == {0: 0, 1: 1}


@pytest.fixture(scope="module")
def named():
    options = [
        Option(Grid([0, 1]), name="left"),
        Option(Beta(1, 1), name="right"),
        Option.sure(0.2),
    ]
    return SequentialSolver(10).solve(Choice(options, 0.01, 0.002))


def test_names(named):
    assert named.actions == ("choose left", "choose right", "choose 2", "draw left", "draw right")
    assert named.next_option((0, 0), (0, 0)) == "left"
    assert named.action_values((1, 0), (1, 0), last="right") == named.action_values(
        (1, 0), (1, 0), last=1
    )


def test_no_draw_at_the_horizon(named):
    assert list(named.action_values((4, 0), (3, 3))) == list(named.actions[:3])
    assert named.batch_action_values([[4, 0, 3, 3]])[0, 3:].tolist() == [-math.inf] * 2
    assert named.batch_action_values(np.zeros((0, 2, 2))).shape == (0, 5)


@pytest.mark.parametrize(
    ("state", "last", "message"),
    [
        ([(1, 0)], None, "one entry for each option"),
        ([1, 0], None, r"\(successes, failures\)"),
        ([(1, 0), (-1, 0)], None, "successes must be at least 0"),
        ([(1, 0), (0.5, 0)], None, "whole"),
        ([(1, 1), (0, 0)], None, "rules out"),
        ([(6, 0), (5, 0)], None, "horizon"),
        ([(1, 0), (0, 0), (1, 0)], None, "sure"),
        ([(1, 0), (0, 0)], 2, "last"),
        ([(1, 0), (0, 0)], "middle", "last"),
    ],
)
def test_bad_states(named, state, last, message):
    with pytest.raises((TypeError, ValueError), match=message):
        named.should_stop(*state, last=last)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Choice([RISKY], 0.1), "at least two"),
        (lambda: Choice([RISKY, 3], 0.1), "meu.Option"),
        (lambda: Choice([RISKY, RISKY], 0.1, -1), "switch_cost"),
        (lambda: Choice([Option.sure(1, name="1"), RISKY], 0.1), "distinct"),
        (lambda: Option(Beta(1, 1), math.nan), "success"),
        (lambda: SequentialSolver().solve(Choice([RISKY, RISKY], 0)), "horizon"),
    ],
)
def test_bad_problems(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
