import pytest
from saved_cases import CASES

import meu

NAMES = ["binary", "finite", "normal-payoff", "pair", "wide-choice", "urns", "chain", "functions"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("max_memory", [1, 100])
def test_the_advice_is_to_raise_max_memory(name, max_memory):
    policy = CASES[name][0]()
    with pytest.raises(meu.ProblemTooLarge, match="raise max_memory") as refusal:
        meu.SequentialSolver(policy.horizon, max_memory=max_memory).solve(policy.problem)
    assert "at most 0" not in str(refusal.value)
