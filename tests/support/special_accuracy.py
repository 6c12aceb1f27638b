"""Random problems for meu.special, and its errors on them. Run this file for the worst errors."""

import sys

import numpy as np
import special_reference as reference

from meu import _core, special


def shape(rng):
    return float(10 ** (rng.uniform(-8, 18) if rng.random() < 0.6 else rng.uniform(-2, 3)))


def distribution(rng, digits=9):
    n, a = int(10 ** rng.uniform(0, digits)), shape(rng)
    b = shape(rng) if rng.random() < 0.7 else a * 10 ** rng.uniform(-1, 1)
    return n, a, b


def outcome(rng, n, a, b):
    """Near an end, near the mean, far out in a tail, or anywhere."""
    s = a + b
    mean, sd = n * a / s, np.sqrt(n * a * b * (s + n) / (s * s * (s + 1)))
    near = int(10 ** rng.uniform(0, 4)) - 1
    spots = [near, n - near, mean + sd * rng.normal(), mean + sd * rng.uniform(-35, 35)]
    return int(np.clip(rng.choice([*spots, n * rng.random()]), 0, n))


def shape_pairs(rng):
    """Unrelated, nearly equal, of one mean, or differing in one shape only."""
    a, b = shape(rng), shape(rng)
    nudge = 1 + rng.choice([-0.9, 0.9], 2) * 10 ** rng.uniform(-15 * rng.random(), 0, 2)
    scale = 10 ** rng.uniform(-3, 3)
    others = [
        (shape(rng), shape(rng)),
        (a * nudge[0], b * nudge[1]),
        (a * scale, b * scale),
        (a * nudge[0], b * nudge[0]),
        (a, shape(rng)),
        (a * nudge[0], b * scale),
        (a + rng.integers(20), b + rng.integers(20)),
    ]
    return a, b, *map(float, others[rng.integers(len(others))])


def error(value, exact, floor=1e-290):
    return float(abs(value - exact) / max(abs(exact), floor)) if np.isfinite(value) else np.inf


def logpmf_error(rng):
    n, a, b = distribution(rng)
    case = (outcome(rng, n, a, b), n, a, b)
    return error(special.betabinom_logpmf(*case), reference.logpmf(*case), floor=1), case


def tail_error(rng):
    n, a, b = distribution(rng)
    case = (min(outcome(rng, n, a, b), n - 1), n, a, b)
    lower = error(special.betabinom_cdf(*case), reference.cdf(*case))
    return max(lower, error(special.betabinom_sf(*case), reference.sf(*case))), case


def row_error(rng):
    n, a, b = distribution(rng, digits=6)
    case = (outcome(rng, n, a, b), n, a, b)
    exact = reference.mp.exp(reference.logpmf(*case))
    return error(_core.betabinom_row(n, a, b)[case[0]], exact), case


def kl_error(rng):
    case = shape_pairs(rng)
    return error(special.beta_kl(*case), reference.beta_kl(*case), floor=1e-12), case


def information_error(rng):
    case = distribution(rng)
    return error(special.expected_information(*case), reference.expected_information(*case)), case


def increment_error(rng):
    case = distribution(rng)
    return error(_core.information_increment(*case), reference.information_increment(*case)), case


def worst(measure, count, seed=0):
    rng = np.random.default_rng(seed)
    return max(measure(rng) for _ in range(count))


if __name__ == "__main__":
    counts = {
        logpmf_error: 20_000,
        kl_error: 20_000,
        row_error: 3_000,
        tail_error: 150,
        information_error: 50,
        increment_error: 50,
    }
    for measure, count in counts.items():
        size, case = worst(measure, count, seed=int(sys.argv[1]) if sys.argv[1:] else 0)
        print(f"{measure.__name__:18} {count:6} cases  {size:.1e} at {case}", flush=True)
