"""Hierarchical fits against sums over grids, and on people who are simulated from the prior."""

import math
import pickle

import fitting_oracle as oracle
import numpy as np
import pytest
from calibration import coverage
from scipy import special, stats

from meu.behavior import Beads, Log, Model, Parameter, compare, fit, recover_models, simulate

Z = np.linspace(-6, 6, 121)
WEIGHTS = stats.norm.pdf(Z) * 0.1
SIZES = np.array([[2, 5, 3, 1], [9, 14, 6, 20], [1, 1, 2, 4], [7, 3, 12, 5], [30, 8, 11, 16]])


class Coin(Model):
    """The log odds have the prior normal(-2, 1), and `even` has normal(0, 1)."""

    parameters = {
        "odds": Parameter(-2 - 1.959964, -2 + 1.959964, limits=(-30, 30)),
        "even": Parameter(-1.959964, 1.959964, limits=(-30, 30), shared=True),
    }

    def stopping(self, p, at):
        return p.odds

    def shift(self, p, at):
        return p.even * (at.n % 2 == 0)


def chance(sizes, odds, even=0.0):
    total = 0
    for n in sizes:
        total = total + odds + even * (n % 2 == 0) - n // 2 * np.logaddexp(0, odds + even)
        total = total - (n + 1) // 2 * np.logaddexp(0, odds)
    return np.exp(total)


def around(means):
    """Means x spreads x a person's log odds on the grid, as weights."""
    apart = (Z / 2 - means[:, None, None]) / (0.35 * np.exp(0.6 * Z[30:91:2]))[:, None]
    return special.softmax(-(apart**2) / 2, axis=2)


ODDS, PEOPLE = Z / 2 - 2, around(Z / 2)
PRIOR = np.outer(stats.norm.pdf(Z / 2) * 0.05, 2 * WEIGHTS[30:91:2])


def ends(values, mass):
    return np.interp([0.5, 0.025, 0.975], (mass.cumsum() - mass / 2) / mass.sum(), values)


def log_of(**columns):
    return oracle.size_log(SIZES.ravel(), np.repeat(np.arange(5), 4), **columns)


def agrees(found, evidence):
    assert found.evidence_error < 0.1
    assert found.log_evidence == pytest.approx(math.log(evidence), abs=4 * found.evidence_error)


def test_people_population_evidence_and_predictions():
    found = pickle.loads(pickle.dumps(fit(log_of(), Coin, hierarchical=True, fixed={"even": 0})))
    each = [PEOPLE @ chance(own, ODDS) for own in SIZES]
    joint = PRIOR * np.prod(each, axis=0)
    agrees(found, joint.sum())
    row = found.population.loc[0]
    assert row[["estimate", "low", "high"]].tolist() == pytest.approx(
        ends(ODDS, joint.sum(1)), abs=0.05
    )
    sds = ends(0.35 * np.exp(0.6 * Z[30:91:2]), joint.sum(0))
    assert row[["sd", "sd_low", "sd_high"]].tolist() == pytest.approx(sds, rel=0.1)
    person = np.einsum("ij,ijk->k", joint / each[2], PEOPLE) * chance(SIZES[2], ODDS)
    shown = found.table.loc[2, ["odds", "odds_low", "odds_high"]].tolist()
    assert shown == pytest.approx(ends(ODDS, person), abs=0.12)
    stranger = np.einsum("ij,ijk->k", joint, PEOPLE)
    expected = [math.log(x @ chance([6], ODDS) / x.sum()) for x in (person, stranger)]
    predicted = found.predict(oracle.size_log([6, 6], [2, 99]))["log_likelihood"]
    assert predicted.tolist() == pytest.approx(expected, abs=0.03)


def test_a_shared_parameter():
    found = fit(log_of(), Coin, hierarchical=True)
    each = [PEOPLE @ chance(own, ODDS[:, None], Z) for own in SIZES]
    joint = PRIOR[..., None] * np.prod(each, axis=0) * WEIGHTS
    agrees(found, joint.sum())
    shown = found.population.loc[1, ["estimate", "low", "high"]].tolist()
    assert shown == pytest.approx(ends(Z, joint.sum((0, 1))), abs=0.1)


@pytest.mark.parametrize("is_within", [False, True])
def test_a_contrast(is_within):
    """`joint` is the first mean x the second less the first x the spread."""
    arm = np.tile([0, 0, 1, 1], 5) if is_within else np.repeat([0, 1, 0, 1, 1], 4)
    found = fit(log_of(arm=arm), Coin, hierarchical=True, condition="arm", fixed={"even": 0})
    joint = PRIOR[:, None] * (stats.norm.pdf(Z[:, None] / 2 + Z / 2) * 0.05)[..., None]
    for sizes, arms in zip(SIZES, arm.reshape(5, 4), strict=True):
        own = chance(sizes[arms == 0], ODDS[:, None]) * chance(
            sizes[arms == 1], ODDS[:, None] + Z / 2
        )
        joint = joint * (PEOPLE @ (own + 0 * ODDS[:, None] + 0 * Z)).swapaxes(1, 2)
    agrees(found, joint.sum())
    row, mass = found.contrasts.loc[0], joint.sum((0, 2))
    assert row[["difference", "low", "high"]].tolist() == pytest.approx(ends(Z / 2, mass), abs=0.1)
    assert row["chance"] == pytest.approx((mass[61:].sum() + mass[60] / 2) / mass.sum(), abs=0.03)
    assert (row["condition"], row["versus"], len(found.table)) == (1, 0, 10 if is_within else 5)
    with pytest.raises(ValueError, match="did not see"):
        found.predict(oracle.size_log([3], arm=2))


@pytest.mark.parametrize("trials", [5, 30])
def test_intervals_cover_and_pooling_helps(trials):
    table = coverage("geometric", Beads(0.7, horizon=40), trials, people=40, studies=12, seed=0)
    assert table["covered"].between(0.92, 0.98).all()
    errors = table["error"]["stop"]
    assert errors["hierarchical"] < errors["separate"] or trials == 30


def test_what_a_population_leaves_open_is_said():
    log = oracle.size_log(np.ones(20, int), np.arange(20) // 2)
    found = fit(log, Coin, hierarchical=True, shared={"even": False}, fixed={"odds": 0})
    assert not found.table["identified"].any() and "do not pin down even" in repr(found)
    assert found.population.loc[0, ["low", "high"]].tolist() == pytest.approx([-2, 2], abs=0.3)


def test_comparison_by_evidence_and_held_out_trials():
    sizes = np.geomspace(3, 30, 12)
    log = simulate("lognormal", Beads(0.7), size=sizes, spread=0.3, trials=9, rng=0)
    fits = [fit(log, name, hierarchical=True) for name in ("geometric", "lognormal")]
    table = compare(fits).set_index("model")
    assert table.index.tolist() == ["lognormal", "geometric"]
    is_out = log.trials["trial"] % 3 == 0
    geometric, lognormal = (
        fit(log.where(~is_out), x.model, hierarchical=True).predict(log.where(is_out)) for x in fits
    )
    behind = lognormal["log_likelihood"] - geometric["log_likelihood"]
    expected = [geometric["log_likelihood"].mean(), behind.mean()]
    expected.append(behind.groupby(geometric["subject"]).mean().sem())
    row = table.loc["geometric"]
    assert row[["held_out", "delta_held_out", "delta_held_out_error"]].tolist() == pytest.approx(
        expected
    )
    assert row["delta_evidence"] == fits[1].log_evidence - fits[0].log_evidence > 20
    assert fits[0].held_out()["log_likelihood"].tolist() == pytest.approx(
        list(geometric["log_likelihood"])
    )
    with pytest.raises(ValueError, match="same trials"):
        compare([fits[0], fit(log, "geometric", "subject")])


def test_studies_recover_their_models():
    names = ["geometric", "threshold", "lognormal"]
    table = recover_models(names, Beads(0.7, horizon=15), people=12, trials=10, studies=1, rng=0)
    assert (np.diag(table) == 1).all()


def test_pointwise_log_likelihoods_go_with_their_draws():
    groups = fit(log_of(), Coin, hierarchical=True).for_arviz()
    draws, each = groups["posterior"], groups["log_likelihood"]["trial"]
    assert each.shape == (1, 1000, 20) and draws["odds"].shape == (1, 1000, 5)
    expected = chance([SIZES[1, 2]], draws["odds"][0, :, 1], draws["even"][0, :, 1])
    assert np.exp(each[0, :, 6]) == pytest.approx(expected)


def test_a_seed_fixes_the_result_and_strangers_need_a_population():
    first, again, other = (fit(log_of(), Coin, "subject", rng=seed) for seed in (1, 1, 2))
    assert first.table.equals(again.table) and first.log_evidence != other.log_evidence
    with pytest.raises(ValueError, match="only a hierarchical fit predicts new people"):
        first.predict(oracle.size_log([3], 99))
    with pytest.raises(ValueError, match="lacks"):
        first.predict(Log(log_of().trials.drop(columns="subject"), None, []))
