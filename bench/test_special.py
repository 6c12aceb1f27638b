import numpy as np
import pytest
from scipy import stats

import meu


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-9, atol=0)


def test_scalar(race):
    race(
        "pmf, one scalar; SciPy",
        lambda: meu.special.betabinom_pmf(30, 100, 2.0, 3.0),
        lambda: stats.betabinom.pmf(30, 100, 2.0, 3.0),
        close,
        target=20,
    )


def test_array(race):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 1000, 100_000)
    a, b = rng.uniform(0.5, 50, (2, n.size))
    k = rng.binomial(n, rng.beta(a, b))
    race(
        "pmf, an array of 100,000; SciPy",
        lambda: meu.special.betabinom_pmf(k, n, a, b),
        lambda: stats.betabinom.pmf(k, n, a, b),
        close,
        target=4,
    )


def test_row(race):
    k = np.arange(10_001)
    race(
        "pmf, the row at n = 10,000; SciPy",
        lambda: meu.Beta(2, 3).predictive(10_000),
        lambda: stats.betabinom.pmf(k, 10_000, 2.0, 3.0),
        close,
        target=20,
    )


@pytest.mark.parametrize("n", [100, 9999, 10**6])
def test_any_order(race, n):
    k = np.random.default_rng(0).permutation(np.linspace(0, n, 10_000).astype(np.int64))
    race(
        f"pmf, 10,000 values of k in any order at n = {n:,}; SciPy",
        lambda: meu.special.betabinom_pmf(k, n, 2.0, 3.0),
        lambda: stats.betabinom.pmf(k, n, 2.0, 3.0),
        lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-7, atol=0),
        target=8,
    )
