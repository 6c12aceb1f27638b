"""Normal beliefs in the general engine, against the tuned rules and a plain grid."""

import csv

import numpy as np
import pytest
from pytest import approx
from scipy.signal import fftconvolve

import meu
from meu import MyopicSolver, Normal, SequentialSolver

FIRST, SECOND = Normal(0.2, 1, 2), Normal(0, 0.8, 1)
AVERSION = 0.4


def payoff(belief, cost, **named):
    return meu.Problem(belief, meu.MeanPayoff(0, **named), cost)


def choice(*options):
    return meu.Choice([x if isinstance(x, meu.Option) else meu.Option(x) for x in options], 0.03)


def assert_covers(policy, value, within):
    assert policy.bounds[0] <= value <= policy.bounds[1]
    assert policy.approximation.error < within


@pytest.mark.parametrize(
    ("solver", "problem", "plain_solver", "plain"),
    [
        (SequentialSolver(looks=1), payoff(SECOND, 0.02), SequentialSolver(), payoff(SECOND, 0.02)),
        (MyopicSolver(2, 5, looks=1), payoff(FIRST, 0.02), MyopicSolver(2, 5), payoff(FIRST, 0.02)),
        (
            SequentialSolver(20, looks=4),
            payoff(FIRST, 0.005),
            SequentialSolver(5),
            payoff(Normal(0.2, 1, 1), 0.02),
        ),
        (
            SequentialSolver(6),
            payoff(FIRST, 0.01, risk=lambda x: x),
            SequentialSolver(6),
            payoff(FIRST, 0.01),
        ),
        (
            SequentialSolver(4),
            choice(FIRST, SECOND, meu.Option.sure(-20)),
            SequentialSolver(4),
            choice(FIRST, SECOND),
        ),
        (
            SequentialSolver(3),
            choice(FIRST, Normal(-9, 0.5, 1), SECOND),
            SequentialSolver(3),
            choice(FIRST, SECOND),
        ),
        (
            SequentialSolver(5),
            choice(FIRST, meu.Option(meu.Beta(1e9, 1e9), 1, -1)),
            SequentialSolver(5),
            payoff(FIRST, 0.03),
        ),
    ],
)
def test_a_problem_that_is_a_plain_one_in_disguise(solver, problem, plain_solver, plain):
    policy, tuned = solver.solve(problem), plain_solver.solve(plain)
    assert_covers(policy, tuned.value, 1e-3)
    outcomes = policy.outcomes()
    stated = outcomes.approximation.error
    assert max(outcomes.choices.values()) == approx(
        max(tuned.act_probabilities().values()), abs=stated
    )


def on_a_grid(belief, utility, cost, horizon, batch):
    """Take or leave with 0, where `utility` takes the next payoff's mean and variance."""
    offsets = 9 * belief.sd * np.linspace(-1, 1, 40_001)
    variances = 1 / (1 / belief.variance + np.arange(horizon + 1) / belief.noise_sd**2)
    stops = [utility(belief.mean + offsets, x + belief.noise_sd**2).clip(0) for x in variances]

    def draws(n, end, later):
        variance = variances[n] - variances[end]
        weights = np.exp(-(offsets[offsets**2 <= 60 * variance] ** 2) / (2 * variance))
        padded = np.pad(later, len(weights) // 2, "edge")
        return fftconvolve(padded, weights / weights.sum(), "valid") - cost * (end - n)

    value = stops[-1]
    for n in reversed(range(horizon)):
        seen = earned = draws(n, n + 1, value)
        if batch:
            seen = np.max([draws(n, end, stops[end]) for end in range(n + 1, horizon + 1)], axis=0)
        value = np.where(seen > stops[n], earned, stops[n])
    return value[len(value) // 2]


def exponential(mean, variance):
    return -np.expm1(AVERSION * (AVERSION * variance / 2 - mean)) / AVERSION


def test_risk_and_batches_against_a_grid():
    problem = payoff(SECOND, 0.004, risk=meu.ExponentialUtility(AVERSION))
    wanted = on_a_grid(SECOND, exponential, 0.004, 8, False)
    assert_covers(SequentialSolver(8).solve(problem), wanted, 1e-4)
    policy = MyopicSolver(horizon=8, batch=True).solve(payoff(FIRST, 0.01))
    assert_covers(policy, on_a_grid(FIRST, lambda mean, _: mean, 0.01, 8, True), 1e-3)


@pytest.mark.parametrize(("n", "mean"), [(0, 0), (1, -7.3), (3, 0.01), (400, 5.9)])
def test_mean_utilities(n, mean):
    policy = SequentialSolver(0).solve(
        payoff(belief := FIRST.update(n, mean), 0.01, risk=meu.ExponentialUtility(AVERSION))
    )
    wanted = exponential(belief.mean, belief.variance + 4)
    assert policy.action_values(0)["take"] == approx(wanted, rel=1e-10)


@pytest.mark.parametrize(
    ("solver", "problem"),
    [
        (SequentialSolver(2), payoff(SECOND, 0.004, risk=meu.LossAverse(2))),
        (SequentialSolver(4, looks=2), choice(meu.Option.sure(0.1), SECOND)),
        (SequentialSolver(2, looks="best"), payoff(FIRST, 0.01).with_changes(look_cost=0.01)),
        (MyopicSolver(horizon=4, batch=True), payoff(FIRST, 0.02)),
        (SequentialSolver(4, looks=2), meu.Problem(FIRST, meu.QuadraticLoss(), 0.1)),
    ],
)
def test_an_export_gives_the_rule(solver, problem, tmp_path):
    policy = solver.solve(problem)
    policy.export(tmp_path / "rule.csv", up_to=2)
    with open(tmp_path / "rule.csv") as file:
        rows = list(csv.DictReader(file))
    for n, mean in [(0, 0.0), *((n, x) for n in (1, 2) for x in (-4, -1.1, -0.3, 0.2, 0.9, 4))]:
        own = [row for row in rows if int(row["n"]) == n]
        inside = [row for row in own if float(row["low"]) < mean < float(row["high"])]
        batches = [int(row.get("batch", 1)) for row in inside]
        assert sum(batches) == policy.next_batch((n, mean))
        row, decision = own[0], policy.decision((n, mean))
        centre = float(row["intercept"]) + float(row["slope"]) * mean
        if row["threshold"]:
            act = row["act_above" if centre > float(row["threshold"]) else "act_below"]
            assert act == str(decision)
        else:
            assert centre == approx(decision)
