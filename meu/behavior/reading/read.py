"""`read_log`, which joins the steps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from meu.behavior.log import Log
from meu.behavior.reading import beads, trials
from meu.behavior.reading import problems as tasks_from
from meu.behavior.reading.choices import add_choices
from meu.behavior.reading.files import Source, read_table
from meu.behavior.reading.names import Names, missing, parameters, plain, require
from meu.behavior.reading.options import number_options
from meu.behavior.reading.table import MISSING, Column, Ints, Table, count, stack
from meu.behavior.tasks import Beads, Task

Sources = Source | Sequence[Source]

_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average", "median")


def read_log(
    path: Sources,
    problems: Sources | Task | Mapping[Any, Task] | None = None,
    choices: Sources | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    options: Sequence[object] | None = None,
) -> Log:
    """Read a log with a row for each draw, or for each trial.

    `path` is a file, a DataFrame or a list of them. `problems` is a table, a `Task` for all trials
    (such as `Beads(0.7)`), or a task for each problem. `choices` is a table of final choices. With
    a list of logs, either may be a list in the same order. `columns` names unusual columns, as in
    `{"subject": "vp"}`, and `options` lists unusual spellings of the options, in order.

    >>> log = read_log(pd.DataFrame({"subject": [1, 1], "problem": [1, 2], "samples": [4, 9]}))
    >>> log.trials["sample_size"].tolist()
    [4, 9]
    """
    files = _Files(path, Names(columns))
    table, names = files.logs(), files.names
    spelling = _spelling(options)
    chosen = None if choices is None else files.beside("choices", choices)
    listed = None
    if not isinstance(problems, Task | Mapping | None):
        listed = files.beside("problems", problems)
    names.check_all_used(table)

    person, blocks = trials.identify(table, names)
    studies = names.separating(table, "study")
    heads, rows, trial, key = _split(table, person, blocks, files)
    sizes = _sample_sizes(heads, trial)
    if chosen is not None:
        heads = add_choices(heads, chosen, key)
        if sizes is not None:
            sizes = np.pad(sizes, (0, len(heads) - len(sizes)))

    found: tasks_from.Tasks | None = None
    if isinstance(problems, Task):
        found = [problems], np.zeros(len(heads), int)
    elif isinstance(problems, Mapping):
        found = tasks_from.named(heads, problems)
    elif listed is not None:
        found = tasks_from.looked_up(heads, listed, studies, spelling)
    elif parameters(heads):
        found = tasks_from.stated(heads)
    elif all(name in heads for name in tasks_from.URNS):
        found = tasks_from.urns(heads)
    tasks, task = found or ([], np.full(len(heads), -1))

    draws = None
    urns = [each for each in tasks if isinstance(each, Beads)]
    if urns or (found is None and beads.looks_like_beads(table)):
        if rows is None and "sequence" in heads:
            rows, trial = beads.unroll(heads, sizes)
            sizes = np.bincount(trial, minlength=len(heads))
        stated = spelling or (urns[0].colours if urns else ("0", "1"))
        colours = beads.find_colours(heads, rows, stated)
        tasks = [
            Beads(t.majority, t.right, t.wrong, t.horizon, colours) if isinstance(t, Beads) else t
            for t in tasks
        ]
        choice = beads.number_colours(heads, "choice", colours) if "choice" in heads else None
        if rows is not None:
            draws = _draws(trial, 0, beads.number_colours(rows, "outcome", colours))
    else:
        spelt = {"option": rows, "choice": heads}
        present = {name: t for name, t in spelt.items() if t is not None and name in t}
        numbers = number_options(present, spelling, max((t.options for t in tasks), default=None))
        choice = numbers.get("choice")
        if rows is not None:
            if any(each.options > 1 for each in tasks):
                require(rows, "option")
            draws = _draws(trial, numbers.get("option", 0), rows.numbers("outcome"))
            if found is None:
                labelled = "problem" in heads
                scope = _studies_of_several(heads, person) + ["problem"] * labelled
                tasks, task = tasks_from.inferred(heads, scope, draws, labelled)
            else:
                tasks_from.check_draws(rows, draws, tasks, task)
    if sizes is None:
        raise missing(heads, "sample_size", "outcome")
    _check_limits(heads, sizes, choice, tasks, task)
    frame = _frame(heads, sizes, choice, task, {*studies, *person, "problem"})
    inferred = found is None and bool(tasks)
    return Log(frame, draws, tasks, person, dict(+files.left_out), inferred)


class _Files:
    """The logs, and the tables that go with them."""

    def __init__(self, path: Sources, names: Names) -> None:
        self.sources = _as_list(path)
        if not self.sources:
            raise ValueError("path must name at least one log")
        self.names = names
        self.left_out: Counter[str] = Counter()
        self.column = "file"
        whole = [
            f"table {i + 1}" if isinstance(source, pd.DataFrame) else str(source)
            for i, source in enumerate(self.sources)
        ]
        short = [Path(label).name for label in whole]
        self.labels = short if len(set(short)) == len(short) else whole
        for label, times in Counter(self.labels).items():
            if times > 1:
                raise ValueError(f"{label} is given more than once")

    def logs(self) -> Table:
        tables = [self._read(source) for source in self.sources]
        if any("file" in table for table in tables):
            self.column = "log_file"
        if len(tables) > 1 and not any("subject" in table for table in tables):
            tables = self._labelled(tables, "subject")  # a file for each participant
        for table in tables:
            require(table, "subject")
            require(table, "outcome", "sample_size", "sequence")
            for role in ("problem", "option", "outcome"):
                if any(role in other for other in tables):
                    require(table, role)
        table = stack(self._labelled(tables, self.column))
        subjects = table["subject"]
        summary = subjects.among(text for text in subjects.labels if plain(text) in _SUMMARIES)
        table = _without(table, summary, "a total or an average", self.left_out)
        if "outcome" not in self.names.stated and trials.outcome_is_payment(table):
            columns = dict(table.columns)
            paid = columns.pop("outcome")
            name = "outcome_" if paid.header == "outcome" else paid.header
            table = replace(table, columns=columns | {name: paid})
        return _identified(table)

    def beside(self, argument: str, given: Sources) -> Table:
        sources = _as_list(given)
        if len(sources) not in (1, len(self.sources)):
            raise ValueError(
                f"{argument} must be one table, or one for each of the {len(self.sources)} logs, "
                f"not {len(sources)}"
            )
        tables = [self._read(source, argument == "problems") for source in sources]
        if argument == "choices":
            for table in tables:
                require(table, "subject")
                require(table, "choice")
        return _identified(stack(self._labelled(tables, self.column)))

    def _read(self, source: Source, problems: bool = False) -> Table:
        return self.names.apply(read_table(source, self.names.known, self.left_out), problems)

    def _labelled(self, tables: list[Table], name: str) -> list[Table]:
        if len(tables) == 1:
            return tables
        return [
            table.adding({name: Column.constant(name, label, len(table))})
            for table, label in zip(tables, self.labels, strict=True)
        ]


def _as_list(given: Any) -> list[Source]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _spelling(options: Sequence[object] | None) -> list[str] | None:
    if options is None:
        return None
    labels = [str(label).strip() for label in options]
    if isinstance(options, str) or not 2 <= len({x.casefold() for x in labels}) == len(labels):
        raise ValueError(f"options must list two or more different names, not {options!r}")
    return labels


def _identified(table: Table) -> Table:
    for role in ("subject", "problem"):
        if role in table:
            column = table[role]
            blank = column.among(MISSING)
            if np.isnan(column.numbers()[~blank]).any():  # among words, NA may be initials
                blank = column.among([""])
            table.refuse(blank, role, f"a {role}")
    return table


def _split(
    table: Table, person: list[str], blocks: list[str], files: _Files
) -> tuple[Table, Table | None, Ints | None, list[str]]:
    """A row for each trial; a row for each draw, and its trial; and the key of a trial."""
    if "outcome" not in table:
        if "sample_size" in table:
            blank = table["sample_size"].among(MISSING)
            table = _without(table, blank, "no sample size", files.left_out)
        key = [*person, *blocks, *(role for role in ("problem", "trial") if role in table)]
        return table, None, None, key
    drawn = ~table["outcome"].among(MISSING)
    if "option" in table:
        opened = ~table["option"].among(trials.NO_CHOICE)
        table.refuse(opened & ~drawn, "outcome", "the outcome of the draw")
        table.refuse(drawn & ~opened, "option", "the option that was drawn")
    idle = ~drawn & (table["choice"].among(trials.NO_CHOICE) if "choice" in table else True)
    table, drawn = _without(table, idle, "no draw and no choice", files.left_out), drawn[~idle]
    table, key, trial, order = trials.group_draws(table, drawn, person, blocks, files.names)
    heads = trials.summarise(table, trial)
    order = order[drawn[order]]
    kept = {role: table[role] for role in ("option", "outcome") if role in table}
    return heads, replace(table, columns=kept).take(order), trial[order], key


def _without(table: Table, dropped: Any, reason: str, left_out: Counter[str]) -> Table:
    if dropped.all():
        raise ValueError(f"{table.name}: every row has {reason}")
    left_out[reason] += int(dropped.sum())
    return table.take(~dropped) if dropped.any() else table


def _sample_sizes(heads: Table, trial: Ints | None) -> Ints | None:
    if trial is not None:
        sizes = np.bincount(trial, minlength=len(heads))
        if "sample_size" in heads and plain(heads["sample_size"].header) != "n":
            stated = heads.numbers("sample_size", False)
            wrong = ~np.isnan(stated) & (stated != sizes)
            heads.refuse(wrong, "sample_size", f"the {sizes[wrong.argmax()]} draws of this trial")
        return sizes
    if "sample_size" not in heads:
        return None
    stated = heads.numbers("sample_size")
    wrong = (stated < 0) | (stated % 1 != 0) | (stated > 2**53)
    heads.refuse(wrong, "sample_size", "a whole number of draws")
    return stated.astype(np.int64)


def _studies_of_several(heads: Table, person: list[str]) -> list[str]:
    """A file that holds one participant is no study: its problems are everyone's."""
    studies = person[:-1]
    return studies if count(heads.groups(studies)) < count(heads.groups(person)) else []


def _draws(trial: Ints | None, option: Ints | int, outcome: Any) -> pd.DataFrame:
    frame = pd.DataFrame({"trial": trial, "option": option, "outcome": outcome})
    return frame.astype({"trial": np.int64, "option": np.int64, "outcome": float})


def _check_limits(
    heads: Table, sizes: Ints, choice: Ints | None, tasks: Sequence[Task], task: Ints
) -> None:
    # The entry after the last serves trials without a task.
    horizon = np.array([*(np.inf if t.horizon is None else t.horizon for t in tasks), np.inf])[task]
    if (over := sizes > horizon).any():
        row = int(over.argmax())
        message = f"the trial has {sizes[row]} draws, but the horizon is {horizon[row]:g}"
        heads.fail(row, "sample_size" if "sample_size" in heads else "subject", message)
    if choice is not None:
        most = np.array([*(max(t.options, 2) for t in tasks), np.inf])[task]
        heads.refuse(choice >= most, "choice", "one of the problem's options")


def _frame(
    heads: Table, sizes: Ints, choice: Ints | None, task: Ints, identifiers: set[str]
) -> pd.DataFrame:
    choice = np.full(len(heads), -1) if choice is None else choice
    frame = {
        "subject": heads["subject"].values(True),
        "problem": heads["problem"].values(True) if "problem" in heads else np.maximum(task, 0) + 1,
        "sample_size": sizes.astype(np.int64),
        "choice": pd.arrays.IntegerArray(choice.astype(np.int64), choice < 0),
        "task": task.astype(np.int64),
    }
    for name, column in heads.columns.items():
        if name == "task" or name not in frame:
            label = column.header if name in ("probability", "draw", "option") else name
            values = column.values(name in identifiers or name == "sequence")
            frame[f"{label}_" if label in frame else label] = values
    return pd.DataFrame(frame)
