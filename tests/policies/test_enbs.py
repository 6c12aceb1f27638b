import pytest
from episode_cases import CASES, solve

import meu
from meu.solvers.families import has_method


@pytest.mark.parametrize("name", CASES)
def test_enbs_is_the_value_less_that_of_deciding_now(name):
    policy = solve(name)
    problem = policy.problem
    solvers = dict(
        fixed=meu.FixedSampleSolver, myopic=meu.MyopicSolver, sequential=meu.SequentialSolver
    )
    solver = next(solvers[method] for method in solvers if has_method(problem, method))
    now = solver(horizon=getattr(problem, "min_samples", 0)).solve(problem).value
    assert policy.enbs == pytest.approx(policy.value - now, abs=1e-12)
