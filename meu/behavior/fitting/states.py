"""The distinct states at which people chose whether to stop, in the distinct problems."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting.sizes import Trials
from meu.behavior.log import Log
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task
from meu.beliefs import Normal


class Decisions(NamedTuple):
    """Like decisions, counted, and sorted by group."""

    group: Ints
    state: Ints  # a place among the states of all the problems, in order
    times: Floats
    stops: Floats


class Form(NamedTuple):
    """Trials that share their solves."""

    task: Task  # in its standard form
    unit: float  # their spread, on the scale of the fitted cost


def require_draws(log: Log, model: str) -> None:
    advice = "; the models planned and geometric need only sample sizes"
    if log.draws is None:
        raise ValueError(f"the model {model} needs each draw, and the log has none{advice}")
    if unknown := int((log.trials["task"] < 0).sum()):
        raise ValueError(
            f"the model {model} needs each trial's problem, and {unknown:,} trials have none: "
            f"give problems when reading the log{advice}"
        )


def require_use_of_prior(tasks: Sequence[Task], prior: Any) -> None:
    if prior is not None and all(
        isinstance(task, Gambles) and min(map(len, task.payoffs)) > 2 for task in tasks
    ):
        raise ValueError(
            "prior has no effect, so leave it out: it is for options with two payoffs, and each "
            "of these has more, which get a flat Dirichlet"
        )


def standard_form(task: Task, prior: Any) -> tuple[Task, list[int]]:
    """A task with the same gains as shares of its spread, and the order that it has the options in.

    True probabilities are unknown to the participant. Among two gambles only the difference
    matters, so losses mirror gains.
    """
    order = list(range(task.options))
    if isinstance(task, Gambles):
        losses = task.options <= 2 and max(map(max, task.payoffs)) <= 0
        unit = -task.spread if losses else task.spread
        payoffs = [[x / unit for x in option] for option in task.payoffs]
        order.sort(key=lambda i: payoffs[i])
        return Gambles([payoffs[i] for i in order]), order
    if isinstance(task, Beads):
        return Beads(task.majority, horizon=task.horizon, colours=task.colours), order
    assert isinstance(task, NormalOptions)
    order.sort(key=lambda i: task.sds[i])
    mean = prior.mean if isinstance(prior, Normal) else task.prior_mean
    sds = [task.sds[i] for i in order]
    return NormalOptions([mean] * task.options, sds, mean, task.prior_sd), order


def _increments(task: Task, option: Ints, outcome: Floats, trial: Ints) -> Floats:
    """Draws x options x what each draw adds to the option's counts, or to its n and sum."""
    added: Any
    known = (option >= 0) & (option < task.options) & np.isfinite(outcome)
    if isinstance(task, NormalOptions):
        added = np.column_stack((np.ones(len(outcome)), outcome))
    else:
        listed = task.payoffs if isinstance(task, Gambles) else ((1.0, 0.0),)
        width = max(map(len, listed))
        table = np.array([[*own, *[np.nan] * (width - len(own))] for own in listed])
        distance = np.nan_to_num(abs(table[option * known] - outcome[:, None]), nan=np.inf)
        added = np.eye(width)[distance.argmin(axis=1)]
        known &= distance.min(axis=1) <= 1e-9 * abs(outcome)
    if not known.all():
        i = int(known.argmin())
        raise ValueError(
            f"trial {trial[i]} has the outcome {outcome[i]:g} from option {option[i]}, which "
            f"{task} cannot give"
        )
    steps = np.zeros((len(option), task.options, added.shape[1]))
    steps[np.arange(len(option)), option] = added
    return steps


def path_states(task: Task, sizes: Ints, option: Ints, outcome: Floats, trial: Ints) -> Floats:
    """The states along trials whose draws are given end to end. `trial` is for messages."""
    return _paths(task, _increments(task, option, outcome, trial), sizes)


def _paths(task: Task, steps: Floats, sizes: Ints) -> Floats:
    """Each trial's states in turn, from no draws to all of them."""
    starts = np.cumsum(sizes + 1) - sizes - 1
    states = np.insert(steps, np.cumsum(sizes) - sizes, 0, axis=0).cumsum(axis=0)
    states -= np.repeat(states[starts], sizes + 1, axis=0)
    if isinstance(task, NormalOptions):
        states[:, :, 1] /= np.maximum(states[:, :, 0], 1)
    return np.asarray(states)


def gather(
    log: Log, trials: Trials, prior: Any, in_shares: bool
) -> tuple[dict[Form, Floats], Decisions]:
    """The states of each distinct problem, and the decisions taken at them."""
    assert log.draws is not None
    draws = log.draws.sort_values("trial", kind="stable")
    trial, option = (draws[name].to_numpy(np.int64) for name in ("trial", "option"))
    outcome, task_of = draws["outcome"].to_numpy(np.float64), log.trials["task"].to_numpy(np.int64)
    if not np.array_equal(np.bincount(trial, minlength=len(log)), trials.size):
        raise ValueError("the log must have as many draws for each trial as its sample_size")
    trials_of, draws_of = (
        _members(task_of, len(log.tasks)),
        _members(task_of[trial], len(log.tasks)),
    )
    found: dict[Form, list[tuple[Floats, Ints, Any]]] = {}
    for task, own, rows in zip(log.tasks, trials_of, draws_of, strict=True):
        if not own.size:
            continue
        standard, order = standard_form(task, prior)
        form = Form(standard, 1.0 if in_shares else task.spread)
        sizes = trials.size[own]
        states = _paths(task, _increments(task, option[rows], outcome[rows], trial[rows]), sizes)
        owner = np.repeat(own, sizes + 1)
        n = np.arange(len(owner)) - np.repeat(np.cumsum(sizes + 1) - sizes - 1, sizes + 1)
        last = n == trials.size[owner]
        free = (n >= trials.min_size) & ~(last & trials.forced[owner])
        found.setdefault(form, []).append(
            (states[free][:, order], trials.group[owner[free]], last[free])
        )
    problems, columns, before = {}, [], 0
    for form, parts in found.items():
        states, group, stopped = map(np.concatenate, zip(*parts, strict=True))
        distinct, place = np.unique(states, axis=0, return_inverse=True)
        columns.append((group, before + place.ravel(), stopped))
        before += len(distinct)
        if len(distinct):
            problems[form] = distinct
    group, state, stopped = map(np.concatenate, zip(*columns, strict=True))
    keys, place = np.unique(group * (before + 1) + state, return_inverse=True)
    count, stops = (np.bincount(place, x).astype(np.float64) for x in (None, stopped))
    return problems, Decisions(keys // (before + 1), keys % (before + 1), count, stops)


def _members(labels: Ints, size: int) -> list[Ints]:
    ends = np.cumsum(np.bincount(labels, minlength=size))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
