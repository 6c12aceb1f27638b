"""An argument is honoured or refused."""

import pytest

import meu
from meu import Beta, Choice, Normal, Option

NORMAL = Option(Normal(0, 1, 1))


@pytest.mark.parametrize("solver", [meu.FixedSampleSolver, meu.SequentialSolver, meu.MyopicSolver])
@pytest.mark.parametrize(
    "problem",
    [
        meu.Problem(Beta(1, 1), meu.QuadraticLoss(), 0.01),
        meu.Problem(Normal(0, 1, 1), meu.QuadraticLoss(), 0.01),
        Choice([Option(Beta(1, 1))] * 2, 0.01),
        Choice([Option.sure(0), Option.sure(1)], 0.01),
    ],
)
def test_progress_hears_of_the_end(solver, problem):
    shares = []
    solver(horizon=3, progress=shares.append).solve(problem)
    assert shares[-1] == 1


@pytest.mark.parametrize("last", [1, [0, 0], 0.5])
def test_last_with_one_normal_option(last):
    policy = meu.SequentialSolver(2).solve(Choice([NORMAL, Option.sure(0)], 0.05))
    states = [[(1, 0.3), (0, 0)]]
    assert (policy.batch_action_values(states, [0]) == policy.batch_action_values(states)).all()
    with pytest.raises(ValueError, match="last must"):
        policy.batch_action_values(states, last)


def test_runs_are_checked_where_none_are_needed():
    policy = meu.SequentialSolver(2).solve(Choice([NORMAL] * 2, 0.05))
    with pytest.raises(ValueError, match="runs"):
        policy.outcomes(runs=-1)


def test_a_choice_has_no_prior_axes():
    plot = pytest.importorskip("meu.plot")
    surface = meu.FixedSampleSolver().solve_choice_costs([Option(Beta(1, 1))] * 2, [0.01, 0.02])
    with pytest.raises(ValueError, match="solve_grid"):
        plot.sample_size_map(surface, a=[1, 2])
