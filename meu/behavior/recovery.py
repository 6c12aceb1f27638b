"""Whether a design tells parameters, and models, apart: simulate it, then fit."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.progress import ProgressSetting
from meu.behavior.fitting.compare import compare
from meu.behavior.fitting.fit import fit
from meu.behavior.fitting.result import Fit
from meu.behavior.log import Log
from meu.behavior.models import (
    MODELS,
    NEEDS_DRAWS,
    check_model,
    refuse_unused,
    used_settings,
)
from meu.behavior.simulation import person_parameters, simulate
from meu.behavior.tasks import Task

# The parameter that differs between people unless it is given, log-uniformly over this range.
_VARIED = {
    "planned": ("cost", 2e-4, 2e-2),
    "sequential": ("cost_share", 5e-4, 2e-2),
    "myopic": ("cost_share", 5e-4, 2e-2),
    "geometric": ("stop", 0.03, 0.5),
}


def _population(
    model: str,
    tasks: Any,
    people: int | None,
    given: Mapping[str, Any],
    rng: np.random.Generator,
    **settings: Any,
) -> Log:
    people = len(person_parameters(model, people, dict(given)))
    name, low, high = _VARIED[model]
    values: dict[str, Any] = {name: low * (high / low) ** rng.random(people), **given}
    if name == "cost_share" and "cost" in given:
        del values[name]
    return simulate(model, tasks, people=people, rng=rng, **values, **settings)


def _fit_people(log: Log, model: str, given: Mapping[str, Any], **settings: Any) -> Fit:
    """In the units that the people were simulated in."""
    costs = "auto" if model in NEEDS_DRAWS and "cost" in given else None
    return fit(log, model, "subject", costs=costs, **used_settings(model, settings))


def recover_parameters(
    model: str = "planned",
    tasks: Task | Sequence[Task] | None = None,
    *,
    people: int | None = None,
    trials: int = 30,
    prior: Any = None,
    utility: Any = None,
    lookahead: int | None = None,
    min_size: int = 1,
    level: float = 0.95,
    rng: Any = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: ProgressSetting = None,
    **parameters: ArrayLike,
) -> pd.DataFrame:
    """A row for each simulated person and parameter: `true`, `fitted`, and its confidence set.

    The arguments are those of `simulate` and `fit`. Unless it is given, `cost_share` (or `stop`, or
    the planned `cost`) differs between people. A set runs from `low` to `high`, less the ranges in
    `gaps`; `covered` says whether it holds the truth. An open end is NaN, and covers everything on
    its side. If the tasks have one spread, there are rows for both `cost` and `cost_share`.
    """
    shared: dict[str, Any] = {"prior": prior, "utility": utility, "lookahead": lookahead}
    shared |= {"min_size": min_size, "progress": progress}
    generator = np.random.default_rng(rng)
    refuse_unused([check_model(model)], **shared)
    log = _population(model, tasks, people, parameters, generator, trials=trials, **shared)
    truth = log.trials.drop_duplicates("subject").reset_index(drop=True)
    grows = "true_growth" in truth and bool(truth["true_growth"].any())
    shared |= {"escalating": grows, "level": level, "workers": workers, "executor": executor}
    found = _fit_people(log, model, parameters, **shared)
    parts = [
        found.table[["subject"]].assign(
            parameter=name,
            true=truth[f"true_{name}"],
            fitted=found.table[name],
            **{part: found.table[f"{name}_{part}"] for part in ("low", "high", "gaps")},
        )
        for name in found.parameters
        if found.maximum[name].notna().all()
    ]
    rows = pd.concat(parts, ignore_index=True)
    pairs = zip(rows["true"], rows["gaps"], strict=True)
    in_gap = np.array([any(low < true < high for low, high in gaps) for true, gaps in pairs])
    outside = (rows["true"] < rows["low"]) | (rows["true"] > rows["high"])
    return rows.assign(covered=~(outside | in_gap))


def recover_models(
    models: Sequence[str] = MODELS,
    tasks: Task | Sequence[Task] | None = None,
    *,
    people: int = 20,
    trials: int = 30,
    parameters: Mapping[str, Mapping[str, ArrayLike]] | None = None,
    criterion: str = "bic",
    prior: Any = None,
    utility: Any = None,
    lookahead: int | None = None,
    min_size: int = 1,
    rng: Any = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: ProgressSetting = None,
) -> pd.DataFrame:
    """The share of each row's simulated people whom each column's model fits best.

    `parameters` maps a model to its values, as for `recover_parameters`. `criterion` is "bic" or
    "aic".
    """
    names = [check_model(model) for model in checks.names("models", models)]
    if criterion not in ("aic", "bic"):
        raise ValueError(f"criterion must be aic or bic, got {criterion!r}")
    given = parameters or {}
    for name in given.keys() - set(names):
        raise ValueError(f"parameters must map models ({', '.join(names)}) to values, got {name!r}")
    shared: dict[str, Any] = {"prior": prior, "utility": utility, "lookahead": lookahead}
    shared |= {"min_size": min_size, "progress": progress}
    generator = np.random.default_rng(rng)
    refuse_unused(names, **shared)
    logs = [
        _population(
            name,
            tasks,
            people,
            given.get(name, {}),
            generator,
            trials=trials,
            **used_settings(name, shared),
        )
        for name in names
    ]
    shared |= {"workers": workers, "executor": executor}
    joined = _joined(logs)  # as one log, they share the solves
    table = compare([_fit_people(joined, name, given.get(name, {}), **shared) for name in names])
    best = table.loc[table.groupby("subject")[criterion].idxmin(), "model"].to_numpy()
    shares = (best.reshape(len(names), -1, 1) == np.array(names, object)).mean(axis=1)
    return pd.DataFrame(shares, pd.Index(names, name="simulated"), pd.Index(names, name="fitted"))


def _joined(logs: list[Log]) -> Log:
    """Simulated logs of equal shape, with the people numbered on."""
    trials, draws = [], []
    for i, log in enumerate(logs):
        assert log.draws is not None
        subjects = log.trials["subject"]
        trials.append(log.trials.assign(subject=subjects + i * subjects.max()))
        draws.append(log.draws.assign(trial=log.draws["trial"] + i * len(log)))
    return Log(
        pd.concat(trials, ignore_index=True), pd.concat(draws, ignore_index=True), logs[0].tasks
    )
