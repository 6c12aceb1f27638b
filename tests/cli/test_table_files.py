import pytest

HEAD = 'kind = "table"\nprior = [1]\n'


@pytest.mark.parametrize(
    ("name", "values", "evpi", "evsi"),
    [
        ("oil-wildcatter", [20, 0], 35, [12.5]),
        ("perfect-information", [680, 590, 500], 350, []),
        ("dominance", [2.98, 2.02], None, []),
        ("free-evidence", [7, 3], 3, [0, 2]),
        ("lotteries", [0.4, 0.3, 0.325], 0, []),
    ],
)
def test_examples(run, root, name, values, evpi, evsi):
    path = root / f"examples/{name}.toml"
    report = run("solve --json", path).json
    assert [act["value"] for act in report["acts"]] == pytest.approx(values)
    assert report["evpi"] == pytest.approx(evpi)
    assert [each["evsi"] for each in report["experiments"]] == pytest.approx(evsi)
    assert f"Best act now: {report['now']['act']}" in run("solve", path).out


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("u = [[{ 5 = 0.5, 0 = 0.4 }]]", "u[0][0]: chances must sum to 1"),
        ("u = [[{ 2.5 = 1 }]]", "in quotes"),
        ("u = [[1]]\n[experiments]\nlikelihood = [[1]]", "[[experiments]]"),
        ("u = [[1]]\n[[experiments]]\nlikelihood = [[0.9]]", "experiments[0]: likelihood[0]"),
    ],
)
def test_refusals(run, tmp_path, body, message):
    (tmp_path / "t.toml").write_text(HEAD + body)
    run("solve", tmp_path / "t.toml").check_error(message)


def test_inline_tables_are_matched_by_label(run, tmp_path):
    (tmp_path / "t.toml").write_text(
        'kind = "table"\nprior = { high = 0.1, low = 0.6, mid = 0.3 }\n[u]\n'
        "go = { low = -60, mid = 10, high = 100 }\nwait = { mid = 0, low = 0, high = { 0 = 1 } }"
    )
    report = run("solve --json", tmp_path / "t.toml").json
    assert [act["value"] for act in report["acts"]] == pytest.approx([-23, 0])
    assert report["now"]["act"] == "wait"
