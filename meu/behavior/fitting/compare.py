"""Models side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from meu._support.frozen import brief
from meu.behavior.fitting.fit import By, check_fixed, fit
from meu.behavior.fitting.result import Fit
from meu.behavior.log import Log
from meu.behavior.models import (
    MODELS,
    NEEDS_DRAWS,
    PARAMETERS,
    check_model,
    parameter_names,
    refuse_unused,
    used_settings,
)

_COLUMNS = [
    "model",
    "log_likelihood",
    "parameters",
    "aic",
    "bic",
    "cost",
    "cost_share",
    "identified",
]


def usable_models(log: Log) -> list[str]:
    """Those for which the log says enough."""
    full = log.draws is not None and bool((log.trials["task"] >= 0).all())
    return [model for model in MODELS if full or model not in NEEDS_DRAWS]


def fit_each(
    log: Log, models: str | Sequence[str] | None, by: By, fixed: Any = None, **settings: Any
) -> list[Fit]:
    """Each model takes those of the settings, and of the `fixed` parameters, that it has."""
    named = [models] if isinstance(models, str) else models
    names = usable_models(log) if named is None else [check_model(x) for x in named]
    held = check_fixed(names, fixed)
    refuse_unused(names, **settings)
    return [
        fit(
            log,
            name,
            by,
            fixed={x: held[x] for x in parameter_names(PARAMETERS[name]) if x in held},
            **used_settings(name, settings),
        )
        for name in names
    ]


def compare(
    log: Log | Sequence[Fit] | Mapping[str, Fit],
    models: str | Sequence[str] | None = None,
    by: By = None,
    **settings: Any,
) -> pd.DataFrame:
    """Log-likelihood, AIC and BIC, with a row for each group and model, the best AIC first.

    Give a log, with `models` (by default all that it allows) and any settings of `fit`. Or give
    fits of the same trials, as a list or by name. The table's `attrs["assumptions"]` has each
    model's assumptions.
    """
    if isinstance(log, Log):
        fits = [(own.model, own) for own in fit_each(log, models, by, **settings)]
    else:
        fits = _given(log)
        if models is not None or by is not None or settings:
            raise ValueError("models, by and the settings of fit go with a log, not with fits")
    return side_by_side(fits)


def side_by_side(fits: list[tuple[str, Fit]], whole: bool = False) -> pd.DataFrame:
    """With `whole`, every column of the fits' tables is kept."""
    if not fits:
        raise ValueError("there must be at least one model to compare")
    first = fits[0][1]
    if any(own._events != first._events or own.by != first.by for _, own in fits):
        raise ValueError("the fits must be of the same trials, with the same by and min_size")
    columns = [*first.by, *_COLUMNS, "trials", "decisions"]
    table = pd.concat([own.table.assign(model=name) for name, own in fits])
    table = table.reindex(columns=columns + [x for x in table if whole and x not in columns])
    table = table.sort_values("aic", kind="stable").sort_index(kind="stable")
    for name in ("bic", "aic"):
        least = table[name].groupby(level=0).transform("min").to_numpy()
        table.insert(columns.index("cost"), f"delta_{name}", table[name].to_numpy() - least)
    table = table.reset_index(drop=True)
    table.attrs["assumptions"] = {name: dict(own.assumptions) for name, own in fits}
    return table


def _given(fits: Any) -> list[tuple[str, Fit]]:
    listed = list(fits.values()) if isinstance(fits, Mapping) else fits
    if not isinstance(listed, list | tuple) or not all(isinstance(x, Fit) for x in listed):
        raise TypeError(f"log must be a Log, or a list or mapping of fits, got {brief(fits)}")
    return list(fits.items()) if isinstance(fits, Mapping) else [(x.model, x) for x in listed]
