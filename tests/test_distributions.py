"""Both kinds of SciPy distribution are taken wherever one is."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import meu
from meu._support.distributions import Distribution

newer = pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")


def made(family, **parameters):
    return stats.make_distribution(family)(**parameters)


def normal(mu=1, sigma=2):
    return stats.Normal(mu=mu, sigma=sigma)


TWINS = [
    (lambda: stats.Normal(), stats.norm(0, 1)),
    (lambda: 3 * normal() + 1, stats.norm(4, 6)),
    (lambda: stats.Uniform(a=1, b=4), stats.uniform(1, 3)),
    (lambda: stats.Binomial(n=5, p=0.2), stats.binom(5, 0.2)),
    (lambda: made(stats.poisson, mu=3), stats.poisson(3)),
    (lambda: 2 * made(stats.gamma, a=2) + 1, stats.gamma(2, 1, 2)),
]
COMPOSITES = [
    lambda: -made(stats.gamma, a=2),
    lambda: 2 * stats.truncate(normal(), 0, 3) + 1,
    lambda: stats.truncate(2 * normal() + 1, lb=0),
    lambda: stats.exp(normal(0, 0.5)),
    lambda: stats.log(made(stats.gamma, a=2)),
    lambda: normal() ** 2,
    lambda: 2 ** normal(),
    lambda: 3 / made(stats.gamma, a=4),
    lambda: stats.order_statistic(normal(), r=1, n=3),
    lambda: stats.Mixture([normal(), made(stats.gamma, a=1)], weights=[0.3, 0.7]),
]


@newer
@pytest.mark.parametrize(("make", "frozen"), TWINS)
def test_a_variable_is_its_frozen_twin(make, frozen):
    assert Distribution("x", make()) == Distribution("x", frozen)


@newer
@pytest.mark.parametrize("make", COMPOSITES)
def test_a_composite_pickles_and_answers_as_scipy_does(make):
    variable, chances = make(), np.array([0.01, 0.4, 0.9])
    taken = pickle.loads(pickle.dumps(Distribution("x", variable)))
    assert taken == Distribution("x", make())
    points = variable.icdf(chances)
    assert taken.ppf(chances) == approx(points)
    assert taken.sf(points) == approx(1 - chances)
    assert taken.log_density(points) == approx(variable.logpdf(points))


@newer
def test_a_test_of_composites_saves_and_loads(tmp_path):
    h0, h1 = (stats.truncate(normal(mu, 1), 0, 3) for mu in (1, 2))
    test = meu.wald_sprt(h0, h1, 0.05, 0.1)
    twin = meu.wald_sprt(stats.truncnorm(-1, 2, 1), stats.truncnorm(-2, 1, 2), 0.05, 0.1)
    assert test.type1_error == approx(twin.type1_error, rel=1e-4)
    test.save(tmp_path / "test.meu")
    loaded = meu.load(tmp_path / "test.meu")
    assert loaded.hypotheses == test.hypotheses
    assert loaded.operating_characteristic(h1).accept_h0 == approx(test.type2_error, rel=1e-3)


@newer
@pytest.mark.parametrize("make", [normal, COMPOSITES[1], COMPOSITES[-1]])
def test_unseen_payoffs_save_and_load(make, tmp_path):
    belief = meu.Dirichlet(unseen=1, unseen_payoffs=make())
    assert belief.mean == approx(make().mean())
    policy = meu.MyopicSolver(runs=100).solve(meu.Problem(belief, meu.MeanPayoff(2), 0.05))
    policy.save(tmp_path / "policy.meu")
    loaded = meu.load(tmp_path / "policy.meu")
    assert loaded.problem == policy.problem
    assert loaded.action_values([2.5]) == policy.action_values([2.5])


@newer
def test_a_class_of_the_users_own_solves_but_is_not_saved(tmp_path):
    class Wider(stats.Uniform):
        pass

    test = meu.wald_sprt(Wider(a=0, b=2), stats.Uniform(a=0, b=1), 0.05, 0.05)
    assert test.type1_error == approx(2.0**-5)
    with pytest.raises(TypeError, match="can be saved"):
        test.save(tmp_path / "test.meu")


@newer
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: stats.Normal, "Normal without its parameters"),
        (lambda: stats.gamma, "gamma without its parameters"),
        (lambda: normal([0, 1]), "not an array"),
        (lambda: normal(0, -1), "parameters that its family allows"),
    ],
)
def test_bad_distributions(make, message):
    with pytest.raises((TypeError, ValueError), match=f"unseen_payoffs must .*{message}"):
        meu.Dirichlet(unseen=1, unseen_payoffs=make())


@newer
def test_variables_as_beliefs():
    assert meu.Problem(made(stats.beta, a=2, b=3), meu.LogScore(), 1).belief == meu.Beta(2, 3)
    cut = meu.Grid.from_density(stats.truncate(made(stats.gamma, a=3), 0, 1))
    assert cut.weights == approx(meu.Grid.from_density(stats.gamma(3), truncate=True).weights)
    with pytest.raises(ValueError, match=r"65\.9% of its mass"):
        meu.Grid.from_density(stats.Normal())


@pytest.mark.parametrize("density", [stats.gamma(3), stats.gamma(3).pdf])
def test_a_grid_drops_no_mass_unasked(density):
    with pytest.raises(ValueError, match=r"92% of its mass outside .* truncate=True"):
        meu.Grid.from_density(density)
    mean = 3 * stats.gamma(4).cdf(1) / stats.gamma(3).cdf(1)
    assert meu.Grid.from_density(density, truncate=True).mean == approx(mean, abs=1e-5)


@pytest.mark.parametrize(
    ("belief", "fits"),
    [
        (stats.gamma(3), False),
        (stats.norm(0.5, 0.2), False),
        (stats.bernoulli(0.5), False),
        (stats.triang(0.3), True),
    ],
)
def test_a_grid_is_advised_only_where_it_holds_the_mass(belief, fits):
    with pytest.raises(TypeError) as refusal:
        meu.Problem(belief, meu.LogScore(), 1)
    assert ("from_density" in str(refusal.value)) == fits
