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


def test_totals_call_a_cost_function_only_for_new_draws():
    calls = []
    schedule = meu.RisingCost(lambda n: calls.append(n) or n)
    sizes = [*range(0, 1001, 10), 500, 3]
    assert [schedule.total(n) for n in sizes] == [n * (n + 1) / 2 for n in sizes]
    assert schedule.totals(3).tolist() == [0, 1, 3, 6]
    assert len(calls) <= 1100


def test_a_fall_between_two_requests_for_totals_is_seen():
    schedule = meu.RisingCost(lambda n: 2 if n <= 5 else 1)
    assert schedule.total(5) == 10
    with pytest.raises(ValueError, match="draw 5 costs 2 and draw 6 costs 1"):
        schedule.total(6)


def test_a_solve_does_not_reuse_the_totals_of_an_earlier_one():
    price = [0.001]
    problem = meu.Problem(
        meu.Beta(1, 1), meu.TakeOrLeave(1, -1), meu.RisingCost(lambda n: price[0])
    )
    for price[0] in (0.001, 0.01):
        design = meu.FixedSampleSolver().solve(problem)
        assert design.evsi - design.enbs == pytest.approx(design.n * price[0])
