"""Where drawing was dearer in a published study, the fitted cost is higher."""

from pathlib import Path

import pytest

from meu.behavior import Beads, compare, fit, read_log

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the published logs are not in ../shared")


def test_comedy_against_dentist():
    log = read_log(sorted(DATA.glob("frey2014/Frey14_sampling_153*")))
    dentist, comedy = fit(log, by="file").table["cost"]
    assert (dentist, comedy) == pytest.approx((0.0007, 0.006), rel=0.2)


def test_high_cost_against_low():
    table = fit(read_log(DATA / "markant-cost" / "results_v3.csv"), by="cost").table
    table = table.set_index("cost_group")
    assert table.loc["high", "cost_low"] > table.loc["low", "cost_high"]


def test_contrasts_between_conditions():
    log = read_log(sorted(DATA.glob("frey2014/Frey14_sampling_153*")))
    settings = {"hierarchical": True, "fixed": {"lapse": 0.02}}
    comedy = fit(log, condition="file", **settings).contrasts.loc[0]
    assert comedy["parameter"] == "cost" and "153.1" in comedy["condition"] and comedy["low"] > 0
    log = read_log(DATA / "markant-cost" / "results_v3.csv")
    cheap = fit(log.where(log.trials.index < 480), condition="cost", **settings).contrasts.loc[0]
    assert (cheap["condition"], cheap["versus"]) == ("low", "high") and cheap["high"] < 0


def test_beads_are_drawn_sequentially_and_predicted():
    log = read_log(DATA / "club-beads" / "trials.csv", Beads(0.7, 10, 0, 10))
    assert compare(log)["model"].tolist() == ["sequential", "planned", "myopic", "geometric"]
    is_out = log.trials.groupby(list(log.person)).cumcount() % 3 == 2
    found = fit(log.where(~is_out), "combined", hierarchical=True)
    assert found.predict(log.where(is_out))["log_likelihood"].mean() > -1.68
