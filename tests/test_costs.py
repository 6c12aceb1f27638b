import math

import pytest

import meu


def solve(cost, horizon=None):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, -1), cost)
    return meu.SequentialSolver(horizon).solve(problem)


def test_every_form_of_one_schedule_gives_one_value():
    def rising(n):
        return 0.001 * n

    expected = solve([rising(n) for n in range(1, 101)]).value
    for policy in (
        solve(rising, 100),
        solve(meu.RisingCost(rising)),
        solve(meu.LinearCost(0.001, 0.001)),
    ):
        assert policy.value == pytest.approx(expected, rel=1e-14)


def test_a_sequence_caps_the_draws():
    assert solve([0, 0, 0], 10).horizon == 3


@pytest.mark.parametrize(
    "cost", [-1, math.nan, math.inf, "1", [], [0.1, -0.1], [[0.1]], lambda n: 2 - n]
)
def test_bad_costs(cost):
    with pytest.raises((ValueError, TypeError), match="cost"):
        solve(cost, 5)


def test_a_rising_cost_that_falls():
    with pytest.raises(ValueError, match="never to fall"):
        solve(meu.RisingCost(lambda n: 0.01 / n))
