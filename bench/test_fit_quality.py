"""Whether fits predict real people, cover simulated ones, and tell models apart."""

from pathlib import Path

import pytest
from calibration import coverage

from meu.behavior import Beads, Combined, fit, read_log, recover_models
from meu.behavior.models import MODELS

DATA = Path(__file__).parents[2] / "shared" / "data"
TARGETS = {"wulff": -3.26, "frey": -3.86, "beads": -1.68}
URNS = Beads(0.7, horizon=20)
# Those that the manual says cannot be told apart.
ALIKE = [
    ("planned", "lognormal", "negative_binomial", "combined"),
    ("myopic", "threshold", "collapsing", "recency"),
    ("geometric", "sequential", "myopic", "softmax"),
]


def published(name):
    if not DATA.is_dir():
        pytest.skip("the published logs are not in ../shared")
    if name == "wulff":
        return read_log(DATA / "wulff2018-six-problems/six-problems.txt.gz").where(type="free")
    if name == "beads":
        return read_log(DATA / "club-beads" / "trials.csv", Beads(0.7, 10, 0, 10))
    kinds = ("sampling", "ProblemTable", "choice")
    return read_log(*(sorted(DATA.glob(f"frey2014/Frey14_{kind}_152*")) for kind in kinds))


@pytest.mark.parametrize("name", TARGETS)
def test_held_out_trials(name, figure):
    log, found = published(name), {}
    is_out = log.trials.groupby(list(log.person)).cumcount() % 3 == 2
    for label, model in (MODELS | {"combined without value": Combined("value")}).items():
        result = fit(log.where(~is_out), model, hierarchical=True)
        found[label] = result.predict(log.where(is_out))["log_likelihood"].mean()
    figure(f"Held out of {name}", ", ".join(f"{label} {x:.3f}" for label, x in found.items()))
    assert found["combined"] >= TARGETS[name]


@pytest.mark.parametrize("trials", [5, 30])
@pytest.mark.parametrize("model", MODELS)
def test_coverage(model, trials, figure):
    table = coverage(model, URNS, trials, people=20, studies=40, seed=0)
    figure(f"{model} with {trials} trials", f"\n{table.round(3)}")
    covered, errors = table["covered"].groupby("kind").mean(), table["error"].unstack()
    assert covered.between(0.92, 0.98).all()
    assert trials > 5 or errors["hierarchical"].mean() < errors["separate"].mean()


def test_model_recovery(figure):
    table = recover_models(list(MODELS), URNS, people=40, trials=10, studies=10, rng=0)
    figure("Studies of 40 people won by each model", f"\n{table.to_string()}")
    for name in MODELS:
        alike = {other for group in ALIKE if name in group for other in group} | {name}
        assert table.loc[name, list(alike)].sum() > 0.8
