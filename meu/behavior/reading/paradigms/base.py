"""The contract of a paradigm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from meu.behavior.reading.context import Context
from meu.behavior.reading.problems import Tasks
from meu.behavior.reading.table import Floats, Ints, Table
from meu.behavior.tasks import Task


@dataclass(frozen=True)
class Trials:
    """A log's rows, grouped but still as text."""

    heads: Table  # a row for each trial
    rows: Table | None  # a row for each draw, in order, with its option and outcome
    trial: Ints | None  # of each draw
    sizes: Ints | None
    person: list[str]
    given: Tasks | None  # by the argument `problems`


@dataclass(frozen=True)
class Meaning:
    """What a paradigm made of the trials."""

    tasks: Sequence[Task]
    task: Ints  # each trial's place in `tasks`, or -1
    sizes: Ints | None
    draws: pd.DataFrame | None
    choice: Ints | None
    options: Sequence[str]  # as the log spells them, in order
    inferred: bool = False
    columns: Sequence[str] = ()  # those that only this paradigm reads
    drawn_from: int = 1  # how many options a trial has, if its problem is not known


class Paradigm:
    """A kind of task. To add one, write a subclass and list it in this package."""

    layout = Task.layout
    one_option = False

    def shows(self, table: Table) -> bool:
        """With no task given, do the columns show this kind?"""
        return False

    def prepare(self, table: Table, context: Context) -> Table:
        """Before the rows are grouped into trials."""
        return table

    def read(self, trials: Trials, context: Context) -> Meaning:
        """Number the draws and choices, and find each trial's task."""
        raise NotImplementedError


def draws_frame(trial: Ints | None, option: Ints | int, outcome: Floats | Ints) -> pd.DataFrame:
    frame = pd.DataFrame({"trial": trial, "option": option, "outcome": outcome})
    return frame.astype({"trial": np.int64, "option": np.int64, "outcome": float})
