import numpy as np
import pytest
from one_option_checks import BELIEFS, every_pair, utilities_for

import meu

UTILITIES = utilities_for(BELIEFS["flat"])
COSTS = np.array([0.0007, 0.011, 5])


def assert_matches(surface, index, design):
    assert surface.n[index] == design.n
    for name in ("value", "evsi", "enbs"):
        assert getattr(surface, name)[index] == pytest.approx(getattr(design, name), abs=1e-12)


@every_pair
@pytest.mark.parametrize("horizon", [None, 4])
def test_solve_costs_matches_single_solves(belief, utility, horizon):
    solver = meu.FixedSampleSolver(horizon)
    surface = solver.solve_costs(belief, utility, COSTS)
    for i, cost in enumerate(COSTS):
        assert_matches(surface, i, solver.solve(meu.Problem(belief, utility, cost)))


@pytest.mark.parametrize("utility", UTILITIES.values(), ids=UTILITIES)
@pytest.mark.parametrize("horizon", [None, 4])
def test_solve_grid_matches_single_solves(utility, horizon):
    solver, a, b = meu.FixedSampleSolver(horizon), [0.5, 6, 2], [0.5, 1.5, 9]
    surface = solver.solve_grid(utility, a, b, COSTS[:, None])
    for i, j in np.ndindex(3, 3):
        problem = meu.Problem(meu.Beta(a[j], b[j]), utility, COSTS[i])
        assert_matches(surface, (i, j), solver.solve(problem))


@pytest.mark.parametrize(
    ("a", "cost", "message"),
    [
        ([1, 0], 0.1, r"a\[1\]"),
        ([1, 2], [0.1] * 3, "broadcast"),
        (1, [0.1, 0], "horizon"),
        ([], 0.1, "empty"),
    ],
)
def test_bad_grids(a, cost, message):
    with pytest.raises(ValueError, match=message):
        meu.FixedSampleSolver().solve_grid(meu.QuadraticLoss(), a, 1, cost)
