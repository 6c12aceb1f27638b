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
    [("cost = 1", "move it above"), ("success = 1", "option 1: unknown key 'success'")],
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
