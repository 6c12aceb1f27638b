from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_flags(run):
    found = run("monotone --belief beta:1,1 --utility take-or-leave:1,-1 --cost 1e-3 --json").json
    assert found["is_monotone"] is False and found["myopic_is_optimal"] is False
    assert found["witness"]["next_state"] == [1, 1] and len(found["myopic_tail"]) == 201


def test_files(run):
    files = EXAMPLES / "degroot.toml", EXAMPLES / "house-selling.toml"
    degroot, house = run("monotone --horizon 7 --json", *files).json
    assert degroot["myopic_is_optimal"] is True and degroot["myopic_value"] == pytest.approx(-5)
    assert house["horizon"] == 7 and house["optimal_value"] >= house["myopic_value"]


@pytest.mark.parametrize("name", ["dominance.toml", "wald-friedman.toml"])
def test_tables_and_tests_are_refused(run, name):
    run("monotone", EXAMPLES / name).check_error("cannot be checked")
