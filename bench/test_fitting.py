"""Fitting, against a general optimiser, and on a published log of 996 people."""

import math
import sys
import time
from pathlib import Path

import fitting_oracle as oracle
import numpy as np
import pytest
from scipy import optimize, special

from meu.behavior import compare, fit, read_log

WULFF = Path(__file__).parents[2] / "shared/data/wulff2018-six-problems/six-problems.txt.gz"


def test_planned_people(race):
    rng = np.random.default_rng(0)
    log = oracle.planned_people(np.geomspace(2e-4, 1e-2, 100), 30, 0.7, 0, rng)
    grid = np.geomspace(1e-5, 0.05, 53)

    def profile(sizes):
        high = np.array([oracle.quadratic_edge(n) if n > 1 else math.inf for n in sizes])
        low = np.array([oracle.quadratic_edge(n + 1) for n in sizes])

        def loss(sigma, centre):
            mass = special.ndtr((high - centre) / sigma) - special.ndtr((low - centre) / sigma)
            return -np.log(mass.clip(1e-300)).sum()

        found = [optimize.minimize_scalar(loss, bounds=(0.02, 10), args=(x,)) for x in np.log(grid)]
        return [-x.fun for x in found]

    def ours():
        found = fit(log, by="subject", fixed={"lapse": 0}, costs=grid, workers=1)
        on_grid = found.profile["cost"].isin(np.exp(np.log(grid)))
        return found.profile["log_likelihood"][on_grid].to_numpy()

    race(
        "Likelihood profiles of 100 simulated people, against SciPy's optimiser",
        ours,
        lambda: np.ravel([profile(x) for _, x in log.trials.groupby("subject")["sample_size"]]),
        lambda a, b: np.allclose(a, b, atol=1e-3),
        rounds=3,
    )


@pytest.mark.skipif(not WULFF.exists(), reason="the published logs are not in ../shared")
def test_four_models_for_996_people(figure):
    resource = pytest.importorskip("resource")
    log = read_log(WULFF).where(type="free")
    started = time.perf_counter()
    table = compare(log, by="subject", workers=2)
    seconds = time.perf_counter() - started
    assert len(table) == 4 * 996 and np.isfinite(table["log_likelihood"]).all()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 2**30 if sys.platform == "darwin" else 2**20
    figure(
        "Four models for each of 996 people, on two threads",
        f"{seconds:.0f} s (target 300), and the process peaked at {peak:.2f} GiB (target 4)",
    )
