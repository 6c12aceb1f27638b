"""Scores all the trials of one problem, from one solve."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu._support.limits import ProblemTooLarge
from meu.behavior.fitting.states import path_states
from meu.behavior.gains import action_values
from meu.behavior.tasks import Beads, Task
from meu.solvers import FixedSampleSolver, SequentialSolver

TIE = 1e-12  # of the task's spread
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
_MEMORY = 2**31  # for each solve; fixed, so that every worker refuses the same ones
_MOST_SPLITS = 200_000


class Trials(NamedTuple):
    """Trials that pose one problem. `options` and `outcomes` have their draws end to end."""

    task: Task
    cost: float
    prior: Any
    rows: Ints  # in the log
    sizes: Ints
    choices: Floats  # NaN where missing
    options: Ints | None
    outcomes: Floats | None


def score_trials(trials: Trials) -> tuple[dict[str, Floats], str]:
    """An array for each of COLUMNS, and why any was left NaN."""
    task, sizes = trials.task, trials.sizes
    found = {name: np.full(len(sizes), np.nan) for name in COLUMNS}
    found["agrees_with_means"] = _agreement_with_means(trials)
    problem = task.problem(trials.cost, trials.prior)
    try:
        design = FixedSampleSolver(task.horizon, _MEMORY, progress=False).solve(problem)
        found["fixed_n"][:] = np.sum(design.n)
        if trials.options is None:
            found["direction"] = np.sign(sizes - found["fixed_n"])
            distinct, places = np.unique(sizes, return_inverse=True)
            best = np.array([_best_split(task, design, n) for n in distinct.tolist()])
            found["loss_sampling"] = _rounded_off(design.value - best, task)[places]
        solver = SequentialSolver(task.horizon, max_memory=_MEMORY, progress=False, threads=1)
        policy = solver.solve(problem)
        found["sequential_n"][:] = policy.expected_samples
        if trials.options is not None:
            found.update(_along_paths(trials, policy))
    except ProblemTooLarge as refusal:
        if trials.options is not None:
            found.update(_choices_alone(trials))
        return found, str(refusal)
    return found, ""


def _choices_alone(trials: Trials) -> dict[str, Floats]:
    """A choice's value is the same at any cost, so take one at which there is nothing to solve."""
    task = trials.task
    solver = SequentialSolver(task.horizon, progress=False, threads=1)
    found = _along_paths(trials, solver.solve(task.problem(task.spread, trials.prior)))
    return {name: found[name] for name in ("loss_choosing", "agrees")}


def _agreement_with_means(trials: Trials) -> Floats:
    """Was the option with the best sample mean chosen? That takes no prior and no solve."""
    task, count = trials.task, len(trials.sizes)
    if trials.options is None:
        return np.full(count, np.nan)
    cells = np.repeat(np.arange(count), trials.sizes) * task.options + trials.options
    draws, sums = (
        np.bincount(cells, weights, count * task.options).reshape(count, -1)
        for weights in (None, trials.outcomes)
    )
    means = sums / np.where(draws > 0, draws, np.nan)
    if isinstance(task, Beads):
        means = task.spread * np.column_stack((1 - means, means))
    elif task.options == 1:
        means = np.column_stack((means, np.zeros(count)))
    shortfalls = _rounded_off(means.max(axis=1, keepdims=True) - means, task)
    chosen = shortfalls[np.arange(count), np.nan_to_num(trials.choices).astype(np.intp)]
    return np.where((shortfalls > 0).any(axis=1) & ~np.isnan(trials.choices), chosen == 0, np.nan)


def _rounded_off(losses: Floats, task: Task) -> Floats:
    return np.where(losses <= TIE * task.spread, 0.0, losses)


def _best_split(task: Task, design: Any, total: int) -> float:
    """The value of so many draws, shared among the options as well as they can be."""
    if task.options == 1:
        return float(design.curve(total if isinstance(task, Beads) else [total]))
    bars = task.options - 1
    if math.comb(total + bars, bars) > _MOST_SPLITS:
        raise ProblemTooLarge(
            f"{total} draws can be shared among {task.options} options in too many ways"
        )
    cuts = np.array(list(itertools.combinations_with_replacement(range(total + 1), bars)))
    return float(design.curve(np.diff(cuts, prepend=0, append=total)).max())


def _along_paths(trials: Trials, policy: Any) -> dict[str, Floats]:
    task, sizes, options = trials.task, trials.sizes, trials.options
    assert options is not None and trials.outcomes is not None
    states = path_states(task, sizes, options, trials.outcomes, np.repeat(trials.rows, sizes))
    distinct, places = np.unique(states, axis=0, return_inverse=True)
    values = action_values(task, policy, distinct)[places.ravel()]
    choosing, drawing = values[:, : -task.options], values[:, -task.options :]
    stopping, best = choosing.max(axis=1), values.max(axis=1)

    ends = np.cumsum(sizes + 1) - 1
    starts = ends - sizes
    taken, going = stopping.copy(), np.delete(np.arange(len(values)), ends)
    taken[going] = drawing[going, options]
    stops = _rounded_off(best - stopping, task) == 0
    first = np.minimum.reduceat(np.where(stops, np.arange(len(stops)), np.inf), starts) - starts

    shortfalls = _rounded_off(stopping[ends, None] - choosing[ends], task)
    known = np.flatnonzero(~np.isnan(trials.choices))
    chosen = np.full(len(sizes), np.nan)
    chosen[known] = shortfalls[known, trials.choices[known].astype(np.intp)]
    is_decisive = shortfalls.any(axis=1) & ~np.isnan(chosen)
    return {
        "rule_stopped_at": np.where(np.isfinite(first), first, np.nan),
        "direction": np.sign(sizes - first),
        "loss_sampling": np.add.reduceat(_rounded_off(best - taken, task), starts),
        "loss_choosing": chosen,
        "agrees": np.where(is_decisive, chosen == 0, np.nan),
    }
