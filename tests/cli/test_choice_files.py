import runpy

import pytest

import meu


def test_the_example_file(run, root):
    report = run("solve --json --lookahead batch", root / "examples/two-options.toml").json
    problem = meu.Choice([meu.Option(meu.Beta(1, 1), x) for x in (4, 3)], 0.01, 0.005)
    assert report["fixed"]["n"] == list(meu.FixedSampleSolver().solve(problem).n)
    assert report["myopic"]["value"] == meu.MyopicSolver(batch=True).solve(problem).value
    policy = meu.SequentialSolver().solve(problem)
    assert report["sequential"]["expected_switches"] == policy.expected_switches
    assert report["now"] == {"value": 2, "act": "four", "approximation": None}


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("cost = 1", "move it above"),
        ("risk = 'power:0.5'", "move it above"),
        ("tol = 0.1", "move it above"),
        ("success = 1", "option 1: unknown key 'success'"),
    ],
)
def test_bad_options(tmp_path, capsys, last_line, message):
    path = tmp_path / "choice.toml"
    path.write_text(
        f'cost = 1\n[[options]]\nbelief = "beta:1,1"\n[[options]]\nsure = 0.5\n{last_line}\n'
    )
    assert meu.cli.main(["solve", str(path)]) != 0
    assert message in capsys.readouterr().err


def test_the_six_problems(root, capsys):
    runpy.run_path(str(root / "examples/hertwig2004.py"), run_name="__main__")
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[4:]]
    assert len(rows) == 24
    assert all(float(row[3]) <= float(row[4]) for row in rows)
    assert rows[2][4] == "2.2397"


@pytest.mark.parametrize(
    ("text", "belief", "risk"),
    [
        ("beta:2,1", meu.Beta(2, 1), meu.PowerUtility(0.5)),
        ("dirichlet:-2,1,4", meu.Dirichlet([-2, 1, 4]), meu.PowerUtility(0.5)),
        ("normal:0,1,2", meu.Normal(0, 1, 2), None),
    ],
)
def test_every_kind_of_option(run, tmp_path, text, belief, risk):
    path = tmp_path / "choice.toml"
    top = "cost = 0.01\nhorizon = 4\n" + ('risk = "power:0.5"\n' if risk else "")
    path.write_text(top + f'[[options]]\nbelief = "{text}"\n' * 2)
    report = run("solve --json", path).json
    problem = meu.Choice([meu.Option(belief)] * 2, 0.01, risk=risk)
    assert report["fixed"]["value"] == meu.FixedSampleSolver(horizon=4).solve(problem).value
    assert report["sequential"]["value"] == meu.SequentialSolver(horizon=4).solve(problem).value


def test_deciding_now_is_not_simulated(run, root):
    report = run("solve --json", root / "examples/unseen-payoffs.toml").json
    assert report["now"]["value"] == pytest.approx(3, abs=1e-9)
    assert report["now"]["approximation"] is None
    assert "simulated" in report["myopic"]["approximation"]["method"]


def test_costs_by_option_and_by_draw(run, tmp_path):
    path, option = tmp_path / "choice.toml", '[[options]]\nbelief = "beta:1,1"\n'
    path.write_text(f"{option}cost = 0.05\n{option}cost = 0.01\n")
    assert run("solve --json", path).json["fixed"]["n"] == [0, 1]
    path.write_text(f"cost = [0.05, 0.01]\n{option}{option}")
    run("solve", path).check_error("by-draw:")
    path.write_text(f'cost = "by-draw:0.05,0.01"\n{option}{option}')
    assert run("solve --json", path).json["fixed"]["value"] == pytest.approx(7 / 12 - 0.05)
