"""Each look-up is the one that docs/saving.md describes."""

import csv
import itertools
import json
import math

import numpy as np
import pytest
from saved_cases import CASES

import meu
from meu.cli import main


@pytest.fixture(params=["csv", "json"])
def exported(request, tmp_path):
    """The policy, its rows with every cell as text or a float, and how far they are valid."""

    def exported(name, up_to):
        policy, path = CASES[name][0](), tmp_path / f"rule.{request.param}"
        policy.export(path, up_to=up_to)
        with path.open(encoding="utf-8", newline="") as file:
            if request.param == "json":
                found = json.load(file, parse_constant=pytest.fail)
                rows, valid_to = found["rows"], found["valid_to"]
            else:
                rows = [
                    {k: x.removeprefix("'") for k, x in r.items()} for r in csv.DictReader(file)
                ]
                valid_to = rows[0]["valid_to"]
        return policy, [{k: cell(x) for k, x in row.items()} for row in rows], cell(valid_to)

    return exported


def cell(value):
    if isinstance(value, tuple | list):
        return json.dumps(value)
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value) if value else None


def only(rows, **wanted):
    return [row for row in rows if all(row[key] == cell(x) for key, x in wanted.items())]


def states(width, most):
    return [x for x in itertools.product(range(most + 1), repeat=width) if sum(x) <= most]


@pytest.mark.parametrize("name", ["binary", "estimate", "grid", "reports", "own-utility"])
@pytest.mark.parametrize("up_to", [None, 30])
def test_successes(name, up_to, exported):
    policy, rows, valid_to = exported(name, up_to)
    assert valid_to >= min(up_to or policy.expected_samples, policy.horizon or math.inf)
    for s, f in states(2, int(valid_to)):
        (row,) = [row for row in rows if row["n"] == s + f and row["low"] <= s <= row["high"]]
        assert row["stop"] == policy.should_stop(s, f)
        assert row["act"] == cell(policy.decision(s, f))


@pytest.mark.parametrize(("name", "width"), [("finite", 3), ("dirichlet", 3), ("two-payoffs", 2)])
def test_counts(name, width, exported):
    policy, rows, valid_to = exported(name, 5)
    assert valid_to == 5
    for counts in states(width, 5):
        (row,) = only(rows, **{f"count_{j}": x for j, x in enumerate(counts)})
        assert (row["stop"], row["act"]) == (policy.should_stop(counts), policy.decision(counts))


@pytest.mark.parametrize(
    ("name", "widths"),
    [
        ("pair", [2, 2]),
        ("wide-choice", [2, 2, 2]),
        ("look-ahead-choice", [2, 2]),
        ("single-choice", [2]),
        ("sure-choice", []),
        ("urns", [3, 2]),
    ],
)
def test_choice(name, widths, exported):
    policy, rows, _ = exported(name, 3)
    columns = [f"count_{i}_{j}" for i, width in enumerate(widths) for j in range(width)]
    for counts in states(len(columns), 3):
        flat = iter(counts)
        state = [tuple(itertools.islice(flat, width)) for width in widths]
        for last in [x for x, y in zip(policy.problem.labels, state, strict=False) if any(y)] or [
            None
        ]:
            (row,) = only(rows, last=last, **dict(zip(columns, counts, strict=True)))
            assert row["stop"] == policy.should_stop(*state, last=last)
            assert row["next"] == cell(policy.next_option(*state, last=last))
            assert row["act"] == cell(policy.decision(*state, last=last))


@pytest.mark.parametrize("name", ["normal-payoff", "normal-estimate", "normal-single"])
def test_normal(name, exported):
    policy, rows, _ = exported(name, 40)
    for n, mean in itertools.product(range(41), np.random.default_rng(0).normal(0, 1, 15)):
        row, state = rows[n], ((n, mean),) if name == "normal-single" else (n, mean)
        assert (not row["low"] < mean < row["high"]) == policy.should_stop(*state)
        act = row["intercept"] + row["slope"] * mean
        if row["threshold"] is not None:
            act = row["act_above"] if act > row["threshold"] else row["act_below"]
        assert act == pytest.approx(policy.decision(*state))


@pytest.mark.parametrize("name", ["normal-pair", "normal-pair-ahead"])
def test_normal_pair(name, exported):
    policy, rows, _ = exported(name, 4)
    for (a, b), (x, y) in itertools.product(
        states(2, 4), np.random.default_rng(0).normal(0, 0.6, (15, 2))
    ):
        for last in [i for i in (0, 1) if (a, b)[i]] or [None]:
            found = only(rows, n_0=a, n_1=b, last=last)
            line = found[0]
            lead = (
                line["intercept_0"]
                + line["slope_0"] * x
                - line["intercept_1"]
                - line["slope_1"] * y
            )
            row = next(row for row in found if abs(lead) < row["gap_below"])
            assert row["next"] == policy.next_option((a, x), (b, y), last=last)
            assert row["act_0" if lead > 0 else "act_1"] == policy.decision(
                (a, x), (b, y), last=last
            )


@pytest.mark.parametrize("name", ["chain", "named-chain", "functions", "open-functions"])
def test_stopping(name, exported):
    policy, rows, valid_to = exported(name, None)
    assert (valid_to is None) == (name == "chain")
    for n, state in CASES[name][1]:
        shown = ["a", "@b", "c"][state] if name == "named-chain" else state
        (row,) = only(rows, n=min(n, rows[-1]["n"]), state=shown)
        assert row["stop"] == policy.should_stop(n, state)


@pytest.mark.parametrize("name", ["bayes-test", "capped-test", "wald-test"])
def test_tests(name, exported):
    test, rows, valid_to = exported(name, None)
    assert valid_to == test.horizon
    for n, p in itertools.product(range(4), [*np.linspace(0, 1, 101), test.lower, test.upper]):
        row = rows[min(n, len(rows) - 1)]
        assert (not row["lower"] < p < row["upper"]) == test.should_stop(p, n)
        assert ("H1" if p <= row["middle"] else "H0") == test.decision(p, n)


def test_names_stay_text(tmp_path):
    CASES["finite"][0]().export(tmp_path / "rule.CSV", 3)
    with (tmp_path / "rule.CSV").open(newline="") as file:
        assert {row["act"] for row in csv.DictReader(file)} == {"'=1+1", "''b"}


def test_refusals(tmp_path):
    policy = CASES["pair"][0]()
    with pytest.raises(ValueError, match=r"\.csv or \.json"):
        policy.export(tmp_path / "rule.xlsx")
    with pytest.raises(ValueError, match="up_to"):
        policy.export(tmp_path / "rule.csv", -1)
    with pytest.raises(meu.ProblemTooLarge, match="set up_to to at most"):
        policy.export(tmp_path / "rule.csv", 10**6)
    with pytest.raises(TypeError, match="states cannot be listed"):
        CASES["unseen"][0]().export(tmp_path / "rule.csv")
    assert not list(tmp_path.iterdir())


def test_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    solve = ["solve", "--belief", "beta:1,1", "--utility", "take-or-leave:4,0,3", "--cost", "0.01"]
    for flags, message in [
        ("--export a.txt", ".csv or .json"),
        ("--save a --only fixed", "optimal rule"),
        ("--save missing/a", "folder does not exist"),
        ("--save a.csv --export a.csv", "different files"),
        ("--up-to 3", "goes with --export"),
    ]:
        assert main([*solve, *flags.split()]) == 2
        assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    assert main([*solve, "--save", "a.meu", "--export", "a.json", "--up-to", "7"]) == 0
    assert meu.load("a.meu").value == pytest.approx(3.05499, abs=1e-5)
    assert json.loads((tmp_path / "a.json").read_text())["valid_to"] == 7
