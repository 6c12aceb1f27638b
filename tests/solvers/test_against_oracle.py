"""Every belief with every utility, under every solver and kind of cost."""

import numpy as np
import pytest
from one_option_checks import (
    PAIRS,
    check_boundaries,
    check_design,
    check_paths,
    check_policy,
    check_states,
    every_pair,
)
from one_option_oracle import Oracle, world_of

import meu

HORIZON = 6
DRAWS = np.arange(1, HORIZON + 1)
SEQUENCE = [0.05, 0, 0.002, 0.03, 0, 0.001]
# The problem's cost, the solver's horizon, and what each draw then costs.
COSTS = {
    "constant": (0.004, HORIZON, [0.004] * HORIZON),
    "zero": (0, HORIZON, [0] * HORIZON),
    "escalating": (meu.LinearCost(0.001, 0.003), HORIZON, 0.003 * DRAWS - 0.002),
    "falling": (lambda n: 0.1 / n**3, HORIZON, 0.1 / DRAWS**3),
    "sequence": (SEQUENCE, None, SEQUENCE),
}


@every_pair
@pytest.mark.parametrize(("cost", "horizon", "costs"), COSTS.values(), ids=COSTS)
def test_with_a_horizon(belief, utility, cost, horizon, costs):
    problem, oracle = meu.Problem(belief, utility, cost), Oracle(world_of(belief, utility), costs)
    check_design(meu.FixedSampleSolver(horizon).solve(problem), oracle)
    policy = meu.SequentialSolver(horizon).solve(problem)
    check_policy(policy, oracle)
    check_policy(meu.MyopicSolver(2, horizon).solve(problem), oracle)
    if belief.allows(1, 1):
        check_paths(policy, oracle, rate=0.37)


@every_pair
@pytest.mark.parametrize("increase", [0, 0.002])
def test_without_a_horizon(belief, utility, increase):
    """Draws are so dear that the oracle's horizon does not bind."""
    problem = meu.Problem(belief, utility, meu.LinearCost(0.02, increase))
    depth = 90 if isinstance(utility, meu.Window) and isinstance(belief, meu.Grid) else 45
    oracle = Oracle(world_of(belief, utility), 0.02 + increase * np.arange(depth))
    check_design(meu.FixedSampleSolver().solve(problem), oracle)
    for solver in (meu.SequentialSolver(tol=1e-13), meu.MyopicSolver(), meu.MyopicSolver(3)):
        policy = solver.solve(problem)
        check_states(policy, oracle, [x for n in (0, 1, 4) for x in oracle.states(n)], 1e-7)
        check_boundaries(policy, oracle, 8)
        earned = oracle.earned(lambda s, f, k=policy.lookahead: oracle.should_stop(s, f, k))
        assert policy.bounds[0] <= policy.value <= policy.bounds[1]
        assert policy.value == pytest.approx(earned, abs=1e-7)


@pytest.mark.parametrize(
    "pair",
    ["flat, take or leave", "skewed, quadratic", "grid, matrix", "grid with ends, log score"],
)
@pytest.mark.parametrize("lookahead", [None, 4])
def test_a_long_horizon_with_cheap_draws(pair, lookahead):
    """Here the kernels visit only a band."""
    solver = meu.MyopicSolver(lookahead, 70) if lookahead else meu.SequentialSolver(70)
    policy = solver.solve(meu.Problem(*PAIRS[pair], 1e-4))
    check_policy(policy, Oracle(world_of(*PAIRS[pair]), [1e-4] * 70))


@pytest.mark.parametrize("horizon", [0, 1])
@every_pair
def test_the_shortest_horizons(belief, utility, horizon):
    problem = meu.Problem(belief, utility, 0.001)
    oracle = Oracle(world_of(belief, utility), [0.001] * horizon)
    check_design(meu.FixedSampleSolver(horizon).solve(problem), oracle)
    check_policy(meu.SequentialSolver(horizon).solve(problem), oracle)
