import json
from pathlib import Path

from pytest import approx

import meu
from meu.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_file_gives_the_librarys_value(capsys):
    assert main(["solve", str(EXAMPLES / "three-payoffs.toml"), "--json"]) == 0
    problem = meu.Problem(meu.Dirichlet([-4, 1, 4]), meu.MeanPayoff(1), 0.01)
    value = meu.SequentialSolver().solve(problem).value
    assert json.loads(capsys.readouterr().out)["sequential"]["value"] == approx(value)


def test_unseen_payoffs_get_no_optimal_rule_without_a_horizon(capsys):
    path = str(EXAMPLES / "unseen-payoffs.toml")
    assert main(["solve", path, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["now"]["value"] == approx(3)
    assert report["myopic"]["approximation"]["error"] > 0
    assert "sequential" not in report
    assert main(["solve", path, "--only", "sequential"]) != 0
    assert "MyopicSolver" in capsys.readouterr().err
