import itertools
import pickle

import numpy as np
import pytest
from choice_oracle import ChoiceOracle, choices
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import beta

import meu
from meu import Beta, Choice, FixedSampleSolver, Grid, Option

FLAT = Option(Beta(1, 1))


@settings(max_examples=60, deadline=None)
@given(choices(0, 3), st.integers(0, 7))
def test_against_every_tuple(problem, horizon):
    oracle, design = ChoiceOracle(problem, horizon), FixedSampleSolver(horizon).solve(problem)
    tuples = oracle.tuples()
    values = np.array([oracle.fixed(n) for n in tuples])
    assert design.curve(tuples) == pytest.approx(values, abs=1e-13)
    assert design.n == tuples[np.argmax(values >= values.max() - 1e-13)]
    assert design.value == pytest.approx(values.max(), abs=1e-13)
    near = np.sum(tuples, axis=1)[values >= values.max() - 0.01234]
    assert design.near_optimal(0.01234) == range(near.min(), near.max() + 1)


@settings(max_examples=25, deadline=None)
@given(choices(1, 2))
def test_no_horizon_and_many_costs(problem):
    costs, solver = np.geomspace(3e-4, 0.1, 6), FixedSampleSolver()
    surface = solver.solve_choice_costs(problem.options, costs, problem.switch_cost)
    for i, cost in enumerate(costs):
        design = solver.solve(Choice(problem.options, cost, problem.switch_cost))
        assert tuple(surface.n[i]) == design.n
        assert surface.value[i] == pytest.approx(design.value, abs=1e-13)
        low, high = surface.cost_intervals[design.n]
        assert low <= cost * (1 + 1e-9) and cost <= high * (1 + 1e-9)
        if i == 0:
            ranges = (range(1 if x.belief is None else 70) for x in problem.options)
            assert design.curve(list(itertools.product(*ranges))).max() <= design.value + 1e-13
    for n, ends in list(surface.cost_intervals.items())[::4]:
        assert solver.solve(Choice(problem.options, np.mean(ends), problem.switch_cost)).n == n


def evpi(*options):
    return FixedSampleSolver(0).solve(Choice(options, 1)).evpi


def test_evpi():
    assert evpi(*[FLAT] * 10) == pytest.approx(10 / 11 - 0.5, rel=1e-14)
    assert evpi(Option(Grid([0, 1])), Option(Grid([0.2, 0.6]))) == pytest.approx(0.2, rel=1e-14)
    assert evpi(FLAT, Option(Grid([0.2, 0.6]))) == pytest.approx(0.1, rel=1e-14)
    for a, b in (0.01, 0.02), (0.3, 400), (2e6, 1e6):
        belief = Beta(a, b)
        single = meu.Problem(belief, meu.TakeOrLeave(0, 2, 2 - 2 * belief.mean), 1)
        assert evpi(Option(belief, 0, 2), Option.sure(2 - 2 * belief.mean)) == pytest.approx(
            FixedSampleSolver(0).solve(single).evpi, rel=1e-11
        )
    area = quad(lambda x: beta.cdf(x / 4, 0.5, 0.5) * beta.sf(x / 3, 2, 5), 0, 3, epsabs=1e-13)[0]
    assert evpi(Option(Beta(0.5, 0.5), 4), Option(Beta(2, 5), 3)) == pytest.approx(area, rel=1e-9)


def test_a_tiny_cost_against_a_sure_option_is_take_or_leave():
    design = FixedSampleSolver().solve(Choice([Option.sure(3), Option(Beta(1, 1), 4)], 1e-6))
    single = FixedSampleSolver().solve(meu.Problem(Beta(1, 1), meu.TakeOrLeave(4, 0, 3), 1e-6))
    assert design.n == (0, single.n)
    assert design.value == pytest.approx(single.value, abs=1e-13)


def test_free_draws_stop_once_all_is_known():
    problem = Choice([Option(Grid([0, 1]))] * 2, 0)
    assert FixedSampleSolver(10**9).solve(problem).n == (1, 0)


def test_best_acts_and_bad_sizes():
    design = FixedSampleSolver(9).solve(Choice([FLAT, Option.sure(0.4, name="s"), FLAT], 0.01))
    design = pickle.loads(pickle.dumps(design))
    assert design.best_acts((1, 0, 1)) == {(0, 0, 0): "s", (0, 0, 1): 2, (1, 0, 0): 0, (1, 0, 1): 0}
    for sizes, message in ((1, 1, 1), "sure option"), (3, "tuples"), ((5, 0, 5), "horizon"):
        with pytest.raises(ValueError, match=message):
            design.curve(sizes)
