"""Fitting: its speed on a published log of 996 people, and its answers against a sampler's."""

import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import special

from meu.behavior import Beads, fit, read_log, simulate
from meu.behavior.models import MODELS

WULFF = Path(__file__).parents[2] / "shared/data/wulff2018-six-problems/six-problems.txt.gz"
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def everyone():
    if not WULFF.exists():
        pytest.skip("the published logs are not in ../shared")
    return read_log(WULFF).where(type="free")


def nuts(*arguments, **settings):
    pytest.importorskip("numpyro", reason="the extra `sampler` is not installed")
    import sampler

    return sampler.sample(*arguments, **settings)


def disagreement(found, draws):
    """The most that the population's medians and interval ends are off, and the mean for people's,
    in the sampler's posterior standard deviations."""

    def off(ours, theirs, low=-np.inf, high=np.inf):
        ends = np.quantile(theirs, [0.5, 0.025, 0.975], axis=0).clip(low, high)
        return abs(ours - ends) / theirs.std(axis=0)

    population, people = [], []
    for row in found.population.itertuples():
        inward, name = np.log if row.scale == "log" else special.logit, row.parameter
        limits = inward(np.array(found._posed.space.own[name].limits))
        means, sds = draws[f"{name} mean"], np.log(draws[f"{name} sd"])
        shown = found.table[[name, f"{name}_low", f"{name}_high"]].to_numpy().T
        population.append(off(inward([row.estimate, row.low, row.high]), means, *limits))
        population.append(off(np.log([row.sd, row.sd_low, row.sd_high]), sds))
        people.append(off(inward(shown), draws[name], *limits))
    return np.max(population), np.mean(people)


@pytest.mark.parametrize("model", ["planned", "threshold"])
def test_against_the_sampler(model, figure):
    rng = np.random.default_rng(0)
    apart = np.exp(rng.normal(0, 0.4, (2, 40)))
    if model == "planned":
        log = simulate(model, trials=5, cost=0.002 * apart[0] ** 2, sigma=0.7 * apart[1], rng=rng)
    else:
        true = {"bound": 3 * apart[0], "noise": 0.7 * apart[1]}
        log = simulate(model, Beads(0.7, horizon=20), trials=5, rng=rng, **true)
    draws = nuts(log, model, chains=1, draws=3000)
    population, people = disagreement(fit(log, model, hierarchical=True), draws)
    figure(
        f"{model} on 40 simulated people, against NUTS",
        f"population quantiles within {population:.2f} sd, and people's {people:.2f} on average",
    )
    assert population < 0.5 and people < 0.15


def test_arviz_reads_the_pointwise_log_likelihoods():
    arviz = pytest.importorskip("arviz", reason="the extra `sampler` is not installed")
    log = simulate("lognormal", people=10, trials=30, rng=0)
    found = fit(log, "lognormal", hierarchical=True)
    loo = arviz.loo(arviz.from_dict(**found.for_arviz()), pointwise=True)
    held_out = found.held_out()["log_likelihood"]
    assert loo.loo_i.to_numpy()[held_out.index].mean() == pytest.approx(held_out.mean(), abs=0.05)


@pytest.mark.parametrize("model", MODELS)
def test_996_people(everyone, model, figure):
    resource = pytest.importorskip("resource")
    started = time.perf_counter()
    found = fit(everyone, model, hierarchical=True, workers=2)
    seconds = time.perf_counter() - started
    assert len(found.table) == 996 and np.isfinite(found.log_evidence)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 2**30 if sys.platform == "darwin" else 2**20
    figure(
        f"Hierarchical {model} for 996 people, on two threads",
        f"{seconds:.0f} s (target {180 if model == 'combined' else 60}), the process's peak "
        f"{peak:.2f} GiB (target 2), error of the evidence {found.evidence_error:.1f}",
    )


def test_996_people_against_the_sampler(everyone, figure):
    """The sampler takes many minutes, so each side runs once."""
    started = time.perf_counter()
    draws = nuts(everyone, "planned")
    middle = time.perf_counter()
    found = fit(everyone, "planned", hierarchical=True, workers=2)
    ours, theirs = time.perf_counter() - middle, middle - started
    population, people = disagreement(found, draws)
    figure(
        "Hierarchical planned for 996 people, against four chains of 1,000 + 1,000 by NUTS",
        f"{ours:.0f} s against {theirs:.0f} s, {theirs / ours:.0f}× (target 10); the population's "
        f"quantiles are within {population:.2f} sd",
    )
    assert people < 0.15
