"""Participants' sampling beside the optimum, for each trial, person and condition."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from meu._support import checks
from meu._support.arrays import Flags, Floats, Ints
from meu._support.frozen import brief
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu.behavior.grouping import by_columns
from meu.behavior.inverse import cost_intervals
from meu.behavior.log import Log
from meu.behavior.pool import Pool
from meu.behavior.regrets import COLUMNS, Trials, score_trials
from meu.beliefs import Beta, Normal
from meu.problems import Problem
from meu.result import Result
from meu.solvers import FixedSampleSolver
from meu.utilities import QuadraticLoss, Utility

DEFAULT_COST_SHARE = 0.001  # of the spread of a problem's payoffs
DEFAULT_PAPER_COST = 0.001
_AVERAGED = (
    "sample_size",
    "fixed_n",
    "sequential_n",
    "paper_n",
    "excess_over_fixed",
    "excess_over_sequential",
    "oversampled",
    "undersampled",
    "loss",
    "loss_sampling",
    "loss_choosing",
    "agrees",
    "agrees_with_means",
)


class Scores(Result):
    """`trials`, `people` and `conditions` are DataFrames; docs/participants.md lists the columns.

    `notes` counts the trials that could not be scored in full, by reason.
    """

    trials: pd.DataFrame
    people: pd.DataFrame
    conditions: pd.DataFrame
    notes: dict[str, int]
    _overall: dict[str, float]

    def __init__(self, log: Log, scores: pd.DataFrame, by: list[str]) -> None:
        # The log's own column gives way where it has the name of one of ours.
        ours = {*scores, "trials", "median_sample_size"} - {"sample_size"}
        renamed = {name: f"{name}_in_log" for name in log.trials if name in ours}
        trials = log.trials.rename(columns=renamed).join(scores)
        person = [renamed.get(name, name) for name in dict.fromkeys([*log.person, *by])]
        self._set(
            trials=trials.drop(columns="task"),
            people=_summary(trials, person),
            conditions=_summary(trials, [renamed.get(name, name) for name in by]),
            notes=dict(Counter(filter(None, scores["note"]))),
            _overall=_summary(trials, []).iloc[0].to_dict(),
        )

    def _title(self) -> str:
        return f"Scores of {len(self.trials):,} trials"

    def _rows(self) -> list[tuple[str, object]]:
        labels = {
            "sample_size": "mean sample size",
            "fixed_n": "best fixed size",
            "sequential_n": "mean size of the optimal rule",
            "paper_n": "best size for estimating",
            "oversampled": "share oversampled",
            "undersampled": "share undersampled",
            "loss_sampling": "mean loss from sampling",
            "loss_choosing": "mean loss from choosing",
            "agrees": "share of choices that agree",
            "agrees_with_means": "share with best sample mean",
        }
        means = [(label, float(self._overall[name])) for name, label in labels.items()]
        return [
            *((label, mean) for label, mean in means if not np.isnan(mean)),
            *([("trials with a note", sum(self.notes.values()))] if self.notes else []),
        ]


def _summary(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = trials.groupby(keys or np.zeros(len(trials)), dropna=False, observed=True, sort=False)
    table = groups.agg(
        trials=("sample_size", "size"),
        median_sample_size=("sample_size", "median"),
        **{name: (name, "mean") for name in _AVERAGED if name not in keys},
    )
    return table.sort_index().reset_index(drop=not keys)


def score(
    log: Log,
    cost: float | str | None = None,
    prior: Any = None,
    by: str | Sequence[str] | None = None,
    *,
    utility: Utility | None = None,
    paper_cost: float = DEFAULT_PAPER_COST,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: ProgressSetting = None,
) -> Scores:
    """Set each trial beside the best fixed sample and the optimal rule for its problem.

    `cost` is that of a draw, in the payoffs' units: a number, or the name of a column of numbers.
    By default it is 0.001 times the spread of each problem's payoffs. `prior` replaces Be(1, 1)
    for each option with two payoffs. `by` names the columns that make a condition.

    The paper's benchmark estimates each option's rate under `utility`, by default quadratic loss,
    at `paper_cost` a draw in that utility's units.
    """
    if not isinstance(log, Log):
        raise TypeError(f"log must be a Log, as read_log gives, got {brief(log)}")
    if not len(log):
        raise ValueError("the log has no trials to score")
    keys = by_columns(log, by)
    costs = _costs(log, cost)
    paper = _paper_benchmark(log, prior, utility, checks.number("paper_cost", paper_cost, above=0))
    notes = _faults(log)
    groups = _by_problem(log, costs, prior, notes == "")
    jobs = _jobs(log, groups, costs, prior)
    found = {name: np.full(len(log), np.nan) for name in COLUMNS}
    with Progress(check_setting(progress), "score") as report:
        pool = Pool(workers, executor, report)
        results = list(pool.run(score_trials, [(job,) for job in jobs], 0.0, 1.0))
    for rows, (columns, note) in zip(groups, results, strict=True):
        notes[rows] = note
        for name, values in columns.items():
            found[name][rows] = values
    return Scores(log, _table(log, costs, found).join(paper).assign(note=notes), keys)


def _table(log: Log, costs: Floats, found: dict[str, Floats]) -> pd.DataFrame:
    sizes, direction = log.trials["sample_size"].to_numpy(np.int64), found["direction"]
    columns = {
        "draw_cost": costs,
        **{name: found[name] for name in ("fixed_n", "sequential_n", "rule_stopped_at")},
        "excess_over_fixed": sizes - found["fixed_n"],
        "excess_over_sequential": sizes - found["sequential_n"],
        "oversampled": direction.clip(0),
        "undersampled": np.abs(direction.clip(None, 0)),
        "loss": found["loss_sampling"] + np.nan_to_num(found["loss_choosing"]),
        **{name: found[name] for name in ("loss_sampling", "loss_choosing", "agrees")},
        "agrees_with_means": found["agrees_with_means"],
    }
    return pd.DataFrame(columns)


def _cost_column(log: Log, name: str) -> Any:
    if name not in log.trials:
        known = ", ".join(str(column) for column in log.trials if column != "task")
        raise ValueError(f"cost must name a column of the log ({known}), got {brief(name)}")
    return log.trials[name]


def _costs(log: Log, cost: Any) -> Floats:
    if cost is None:
        spreads = np.array([*(task.spread for task in log.tasks), np.nan])
        return np.asarray(DEFAULT_COST_SHARE * spreads[log.trials["task"].to_numpy()])
    if isinstance(cost, str):
        return checks.array(f"the cost column {cost!r}", _cost_column(log, cost).tolist(), 1, 0)
    return np.full(len(log), checks.number("cost", cost, 0))


def _faults(log: Log) -> Any:
    """For each trial, why it cannot be set against its problem, or an empty string."""
    places, sizes = (log.trials[name].to_numpy(np.int64) for name in ("task", "sample_size"))
    notes = np.full(len(log), "", dtype=object)
    notes[places < 0] = "the problem is not known"
    horizons = [np.inf if task.horizon is None else task.horizon for task in log.tasks]
    notes[sizes > np.array([*horizons, np.inf])[places]] = "more draws than the task allows"
    return notes


def _by_problem(log: Log, costs: Floats, prior: Any, usable: Flags) -> list[Ints]:
    """The rows of each distinct problem. Tasks that differ only in the truth pose the same one."""
    rows = np.flatnonzero(usable)
    pairs = pd.DataFrame({"task": log.trials["task"].to_numpy()[rows], "cost": costs[rows]})
    groups: dict[Any, list[Ints]] = {}
    for members in pairs.groupby(["task", "cost"]).indices.values():
        first = rows[members[0]]
        task, cost = log.tasks[log.trials["task"].iloc[first]], costs[first]
        groups.setdefault((task.problem(cost, prior), task.horizon), []).append(rows[members])
    return [np.sort(np.concatenate(parts)) for parts in groups.values()]


def _jobs(log: Log, groups: list[Ints], costs: Floats, prior: Any) -> list[Trials]:
    places, sizes = (log.trials[name].to_numpy(np.int64) for name in ("task", "sample_size"))
    choices = log.trials["choice"].to_numpy(np.float64, na_value=np.nan)
    draws = None if log.draws is None else log.draws.sort_values("trial", kind="stable")
    starts, jobs = np.cumsum(sizes) - sizes, []
    for rows in groups:
        own, options, outcomes = sizes[rows], None, None
        if draws is not None:
            lines = np.repeat(starts[rows] - (np.cumsum(own) - own), own) + np.arange(own.sum())
            options = draws["option"].iloc[lines].to_numpy(np.int64)
            outcomes = draws["outcome"].iloc[lines].to_numpy(np.float64)
        task, cost = log.tasks[places[rows[0]]], float(costs[rows[0]])
        jobs.append(Trials(task, cost, prior, rows, own, choices[rows], options, outcomes))
    return jobs


def _paper_benchmark(log: Log, prior: Any, utility: Utility | None, cost: float) -> pd.DataFrame:
    """The paper's n is for each option. A total that does not divide is rounded either way."""
    belief = Beta(1, 1) if prior is None or isinstance(prior, Normal) else prior
    problem = Problem(belief, QuadraticLoss() if utility is None else utility, cost)
    places, sizes = (log.trials[name].to_numpy(np.int64) for name in ("task", "sample_size"))
    options = np.array([*(task.options for task in log.tasks), 2])[places]
    caps = [-1 if task.horizon is None else task.horizon // task.options for task in log.tasks]
    limits, table = np.array([*caps, -1])[places], np.empty((len(log), 3))
    for limit in np.unique(limits).tolist():
        rows, horizon = limits == limit, None if limit < 0 else limit
        best = FixedSampleSolver(horizon, progress=False).solve(problem).n
        each = np.concatenate((sizes[rows] // options[rows], -(-sizes[rows] // options[rows])))
        fewer, more = np.split(cost_intervals(each, belief, problem.utility, horizon), 2)
        low, high = np.fmin(fewer, more)[:, 0], np.fmax(fewer, more)[:, 1]
        table[rows] = np.column_stack((best * options[rows], low, high))
    return pd.DataFrame(table, columns=["paper_n", "cost_low", "cost_high"])
