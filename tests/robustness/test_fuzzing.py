"""A short run of what tools/fuzz.py does at length, and the cases that it has found."""

import fuzzing
import pytest


@pytest.mark.parametrize(("target", "cases"), [("policies", 300), ("problems", 80)])
def test_damaged_files_give_a_result_or_a_clean_refusal(target, cases, tmp_path):
    accepted = sum(fuzzing.TARGETS[target](seed, tmp_path) for seed in range(cases))
    assert cases / 20 < accepted < cases
