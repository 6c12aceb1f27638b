"""What a fit reports: its units, its maximum, and its assumptions."""

import fitting_oracle as oracle
import numpy as np
import pytest

import meu
from meu.behavior import (
    Beads,
    Gambles,
    compare,
    fit,
    implied_radii,
    recover_models,
    recover_parameters,
    simulate,
)
from meu.behavior.models import MODELS

URNS = Beads(0.7, 10, 0, 10, ("B", "G"))
UNLIKE = [Beads(0.7, 10, 0, 8), Beads(0.6, 40, 0, 8)]
PERSON = {"cost": 0.4, "noise": 0.5, "baseline": -1.5}


def people(tasks, trials, seed=0):
    return oracle.stopping_people(
        tasks, "sequential", [PERSON], trials, np.random.default_rng(seed)
    )


@pytest.mark.parametrize("model", ["sequential", "myopic"])
@pytest.mark.parametrize("tasks", [UNLIKE, [Gambles([[4, 0], [3]]), Gambles([[-3], [-32, 0]])]])
def test_a_held_cost_is_in_the_payoffs_units(tasks, model):
    log = people(tasks, 8)
    found = fit(log, model, fixed=PERSON)
    expected = oracle.stopping_log_likelihood(log, model, **PERSON)
    assert found.log_likelihood == pytest.approx(expected)
    assert found.table["cost"][0] == 0.4 and np.isnan(found.table["cost_share"][0])


def test_one_spread_gives_both_units():
    log = people([URNS], 200)
    shares, costs = (fit(log, "sequential", costs=x) for x in (None, "auto"))
    assert (shares.searched, costs.searched) == ("cost_share", "cost")
    for end in ("", "_low", "_high"):
        cost = shares.table[f"cost{end}"][0]
        assert cost == pytest.approx(10 * shares.table[f"cost_share{end}"][0])
        assert cost == pytest.approx(costs.table[f"cost{end}"][0], rel=1e-2)
    assert shares.profile["cost"].tolist() == pytest.approx(list(10 * shares.profile["cost_share"]))
    assert shares.table["cost_low"][0] < 0.4 < shares.table["cost_high"][0]


def test_unlike_spreads_have_one_cost_or_one_share():
    log = people(UNLIKE, 300)
    shares = fit(log, "sequential")
    assert np.isnan(shares.table["cost"][0]) and "differ in spread" in shares.notes[0]
    row = fit(log, "sequential", costs="auto").table.loc[0]
    assert row["cost_low"] < 0.4 < row["cost_high"] and np.isnan(row["cost_share"])


def test_recovery_keeps_the_units_that_it_was_given():
    table = recover_parameters("sequential", UNLIKE, people=1, trials=300, rng=0, **PERSON)
    assert table["parameter"].tolist() == ["cost", "noise", "baseline"]
    assert table["true"][0] == 0.4 and table["fitted"][0] == pytest.approx(0.4, rel=0.5)
    table = recover_parameters("sequential", URNS, people=1, cost_share=0.04, rng=0)
    assert table.set_index("parameter")["true"][["cost_share", "cost"]].tolist() == [0.04, 0.4]


@pytest.mark.parametrize(
    ("model", "tasks", "settings"),
    [
        *((name, [URNS], {}) for name in MODELS),
        ("sequential", UNLIKE, {}),
        ("sequential", UNLIKE, {"costs": "auto"}),
        ("myopic", [URNS], {"escalating": True}),
    ],
)
def test_a_maximum_is_accepted_back(model, tasks, settings):
    log = people(tasks, 12)
    found = fit(log, model, **settings)
    again = fit(log, model, fixed=found.maximum.iloc[0], **settings)
    error = 0 if found.approximation is None else found.approximation.error
    assert again.log_likelihood == pytest.approx(found.log_likelihood, abs=1e-9 + error)
    assert again.table["parameters"][0] == 0 and again.log_evidence == pytest.approx(
        again.log_likelihood
    )


def test_a_growth_at_its_limit_is_accepted_back():
    log = simulate("sequential", URNS, people=1, trials=100, cost=0.02, growth=8, rng=0)
    found = fit(log, "sequential", escalating=True, fixed={"cost": 0.02})
    assert found.maximum["growth"][0] == 1 and np.isnan(found.table["growth_high"][0])
    again = fit(log, "sequential", fixed=found.maximum.iloc[0])
    assert again.log_likelihood == pytest.approx(found.log_likelihood)


@pytest.mark.parametrize("model", ["planned", "sequential", "myopic"])
def test_a_prior_for_beads_counts_and_is_printed(model):
    log = people([URNS], 20)
    flat, listed, named = (
        fit(log, model, prior=x) for x in (None, [0.9, 0.1], {"G": 0.1, "B": 0.9})
    )
    assert listed.log_likelihood == named.log_likelihood != flat.log_likelihood
    assert "0.9" in listed.assumptions["prior"] and listed.assumptions["horizon"] == "10 draws"
    assert all(f"Assumed {x}: " in repr(listed) for x in ("payoffs", "prior", "horizon", "units"))


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("geometric", {"prior": meu.Beta(2, 2)}, "prior has no effect"),
        ("geometric", {"costs": [1, 2, 3]}, "costs has no effect"),
        ("planned", {"cost_shares": [1, 2, 3]}, "cost_shares has no effect"),
        ("planned", {"escalating": True}, "escalating has no effect"),
        ("planned", {"options": 3}, "options=3 has no effect"),
        ("sequential", {"lookahead": 1}, "lookahead has no effect"),
        ("sequential", {"utility": meu.LogScore()}, "utility has no effect"),
        ("sequential", {"prior": meu.Beta(2, 2)}, "chances of the two urns"),
        ("myopic", {"fixed": {"cost": 1, "cost_share": 0.2}}, "one or the other"),
        ("myopic", {"fixed": {"cost": 1}, "cost_shares": [1, 2, 3]}, "one or the other"),
        ("threshold", {"risk": "fit"}, "risk has no effect"),
    ],
)
def test_no_argument_is_ignored(model, arguments, message):
    log = simulate("geometric", URNS, people=2, rng=0)
    for call in (fit, compare):
        with pytest.raises(ValueError, match=message):
            call(log, model, **arguments)


def test_nor_is_one_ignored_elsewhere():
    with pytest.raises(ValueError, match="prior has no effect"):
        fit(people([Gambles([[2, 1, -1]])], 2), "myopic", prior=meu.Beta(2, 2))
    with pytest.raises(ValueError, match="prior has no effect"):
        recover_parameters("geometric", prior=meu.Beta(2, 2))
    with pytest.raises(ValueError, match="lookahead has no effect"):
        recover_models(["planned", "geometric"], lookahead=2)
    with pytest.raises(ValueError, match="points has no effect"):
        implied_radii(3, 0.01, meu.Grid([0.2, 0.8]), points=10)


def test_compare_gives_each_model_the_settings_that_it_reads():
    table = compare(people([URNS], 10), prior=[0.8, 0.2], lookahead=2)
    assumed = table.attrs["assumptions"]
    assert assumed["myopic"]["lookahead"] == "2 draws" and "prior" not in assumed["geometric"]
