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


def test_beads_are_drawn_sequentially():
    table = compare(read_log(DATA / "club-beads" / "trials.csv", Beads(0.7, 10, 0, 10)))
    assert table["model"].tolist() == ["sequential", "planned", "myopic", "geometric"]


def test_two_peaks_give_two_pieces():
    log = read_log(DATA / "club-beads" / "trials.csv", Beads(0.7, 10, 0, 10))
    found = fit(log, "sequential")
    pieces = found.intervals[found.intervals["parameter"] == "cost"]
    ends = pieces[["low", "high"]].to_numpy().ravel()
    assert ends == pytest.approx([0.124, 0.237, 0.265, 0.453], rel=0.01)
    assert fit(log, "sequential", fixed={"cost": 0.25}).log_likelihood < pieces["cutoff"].iloc[0]
