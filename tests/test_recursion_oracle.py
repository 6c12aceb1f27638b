"""The general oracle gives values that were found by other slow solvers, or by hand."""

import math

import pytest
from recursion_oracle import Draw, Node, Rule, Study
from source_oracle import Urn


def take_or_leave(prior, success, failure, outside, **settings):
    urn = Urn(prior, payoffs=[success, failure])
    return Rule(Study([urn], lambda state: {"leave": outside, "take": urn.mean(state)}, **settings))


def arms(count, **settings):
    urn = Urn([1, 1])
    return Rule(Study([urn] * count, lambda *x: dict(enumerate(map(urn.mean, x))), **settings))


def test_listed_looks_with_their_costs():
    costs = {"cost": 200, "setup_cost": 5000, "look_cost": 1000}
    rule = take_or_leave([6, 4], 1e6, 0, 6e5, looks=[20, 40, 60], **costs)
    assert rule.value == pytest.approx(642035.9309350022, rel=1e-12)
    assert {n for n, chance in enumerate(rule.endings()[0]) if chance} == {20, 40, 60}


def test_the_best_looks():
    rule = take_or_leave([6, 4], 1e6, 0, 6e5, cost=200, look_cost=1000, looks="best", horizon=100)
    assert rule.value == pytest.approx(647308.5532182513, rel=1e-12)


def test_a_population():
    rule = take_or_leave([1, 1], 1, 0, 0.6, population=100)
    assert rule.value == pytest.approx(66.76003915891356, rel=1e-12)


def test_a_population_whose_draws_do_not_pay():
    rule = take_or_leave([1, 19], -20, 0, -1, cost=1, population=500, draws_pay=False)
    assert rule.fixed_value([52]) == pytest.approx(-362.8618085, abs=1e-7)


def test_a_discount():
    rule = take_or_leave([1, 1], 1, 0, 0.6, population=math.inf, discount=0.9, horizon=90)
    assert rule.value == pytest.approx(6.388269787356779, abs=1e-6)


def test_two_arms():
    assert arms(2, population=20).value == pytest.approx(12.431264905858743, rel=1e-12)


@pytest.mark.parametrize("cap", [{"horizon": 11}, {"population": 11}])
@pytest.mark.parametrize("looks", [2, [2, 4, 6]])
def test_looks_share_draws_equally_and_end_with_the_last_that_fits(looks, cap):
    rule = arms(2, looks=looks, **cap)
    assert list(rule.study.stops) == [0, 4, 8]
    assert rule.study.plans(rule.study.root) == [(0, 0, 1, 1)]
    assert list(rule.action_values(Node(((1, 0), (0, 0)), 1, 0))) == [Draw((0, 1, 1))]
