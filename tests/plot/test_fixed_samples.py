import numpy as np
import pytest
from pictures import line

import meu
from meu import plot

SOLVER = meu.FixedSampleSolver()
SURE = meu.Option.sure(0.5)


@pytest.mark.parametrize(
    "problem",
    [
        meu.Problem(meu.Beta(1, 1), meu.LogScore(), 1e-7),
        meu.Problem(meu.Grid([0.2, 0.7]), meu.TakeOrLeave(1, -1), [0.01] * 4),
        meu.Problem(
            meu.Finite([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]]), meu.UtilityMatrix(np.eye(2)), 0.01
        ),
        meu.Problem(meu.Dirichlet([0, 1, 4]), meu.MeanPayoff(2), 0.01),
        meu.Problem(meu.Normal(0, 1, 3), meu.MeanPayoff(), 0.01),
        meu.Choice([meu.Option(meu.Beta(1, 1), 1, 0)] * 2 + [SURE], 0.002),
        meu.Choice([meu.Option(meu.Beta(1, 1), 1, 0), SURE], 1),
        meu.Choice([meu.Option(meu.Dirichlet([0, 1, 4]))] * 2, 0.05),
        meu.Choice([SURE, meu.Option(meu.Normal(0, 1, 2))], 0.01),
        meu.Choice([SURE, SURE], 0.01),
    ],
)
def test_the_curve_peaks_at_the_design(problem, ax):
    design = SOLVER.solve(problem)
    assert plot.value_curve(design, ax) is ax
    n, net = line(ax, "EVSI less")
    assert len(n) <= 251
    assert net.max() == pytest.approx(design.enbs)
    assert net[n == np.sum(design.n)] == pytest.approx([design.enbs])
    assert np.ravel(line(ax, "best")).tolist() == [np.sum(design.n), design.enbs]


def test_the_curves_are_the_closed_form(ax):
    plot.value_curve(
        SOLVER.solve(meu.Problem(meu.Beta(1, 1), meu.QuadraticLoss(), 1e-3)), ax, up_to=30
    )
    n, cost = line(ax, "cost")
    assert n.tolist() == list(range(31))
    assert cost == pytest.approx(n / 1000)
    assert line(ax, "EVSI less")[1] == pytest.approx(n / (n + 2) / 12 - n / 1000)


def test_a_stopping_problem_starts_at_its_least_size(ax):
    problem = meu.StoppingProblem(0, lambda n, s: [(1, s + 1)], lambda n, s: s * (8 - s), 2)
    plot.value_curve(meu.FixedSampleSolver(6).solve(problem), ax)
    assert np.array(line(ax, "EVSI less")).tolist() == [[2, 3, 4, 5, 6], [0, 3, 4, 3, 0]]


def test_a_map_sorts_its_axes(ax):
    a, costs = [5, 1, 3], [[1e-2], [1e-4], [1e-3]]
    surface = SOLVER.solve_grid(meu.QuadraticLoss(), a, 1, costs)
    plot.sample_size_map(surface, ax, a=a, b=1)
    shown = ax.collections[0].get_array().reshape(3, 3)
    assert shown.tolist() == surface.n[np.ix_([1, 2, 0], [1, 2, 0])].tolist()
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_ylabel()) == (
        "linear",
        "log",
        "cost of a draw",
    )
    with pytest.raises(ValueError, match="pass the a and b"):
        plot.sample_size_map(surface, ax)
    with pytest.raises(ValueError, match="a must broadcast"):
        plot.sample_size_map(surface, ax, a=[1, 2])


def test_one_axis_is_a_line(ax):
    plot.sample_size_map(SOLVER.solve_costs(meu.Beta(1, 1), meu.QuadraticLoss(), [1e-3, 1e-4]), ax)
    assert ax.lines[0].get_xydata().tolist() == [[1e-4, 39], [1e-3, 11]]
