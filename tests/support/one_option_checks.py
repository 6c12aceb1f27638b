"""Holds a design or a policy against the oracle, and lists the problems to do that on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import meu

CLOSE = 2e-11  # of payoffs about 1 in size


def cubic(act, rate):
    return {"bold": 2 * rate**3 - 0.3, "mild": rate * (1 - rate), "none": 0.15}[act]


BELIEFS = {
    "flat": meu.Beta(1, 1),
    "skewed": meu.Beta(0.4, 2.3),
    "grid": meu.Grid([0.8, 0.1, 0.35, 0.6], [1, 2, 3, 2.5]),
    "grid with ends": meu.Grid([0, 0.3, 0.5, 0.72, 1], [1, 2, 0, 2, 1.5]),
    "only ends": meu.Grid([0, 1], [2, 1]),
}


def utilities_for(belief):
    acts = [0.15, 0.5, 0.77]
    utilities = {
        "quadratic": meu.QuadraticLoss(3),
        "absolute": meu.AbsoluteLoss(),
        "window": meu.Window(0.2),
        "log score": meu.LogScore(0.2),
        "take or leave": meu.TakeOrLeave(1.3, -0.7, 0.1),
        "custom": meu.CustomUtility(cubic, ["bold", "mild", "none"]),
        "listed quadratic": meu.QuadraticLoss(3, acts),
        "listed absolute": meu.AbsoluteLoss(1, acts),
        "listed window": meu.Window(0.2, 1, acts),
    }
    if isinstance(belief, meu.Beta):
        reports = [meu.Beta(2, 5), meu.Beta(3, 1.5)]
    else:
        size = len(belief.rates)
        reports = [meu.Grid(belief.rates, base ** np.arange(size)) for base in (0.5, 2)]
        utilities["matrix"] = meu.UtilityMatrix(np.random.default_rng(3).normal(size=(3, size)))
    return utilities | {"listed log score": meu.LogScore(0.2, reports)}


PAIRS = {
    f"{first}, {second}": (belief, utility)
    for first, belief in BELIEFS.items()
    for second, utility in utilities_for(belief).items()
}
every_pair = pytest.mark.parametrize(("belief", "utility"), PAIRS.values(), ids=PAIRS)


def check_design(design, oracle, close=CLOSE):
    curve = np.array(oracle.curve())
    assert_allclose(design.curve(range(len(curve))), curve, rtol=0, atol=close)
    assert abs(design.value - curve.max()) <= close
    assert curve[design.n] >= curve.max() - close
    assert abs(design.enbs - (curve.max() - curve[0])) <= close
    assert abs(design.evsi - design.enbs - sum(oracle.costs[: design.n])) <= close
    assert 0 <= design.evsi <= design.evpi


def check_states(policy, oracle, states, close=CLOSE):
    for state in states:
        values = policy.action_values(*state)
        draw = values.pop("draw", None)
        assert_allclose(list(values.values()), oracle.act_values(*state), rtol=0, atol=close)
        if sum(state) == oracle.horizon:
            assert draw is None and policy.should_stop(*state)
            continue
        expected = oracle.draw_value(*state, policy.lookahead)
        assert abs(draw - expected) <= close, state
        advantage = expected - oracle.stop_value(*state)
        if abs(advantage) > close:
            assert policy.should_stop(*state) == (advantage < 0), state
        if len(values) > 1:
            assert values[policy.decision(*state)] >= oracle.stop_value(*state) - close, state


def check_paths(policy, oracle, rate=None):
    sizes, acts = np.zeros(oracle.horizon + 1), {}
    for state, chance in oracle.exits(policy.should_stop, rate).items():
        sizes[sum(state)] += chance
        act = policy.decision(*state)
        acts[act] = acts.get(act, 0) + chance
    found = policy.sample_size_distribution(rate)
    assert_allclose(np.pad(found, (0, len(sizes) - len(found))), sizes, rtol=0, atol=1e-12)
    found = policy.act_probabilities(rate)
    assert max(abs(found.get(act, 0) - acts.get(act, 0)) for act in [*found, *acts]) < 1e-12


def check_boundaries(policy, oracle, rows):
    runs = policy.boundaries(rows).tolist()
    listed = {(s, n - s) for n, low, high in runs for s in range(low, high + 1)}
    states = [state for n in range(rows + 1) for state in oracle.states(n)]
    assert listed == {state for state in states if not policy.should_stop(*state)}


def check_policy(policy, oracle, close=CLOSE):
    """Everything about a policy whose horizon is the oracle's."""
    rows = oracle.horizon
    check_states(policy, oracle, [x for n in range(rows + 1) for x in oracle.states(n)], close)
    assert abs(policy.value - oracle.earned(policy.should_stop)) <= close
    check_boundaries(policy, oracle, rows)
    check_paths(policy, oracle)
