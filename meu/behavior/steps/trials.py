"""A log's trials as arrays, with the bounds that were set on their sizes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from meu._support.arrays import Floats, Ints
from meu.behavior.charges import read_charges
from meu.behavior.log import Log
from meu.behavior.tasks import Task


class Trials(NamedTuple):
    tasks: tuple[Task, ...]
    task: Ints  # a place in `tasks`, or -1
    size: Ints
    options: Ints
    least: Ints  # the fewest draws allowed
    horizon: Floats  # infinite where there is none
    switch_cost: Floats
    forced: Ints  # first draws whose option was not the person's choice
    choice: Ints  # -1 where it is missing
    draws: tuple[Ints, Floats] | None  # options and outcomes, end to end
    table: pd.DataFrame

    @property
    def first(self) -> Ints:
        """Each trial's first draw."""
        return np.cumsum(self.size) - self.size

    @property
    def decisions(self) -> Ints:
        """The free choices between stopping and going on."""
        return np.asarray((self.size - self.least + (self.size < self.horizon)).clip(0))

    @property
    def spread(self) -> Floats:
        """Of each trial's payoffs; NaN where its problem is unknown."""
        return np.array([*(task.spread for task in self.tasks), np.nan])[self.task]

    @property
    def posed(self) -> list[Task]:
        return [self.tasks[place] for place in np.unique(self.task).tolist() if place >= 0]


def spans(firsts: Ints, counts: Ints) -> Ints:
    """The ranges that start at `firsts`, end to end."""
    return np.asarray(
        np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    )


def read_trials(log: Log, options: int, min_size: int) -> Trials:
    """`options` share a trial whose problem is unknown."""
    size, task = (log.trials[name].to_numpy(np.int64) for name in ("sample_size", "task"))
    charges = read_charges(log, None, None, None, None, None).table
    horizon, forced = charges["horizon"].to_numpy(), charges["forced"].to_numpy(np.int64)
    for wrong, cause in (
        (size < min_size, f"fewer than min_size={min_size}"),
        (size > horizon, "more than its task's horizon"),
    ):
        if wrong.any():
            raise ValueError(f"trial {wrong.argmax()} has {size[wrong.argmax()]} draws, {cause}")
    shared, draws = np.array([*(own.options for own in log.tasks), options])[task], None
    if log.draws is not None:
        rows = log.draws.sort_values("trial", kind="stable")
        trial = rows["trial"].to_numpy(np.int64)
        if not np.array_equal(np.bincount(trial, minlength=len(log)), size):
            raise ValueError("the log must have as many draws for each trial as its sample_size")
        draws = rows["option"].to_numpy(np.int64), rows["outcome"].to_numpy(np.float64)
    fewest = np.array([*(own.fewest for own in log.tasks), 0])[task]
    return Trials(
        log.tasks,
        task,
        size,
        shared,
        np.minimum(np.maximum(forced, fewest), size).clip(min_size),
        horizon,
        charges["switch_cost"].to_numpy(),
        forced,
        log.trials["choice"].to_numpy(np.int64, na_value=-1),
        draws,
        log.trials,
    )
