"""Times include the policy. `python bench/most_pulls.py` finds the most pulls in ten minutes."""

import math
import time

import numpy as np
import pytest
from bandit_baselines import index_by_search, three_arms, two_arms

import meu

PULLS, SCALED_FROM = 1000, 400


def solve(shapes, pulls, **settings):
    options = [meu.Option(meu.Beta(a, b)) for a, b in shapes]
    return meu.SequentialSolver(**settings).solve(meu.Choice(options, 0, population=pulls))


@pytest.mark.parametrize("threads", [None, 1])
@pytest.mark.parametrize(("second", "target"), [((1, 1), 10), ((2, 3), 5)])
def test_two_arms(benchmark, figure, second, target, threads):
    """A full sweep of 1,000 pulls takes a minute and 2.7 GB, so it is scaled by its states."""
    shapes = [(1, 1), second]
    a, b = np.array(shapes, float).T.copy()
    two_arms(2, a, b)
    started = time.perf_counter()
    value = two_arms(SCALED_FROM, a, b)
    full = (time.perf_counter() - started) * math.comb(PULLS + 3, 4) / math.comb(SCALED_FROM + 3, 4)
    assert solve(shapes, SCALED_FROM).value == pytest.approx(value, abs=1e-9)
    benchmark.pedantic(lambda: solve(shapes, PULLS, threads=threads, max_memory=2**31), rounds=1)
    if benchmark.stats is not None:
        ours = benchmark.stats.stats.median
        figure(
            f"{PULLS:,} pulls of Be{shapes[0]} and Be{second}, threads={threads}, within 2 GiB",
            f"{ours:.3g} s against {full:.3g} s, {full / ours:.3g}× (target {target}×)"
            + " MISSED" * (full / ours < target),
        )


@pytest.mark.parametrize("threads", [None, 1])
def test_three_arms(race, threads):
    race(
        f"Three arms, 60 pulls, threads={threads}, against a full compiled sweep",
        lambda: solve([(1, 1)] * 3, 60, threads=threads).value,
        lambda: three_arms(60),
        lambda ours, theirs: abs(ours - theirs) < 1e-9,
        target=3,
    )


def test_table_of_indices(race):
    def searched():
        table = np.full((101, 101), np.nan)
        for n, s in zip(*np.tril_indices(101), strict=True):
            table[s, n - s] = index_by_search(1.0 + s, 1.0 + n - s, 0.99, 1000, 1e-6)
        return table

    race(
        "Gittins indices to 100 draws at 0.99, against a compiled root search for each",
        lambda: meu.gittins_table(meu.Beta(1, 1), 0.99, 100, tol=1e-6),
        searched,
        lambda ours, theirs: np.nanmax(np.abs(ours - theirs)) < 1e-6,
        target=20,
        rounds=3,
    )
