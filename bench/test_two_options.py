"""Be(1, 1) twice. Times include the policy."""

import numba
import numpy as np

import meu


def choice(payoffs, cost):
    return meu.Choice([meu.Option(meu.Beta(1, 1), payoff, 0) for payoff in payoffs], cost)


def solve(payoffs, cost, horizon=None, threads=None):
    return meu.SequentialSolver(horizon, threads=threads).solve(choice(payoffs, cost)).value


def numpy_sweep(cost, horizon):
    rates = [(np.arange(n + 1) + 1) / (n + 2) for n in range(horizon + 1)]
    later = [np.maximum.outer(rates[a], rates[horizon - a]) for a in range(horizon + 1)]
    for n in range(horizon - 1, -1, -1):
        level = []
        for a in range(n + 1):
            p, q, first, second = rates[a][:, None], rates[n - a], later[a + 1], later[a]
            draw = np.maximum(
                first[:-1] + p * (first[1:] - first[:-1]),
                second[:, :-1] + q * (second[:, 1:] - second[:, :-1]),
            )
            level.append(np.maximum(draw - cost, np.maximum(p, q)))
        later = level
    return later[0][0, 0]


@numba.njit(fastmath=True)
def full_sweep(pay_a, pay_b, cost, horizon):
    """Every state, in vectorised rows. It finds one bound, and keeps no decisions."""
    size = (horizon + 1) * (horizon + 2) * (horizon + 3) // 6
    now, later = np.zeros(size + horizon), np.zeros(size + horizon)
    rates = np.empty(horizon + 1)
    for n in range(horizon, -1, -1):
        at = second = 0
        for a in range(n + 1):
            width = n - a + 1
            first = second + (a + 1) * (width + 1)
            for t in range(width):
                rates[t] = (t + 1) / (width + 1)
            for s in range(a + 1):
                p = (s + 1) / (a + 2)
                out, along = now[at:], later[second + s * (width + 1) :]
                down, up = later[first + s * width :], later[first + (s + 1) * width :]
                for t in range(width if n < horizon else 0):
                    q = rates[t]
                    by_a = down[t] + p * (up[t] - down[t])
                    by_b = along[t] + q * (along[t + 1] - along[t])
                    out[t] = max(max(by_a, by_b) - cost, max(pay_a * p, pay_b * q))
                for t in range(width if n == horizon else 0):
                    out[t] = max(pay_a * p, pay_b * rates[t])
                at += width
            second = first
        now, later = later, now
    return later[0]


def within(gap):
    return lambda ours, theirs: abs(ours - theirs) <= gap


def test_horizon_100(race):
    race(
        "Two options, c = 1e-3, horizon 100; a NumPy sweep",
        lambda: solve((1, 1), 1e-3, 100),
        lambda: numpy_sweep(1e-3, 100),
        within(1e-13),
        target=10,
    )


def test_like_options(race):
    race(
        "Two options paying 1 or 0, c = 1e-4, no horizon; a numba sweep to 620",
        lambda: solve((1, 1), 1e-4),
        lambda: full_sweep(1.0, 1.0, 1e-4, 620),
        within(1e-9),
        target=4,
        rounds=3,
    )


def test_unlike_options(race):
    # 420 is about the least depth at which the sweep's value is within 1e-9 of the spread.
    race(
        "Two options paying 4 and 3, c = 4e-4, no horizon; a numba sweep to 420",
        lambda: solve((4, 3), 4e-4),
        lambda: full_sweep(4.0, 3.0, 4e-4, 420),
        within(4e-9),
        target=10,
        rounds=3,
    )


def test_threads(race):
    race(
        "Two options paying 4 and 3, c = 2e-4, on two threads; one thread",
        lambda: solve((4, 3), 2e-4, threads=2),
        lambda: solve((4, 3), 2e-4, threads=1),
        within(0),
        target=1.6,
        rounds=3,
    )


def test_three_options(race):
    # The two problems have about as many states: 18.0 and 18.2 million.
    race(
        "Three unlike options, c = 1e-3, horizon 45; two, to as many states, on one thread",
        lambda: solve((4, 3, 2), 1e-3, 45),
        lambda: solve((4, 3), 1e-3, 142, threads=1),
        lambda three, two: two < three < 4,
        target=1 / 3,
    )
