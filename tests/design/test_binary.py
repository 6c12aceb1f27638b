import numpy as np
import pytest
from one_option_checks import PAIRS, every_pair
from one_option_oracle import GridWorld

import meu

SOLVER = meu.FixedSampleSolver()


@every_pair
@pytest.mark.parametrize("loss", [0, 0.003, 0.1])
def test_near_optimal_spans_the_sizes_within_the_loss(belief, utility, loss):
    design = SOLVER.solve(meu.Problem(belief, utility, 0.0037))
    near = np.flatnonzero(design.curve(range(200)) >= design.value - loss - 1e-13)
    assert design.near_optimal(loss) == range(near[0], near[-1] + 1)


def test_best_acts_for_each_outcome():
    belief, utility = PAIRS["grid with ends, matrix"]
    world = GridWorld(belief, utility)
    design = SOLVER.solve(meu.Problem(belief, utility, 0.01))
    assert design.best_acts(9) == [np.argmax(world.act_values(s, 9 - s)) for s in range(10)]
    design = SOLVER.solve(meu.Problem(*PAIRS["only ends, take or leave"], 0.01))
    assert design.best_acts(2) == ["leave", None, "take"]


@pytest.mark.parametrize("scale", [1, 0.1, 3e20])
def test_a_tie_goes_to_the_smaller_n(scale):
    """The first draw gains 1/36 under quadratic loss, and 1/6 for a bet."""
    for utility, gain in (
        (meu.QuadraticLoss(scale), 1 / 36),
        (meu.TakeOrLeave(scale, -scale), 1 / 6),
    ):
        assert SOLVER.solve(meu.Problem(meu.Beta(1, 1), utility, scale * gain)).n == 0
        assert SOLVER.solve(meu.Problem(meu.Beta(1, 1), utility, scale * gain * (1 - 1e-11))).n == 1


def test_bad_sizes():
    design = meu.FixedSampleSolver(5).solve(meu.Problem(*PAIRS["flat, quadratic"], 0.01))
    for sizes in (-1, [1.5], [np.nan], 6):
        with pytest.raises(ValueError, match="sizes"):
            design.curve(sizes)
