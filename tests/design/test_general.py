"""Curves that no tuned engine gives, each against a calculation of its own."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import meu
from meu import Beta, Choice, Dirichlet, FixedSampleSolver, Normal, Option
from meu.engines.general.urn_laws import UrnLaws


class Coin(meu.Belief):
    """A Beta(2, 3), as a user would write it."""

    empty, exchangeable = (0, 0), True

    def add(self, state, outcome):
        return state[0] + outcome, state[1] + 1 - outcome

    def predictive_nodes(self, state):
        p = (2 + state[0]) / (5 + sum(state))
        return [1, 0], [p, 1 - p]

    def posterior_nodes(self, state):
        rates = (np.polynomial.legendre.leggauss(60)[0] + 1) / 2
        weights = np.polynomial.legendre.leggauss(60)[1]
        return rates, weights * rates ** (1 + state[0]) * (1 - rates) ** (2 + state[1])


class Warming(Coin):
    """Its draws tell nothing, but the chance of a success rises to the fourth and then falls."""

    exchangeable = False

    def predictive_nodes(self, state):
        p = 0.9 - 0.2 * min(abs(sum(state) - 3), 4)
        return [1, 0], [p, 1 - p]


@pytest.mark.parametrize("terms", [{}, {"discount": 0.999}], ids=str)
def test_a_belief_of_ones_own_is_solved_as_the_built_in_one(terms):
    def problems(belief, bet):
        yield meu.Problem(belief, bet, 0.002, **terms)
        yield meu.Problem(belief, meu.QuadraticLoss(), 0.001, **terms)
        yield Choice([Option(belief), Option(Beta(1, 1))], 0.005, **terms)

    own, known = (
        problems(Coin(), meu.MeanPayoff(0.43)),
        problems(Beta(2, 3), meu.TakeOrLeave(1, 0, 0.43)),
    )
    for pair in zip(own, known, strict=True):
        first, second = map(FixedSampleSolver(40).solve, pair)
        assert (first.n, first.value) == (second.n, pytest.approx(second.value, abs=1e-12))
        assert first.evpi == pytest.approx(second.evpi, abs=first.evpi_error + 1e-12)
        assert first.evpi == pytest.approx(second.evpi, rel=0.01)
        assert first.approximation is None


def test_draws_that_are_not_alike():
    means = np.array([0.3, 0.5, 0.7, 0.9, 0.7, 0.5, 0.3])
    problem = meu.Problem(Warming(), meu.MeanPayoff(0.2), 0.01)
    design = FixedSampleSolver(6).solve(problem)
    assert design.curve(range(7)) == pytest.approx(means - 0.01 * np.arange(7))
    assert design.n == 3
    design = FixedSampleSolver(6).solve(problem.with_changes(population=8))
    values = np.append(0, (means - 0.01).cumsum()[:-1]) + (8 - np.arange(7)) * means
    assert design.curve(range(7)) == pytest.approx(values)
    assert design.n == values.argmax()
    with pytest.raises(ValueError, match="horizon"):
        FixedSampleSolver().solve(problem)


def mean_of_best(cdfs, cuts):
    pieces = itertools.pairwise(sorted([-12, *cuts, 12]))
    below = (integrate.quad(lambda x: np.prod([f(x) for f in cdfs]), *ends)[0] for ends in pieces)
    return 12 - sum(below)


def test_three_normal_options():
    beliefs = [Normal(0, 1, 2), Normal(0.2, 0.5, 1), Normal(-0.1, 1.5, 3)]
    design = FixedSampleSolver().solve(Choice(map(Option, beliefs), 0.01))
    sds = [
        x.sd**2 / np.sqrt(x.sd**2 + x.noise_sd**2 / n)
        for x, n in zip(beliefs, design.n, strict=True)
    ]
    cdfs = [stats.norm(x.mean, sd).cdf for x, sd in zip(beliefs, sds, strict=True)]
    assert design.value == pytest.approx(mean_of_best(cdfs, [0]) - 0.01 * sum(design.n), abs=1e-9)
    assert (
        design.curve(list(itertools.product(range(0, 20, 2), repeat=3))).max()
        <= design.value + 1e-12
    )
    assert design.approximation.error < 1e-9


def test_a_normal_option_against_a_beta():
    problem = Choice([Option(Normal(0.4, 0.3, 0.5)), Option(Beta(1, 1))], 0.005)
    design = pickle.loads(pickle.dumps(FixedSampleSolver().solve(problem)))
    (n, m), error = design.n, design.approximation.error
    means = (1 + np.arange(m + 1)) / (m + 2)
    cdfs = stats.norm(0.4, 0.09 / np.sqrt(0.09 + 0.25 / n)).cdf, lambda x: (means <= x).mean()
    assert design.value == pytest.approx(mean_of_best(cdfs, means) - 0.005 * (n + m), abs=1e-5)
    assert 0 < error < 1e-4
    perfect = mean_of_best([stats.norm(0.4, 0.3).cdf, stats.uniform.cdf], [0, 1]) - 0.5
    assert design.evpi == pytest.approx(perfect, abs=design.evpi_error)
    assert design.best_acts()((n, 2.0), (0, m)) == 0


def test_a_linear_risk_changes_nothing():
    plain, risky = (
        FixedSampleSolver().solve(meu.Problem(Normal(0.2, 1, 2), meu.MeanPayoff(0, risk), 0.003))
        for risk in (None, lambda x: x)
    )
    assert (risky.n, risky.value) == (plain.n, pytest.approx(plain.value, abs=2e-5))


@pytest.mark.parametrize("n", [1, 7, 30])
def test_the_lattice_of_sums_is_near_the_listed_law(n):
    source = Dirichlet([-1, 0.3, 2**0.5, 5], [1, 0.5, 2, 0.1]).source()
    listed, lattice = UrnLaws(source, None, 1e9)(n), UrnLaws(source, 4096, 1e9)._on_lattice(n)
    for t in (-0.5, 0.41, 1.1, 3):
        exact, near = (np.maximum(x.means - t, 0) @ x.chances for x in (listed, lattice))
        assert near == pytest.approx(exact, abs=2e-5)


def test_unseen_payoffs_against_a_simulation():
    belief = Dirichlet(unseen=2, unseen_payoffs=stats.norm(0, 1))
    design = FixedSampleSolver().solve(meu.Problem(belief, meu.MeanPayoff(0.1), 0.003))
    rng, runs = np.random.default_rng(0), 200_000
    draws = rng.normal(size=(design.n, runs))
    for k in range(1, design.n):
        earlier = draws[rng.integers(k, size=runs), np.arange(runs)]
        draws[k] = np.where(rng.random(runs) < k / (k + 2), earlier, draws[k])
    best = np.maximum(draws.sum(axis=0) / (design.n + 2), 0.1)
    assert design.n > 3 and design.approximation.error < 1e-3
    assert design.value + 0.003 * design.n == pytest.approx(
        best.mean(), abs=4 * best.std() / runs**0.5
    )


def test_a_test_of_two_normal_means():
    test = meu.HypothesisTest(
        stats.norm(0), stats.norm(0.5), type1_loss=500, type2_loss=500, cost=1
    )
    design, n = FixedSampleSolver().solve(test), np.arange(200)
    values = -500 * stats.norm.sf(0.25 * np.sqrt(n)) - n
    assert design.n == values.argmax()
    assert design.value == pytest.approx(values.max(), abs=design.approximation.error)
    assert design.approximation.error < 0.01


def test_a_test_of_two_coins():
    coins = stats.bernoulli(0.3), stats.bernoulli(0.6)
    design = FixedSampleSolver().solve(
        meu.HypothesisTest(*coins, type1_loss=300, type2_loss=200, cost=1)
    )
    values = [
        -n
        - np.minimum(
            150 * stats.binom.pmf(range(n + 1), n, 0.3), 100 * stats.binom.pmf(range(n + 1), n, 0.6)
        ).sum()
        for n in range(100)
    ]
    assert (design.n, design.value) == (np.argmax(values), pytest.approx(max(values), abs=1e-8))


@pytest.mark.parametrize("looks", [None, 3, [2, 9]], ids=str)
def test_looks_in_a_stopping_problem(looks):
    steps = [[0.5, 0.5, 0], [0.3, 0.3, 0.4], [0, 0.6, 0.4]]
    problem = meu.StoppingProblem.from_arrays(steps, [0, 1, 3], costs=0.1)
    sizes = [0, *looks] if isinstance(looks, list) else range(0, 40, looks or 1)
    values = [np.linalg.matrix_power(steps, n)[0] @ [0, 1, 3] - 0.1 * n for n in sizes]
    design = FixedSampleSolver(looks=looks).solve(problem)
    assert (design.n, design.value) == (sizes[np.argmax(values)], pytest.approx(max(values)))


def test_large_counts():
    rates = Beta(500, 9500), Beta(510, 9490)
    design = FixedSampleSolver().solve(Choice([Option(x, 1e5) for x in rates], 1e-4))
    means, chances = [], []
    for x, n in zip(rates, design.n, strict=True):
        successes = np.arange(1000, 4000)
        means.append(1e5 * (x.a + successes) / (x.a + x.b + n))
        chances.append(stats.betabinom.pmf(successes, n, x.a, x.b))
    gain = chances[0] @ np.maximum(np.subtract.outer(*means), 0) @ chances[1]
    assert design.evsi == pytest.approx(gain, rel=1e-9)
    around = design.n + np.array(list(itertools.product(range(-60, 61, 5), repeat=2)))
    assert design.curve(around).max() == pytest.approx(design.value, abs=1e-9)
