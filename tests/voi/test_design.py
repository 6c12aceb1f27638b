import numpy as np
import pytest
from scipy import stats

import meu
from meu import voi

RATES = stats.beta(6, 4).ppf((np.arange(10_000) + 0.5) / 10_000)
PSA = voi.PSA({"p": RATES}, {"leave": 0 * RATES + 60, "take": 100 * RATES})
STUDY = voi.Binomial("p")


def test_a_conjugate_model_gives_the_exact_solvers_design():
    problem = meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1e6, 0, 6e5), 200)
    exact = meu.FixedSampleSolver().solve(problem)
    design = PSA.design(STUDY, cost=200, population=1e4)
    assert design.n == exact.n
    assert design.enbs == pytest.approx(exact.enbs, rel=0.003)
    assert design.curve([0, 9, 90]) == pytest.approx(exact.curve([0, 9, 90]), rel=3e-4)
    assert design.error == pytest.approx(1e4 * PSA.evsi(STUDY, design.n).error)


@pytest.mark.parametrize("setup_cost", [0, 5000, 1e5])
@pytest.mark.parametrize("arms", [1, 2])
def test_the_search_finds_the_best_of_all_sizes(arms, setup_cost):
    p = np.random.default_rng(0).beta(6, 4, (500, 2))
    psa, study, sizes = voi.PSA(p, 100 * p), voi.Binomial(range(arms)), np.arange(120)
    design = psa.design(study, 300, setup_cost=setup_cost, population=1e4)
    enbs = 1e4 * psa.evsi(study, sizes).value - 300 * arms * sizes - setup_cost * (sizes > 0)
    assert (design.n, design.enbs) == (enbs.argmax(), pytest.approx(enbs.max()))
    assert design.enbs_curve(sizes).value == pytest.approx(enbs)
    assert design.curve().argmax() == design.n
    near = np.flatnonzero(enbs >= enbs.max() - 2000)
    assert design.near_optimal(2000) == range(near[0], near[-1] + 1)
    assert design.near_optimal(0) == range(design.n, design.n + 1)


def test_a_simulator_gives_about_the_same_design():
    summed = PSA.design(STUDY, 20, population=1e4)
    study = voi.Simulator(lambda p, n, rng: rng.binomial(n, p), "p", rng=0)
    simulated = PSA.design(study, 20, population=1e4)
    assert simulated.n in summed.near_optimal(summed.enbs / 500)
    assert abs(simulated.enbs - summed.enbs) < simulated.error


def test_a_horizon_and_the_assumptions_are_printed():
    design = PSA.design(STUDY, 0, population=46_000, horizon=26)
    assert design.n == 26 and "horizon" in repr(design) and "46,000 people" in repr(design)
    with pytest.raises(ValueError, match="at most 26"):
        design.curve([27])
    with pytest.raises(ValueError, match="give a cost, or a horizon"):
        PSA.design(STUDY, 0, population=1)
    with pytest.raises(ValueError, match="population"):
        PSA.design(STUDY, 1, population=-1)
