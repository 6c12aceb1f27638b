"""Be(1, 1), with payoffs +1 and -1 unless the race says otherwise. Times include the policy."""

import itertools

import numba
import numpy as np
import pytest
from quantecon.markov import DiscreteDP, backward_induction
from scipy import sparse
from scipy.special import betaln, digamma, gammaln

import meu
from meu import _core


def solve(cost, horizon):
    problem = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(1, -1), cost)
    policy = meu.SequentialSolver(horizon).solve(problem)
    assert not policy.should_stop(0, 0)
    return policy.value


def same(ours, theirs):
    return abs(ours - theirs) < 1e-12


@numba.njit
def full_sweep(cost, horizon):
    """Every state, with no division or branch in the inner loop. It keeps no decisions."""
    value = np.maximum((2 * np.arange(horizon + 1) - horizon) / (horizon + 2), 0.0)
    earlier = np.empty_like(value)
    for n in range(horizon - 1, -1, -1):
        inverse = 1 / (n + 2)
        for s in range(n + 1):
            p = (s + 1) * inverse
            draw = p * value[s + 1] + (1 - p) * value[s] - cost
            earlier[s] = max(max(2 * p - 1, 0.0), draw)
        value, earlier = earlier, value
    return value[0]


def information_scan(a, b, cost):
    """The paper's search: n rises until the expected information, less its cost, first falls."""
    best = 0.0
    for n in itertools.count(1):
        r = np.arange(n + 1)
        ratio = betaln(a + r, b + n - r) - betaln(a, b)
        chance = np.exp(gammaln(n + 1) - gammaln(r + 1) - gammaln(n - r + 1) + ratio)
        divergence = r * digamma(a + r) + (n - r) * digamma(b + n - r) - n * digamma(a + b + n)
        value = chance @ (divergence - ratio) - cost * n
        if value <= best:
            return n - 1
        best = value


def discrete_dp(cost, horizon):
    """The lattice in state-action form, with one absorbing state, and the terminal values."""
    n, s = np.tril_indices(horizon + 1)
    states, inner = len(n), np.flatnonzero(n < horizon)
    p = (s + 1) / (n + 2)
    stop = np.append(np.maximum(2 * p - 1, 0), 0)
    draws = states + 1 + np.arange(len(inner))
    child = inner + n[inner] + 1
    transitions = sparse.csr_matrix(
        (
            np.concatenate((np.ones(states + 1), 1 - p[inner], p[inner])),
            (
                np.concatenate((np.arange(states + 1), draws, draws)),
                np.concatenate((np.full(states + 1, states), child, child + 1)),
            ),
        )
    )
    rewards = np.append(stop, np.full(len(inner), -cost))
    state = np.append(np.arange(states + 1), inner)
    action = np.append(np.zeros(states + 1, int), np.ones(len(inner), int))
    return DiscreteDP(rewards, transitions, 1.0, state, action), stop


def test_log_score(race):
    race(
        "Log-score optimal n, c = 1e-3; the paper's scan",
        lambda: meu.FixedSampleSolver().solve(meu.Problem(meu.Beta(1, 1), meu.LogScore(), 1e-3)).n,
        lambda: information_scan(1, 1, 1e-3),
        same,
        target=500,
    )


@pytest.mark.parametrize(("horizon", "target"), [(1000, 3), (10_000, 100)])
def test_horizon(race, horizon, target):
    race(
        f"c = 1e-4, horizon {horizon:,}; a numba sweep",
        lambda: solve(1e-4, horizon),
        lambda: full_sweep(1e-4, horizon),
        same,
        target,
    )


@pytest.mark.filterwarnings("ignore:infinite horizon")
def test_quantecon(race):
    model, terminal = discrete_dp(1e-4, 200)
    race(
        "c = 1e-4, horizon 200; QuantEcon",
        lambda: solve(1e-4, 200),
        lambda: backward_induction(model, 200, terminal)[0][0, 0],
        same,
        target=500,
    )


def test_no_horizon(race):
    # The baseline solves a smaller problem: it must match ours at its horizon, and earn no more.
    race(
        "c = 1e-6, no horizon; a numba sweep to 20,000",
        lambda: solve(1e-6, None),
        lambda: full_sweep(1e-6, 20_000),
        lambda ours, theirs: same(solve(1e-6, 20_000), theirs) and -1e-12 < ours - theirs < 1e-6,
        target=1,
    )


def window_sweep(radius, cost, horizon):
    """Every state's best window, by the kernel that values one state. It finds one bound."""
    value = None
    for n in range(horizon, -1, -1):
        a = np.arange(1.0, n + 2)
        stop = 1 - _core.beta_window_estimates(a, n + 2 - a, radius)[1]
        p = a / (n + 2)
        value = (
            stop if n == horizon else np.maximum(stop, p * value[1:] + (1 - p) * value[:-1] - cost)
        )
    return value[0]


def test_window(race):
    problem = meu.Problem(meu.Beta(1, 1), meu.Window(0.01), 1e-4)
    race(
        "Window(0.01), c = 1e-4, no horizon; each state's window in turn, to 8,680",
        lambda: meu.SequentialSolver().solve(problem).value,
        lambda: window_sweep(0.01, 1e-4, 8680),
        same,
        target=6,
        rounds=1,
    )
