"""Answers computed independently, and those of Ostwald, Starke & Hertwig (2015)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from meu import (
    AbsoluteLoss,
    Beta,
    FixedSampleSolver,
    Grid,
    LogScore,
    MyopicSolver,
    Problem,
    QuadraticLoss,
    SequentialSolver,
    TakeOrLeave,
    UtilityMatrix,
    Window,
)

# The problem, the best n, the fixed, sequential and myopic values, and the expected draws.
ANSWERS = [
    (
        Problem(Beta(1, 1), QuadraticLoss(), 0.001),
        11,
        (-0.02382051282051282, -0.02342858387034212, -0.023439054203156777),
        11.071173,
    ),
    (
        Problem(Beta(0.5, 0.5), QuadraticLoss(), 0.0001),
        34,
        (-0.006971428571428571, -0.006498269947308117, -0.006499215979677654),
        32.865804,
    ),
    (
        Problem(Beta(1, 1), LogScore(), 0.02),
        22,
        (0.7495376394469588, 0.7499612787560586, 0.7499612787560586),
        22.375118,
    ),
    (
        Problem(Beta(0.5, 0.5), LogScore(), 0.002),
        241,
        (2.020135485416251, 2.021544210362915, 2.021542301864277),
        241.123327,
    ),
    (
        Problem(Beta(1, 1), AbsoluteLoss(), 0.001),
        27,
        (-0.08559431021081863, -0.08486679084424369, -0.08486679084424369),
        27.349969,
    ),
    (
        Problem(Beta(1, 1), TakeOrLeave(1, -1, 0), 0.0001),
        49,
        (0.24019803921568633, 0.24496476326098116, 0.16656666666666664),
        30.575742,
    ),
    (
        Problem(Beta(5, 1), TakeOrLeave(1, -1, 0), 0.0001),
        17,
        (0.6672549961861174, 0.6700201096223917, 0.6666666666666667),
        9.907887,
    ),
    (
        Problem(Beta(1, 1), TakeOrLeave(4, 0, 3), 0.01),
        4,
        (3.0266666666666673, 3.05499383376379, 3.0),
        3.196718,
    ),
    (
        Problem(Beta(1, 1), TakeOrLeave(32, 0, 3), 0.01),
        0,
        (16.0, 16.048164855029402, 16.0),
        4.686376,
    ),
]
FIGURE_9 = Grid(
    [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95],
    [0, 0.05, 0.05, 0.2, 0.2, 0.2, 0.2, 0.05, 0.05, 0],
)
FIGURE_9_CURVE = [
    0.8500000000000, 0.8740000000000, 0.8962500000000, 0.9256375000000, 0.9265731250000,
    0.9465604375000, 0.9523681484375, 0.9563248058594, 0.9642960531914, 0.9675490610277,
    0.9697005772007, 0.9737258353745, 0.9731027152451, 0.9761249487640, 0.9764828200504,
    0.9766117368246, 0.9774373628469, 0.9773685114379, 0.9771120544231, 0.9772391405607,
    0.9763078972695, 0.9762878952073, 0.9755951423278, 0.9748981201318, 0.9743220022748,
    0.9735486879100, 0.9727439732480, 0.9720209383063, 0.9710327326516, 0.9702907278794,
    0.9693641583697,
]  # fmt: skip


@pytest.mark.parametrize(("problem", "n", "values", "draws"), ANSWERS)
def test_reference_values(problem, n, values, draws):
    design, policy = FixedSampleSolver().solve(problem), SequentialSolver().solve(problem)
    assert design.n == n
    assert_allclose(
        [design.value, policy.value, MyopicSolver().solve(problem).value], values, rtol=1e-11
    )
    assert policy.expected_samples == pytest.approx(draws, abs=1e-6)


def test_figure_9_peaks_after_its_first_fall():
    problem = Problem(FIGURE_9, Window(0.2), 0.001)
    design = FixedSampleSolver().solve(problem)
    assert design.n == 16
    assert_allclose(design.curve(range(31)), FIGURE_9_CURVE, rtol=1e-12)
    assert SequentialSolver().solve(problem).value == pytest.approx(0.9804225079960551, abs=1e-9)


def test_figure_9_as_printed_lacks_one_cell():
    hits = np.abs(np.subtract.outer(range(10), range(10))) <= 2
    hits[3, 5] = False
    design = FixedSampleSolver().solve(Problem(FIGURE_9, UtilityMatrix(hits), 0.001))
    assert (design.n, round(design.value, 6)) == (19, 0.973669)


def test_the_best_n_is_not_the_rounded_continuous_optimum():
    assert FixedSampleSolver().solve(Problem(Beta(5, 5), QuadraticLoss(), 0.00206244)).n == 1


def test_evsi_of_a_hundred_draws():
    design = FixedSampleSolver().solve(Problem(Beta(1, 1), TakeOrLeave(1, -1), 0.01))
    assert design.evsi_curve(100) == pytest.approx(25 / 101, rel=1e-14)
    assert design.evpi == pytest.approx(0.25, rel=1e-14)
