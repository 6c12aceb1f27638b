import sys
from pathlib import Path

import pandas as pd
import pytest

from meu.behavior import read_log
from meu.behavior.recorded import COLUMNS

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated-log.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text("subject,problem,samples\n=1+1,1,4\nb,1,9\n")


def test_a_subject_stays_text(run):
    done = run("score log.csv --by subject --output scores.csv")
    assert "=1+1" in done.out and "the problem is not known" in done.out
    assert pd.read_csv("scores.csv")["subject"].tolist() == ["'=1+1", "b"]
    assert read_log("scores.csv").trials["subject"].tolist() == ["=1+1", "b"]


@pytest.mark.parametrize(
    "line", ["log.csv -o ./log.csv", "'l*.csv' -o log.csv", "x.csv --choices log.csv -o log.csv"]
)
def test_an_input_is_never_overwritten(run, line):
    before = Path("log.csv").read_bytes()
    run(f"score {line}").check_error("would overwrite the input")
    assert Path("log.csv").read_bytes() == before


def test_the_example_is_simulated(run):
    assert set(read_log(EXAMPLE).trials["source"]) == {"simulated planned"}
    assert run("score --cost 0.1 --table people -o people.csv", EXAMPLE).status == 0
    assert pd.read_csv("people.csv")["trials"].tolist() == [6] * 4


@pytest.mark.parametrize(
    "task", ["beads:0.7,10,0,10", "normal:[1,2],[3,3],0,2", "gambles:[[4,0],[3]],[[.8,.2],[1]]"]
)
def test_simulate_then_score(run, task):
    assert run(f"simulate optimal --task {task} --cost-share [0.001,0.001] -o out.csv").status == 0
    assert run("score out.csv -o scores.csv").status == 0
    assert pd.read_csv("scores.csv")["loss"].tolist() == [0, 0]


@pytest.mark.parametrize("payoffs", ["known", "unknown"])
def test_settings_reach_both_commands(run, payoffs):
    flags = f"--payoffs {payoffs} --horizon 7 --switch-cost 0.02 --risk power:0.8 --growth 0.1"
    assert run(f"simulate optimal --people 3 --cost 0.01 {flags} -o out.csv").status == 0
    pd.read_csv("out.csv").drop(columns=list(COLUMNS.values()), errors="ignore").to_csv("bare.csv")
    for line in ("out.csv", f"bare.csv --cost 0.01 {flags}"):
        done = run(f"score {line} -o scores.csv")
        assert (pd.read_csv("scores.csv")["loss"] == 0).all()
        for words in (f"payoffs {payoffs}", "Horizon: 7", "PowerUtility(exponent=0.8)"):
            assert words in done.out
        assert "verdict" not in done.out


def test_with_no_cost_a_range_is_shown(run):
    run("simulate geometric --task beads:0.7,10,0,10 -o out.csv")
    done = run("score out.csv --prior [0.8,0.2]")
    assert "0.8 and 0.2" in done.out and "share oversampled" not in done.out
    assert "majority = majority" in done.out
    costs = [line.split()[0] for line in done.out.splitlines()[-6:]]
    assert costs == ["cost", "0.01", "0.03", "0.1", "0.3", "1"]


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("strategies --options 1 --trials 50", 50),
        ("geometric --recover parameters --people 3", 3),
        ("planned,geometric --recover models --people 2", 2),
    ],
)
def test_tables(run, line, rows):
    assert "simulated" in run(f"simulate {line} -o out.csv").out
    assert len(pd.read_csv("out.csv")) == rows


@pytest.mark.parametrize(
    ("line", "message", "status"),
    [
        ("score none.csv", "cannot read", 2),
        ("score log.csv --cost -1", "cost must be", 2),
        ("score log.csv --by age", "by must name", 2),
        ("score log.csv -o no/such.csv", "cannot write", 1),
        ("simulate nonsense", "model must be", 2),
        ("simulate --cost cheap", "cost must hold numbers", 2),
        ("simulate strategies --cost 1", "does not go with", 2),
    ],
)
def test_errors(run, line, message, status):
    run(line).check_error(message, status)


@pytest.mark.parametrize("line", ["score log.csv", "simulate"])
def test_without_pandas(run, monkeypatch, line):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.delitem(sys.modules, "meu.behavior")
    run(line).check_error("needs pandas", 1)


def test_a_cost_for_each_word(run):
    Path("log.csv").write_text("subject,beads_seen,price\n1,4,low\n2,1,high\n")
    run("score log.csv --majority 0.7 --cost price:low=0.01,high=0.1 -o scores.csv")
    assert pd.read_csv("scores.csv")["draw_cost"].tolist() == [0.01, 0.1]


@pytest.mark.parametrize(
    "task", ["boxes:9,100,-100,5", "best-choice:5,'norm:0,1',[2,1]", "bandit:2,6"]
)
def test_a_standard_task(run, task):
    run(f'simulate optimal --task "{task}" -o own.csv')
    for flags in ("", f'--task "1={task}"'):
        run(f"score own.csv {flags} -o scores.csv")
        assert (pd.read_csv("scores.csv")["loss"] == 0).all()


def test_a_problem_file_is_a_task(run):
    text = 'belief = "beta:1,1"\nutility = "take-or-leave:4,-3"\ncost = 0.001\nhorizon = 3\n'
    Path("offer.toml").write_text(text)
    run("simulate optimal --task offer.toml -o own.csv")
    assert "Horizon: 3" in run("score own.csv --task offer.toml -o scores.csv").out
    scores = pd.read_csv("scores.csv")
    assert (scores["loss"] == 0).all() and scores["sample_size"].max() == 3
