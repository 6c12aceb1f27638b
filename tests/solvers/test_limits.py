"""Refusals, interruption, and what every result promises."""

import itertools
import math
import pickle
import signal

import pytest
from one_option_checks import PAIRS

import meu

SOLVERS = [meu.FixedSampleSolver, meu.SequentialSolver, meu.MyopicSolver]
every_solver = pytest.mark.parametrize("solver", SOLVERS)


@every_solver
@pytest.mark.parametrize(
    "setting",
    [{"horizon": x} for x in (-1, 2.5, math.nan, math.inf, "3")]
    + [{"max_memory": x} for x in (0, math.nan)],
)
def test_bad_settings(solver, setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        solver(**setting)


def test_bad_tolerance_lookahead_and_problem():
    with pytest.raises(ValueError, match="tol"):
        meu.SequentialSolver(tol=0)
    with pytest.raises(ValueError, match="lookahead"):
        meu.MyopicSolver(0)
    with pytest.raises(TypeError, match="problem"):
        meu.SequentialSolver().solve(meu.Beta(1, 1))


@every_solver
@pytest.mark.parametrize("cost", [0, meu.RisingCost(lambda n: 0), lambda n: 0.1])
def test_a_problem_with_no_end(solver, cost):
    with pytest.raises(ValueError, match="horizon"):
        solver().solve(meu.Problem(*PAIRS["flat, quadratic"], cost))


@every_solver
def test_max_memory(solver):
    with pytest.raises(meu.ProblemTooLarge, match="max_memory is 1 kB"):
        solver(max_memory=1e3).solve(meu.Problem(*PAIRS["flat, take or leave"], 1e-7))


def short_patience():
    """Progress is reported by the work done, not by the clock."""
    calls = itertools.count()

    def report(done):
        assert next(calls) < 50, "the solve ran for long before it was refused"

    return report


@pytest.mark.parametrize(
    ("solver", "pair", "cost"),
    [
        (meu.SequentialSolver, "flat, take or leave", 1e-12),
        (meu.SequentialSolver, "flat, log score", 1e-12),
        (meu.SequentialSolver, "flat, absolute", 1e-12),
        (meu.FixedSampleSolver, "flat, quadratic", 1e-40),
        (meu.FixedSampleSolver, "flat, take or leave", 1e-22),
        (meu.FixedSampleSolver, "flat, absolute", 1e-14),
        (meu.FixedSampleSolver, "flat, custom", 1e-16),
    ],
)
def test_too_large_is_refused_at_once(solver, pair, cost):
    with pytest.raises(meu.ProblemTooLarge, match="raise the cost"):
        solver(progress=short_patience()).solve(meu.Problem(*PAIRS[pair], cost))


@pytest.mark.parametrize(
    ("solver", "pair", "cost"),
    [
        (meu.SequentialSolver, "flat, log score", 1e-5),
        (meu.MyopicSolver, "flat, absolute", 1e-6),
        (meu.FixedSampleSolver, "flat, absolute", 1e-7),
    ],
)
def test_ctrl_c_stops_a_solve(solver, pair, cost):
    calls = []

    def press_ctrl_c(done):
        calls.append(done)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver(progress=press_ctrl_c).solve(meu.Problem(*PAIRS[pair], cost))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(calls) == 1 and calls[0] < 1


@pytest.mark.parametrize("pair", [name for name in PAIRS if name.startswith(("flat", "grid,"))])
def test_results_pickle_and_are_immutable(pair):
    problem = meu.Problem(*PAIRS[pair], 0.01)
    design, policy = meu.FixedSampleSolver().solve(problem), meu.SequentialSolver().solve(problem)
    values = policy.action_values(2, 1)
    copies = pickle.loads(pickle.dumps((problem, design, policy)))
    assert copies[0] == problem
    assert copies[1].curve(7) == design.curve(7)
    assert copies[2].action_values(2, 1) == values
    for result, copy in zip((design, policy), copies[1:], strict=True):
        assert repr(copy) == repr(result)
        with pytest.raises(AttributeError, match="immutable"):
            copy.value = 0


def test_a_hopeless_branch_is_refused_at_once_however_unlikely():
    problem = meu.Problem(meu.Beta(1e-8, 1), meu.AbsoluteLoss(), 1e-8)
    with pytest.raises(meu.ProblemTooLarge, match="raise the cost"):
        meu.SequentialSolver(progress=short_patience()).solve(problem)


@every_solver
def test_free_draws_that_cannot_change_the_act_need_no_table(solver):
    assert (
        solver(horizon=10**12).solve(meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, 0, 2), 0)).value
        == 2
    )


@pytest.mark.parametrize("pair", ["flat, take or leave", "skewed, absolute", "skewed, custom"])
def test_the_estimate_behind_a_refusal_is_low_and_close(pair):
    problem = meu.Problem(*PAIRS[pair], 0.01)
    design = meu.FixedSampleSolver().solve(problem)
    assert 0.5 < problem.model.regret_left(3000) / (design.evpi - design.evsi_curve(3000)) <= 1
