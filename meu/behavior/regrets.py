"""Scores all the trials that one observer serves, from one solve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu._support.limits import ProblemTooLarge
from meu.approximation import Approximation
from meu.behavior.fitting.states import path_states
from meu.behavior.observers import Observer
from meu.behavior.tasks import Beads, Task

COLUMNS = (
    "fixed_n",
    "sequential_n",
    "rule_stopped_at",
    "direction",
    "loss_sampling",
    "loss_choosing",
    "agrees",
    "agrees_with_means",
)


class Trials(NamedTuple):
    """Trials of one task. `options` and `outcomes` have their draws end to end."""

    task: Task
    rows: Ints  # in the log
    sizes: Ints
    choices: Floats  # NaN where missing
    options: Ints | None
    outcomes: Floats | None
    forced: int  # so many first draws had to be taken


class Scored(NamedTuple):
    columns: list[dict[str, Floats]]  # some of COLUMNS, for each group of trials
    note: str  # why any is missing, where the cause is not a missing cost
    approximation: Approximation | None


def score_trials(observer: Observer, groups: Sequence[Trials]) -> Scored:
    found: list[dict[str, Floats]] = [{} for _ in groups]
    paths = [None if x.options is None else _states(x) for x in groups]
    for columns, trials, states in zip(found, groups, paths, strict=True):
        if states is not None:
            columns.update(_choosing(observer, trials, states[np.cumsum(trials.sizes + 1) - 1]))
    if observer.terms.cost is None:
        return Scored(found, "", None)
    try:
        sized = [trials.sizes for trials in groups if trials.options is None]
        totals = np.unique(np.concatenate([np.zeros(0, np.int64), *sized]))
        best, losses = observer.fixed(totals)
        for columns, trials in zip(found, groups, strict=True):
            columns["fixed_n"] = np.full(len(trials.sizes), float(best))
            if trials.options is None:
                own = losses[np.searchsorted(totals, trials.sizes)]
                columns["direction"] = np.sign(trials.sizes - columns["fixed_n"])
                columns["loss_sampling"] = _rounded_off(own, observer.tie(trials.task))
        mean_size = observer.expected_samples()
        for columns, trials, states in zip(found, groups, paths, strict=True):
            columns["sequential_n"] = np.full(len(trials.sizes), mean_size)
            if states is not None:
                columns.update(_sampling(observer, trials, states))
    except ProblemTooLarge as refusal:
        return Scored(found, str(refusal), observer.approximation)
    return Scored(found, "", observer.approximation)


def _states(trials: Trials) -> Floats:
    assert trials.options is not None and trials.outcomes is not None
    rows = np.repeat(trials.rows, trials.sizes)
    return path_states(trials.task, trials.sizes, trials.options, trials.outcomes, rows)


def _rounded_off(losses: Floats, tie: float) -> Floats:
    return np.where(losses <= tie, 0.0, losses)


def _judged(values: Floats, choices: Floats, tie: float) -> tuple[Floats, Floats]:
    """What each choice loses, and whether it is a best one: NaN if all tie, or it is missing."""
    shortfalls = _rounded_off(values.max(axis=1, keepdims=True) - values, tie)
    chosen = shortfalls[np.arange(len(values)), np.nan_to_num(choices).astype(np.intp)]
    chosen[np.isnan(choices)] = np.nan
    return chosen, np.where((shortfalls > 0).any(axis=1) & ~np.isnan(chosen), chosen == 0, np.nan)


def _choosing(observer: Observer, trials: Trials, ends: Floats) -> dict[str, Floats]:
    task = trials.task
    loss, agrees = _judged(observer.choice_values(task, ends), trials.choices, observer.tie(task))
    with_means = _judged(_sample_means(trials), trials.choices, 1e-12 * task.spread)[1]
    return {"loss_choosing": loss, "agrees": agrees, "agrees_with_means": with_means}


def _sample_means(trials: Trials) -> Floats:
    """Trials x choices. They take no prior, and are NaN for an option never drawn."""
    task, count = trials.task, len(trials.sizes)
    assert trials.options is not None
    cells = np.repeat(np.arange(count), trials.sizes) * task.options + trials.options
    draws, sums = (
        np.bincount(cells, weights, count * task.options).reshape(count, -1)
        for weights in (None, trials.outcomes)
    )
    means = sums / np.where(draws > 0, draws, np.nan)
    if isinstance(task, Beads):
        return task.spread * np.column_stack((1 - means, means))
    return np.column_stack((means, np.zeros(count))) if task.options == 1 else means


def _sampling(observer: Observer, trials: Trials, states: Floats) -> dict[str, Floats]:
    sizes, options, tie = trials.sizes, trials.options, observer.tie(trials.task)
    ends = np.cumsum(sizes + 1) - 1
    starts, going = ends - sizes, np.delete(np.arange(len(states)), ends)
    last = np.full(len(states), -1)
    last[going + 1] = options
    choosing, drawing = observer.action_values(trials.task, states, last)
    stopping = choosing.max(axis=1)
    best, taken = np.maximum(stopping, drawing.max(axis=1)), stopping.copy()
    taken[going] = drawing[going, options]
    is_free = np.arange(len(states)) - np.repeat(starts, sizes + 1) >= trials.forced
    is_free[ends] = True
    stops = is_free & (best - stopping <= tie)
    first = np.minimum.reduceat(np.where(stops, np.arange(len(stops)), np.inf), starts) - starts
    return {
        "rule_stopped_at": np.where(np.isfinite(first), first, np.nan),
        "direction": np.sign(sizes - first),
        "loss_sampling": np.add.reduceat(_rounded_off(best - taken, tie) * is_free, starts),
    }
