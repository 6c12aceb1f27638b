import pickle
import re

import numpy as np
import pytest
import table_oracle as oracle
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from meu import DecisionTable, Experiment, Lottery, ProblemTooLarge
from meu.decisions import exact

OIL = DecisionTable([[-70, 50, 200], [0, 0, 0]], [0.5, 0.3, 0.2], ["drill", "leave"])
SEISMIC = Experiment([[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]], 10)
ODD = DecisionTable([[3, 1], [4, 2]], [[0.99, 0.01], [0.01, 0.99]])


@st.composite
def cases(draw, states=None):
    """Small whole utilities and chances in eighths: exact in binary, and full of ties."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    acts, outcomes = rng.integers(1, 4, 2)
    states = states or rng.integers(1, 5)
    prior = rng.multinomial(8, np.ones(states) / states) / 8
    likelihood = rng.multinomial(8, rng.dirichlet(np.ones(outcomes)), states) / 8
    return rng.integers(-4, 5, (acts, states, outcomes)), prior, likelihood, rng


def test_oil_wildcatter():
    result = OIL.evaluate(SEISMIC)
    assert (OIL.value, result.evsi, result.value, OIL.evpi) == pytest.approx((20, 12.5, 22.5, 35))
    assert result.rule == {0: "leave", 1: "drill", 2: "drill"}
    assert result.posteriors[0] == pytest.approx(np.array([30, 9, 2]) / 41)
    assert OIL.evaluate(Experiment(SEISMIC.likelihood, [100, 0, 0])).cost == pytest.approx(41)


@pytest.mark.parametrize("scale", [1e-30, 0.1, 1, 7e30])
def test_an_experiment_that_breaks_even_is_not_run(scale):
    table = DecisionTable(OIL.u * scale, OIL.prior)
    even, cheap = (Experiment(SEISMIC.likelihood, cost * scale) for cost in (12.5, 12.4999))
    assert table.best_experiment([even]).experiment is None
    assert table.best_experiment([even, cheap, cheap]).index == 1


@given(cases())
def test_joint_utility_against_every_rule(case):
    u, prior, likelihood, _ = case
    table = DecisionTable(u[:, :, 0], prior)
    expected = oracle.best_value(u.tolist(), likelihood, prior) - 0.25
    assert table.evaluate(Experiment(likelihood, 0.25, u=u)).value == pytest.approx(expected)
    choice = table.best_experiment(
        [Experiment(likelihood, 0.25)], lambda a, s, e, z: u[a, s, z or 0]
    )
    assert choice.value == pytest.approx(max(expected, table.value))


@given(cases())
def test_free_evidence_and_regret(case):
    u, prior, likelihood, _ = case
    table = DecisionTable(u[:, :, 0], prior)
    result, regret = table.evaluate(Experiment(likelihood)), table.regret_form()
    assert 0 <= result.evsi <= table.evpi + 1e-12
    assert table.evaluate(Experiment(np.eye(len(prior)))).evsi == pytest.approx(table.evpi)
    assert (regret.best_acts, regret.value) == (table.best_acts, -table.evpi)
    assert regret.evaluate(Experiment(likelihood)).rule == result.rule


@given(cases(states=2))
def test_admissibility_against_every_rule(case):
    u, prior, likelihood, rng = case
    scales = 2.0 ** rng.integers(-80, 80, (2, 1))
    table, test = DecisionTable(u[:, :, 0], prior), Experiment(likelihood, u=(u + 1000) * scales)
    payoffs = oracle.rule_payoffs(u.tolist(), likelihood)
    for rule in list(payoffs)[::3]:
        expected = oracle.admissible_in_two_states(payoffs[rule], payoffs.values())
        assert table.rule_admissibility(rule, test).admissible == expected


@given(cases())
def test_evidence_for_randomised_rules(case):
    u, prior, likelihood, rng = case
    rule = rng.multinomial(2, np.ones(len(u)) / len(u), u.shape[2]) / 2
    verdict = DecisionTable(u[:, :, 0], prior).rule_admissibility(rule, Experiment(likelihood, u=u))
    payoff = np.einsum("za,asz,sz->s", rule, u, likelihood)
    if verdict:
        assert verdict.prior.min() > 0
        best = oracle.best_value(u.tolist(), likelihood, verdict.prior)
        assert verdict.prior @ payoff == pytest.approx(best, abs=1e-9)
    else:
        gains = np.einsum("za,asz,sz->s", verdict.dominated_by, u, likelihood) - payoff
        assert verdict.dominated_by.sum(axis=1) == pytest.approx(1)
        assert gains == pytest.approx(verdict.gains, abs=1e-9) and gains.max() > 1e-6


@given(cases())
def test_the_exact_program_gives_evidence(case):
    changes = case[0].reshape(-1, len(case[1])).T.astype(float)
    prior, blend = exact.prior_or_blend(changes)
    if blend is None:
        assert prior.min() > 0 and (prior @ changes).max() < 1e-12
    else:
        gains = changes @ blend
        assert blend.min() >= 0 and gains.min() > -1e-12 and gains.max() > 1e-6


def test_the_exact_program_cannot_run_away(monkeypatch):
    with pytest.raises(ProblemTooLarge, match="100,000 states by 3 changes"):
        exact.prior_or_blend(np.ones((100_000, 3)))
    # Here the table is small, and it is the fractions that grow.
    rng = np.random.default_rng(0)
    whole = rng.integers(-9, 10, (8, 30)).astype(float)
    whole[0] = -whole[1:].sum(axis=0)
    monkeypatch.setattr(exact, "MOST_WORK", 5e7)
    exact.prior_or_blend(whole)
    with pytest.raises(ProblemTooLarge, match="exact arithmetic"):
        exact.prior_or_blend(whole * 10 ** rng.uniform(-300, 0, whole.shape))


def test_likelihoods_that_span_many_orders_of_magnitude():
    rng = np.random.default_rng(0)
    for _ in range(100):
        u, likelihood = rng.normal(size=(5, 6)), rng.dirichlet(np.full(6, 0.05), 6)
        rule, table = rng.dirichlet(np.ones(5), 6), DecisionTable(u, np.full(6, 1 / 6))
        verdict = table.rule_admissibility(rule, Experiment(likelihood))
        if verdict:
            values = (likelihood.T * verdict.prior) @ u.T
            assert (rule * values).sum() == pytest.approx(values.max(axis=1).sum())
        else:
            gains = np.einsum("za,as,sz->s", verdict.dominated_by - rule, u, likelihood)
            assert gains.min() > -1e-8 and verdict.gains.max() > 0


def test_a_ruinous_act_hides_nothing():
    table = DecisionTable([[10, 0], [0, 10], [4.999, 4.999], [-1e15, -1e15]], [0.5, 0.5])
    assert [bool(table.admissibility(act)) for act in range(4)] == [True, True, False, False]


@pytest.mark.parametrize("cut", [0, 1, 20, 50, 99, 101])
def test_likelihood_ratio_tests_are_admissible_however_lopsided(cut):
    test = Experiment(binom.pmf(np.arange(101), 100, [[0.3], [0.7]]))
    table, rule = DecisionTable(np.eye(2), [0.5, 0.5]), [int(z >= cut) for z in range(101)]
    assert table.rule_admissibility(rule, test)
    if 0 < cut < 101:
        rule[cut - 1], rule[cut] = 1, 0
        assert not table.rule_admissibility(rule, test)


def test_dominance():
    table = DecisionTable([[1, 1], [1, 2], [2, 3]], [1, 0], ["a", "b", "c"])
    assert table.dominated() == {"a": ("b", "c"), "b": ("c",)}
    assert table.dominates("b", "a") and not table.dominates("b", "a", strict=True)
    assert ODD.dominates(1, 0, strict=True) and ODD.best_acts == (0,)


def test_lotteries():
    coin = Lottery({0: 0.5, 100: 0.5})
    assert coin.mix(Lottery({100: 1}), 0.5) == Lottery({100: 0.75, 0: 0.25})
    assert coin.mix(coin, 0.3) == coin
    assert DecisionTable([[coin], [36]], [1]).best_act == 0
    assert DecisionTable([[coin], [36]], [1], utility=np.sqrt).u.tolist() == [[5], [6]]


def test_results_pickle():
    for thing in (OIL, Lottery({1: 1}), OIL.best_experiment([SEISMIC]), OIL.admissibility("drill")):
        assert repr(pickle.loads(pickle.dumps(thing))) == repr(thing)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Experiment([[1, 0], [0.5, 0.4]]), "likelihood[1] must sum to 1"),
        (lambda: Experiment([[1, 0], [1.5, -0.5]]), "likelihood[1, 1] must be"),
        (lambda: DecisionTable([[1, 2]], [1]), "prior must have 2 entries"),
        (lambda: DecisionTable([[1, np.nan]], [1, 0]), "u[0, 1] must be finite"),
        (lambda: OIL.evaluate(Experiment([[1]])), "must have 3 rows"),
        (lambda: OIL.rule_admissibility(["drill"], SEISMIC), "for each outcome"),
        (lambda: ODD.evpi, "one prior for all acts"),
        (lambda: ODD.evaluate(Experiment(np.eye(2))), "one prior for all acts"),
        (lambda: ODD.admissibility(0), "one prior for all acts"),
        (ODD.regret_form, "one prior for all acts"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()
