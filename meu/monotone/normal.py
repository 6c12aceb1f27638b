"""The check for a normal belief. A set of states is a list of ranges of the payoffs' mean."""

import math
from typing import Any

import numpy as np

from meu._support import limits
from meu._support.arrays import EPSILON, Floats
from meu.models.normal import NormalModel, PayoffModel, density, tail
from meu.monotone.findings import Findings, Values, Verdict, Witness, solved_bounds
from meu.monotone.rival import Rival
from meu.policies.normal.estimate import EstimatePolicy
from meu.policies.normal.payoff import PayoffPolicy
from meu.problems import Problem
from meu.solvers.sequential import MyopicSolver, SequentialSolver

_STAGE_WORK = 1e5


class _Ranges:
    def __init__(self, rows: Floats) -> None:
        self.drawing = {int(n): (low, high) for n, low, high in rows.tolist()}

    def split(self, n: int) -> tuple[list[Any], list[Any]]:
        if n not in self.drawing:
            return [(-math.inf, math.inf)], []
        low, high = self.drawing[n]
        return [] if math.isinf(low) else [(-math.inf, low), (high, math.inf)], [(low, high)]


def check(problem: Problem, horizon: int, rival: Rival | None, max_memory: float) -> Findings:
    if rival is not None:
        raise ValueError("rival must be None with a Normal belief, whose states cannot be listed")
    model = problem.model
    assert isinstance(model, NormalModel)
    cap = problem.schedule.within(horizon + 1)[1]
    assert cap is not None
    horizon = min(horizon, cap)
    size = 200.0 * horizon, _STAGE_WORK * horizon
    if not limits.fits(*size, max_memory):
        raise limits.too_large(
            f"checking {horizon:,} stages", *size, max_memory, "lower the horizon"
        )
    rule = MyopicSolver(1, cap, max_memory=max_memory).solve(problem)
    assert isinstance(rule, EstimatePolicy | PayoffPolicy)
    sets = _Ranges(rule.boundaries(horizon))
    earned = MyopicSolver(1, horizon, max_memory=max_memory).solve(problem)
    bounded = solved_bounds(SequentialSolver(horizon, max_memory=max_memory), problem)
    most = model.value_now + model.evpi
    myopic = solved_bounds(MyopicSolver(max_memory=max_memory), problem)
    optimal = solved_bounds(SequentialSolver(max_memory=max_memory), problem)
    solved = myopic is not None and optimal is not None
    values = Values(
        myopic or (earned.bounds[0], most),
        optimal or (earned.bounds[0] if bounded is None else bounded[0], most),
        64 * EPSILON * max(abs(model.value_now), abs(earned.value)),
    )
    verdict = values.refutation() or _judge(problem, values, solved, max_memory)
    return Findings(
        horizon,
        _witness(model, sets, horizon),
        sets,
        verdict,
        values,
        earned.value,
        None if bounded is None else sum(bounded) / 2,
        _tail(rule, sets, horizon),
        None,
        solved,
        rule.approximation,
    )


def _judge(problem: Problem, values: Values, solved: bool, max_memory: float) -> Verdict:
    if solved and not isinstance(problem.model, PayoffModel):
        return Verdict(
            True,
            "Proved: what a draw gains does not depend on the payoffs seen, and the intuitive "
            "rule stops at the best sample size.",
        )
    if solved:
        rule = MyopicSolver(max_memory=max_memory).solve(problem)
        assert isinstance(rule, PayoffPolicy)
        if rule.approximation is None:
            return Verdict(True, "Proved: no rule gains by drawing, and the intuitive one stops.")
        if rule._strips.end <= 2 and not rule.should_stop(0):
            return Verdict(True, "Proved: the first draw pays, and none can after the second.")
    gap = max(values.optimal[1] - values.myopic[0], values.rounding)
    closeness = f" No rule gains more than about {gap:.2g} on it." if gap < math.inf else ""
    return Verdict(
        None, f"Not proved either way: no rule was found that beats the intuitive one.{closeness}"
    )


def _witness(model: NormalModel, sets: _Ranges, horizon: int) -> Witness | None:
    """Its probability is that of reaching any state outside the next set."""
    belief = model.belief
    for n in range(horizon):
        stopping = sets.split(n)[0]
        if not stopping or n + 1 not in sets.drawing:
            continue
        low, high = sets.drawing[n + 1]
        inside = belief.mean if math.isinf(low) else (low + high) / 2
        mean = belief.mean if n == 0 else inside
        if n in sets.drawing:
            mean = sets.drawing[n][1] + 1e-3 * belief.noise_sd / n
        now = belief.update(n, mean)
        payoffs = (n + 1) * np.array([low, high]) - n * mean
        z = (payoffs - now.mean) / math.hypot(now.sd, now.noise_sd)
        chance = abs(float(np.diff(tail(z if z[0] > 0 else -z))[0]))
        return Witness(n, (n, mean), (n + 1, inside), chance)
    return None


def _tail(rule: EstimatePolicy | PayoffPolicy, sets: _Ranges, horizon: int) -> Floats:
    """E[Y+; s > n], by quadrature."""
    model, terms = rule._model, np.zeros(horizon + 1)
    if 0 not in sets.drawing:
        return terms
    totals, belief = rule._schedule.totals(horizon), model.belief
    terms[0] = max(model.value_now, 0)
    if isinstance(rule, PayoffPolicy):
        for n, (strip, _, _) in zip(range(1, horizon + 1), rule._walk(None), strict=False):
            leads, masses = strip.reshape(2, -1)
            rewards = model.stop_value(n, rule._model.outside + belief.sd * leads) - totals[n]
            terms[n] = masses @ rewards.clip(0)
        return terms
    z, width = np.linspace(-9, 9, 3601, retstep=True)
    for n in range(1, min(int(rule.expected_samples), horizon + 1)):
        centres = belief.mean + belief.sd * math.sqrt(belief.learned(n)) * z
        rewards = np.maximum(model.stop_value(n, centres) - totals[n], 0)
        terms[n] = width * np.sum(density(z) * rewards)
    return terms
