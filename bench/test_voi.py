"""Values of information, against a penalised regression for each by pyGAM or statsmodels."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from meu import voi

CHEMO = Path(__file__).parents[2] / "shared" / "data" / "chemo"
RATE, SIZES = "p_side_effects_t2", np.arange(20, 1001, 20)


@pytest.fixture(scope="module")
def chemo():
    if not CHEMO.is_dir():
        pytest.skip("the published model is not in ../shared")
    return [pd.read_csv(CHEMO / f"{name}.csv.gz") for name in ("inputs", "net-benefit")]


# Each has one fixed penalty, which is its quickest way. meu also chooses one, and finds an error.
def pygam(x, y):
    return pytest.importorskip("pygam").LinearGAM().fit(x, y).predict(x)


def statsmodels(x, y):
    gam = pytest.importorskip("statsmodels.gam.api")
    splines = gam.BSplines(x, df=[10], degree=[3])
    return gam.GLMGam(y, np.ones((len(y), 1)), smoother=splines, alpha=1e-6).fit().fittedvalues


def regressed(peer, x, benefits):
    fitted = peer(x[:, None], np.diff(benefits.to_numpy())[:, 0])
    return np.maximum(fitted, 0).mean() - max(fitted.mean(), 0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("peer", [pygam, statsmodels])
def test_evppi(race, chemo, peer):
    inputs, benefits = chemo
    psa = voi.PSA(inputs, benefits)
    race(
        f"EVPPI of one parameter, 10,000 rows; {peer.__name__}",
        lambda: psa.evppi(RATE).value,
        lambda: regressed(peer, inputs[RATE].to_numpy(), benefits),
        lambda ours, theirs: ours == pytest.approx(theirs, rel=0.01),
        target=5,
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("peer", [pygam, statsmodels])
def test_evsi_curve(race, chemo, peer):
    inputs, benefits = chemo
    psa, rng = voi.PSA(inputs, benefits), np.random.default_rng(0)
    race(
        f"EVSI of 50 sizes, 10,000 rows; {peer.__name__}",
        lambda: psa.evsi(voi.Binomial(RATE), SIZES).value,
        lambda: [regressed(peer, rng.binomial(n, inputs[RATE]) / n, benefits) for n in SIZES],
        lambda ours, theirs: ours == pytest.approx(theirs, rel=0.05),
        target=50,
        rounds=3,
    )


@pytest.mark.parametrize("rows", [10**4, 10**5, 10**6])
def test_growth(figure, rows):
    p, q, noise = np.random.default_rng(0).beta(5, 5, (3, rows))
    tracemalloc.start()
    start = time.process_time()
    psa = voi.PSA({"p": p, "q": q}, {"old": q, "new": p + noise - 0.5})
    psa.evppi("p", "q"), psa.evsi(voi.Binomial("p"), SIZES)
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    label = f"EVPPI of a pair and EVSI of 50 sizes, {rows:,} rows"
    figure(label, f"{seconds:.2f} s, {peak / 1e6:.0f} MB")
