"""A prize that is narrower than the search for jumps can see."""

import math
import pickle
from functools import partial

import pytest
from scipy import stats

import meu


def prize(low, high, act, rate):
    return (low < rate < high) / (high - low) if act == "bet" else 0.5


def problem(low, high, **given):
    utility = meu.CustomUtility(partial(prize, low, high), ["pass", "bet"], **given)
    return meu.Problem(meu.Beta(1, 1), utility, 0.01)


def exact(low, high, n):
    """Under a flat prior every count is as likely as any other."""
    posteriors = [stats.beta(1 + k, 1 + n - k) for k in range(n + 1)]
    bets = [(x.cdf(high) - x.cdf(low)) / (high - low) for x in posteriors]
    return sum(max(bet, 0.5) for bet in bets) / (n + 1) - 0.01 * n


@pytest.mark.parametrize("low", [0.0, 0.30031, 0.5, 0.9171])
@pytest.mark.parametrize("width", [1e-4, 1e-7])
def test_the_stated_error_covers_the_truth(low, width):
    high = low + width
    best = max(exact(low, high, n) for n in range(7))
    design = meu.FixedSampleSolver(6).solve(problem(low, high, breakpoints=[high, low]))
    assert design.value == pytest.approx(best, rel=1e-7)
    assert abs(design.value - best) <= design.approximation.error < 1e-12 / width


def test_no_error_is_stated_without_breakpoints():
    design = meu.FixedSampleSolver(6).solve(problem(0.30031, 0.30041))
    assert design.approximation.error == math.inf
    assert "error unknown" in repr(design) and "breakpoints=" in repr(design)


@pytest.mark.parametrize("breakpoints", [None, [0.30031, 0.30041]])
def test_saving_and_pickling(breakpoints, tmp_path):
    posed = problem(0.30031, 0.30041, breakpoints=breakpoints)
    policy = meu.SequentialSolver(5).solve(posed)
    policy.save(tmp_path / "rule.meu")
    solved_again = meu.SequentialSolver(5).solve(pickle.loads(pickle.dumps(posed)))
    for again in meu.load(tmp_path / "rule.meu"), solved_again:
        assert again.approximation == policy.approximation
        assert again.action_values(1, 2) == pytest.approx(policy.action_values(1, 2))


def test_refusals():
    utility = meu.CustomUtility(lambda act, state: 0, ["go"], [0.5])
    for belief in meu.Grid([0.2, 0.8]), meu.Finite([1], [[0.5, 0.5]]):
        with pytest.raises(ValueError, match="breakpoints are for a Beta"):
            meu.Problem(belief, utility, 1)
    with pytest.raises(ValueError, match=r"breakpoints\[0\].*between 0 and 1"):
        meu.Problem(meu.Beta(1, 1), meu.CustomUtility(lambda act, state: 0, ["go"], [30]), 1)
