import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import meu
from meu import plot, voi
from meu.cli import main

RNG = np.random.default_rng(0)
INPUTS = pd.DataFrame({"p": RNG.beta(5, 5, 100), "$x^$": RNG.normal(size=100)})
COSTS = pd.DataFrame({"old": 0.0, "new": 500 + 50 * INPUTS["$x^$"]})
EFFECTS = pd.DataFrame({"old": 0.0, "new": INPUTS.p})
BENEFITS = 1000 * EFFECTS - COSTS
PSA = voi.PSA(INPUTS, BENEFITS)
STUDY = ["--study", "binomial:p", "--cost", "50", "--population", "1e3"]


@pytest.fixture
def run(tmp_path, capsys):
    def run(*flags, tables=(INPUTS, BENEFITS), **saving):
        paths = [str(tmp_path / f"{k}.csv") for k in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, **{"index": False} | saving)
        status = main(["voi", *paths, *flags])
        out, error = capsys.readouterr()
        assert status == (2 if error else 0)
        return out + error

    return run


@pytest.mark.parametrize(
    "saving",
    [{}, {"index": True}, {"index": True, "index_label": "sim"}, {"sep": ";", "decimal": ","}],
)
def test_the_report(run, saving):
    report = json.loads(run(*STUDY, "--size", "[5,9]", "--group", "p,$x^$", "--json", **saving))
    study = voi.Binomial("p")
    assert report["evpi"]["value"] == PSA.evpi.value
    assert list(report["evppi"]) == ["p", "$x^$"]
    assert report["groups"]["p,$x^$"]["error"] == PSA.evppi("p", "$x^$").error
    assert report["evsi"]["value"] == PSA.evsi(study, [5, 9]).value.tolist()
    assert report["design"]["enbs"] == PSA.design(study, 50, population=1000).enbs


def test_looks(run):
    policy = meu.SequentialSolver(looks=[20, 40]).solve(
        PSA.problem(voi.Binomial("p"), 50, population=1000)
    )
    report = json.loads(run(*STUDY, "--looks", "[20,40]", "--json"))
    assert report["sequential"]["enbs"] == policy.enbs
    assert "Best rule with looks at [20,40]" in run(*STUDY, "--looks", "[20,40]")


def test_costs_and_effects(run, tmp_path):
    tables, picture = (INPUTS, COSTS, EFFECTS), tmp_path / "a.svg"
    printed = run("--willingness-to-pay", "1000", *STUDY, "--plot", str(picture), tables=tables)
    assert str(PSA.ranking()) in printed and "Best size" in printed
    assert "gain over deciding now" in picture.read_text()
    report = json.loads(run("--willingness-to-pay", "[0,1000]", "--json", tables=tables))
    assert report["evpi"]["value"] == [0, PSA.evpi.value]
    assert "[list" in run("--willingness-to-pay", "20,000", tables=tables)


def test_errors_name_the_line_and_the_column(run):
    def at_line_9(value):
        return INPUTS.assign(p=INPUTS.p.mask(INPUTS.index == 7, value)), BENEFITS

    assert "0.csv, line 9, column 'p': expected a number" in run(tables=at_line_9(np.nan))
    assert "0.csv, line 9, column 'p': expected a rate" in run(*STUDY, tables=at_line_9(45))
    assert "0.csv, line 101 has no match" in run(tables=(INPUTS, BENEFITS[:99]))
    printed = run(tables=(INPUTS, BENEFITS.drop(7)), index=True, index_label="run")
    assert "line 9, column 'run': simulation 7 is not in" in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cost", "5"], "--cost needs --study"),
        (["--study", "binomial:p"], "--cost and --population"),
        (["--study", "mean:p", "--size", "5"], "needs noise_sd"),
        (["--study", "binomial:p,noise_sd=1", "--size", "5"], "no setting"),
        (["--willingness-to-pay", "5"], "or three"),
    ],
)
def test_refusals(run, flags, message):
    assert message in run(*flags)


def test_the_plots_draw_the_results():
    bars, sizes, thresholds = Figure().subplots(3)
    plot.evppi_ranking(PSA.ranking(), bars)
    assert [bar.get_width() for bar in bars.patches] == [x.value for x in PSA.ranking().values()]
    design = PSA.design(voi.Binomial("p"), 50, population=1000)
    n, enbs = {x.get_label(): x for x in plot.study_curve(design, sizes).lines}["ENBS"].get_data()
    assert (n[enbs.argmax()], enbs.max()) == (design.n, design.enbs)
    plot.evpi_curve(voi.PSA.from_costs_and_effects(INPUTS, COSTS, EFFECTS, [1000, 0]), thresholds)
    assert thresholds.lines[0].get_xydata().tolist() == [[0, 0], [1000, PSA.evpi.value]]
