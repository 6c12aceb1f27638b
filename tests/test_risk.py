import math

import pytest
from pytest import approx

import meu

ATTITUDES = [
    (meu.PowerUtility(0.5), lambda x: math.copysign(abs(x) ** 0.5, x)),
    (meu.ExponentialUtility(0.2), lambda x: (1 - math.exp(-0.2 * x)) / 0.2),
    (meu.ExponentialUtility(0), lambda x: x),
    (meu.LossAverse(2, 0.8), lambda x: x**0.8 if x >= 0 else -2 * (-x) ** 0.8),
]


def problems(u, risk):
    beta, urn = meu.Beta(1, 1), meu.Dirichlet([u(-2), u(1), u(4)])
    binary, sure = meu.Option(beta, u(4), u(-2)), meu.Option.sure(u(0.5))
    yield meu.Problem(beta, meu.TakeOrLeave(u(4), u(-2), u(0.5), risk), 0.01)
    yield meu.Problem(meu.Grid([0.2, 0.7]), meu.TakeOrLeave(u(4), u(-2), u(0.5), risk), 0.01)
    yield meu.Problem(urn, meu.MeanPayoff(u(0.5), risk), 0.01)
    yield meu.Problem(meu.Dirichlet([u(4), u(-2)]), meu.MeanPayoff(u(0.5), risk), 0.01)
    for other in sure, meu.Option(beta, u(3), u(-1)), meu.Option(urn):
        yield meu.Choice([binary, other], 0.01, risk=risk)
    yield meu.Choice([meu.Option(urn), sure], 0.01, risk=risk)


@pytest.mark.parametrize(("risk", "formula"), ATTITUDES)
def test_risk_is_the_problem_in_utilities(risk, formula):
    solve = meu.SequentialSolver(5).solve
    expected = [solve(problem).value for problem in problems(formula, None)]
    for given in risk, formula:
        assert [solve(problem).value for problem in problems(float, given)] == approx(expected)
    assert risk.certainty_equivalent(risk([-3, 0, 2.5])) == approx([-3, 0, 2.5])


@pytest.mark.parametrize("risk", [math.sqrt, abs, lambda x: math.nan, lambda x: x**0.5, 0.5])
def test_a_bad_function_is_refused_by_name(risk):
    with pytest.raises((TypeError, ValueError), match="risk"):
        meu.TakeOrLeave(4, -2, 0, risk)
    with pytest.raises((TypeError, ValueError), match="risk"):
        meu.Problem(meu.Dirichlet([-2, 1, 4]), meu.MeanPayoff(0, risk), 0.01)


def test_a_utility_out_of_reach_has_no_equivalent():
    with pytest.raises(ValueError, match="no amount"):
        meu.ExponentialUtility(0.5).certainty_equivalent(2)


SOLVERS = [
    meu.FixedSampleSolver(horizon=4),
    meu.SequentialSolver(horizon=4),
    meu.MyopicSolver(horizon=4),
    meu.MyopicSolver(lookahead=2, horizon=4),
    meu.MyopicSolver(batch=True, horizon=4),
]


def choices(u, risk):
    first = meu.Option(meu.Beta(1, 1), u(4), u(-2))
    second = meu.Option(meu.Grid([0.2, 0.7]), u(-1), u(3))
    two, three = (meu.Option(meu.Dirichlet([*map(u, x)])) for x in ([3, -1], [-2, 1, 4]))
    sure = meu.Option.sure(u(0.3))
    for options in [
        [sure, meu.Option.sure(u(2))],
        [first, sure],
        [first, second, sure],
        [first, second, two],
        [first, three],
    ]:
        yield meu.Choice(options, 0.01, 0.002, risk)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_of_a_choice_applies_risk(solver):
    risk, formula = ATTITUDES[-1]
    for given, plain in zip(choices(float, risk), choices(formula, None), strict=True):
        found, expected = solver.solve(given), solver.solve(plain)
        assert found.value == approx(expected.value, rel=1e-12)
        if isinstance(found, meu.Design):
            assert (found.n, found.evpi) == (expected.n, approx(expected.evpi))
        else:
            assert found.act_probabilities() == approx(expected.act_probabilities())
