import itertools

import numpy as np
import pytest

import meu
from meu.behavior import implied_costs, implied_priors, implied_radii

GRID = meu.Grid([0.1, 0.25, 0.5, 0.6, 0.95])


def best(prior, utility, cost, horizon=None):
    """By trying every size up to 120."""
    design = meu.FixedSampleSolver(horizon).solve(meu.Problem(prior, utility, 1))
    sizes = np.arange((horizon or 120) + 1)
    values = design.evsi_curve(sizes) - cost * sizes
    return int(np.argmax(values >= values.max() - 1e-14))


@pytest.mark.parametrize("horizon", [None, 6])
@pytest.mark.parametrize(
    ("prior", "utility"),
    [
        (meu.Beta(1, 1), meu.QuadraticLoss()),
        (meu.Beta(2, 3), meu.LogScore()),
        (meu.Beta(1, 1), meu.AbsoluteLoss()),
        (meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3)),
        (meu.Beta(1, 8), meu.TakeOrLeave(1, 0, 0.7)),
        (meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 2)),
        (GRID, meu.Window(0.1)),
        (GRID, meu.LogScore()),
    ],
)
def test_costs(prior, utility, horizon):
    intervals = [implied_costs(n, prior, utility, horizon) for n in range(16)]
    edges = [x * k for ends in intervals if ends for x in ends for k in (1 - 1e-6, 1 + 1e-6)]
    for cost in [*np.geomspace(1e-5, 1, 60), *(x for x in edges if 0 < x < np.inf)]:
        n = best(prior, utility, cost, horizon)
        inside = [m for m, ends in enumerate(intervals) if ends and ends[0] <= cost < ends[1]]
        assert inside == [n] * (n < 16)


def test_a_size_that_is_never_best():
    assert implied_costs(2, utility=meu.TakeOrLeave(1, -1)) is None


def test_priors():
    shapes, utility = [0.5, 1, 2, 5], meu.AbsoluteLoss()
    found = {ab: best(meu.Beta(*ab), utility, 0.01) for ab in itertools.product(shapes, shapes)}
    for n in {*found.values(), 99}:
        table = implied_priors(n, 0.01, utility, shapes, shapes)
        assert list(zip(table.a, table.b, strict=True)) == [x for x in found if found[x] == n]


@pytest.mark.parametrize(
    ("prior", "acts"), [(GRID, None), (GRID, [0.2, 0.5, 0.8]), (meu.Beta(1, 1), None)]
)
def test_radii(prior, acts):
    radii = np.linspace(0.0013, 0.61, 70)
    found = [best(prior, meu.Window(radius, acts=acts), 0.02, 30) for radius in radii]
    for n in {*sorted(set(found))[::2], 29}:
        intervals = implied_radii(n, 0.02, prior, acts=acts, horizon=30)
        inside = [any(low <= radius < high for low, high in intervals) for radius in radii]
        assert inside == [m == n for m in found]
