"""Multiplying all payoffs and costs by a constant changes no decision, and scales the value."""

import numpy as np
import pytest
from scipy import stats

import meu
from meu import Beta, Dirichlet, Grid, Normal, Option
from meu._support.limits import NeedsHorizon

GRID = Grid([0.2, 0.5, 0.8])
FINITE = meu.Finite([0.5, 0.5], [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]], states=[0.2, 0.8])


def urn(k):
    return Dirichlet([-k, 0.2 * k, k])


def unseen(k):
    return Dirichlet(unseen=1, unseen_payoffs=[-k, 0.2 * k, k])


def one(belief, utility):
    return lambda k: meu.Problem(belief(k), utility(k), 0.01 * k)


def choice(*options):
    return lambda k: meu.Choice([option(k) for option in options], 0.02 * k, 0.003 * k)


def coin(belief):
    return lambda k: Option(belief, k, -0.9 * k)


def sure(k):
    return Option.sure(0.1 * k)


def normal(mean):
    return lambda k: Option(Normal(mean * k, 0.5 * k, k))


def hypotheses(h0, h1):
    return lambda k: meu.HypothesisTest(h0, h1, type1_loss=k, type2_loss=2 * k, cost=0.03 * k)


ESTIMATES = {
    "quadratic": meu.QuadraticLoss,
    "absolute": meu.AbsoluteLoss,
    "window": lambda k: meu.Window(0.2, 0.2 * k),
    "log score": lambda k: meu.LogScore(0.2 * k),
}
BELIEFS = {"beta": Beta(1, 2), "grid": GRID, "finite": FINITE, "normal": Normal(0, 0.5, 1)}
FAMILIES = {
    f"{name}, {loss}": one(lambda k, belief=belief: belief, utility)
    for name, belief in BELIEFS.items()
    for loss, utility in ESTIMATES.items()
} | {
    "beta, take": one(lambda k: Beta(1, 1), lambda k: meu.TakeOrLeave(k, -k, 0.1 * k)),
    "grid, take": one(lambda k: GRID, lambda k: meu.TakeOrLeave(k, -k, 0.1 * k)),
    "beta, custom": one(
        lambda k: Beta(1, 1), lambda k: meu.CustomUtility(lambda a, p: a * k * (p - 0.4), [0, 1])
    ),
    "finite, matrix": one(lambda k: FINITE, lambda k: meu.UtilityMatrix([[k, 0], [0, 2 * k]])),
    "normal, take": one(lambda k: Normal(0, k, 2 * k), lambda k: meu.MeanPayoff(0.1 * k)),
    "normal in units": one(lambda k: Normal(0, k, k), lambda k: meu.QuadraticLoss(1 / k)),
    "dirichlet, take": one(urn, lambda k: meu.MeanPayoff(0.1 * k)),
    "dirichlet, quadratic": one(urn, lambda k: meu.QuadraticLoss(1 / k)),
    "dirichlet, log score": one(urn, lambda k: meu.LogScore(0.1 * k)),
    "two payoffs": one(lambda k: Dirichlet([k, -k]), lambda k: meu.MeanPayoff(0.1 * k)),
    "two payoffs, quadratic": one(lambda k: Dirichlet([k, 0]), lambda k: meu.QuadraticLoss(1 / k)),
    "unseen": one(unseen, lambda k: meu.MeanPayoff(0.1 * k)),
    "coin and sure": choice(coin(Beta(1, 1)), sure),
    "pair": choice(coin(Beta(1, 1)), coin(Beta(2, 3)), sure),
    "pair with a grid": choice(coin(Beta(1, 1)), coin(GRID)),
    "three coins": choice(coin(Beta(3, 3)), coin(Beta(4, 5)), coin(GRID)),
    "own costs": choice(coin(Beta(1, 1)), lambda k: Option(Beta(1, 2), k, -k, cost=0.01 * k)),
    "normal and sure": choice(normal(0), sure),
    "normal pair": choice(normal(0), normal(0.1)),
    "urn and sure": choice(lambda k: Option(urn(k)), sure),
    "urns": choice(lambda k: Option(urn(k)), coin(Beta(2, 2))),
    "unseen urns": choice(lambda k: Option(unseen(k)), lambda k: Option(urn(k))),
    "chain": lambda k: meu.StoppingProblem.from_arrays([[0.5, 0.5]] * 2, [k, 2 * k], 0.1 * k),
    "functions": lambda k: meu.StoppingProblem(
        0, lambda n, x: [(0.5, x + 1), (0.5, 0)] * (n < 5), lambda n, x: k * (x - 0.1 * n)
    ),
    "discrete test": hypotheses(stats.bernoulli(0.3), stats.bernoulli(0.7)),
    "continuous test": hypotheses(stats.norm(0), stats.norm(1)),
}
SOLVERS = {
    "fixed": meu.FixedSampleSolver(),
    "sequential": meu.SequentialSolver(),
    "capped": meu.SequentialSolver(6),
    "myopic": meu.MyopicSolver(horizon=6, runs=100),
    "batch": meu.MyopicSolver(horizon=2, batch=True),
}


def answers(solver, problem, k):
    """What must scale, in units of k, and then what must not change."""
    result = solver.solve(problem)
    if isinstance(result, meu.Design):
        return np.append([result.value / k, result.evsi / k, result.evpi / k], result.n)
    sizes = np.pad(result.sample_size_distribution(), (0, 6))[:6]
    return np.append(np.array([result.value, *result.bounds]) / k, sizes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", FAMILIES)
def test_units_change_nothing(family):
    pose, solved = FAMILIES[family], 0
    for name, solver in SOLVERS.items():
        try:
            usual = answers(solver, pose(1.0), 1.0)
        except NeedsHorizon:
            continue
        solved += 1
        for k in 1e-200, 1e200:
            assert answers(solver, pose(k), k) == pytest.approx(usual, abs=1e-8, nan_ok=True), (
                name,
                k,
            )
    assert solved


@pytest.mark.parametrize("k", [1e-200, 1e200])
@pytest.mark.parametrize(
    "family", ["normal pair", "normal, take", "pair", "dirichlet, take", "urns"]
)
def test_a_saved_rule(family, k, tmp_path):
    policy = SOLVERS["capped"].solve(FAMILIES[family](k))
    policy.save(tmp_path / "rule.meu")
    loaded = meu.load(tmp_path / "rule.meu")
    assert loaded.value == policy.value
    assert loaded.expected_samples == pytest.approx(policy.expected_samples)


@pytest.mark.parametrize("k", [1e-200, 1e200])
@pytest.mark.parametrize("family", ["normal, take", "dirichlet, take"])
def test_an_episode(family, k):
    def stops(k):
        episode = SOLVERS["capped"].solve(FAMILIES[family](k)).start()
        for n, payoff in enumerate([0.2, 1, -1, -1, -1, -1]):
            if episode.should_stop():
                return n
            episode.observe(payoff * k)

    assert stops(k) == stops(1.0) > 0


@pytest.mark.parametrize("k", [1e-200, 1e200])
def test_a_table(k):
    table = meu.DecisionTable(
        k * np.array([[-70, 50, 200], [0, 0, 0], [-80, 9, 9]]), [0.5, 0.3, 0.2]
    )
    seismic = meu.Experiment([[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]], 10 * k)
    found = table.value, table.evpi, table.evaluate(seismic).value
    assert np.array(found) / k == pytest.approx([20, 35, 22.5])
    assert [table.admissibility(act).admissible for act in range(3)] == [True, True, False]


@pytest.mark.parametrize("belief", [urn(1e200), Normal(0, 1e200, 1e200)])
def test_a_loss_that_does_not_fit_is_refused(belief):
    with pytest.raises(ValueError, match="quadratic loss"):
        meu.FixedSampleSolver().solve(meu.Problem(belief, meu.QuadraticLoss(), 1))
