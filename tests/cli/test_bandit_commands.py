from pathlib import Path

import pytest

import meu

EXAMPLE = Path(__file__).parents[2] / "examples" / "bandit.toml"
ARMS = '[[options]]\nbelief = "beta:1,1"\n[[options]]\n'


def test_a_bandit_file(run, tmp_path):
    found = run("solve --only sequential --json --save", tmp_path / "rule", EXAMPLE).json
    assert found["sequential"]["value"] == pytest.approx(38.562343246635564)
    assert meu.load(tmp_path / "rule").next_option(((0, 1), (0, 0))) == "new"


@pytest.mark.parametrize("population", ["inf", "1_000_000_000"])
def test_a_rule_too_long_to_follow_still_has_its_value(run, tmp_path, population):
    path = tmp_path / "bandit.toml"
    path.write_text(f"cost = 0\npopulation = {population}\ndiscount = 0.9\n{ARMS}sure = 0.6\n")
    found = run("solve --only sequential --json", path).json["sequential"]
    assert found["value"] == pytest.approx(6.388269787356779)
    assert found["expected_samples"] is found["expected_switches"] is None
    assert "6.38827" in run("solve --only sequential", path).out


def test_indices(run):
    table = run("gittins --belief beta:1,1 --discount 0.9 --draws 1 --json").json["indices"]
    assert table == [pytest.approx([0.702889, 0.500129], abs=1e-6), [pytest.approx(0.800056), None]]
    assert "0.746583" in run("gittins --belief normal:0,1,1 --discount 0.9").out


@pytest.mark.parametrize("belief", ["beta:1,1", "normal:0,1,1"])
def test_a_picture_of_indices(run, tmp_path, belief):
    pytest.importorskip("matplotlib")
    path = tmp_path / "indices.svg"
    assert run(f"gittins --belief {belief} --discount 0.9 --plot", path).status == 0
    assert "Gittins index" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message", "status"),
    [
        ("--belief beta:1,1 --discount 1", "below 1", 2),
        ("--belief dirichlet:0,1,2 --discount 0.9", "Beta, Grid or Normal", 2),
        ("--belief beta:1,1 --discount 0.9 --draws 1e8", "fewer draws", 3),
    ],
)
def test_refusals(run, flags, message, status):
    run(f"gittins {flags}").check_error(message, status)
