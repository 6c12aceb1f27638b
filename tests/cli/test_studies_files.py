"""Looks, a study's terms and a protocol's tables, from flags and from files."""

import csv
import math
from pathlib import Path

import pytest

import meu

EXAMPLES = Path(__file__).parents[2] / "examples"
TRIAL = EXAMPLES / "phase-2-trial.toml"
BET = "solve --belief beta:1,1 --utility take-or-leave:1,0,0.6 --cost 0.001"


@pytest.mark.parametrize(
    ("flags", "terms", "looks"),
    [
        ("--looks 2,4,8 --setup-cost 0.002", {"setup_cost": 0.002}, [2, 4, 8]),
        ("--looks [2,4] --look-cost 0.002", {"look_cost": 0.002}, [2, 4]),
        (
            "--looks BEST --population 9 --draws-pay No",
            {"population": 9, "draws_pay": False},
            "best",
        ),
        ("--looks 3 --population inf --discount 0.9", {"population": math.inf, "discount": 0.9}, 3),
    ],
)
def test_flags_give_the_librarys_answers(run, flags, terms, looks):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 0.6), 0.001, **terms)
    report = run(f"{BET} {flags} --json").json
    assert report["problem"] == str(problem)
    assert report["sequential"]["value"] == meu.SequentialSolver(looks=looks).solve(problem).value
    assert report["fixed"]["n"] == meu.FixedSampleSolver(looks=looks).solve(problem).n


@pytest.mark.parametrize(
    ("typed", "belief", "utility"),
    [
        ("lot:12,'beta:1,2'", meu.Lot(12, meu.Beta(1, 2)), "take-or-leave:1,0,0.4"),
        ("lot:3,[1,2,2,1]", meu.Lot(3, [1, 2, 2, 1]), "quadratic"),
        ("gamma:3,1", meu.Gamma(3, 1), "mean-payoff:3"),
    ],
)
def test_lots_and_counts(run, typed, belief, utility):
    report = run("solve --json --cost 0.01 --horizon 6 --belief", typed, "--utility", utility).json
    assert str(belief) in report["problem"] and f"{belief.mean:.3g}" in report["statement"][0]


def test_it_opens_in_words(run):
    lines = run("solve", TRIAL).out.splitlines()
    assert lines[3] == "Costs: 200 a draw, 5000 to set up and 1000 a look."
    assert (
        lines[6].startswith("Follow the optimal rule, starting with 20:") and "42035.9" in lines[6]
    )
    assert "Decide now (leave)" in run("solve --setup-cost 1e6", TRIAL).out
    assert "Draw 30 and then decide" in run("solve --looks 10 --look-cost 9000", TRIAL).out
    assert "Draw 31 and then decide" in run("solve --only fixed --looks none", TRIAL).out


def test_the_tables_are_printed_and_written(run, tmp_path):
    paths = tmp_path / "looks.csv", tmp_path / "truths.csv"
    line = "solve --boundaries --truths 0.5,0.7 --boundaries-csv"
    out = run(line, paths[0], "--truths-csv", paths[1], TRIAL).out
    assert "stop: take" in out and "P(take)" in out
    report = run("solve --boundaries --truths [0.5,0.7] --json", TRIAL).json
    for path, key in zip(paths, ("boundary_table", "operating_characteristics"), strict=True):
        rows = [{k: "" if x is None else str(x) for k, x in row.items()} for row in report[key]]
        with open(path, newline="") as file:
            assert list(csv.DictReader(file)) == rows


def test_a_test_takes_looks_and_truths(run, tmp_path):
    path = tmp_path / "test.toml"
    path.write_text(
        'h0 = "bernoulli:0.2"\nh1 = "bernoulli:0.5"\ntype1_loss = 90\ntype2_loss = 90\ncost = 1\n'
        "look_cost = 1\nlooks = [5, 12]"
    )
    report = run("solve --json --boundaries --truths H0,bernoulli:0.5", path).json
    assert {row["n"] for row in report["boundary_table"]} == {0, 5, 12}
    dearer = run("sprt --json --setup-cost 2", path).json
    assert dearer["risk"] == pytest.approx(report["risk"] + 2)
    null, other = report["operating_characteristics"]
    assert (null["P(H1)"], other["P(H0)"]) == pytest.approx(
        (report["type1_error"], report["type2_error"])
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--looks 5,3", "looks must be a list that rises"),
        ("--looks often", "looks must be"),
        ("--look-cost -1", "look_cost must be finite and at least 0"),
        ("--looks 20 --population 10", "the population allows 10"),
        ("--draws-pay false", "needs a population"),
        ("--population 9 --draws-pay 2", "draws_pay must be true or false"),
        ("--truths 0.5,2", "truths: rate must be"),
        ("--truths-csv a.csv", "needs --truths"),
        ("--boundaries-csv a.txt", "must end in .csv"),
        ("--boundaries-csv a.csv --export a.csv", "a file of its own"),
        ("--boundaries --only fixed --up-to 3", "--up-to has no use"),
    ],
)
def test_bad_flags(run, flags, message):
    run(f"{BET} {flags}").check_error(message)


@pytest.mark.parametrize("name", ["lot-inspection", "ab-test"])
def test_a_term_at_the_end_of_a_file_is_named(run, name, tmp_path):
    path = tmp_path / "p.toml"
    path.write_text((EXAMPLES / f"{name}.toml").read_text() + "discount = 0.9\n")
    run("solve", path).check_error("discount is inside [")
