"""Fits one model to each group of a log."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu.approximation import Approximation
from meu.behavior.fitting import assumptions, states, stopping
from meu.behavior.fitting.cost_grid import cost_grid, is_auto, log_grid
from meu.behavior.fitting.gain_table import GROWTH, tabulate
from meu.behavior.fitting.likelihood import Axis, Likelihood
from meu.behavior.fitting.result import RESERVED, Fit
from meu.behavior.fitting.search import estimate, joined
from meu.behavior.fitting.sizes import Geometric, Planned, Trials, plan_edges
from meu.behavior.gains import Rule
from meu.behavior.grouping import by_columns
from meu.behavior.log import Log
from meu.behavior.models import NEEDS_DRAWS, PARAMETERS, check_model, parameter_names, refuse_unused
from meu.behavior.plans import plan_for
from meu.behavior.pool import Pool
from meu.utilities import Utility

_PLANNED_COSTS = np.geomspace(1e-10, 1e3, 53)  # times the most that any draw is worth
# Each state's advantage turns sharply at its own cost, so the likelihood is jagged and the usual
# 95% interval covers about 89%. This factor on the deviance was set on simulated people.
_JAGGED = 1.4
_BATCH_DECISIONS = 12_000  # in the groups of one job: its arrays then stay in the cache

By = str | Sequence[str] | None


def fit(
    log: Log,
    model: str = "planned",
    by: By = None,
    *,
    prior: Any = None,
    utility: Utility | None = None,
    options: int | None = None,
    lookahead: int | None = None,
    escalating: bool = False,
    fixed: Mapping[str, float] | None = None,
    costs: ArrayLike | None = None,
    cost_shares: ArrayLike | None = None,
    min_size: int | None = None,
    level: float = 0.95,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: ProgressSetting = None,
) -> Fit:
    """Fit `planned`, `sequential`, `myopic` or `geometric` by maximum likelihood.

    An argument that the model does not read is refused.

    Parameters
    ----------
    log
        The trials.
    model
        The model's name.
    by
        A column of `log.trials` or a list of them, in which "subject" stands for `log.person`.
    prior
        The belief about each option, or about the urns. Not for `geometric`.
    utility, options
        For `planned`: its utility, quadratic loss by default, and the number of options that share
        a trial whose problem is unknown, 2 by default.
    lookahead
        For `myopic`: 1 by default.
    escalating
        For `sequential` and `myopic`: let the cost grow from draw to draw.
    fixed
        Parameters to hold at given values.
    costs, cost_shares
        The grid searched. `costs`, like `fixed["cost"]`, is in the payoffs' units, or for `planned`
        in the utility's, and makes a group's trials share one such cost. Otherwise `sequential`
        and `myopic` fit one `cost_share`, a share of each problem's spread of payoffs.
        "auto" is the default grid in those units.
    min_size
        The fewest draws allowed: 1, unless a trial has none.
    level
        Of the confidence sets.
    workers, executor
        Threads, by default the cores at hand, or an executor. All give the same result.
    progress
        As for the solvers.

    Returns
    -------
    Fit
        Each group's estimates and confidence sets, and the assumptions that they rest on.
    """
    model = check_model(model)
    level = checks.number("level", level, 0.5, 0.999999)
    if not isinstance(escalating, bool | np.bool_):
        raise TypeError(f"escalating must be True or False, got {brief(escalating)}")
    refuse_unused(
        [model],
        prior=prior,
        utility=utility,
        options=options,
        lookahead=lookahead,
        escalating=bool(escalating),
        costs=costs,
        cost_shares=cost_shares,
    )
    usual = 2 if log.reading is None else log.reading.drawn_from
    sharing = usual if options is None else checks.count("options", options, 1)
    keys, trials = _read(log, by, sharing, min_size)
    if (
        options is not None
        and (log.trials["task"] >= 0).all()
        and (trials.options != options).any()
    ):
        raise ValueError(
            f"options={options} has no effect: it is for trials whose problem is unknown, and each "
            "of these has a problem, which says how many options it has"
        )
    held = check_fixed([model], fixed)
    batches = list(pairwise(_batch_ends(trials)))
    tasks = assumptions.log_tasks(log)
    assumed: dict[str, str] = {}
    spreads = approximation = None
    with Progress(check_setting(progress), f"fitting {model}") as report:
        pool = Pool(workers, executor, report)
        parts: Sequence[Likelihood]
        if model == "geometric":
            parts = [Geometric(trials.part(*batch)) for batch in batches]
        elif model == "planned":
            plan = plan_for(tasks, prior, utility)
            assumed = assumptions.of_plan(log, plan, sharing)
            edges = plan_edges(plan, trials)
            usual = np.log(_PLANNED_COSTS) + plan.edges(0)[1]
            searched = usual if costs is None or is_auto(costs) else log_grid("costs", costs)
            parts = [Planned(trials.part(*batch), edges, searched) for batch in batches]
        else:
            states.require_draws(log, model)
            states.require_use_of_prior(tasks, prior)
            ahead = 1 if lookahead is None else checks.count("lookahead", lookahead, 1)
            rule = Rule(ahead if model == "myopic" else None, prior)
            if escalating and "growth" in held:
                raise ValueError(
                    "escalating fits growth, and fixed holds it: give one or the other"
                )
            if held.get("growth") == 0:
                del held["growth"]
            grows = bool(escalating) or "growth" in held
            # One step's gain needs no interpolation, and each growth takes solves of its own.
            coarse = grows or rule.lookahead == 1
            grid = cost_grid(held, costs, cost_shares, max(x.spread for x in tasks), coarse)
            assumed = assumptions.of_rule(log, rule, grid.name, grows)
            spreads = _spreads(log, trials)
            problems, decisions = states.gather(log, trials, prior, grid.name == "cost_share")
            growths = GROWTH.grid[: None if grows else 1]
            table = tabulate(
                problems,
                rule,
                grid.name,
                grid.log_costs,
                growths,
                pool,
                may_shorten=grid.is_default,
            )
            parts = [stopping.Stopping(table, decisions, *batch) for batch in batches]
        axes = parts[0].axes
        inner = _on_axes(held, axes)
        drops = _drops(trials, level, model == "planned" and "sigma" not in held)
        drops *= _JAGGED if model in NEEDS_DRAWS else 1
        jobs = [(part, inner, drops[slice(*x)]) for part, x in zip(parts, batches, strict=True)]
        found = list(pool.run(estimate, jobs, 0.5 * (model in NEEDS_DRAWS), 1.0))
    if model in NEEDS_DRAWS and rule.lookahead != 1 and (grows or not grid.is_exact):
        error = max(
            stopping.interpolation_error(table, decisions, *batch, own.points)
            for batch, own in zip(batches, found, strict=True)
        )
        approximation = Approximation("log-likelihoods interpolated between costs", error)
    result = Fit(model, keys, trials, axes, held, level, drops, joined(found), spreads)
    assumed |= assumptions.of_trials(log, trials, held)
    result._set(assumptions=assumed, approximation=approximation)
    return result


def _read(log: Log, by: By, options: int, min_size: int | None) -> tuple[pd.DataFrame, Trials]:
    if not isinstance(log, Log):
        raise TypeError(f"log must be a Log, as read_log gives, got a {type(log).__name__}")
    if not len(log):
        raise ValueError("the log has no trials to fit")
    size, task = (log.trials[name].to_numpy(np.int64) for name in ("sample_size", "task"))
    least = int(size.min())
    min_size = min(least, 1) if min_size is None else checks.count("min_size", min_size)
    # The last entry is for the task -1.
    shared = np.array([*(own.options for own in log.tasks), options])[task]
    limits = [math.inf if own.horizon is None else own.horizon for own in log.tasks]
    horizon = np.array([*limits, math.inf])[task]
    for wrong, cause in (
        (size < min_size, f"fewer than min_size={min_size}"),
        (size > horizon, "more than its task's horizon"),
    ):
        if wrong.any():
            raise ValueError(f"trial {wrong.argmax()} has {size[wrong.argmax()]} draws, {cause}")
    keys, group = _groups(log, by)
    return keys, Trials(group, size, shared, size == horizon, min_size)


def _groups(log: Log, by: Any) -> tuple[pd.DataFrame, Ints]:
    names = by_columns(log, by)
    if not names:
        return pd.DataFrame(index=range(1)), np.zeros(len(log), np.int64)
    group = log.trials.groupby(names, dropna=False, observed=True).ngroup().to_numpy(np.int64)
    _, first, group = np.unique(group, return_index=True, return_inverse=True)
    keys = log.trials[names].iloc[first].reset_index(drop=True)
    return keys.rename(columns={x: f"{x}_group" for x in names if x in RESERVED}), group


def _spreads(log: Log, trials: Trials) -> Floats:
    """Each group's spread of payoffs, or NaN where its trials differ in it."""
    spreads = pd.Series(np.array([task.spread for task in log.tasks])[log.trials["task"]])
    least, most = spreads.groupby(trials.group).agg(["min", "max"]).to_numpy().T
    return np.where(most - least <= 1e-12 * most, most, np.nan)


def check_fixed(models: Sequence[str], fixed: Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(fixed, Mapping | None):
        raise TypeError(f"fixed must map parameters to values, got {brief(fixed)}")
    known = dict.fromkeys(name for model in models for name in parameter_names(PARAMETERS[model]))
    for name in fixed or {}:
        if name not in known:
            raise ValueError(f"fixed must name parameters ({', '.join(known)}), got {brief(name)}")
    return dict(fixed or {})


def _on_axes(held: dict[str, float], axes: tuple[Axis, ...]) -> dict[int, float]:
    inner = {}
    for i, axis in enumerate(axes):
        if axis.name in held:
            low, high = sorted(float(f"{x:.12g}") for x in axis.outward(axis.grid[[0, -1]]))
            if axis.name == "lapse":
                low, high = 0, 0.999
            label = f"fixed[{axis.name!r}]"
            held[axis.name] = checks.number(label, held[axis.name])
            if not math.isclose(held[axis.name], min(max(held[axis.name], low), high)):
                checks.number(label, held[axis.name], low, high)
            inner[i] = float(axis.inward(held[axis.name]))
    return inner


def _batch_ends(trials: Trials) -> list[int]:
    """They depend on the log alone, not on who does the work."""
    work = np.cumsum(np.bincount(trials.group, trials.decisions + 1)) // _BATCH_DECISIONS
    return [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(work)]


def _drops(trials: Trials, level: float, spread_is_fitted: bool) -> Floats:
    """How far each group's log-likelihood falls within its intervals."""
    from scipy.special import ndtri, stdtrit

    n = np.bincount(trials.group)
    if not spread_is_fitted:
        return np.full(len(n), ndtri((1 + level) / 2) ** 2 / 2)
    # Student's t on the likelihood's scale: exact were each trial's log cost seen.
    freedom = np.maximum(n - 1, 1)
    drops = n / 2 * np.log1p(stdtrit(freedom, (1 + level) / 2) ** 2 / freedom)
    return np.where(n > 1, drops, np.inf)
