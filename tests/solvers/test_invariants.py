import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import meu

SLACK = 1e-8
shapes = st.floats(0.05, 30)
cells = st.lists(st.tuples(st.integers(0, 10), st.integers(1, 5)), min_size=1, max_size=5)
beliefs = st.builds(meu.Beta, shapes, shapes) | cells.map(
    lambda pairs: meu.Grid([tenths / 10 for tenths, _ in pairs], [weight for _, weight in pairs])
)
payoffs = st.tuples(*[st.integers(-4, 4)] * 3)
# Each utility is given as a function of its scale.
utilities = st.sampled_from(
    [meu.QuadraticLoss, meu.AbsoluteLoss, meu.LogScore, lambda scale: meu.Window(0.15, scale)]
) | payoffs.map(lambda amounts: lambda scale: meu.TakeOrLeave(*np.multiply(scale, amounts)))
costs = st.floats(0.002, 0.3)
horizons = st.integers(0, 30)
quick = settings(max_examples=60)


@quick
@given(beliefs, utilities, costs, st.none() | horizons, st.integers(1, 4))
def test_no_rule_beats_the_sequential_one(belief, utility, cost, horizon, lookahead):
    problem = meu.Problem(belief, utility(1), cost)
    design = meu.FixedSampleSolver(horizon).solve(problem)
    best = meu.SequentialSolver(horizon).solve(problem).value
    myopic = meu.MyopicSolver(lookahead, horizon).solve(problem).value
    assert design.value_now <= design.value <= best + SLACK
    assert design.value_now - SLACK <= myopic <= best + SLACK
    assert 0 <= design.evsi <= design.evpi
    assert best <= design.value_now + design.evpi + SLACK


@quick
@given(
    beliefs,
    utilities,
    costs,
    horizons,
    st.sampled_from([meu.FixedSampleSolver, meu.SequentialSolver]),
)
def test_value_rises_with_the_horizon_and_falls_with_the_cost(
    belief, utility, cost, horizon, solver
):
    def value(cost, horizon):
        return solver(horizon).solve(meu.Problem(belief, utility(1), cost)).value

    values = (
        value(2 * cost, horizon),
        value(cost, horizon),
        value(cost, horizon + 3),
        value(cost, None),
    )
    assert np.diff(values).min() >= -SLACK


@quick
@given(
    beliefs,
    utilities,
    st.sampled_from([0, 0.01, 0.05, 1 / 6]),
    st.sampled_from([1e-30, 0.1, 7, 1e30]),
)
def test_rescaling_changes_no_decision(belief, utility, cost, scale):
    problems = [meu.Problem(belief, utility(k), k * cost) for k in (1, scale)]
    first, second = map(meu.FixedSampleSolver(12).solve, problems)
    assert first.n == second.n
    assert first.best_acts(5) == second.best_acts(5)
    for solver in (meu.SequentialSolver(12), meu.MyopicSolver(2, 12)):
        first, second = map(solver.solve, problems)
        assert_array_equal(first.boundaries(12), second.boundaries(12))
        assert second.value / scale == pytest.approx(first.value, abs=1e-12)


@pytest.mark.parametrize("belief", [meu.Beta(1, 1), meu.Grid([0.3, 0.6, 0.9])])
@pytest.mark.parametrize("offset", [1e6, -1e12, 1e15])
def test_an_offset_changes_no_decision(belief, offset):
    problems = [meu.Problem(belief, meu.TakeOrLeave(4 + k, k, 3 + k), 0.01) for k in (0, offset)]
    first, second = map(meu.FixedSampleSolver().solve, problems)
    assert (second.n, second.enbs) == (first.n, pytest.approx(first.enbs, rel=1e-12))
    first, second = map(meu.SequentialSolver().solve, problems)
    assert_array_equal(first.boundaries(40), second.boundaries(40))
    assert abs(second.value - offset - first.value) <= np.spacing(abs(offset))
