"""The files of a log, and those that go with them, as one table each."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from meu.behavior.reading import evidence, layouts, trials
from meu.behavior.reading.context import Context
from meu.behavior.reading.files import SeveralSheets, Source, read_table
from meu.behavior.reading.names import plain, require
from meu.behavior.reading.table import MISSING, Column, Table, stack

Sources = Source | Sequence[Source]

_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average", "median")
_CELL_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_BIDS_NAME = re.compile(r"sub-([A-Za-z0-9]+)(?:_ses-([A-Za-z0-9]+))?(?![A-Za-z0-9])")


class Files:
    def __init__(self, path: Sources, sheet: str | None, context: Context) -> None:
        self.sources = _as_list(path)
        if not self.sources:
            raise ValueError("path must name at least one log")
        self.sheet, self.context = sheet, context
        self.column = "file"  # that tells the files apart
        self.people: list[str] = []  # of each file, where no column names them
        whole = [
            f"table {i + 1}" if isinstance(source, pd.DataFrame) else str(source)
            for i, source in enumerate(self.sources)
        ]
        self.short = [Path(label).name for label in whole]
        self.labels = self.short if len(set(self.short)) == len(whole) else whole
        for label, times in Counter(self.labels).items():
            if times > 1:
                raise ValueError(f"{label} is given more than once")

    def logs(self) -> Table:
        context = self.context
        tables = [self._log(source) for source in self.sources]
        if any("file" in table for table in tables):
            self.column = "log_file"
        if not any("subject" in table for table in tables):
            tables = self._with_subjects(tables)
        for table in tables:
            require(table, "subject")
            for role in ("problem", "option", "outcome"):
                if any(role in other for other in tables):
                    require(table, role)
        table = stack(self._labelled(tables, self.column))
        subjects = table["subject"]
        summary = subjects.among(text for text in subjects.labels if plain(text) in _SUMMARIES)
        table = context.without(table, summary, "a total or an average")
        guessed = "outcome" in table and "outcome" not in context.names.stated
        if guessed and (context.rows_are_trials or trials.outcome_is_payment(table)):
            context.rows_are_trials = True
            return table.renaming("outcome", table.free_name("outcome"))
        return evidence.with_outcome(table, context)

    def beside(self, argument: str, given: object) -> Table:
        sources = _as_list(given)
        if len(sources) not in (1, len(self.sources)):
            raise ValueError(
                f"{argument} must be one table, or one for each of the {len(self.sources)} logs, "
                f"not {len(sources)}"
            )
        advice = "save it on its own, or give pandas.read_excel(path, sheet_name=NAME)"
        tables = [
            self.context.names.apply(self._read(source, None, advice), argument == "problems")
            for source in sources
        ]
        if argument == "choices":
            if "subject" in self.context.names.supplied:
                tables = [self._one_person(table, i, len(tables)) for i, table in enumerate(tables)]
            for table in tables:
                require(table, "subject")
                require(table, "choice")
        return identified(stack(self._labelled(tables, self.column)))

    def _read(self, source: Source, sheet: str | None, advice: str) -> Table:
        known, left_out = self.context.names.known, self.context.left_out
        try:
            # A choice is missing until its trial ends, so nothing shifts where it is the last.
            return read_table(source, known, left_out, sheet=sheet, optional_last="choice")
        except SeveralSheets as error:
            raise ValueError(f"{error}; {advice}") from None

    def _log(self, source: Source) -> Table:
        table = self._read(source, self.sheet, "name one with sheet=NAME (--sheet NAME)")
        table = layouts.tidy(table, self.context)
        self.context.names.check_all_used(table, "outcome", "sample_size", "sequence")
        if not any(role in table for role in ("outcome", "sample_size", "sequence")):
            table = evidence.with_outcome(table, self.context)
        require(table, "outcome", "sample_size", "sequence")
        if "subject" in table and table["subject"].among([""]).all():
            return table.renaming("subject", table.free_name("subject"))
        return table

    def _with_subjects(self, tables: list[Table]) -> list[Table]:
        """Each file is one person's. BIDS names them, and one may have several recordings."""
        named = [match for name in self.short if (match := _BIDS_NAME.match(name))]
        if len(named) == len(tables):
            self.column, self.people = "recording", [match[1] for match in named]
            tables = [
                table.adding({"session": Column.constant("session", match[2], len(table))})
                if match[2] and "session" not in table
                else table
                for table, match in zip(tables, named, strict=True)
            ]
        else:
            self.people = self.labels if len(tables) > 1 else ["1"]
            for table in tables:
                evidence.check_one_person(table, self.context)
        source = "none, so one person" if self.people == ["1"] and not named else "the file's name"
        self.context.names.supplied["subject"] = source
        return [self._one_person(table, i, len(tables)) for i, table in enumerate(tables)]

    def _one_person(self, table: Table, place: int, tables: int) -> Table:
        if "subject" in table or tables != len(self.people):
            return table
        return table.adding({"subject": Column.constant("subject", self.people[place], len(table))})

    def _labelled(self, tables: list[Table], name: str) -> list[Table]:
        if len(tables) == 1:
            return tables
        return [
            table.adding({name: Column.constant(name, label, len(table))})
            for table, label in zip(tables, self.labels, strict=True)
        ]


def _as_list(given: Any) -> list[Source]:
    return list(given) if isinstance(given, list | tuple) else [given]


def identified(table: Table) -> Table:
    """Refuse a row without its subject or problem."""
    for role in ("subject", "problem"):
        if role in table:
            column = table[role]
            blank = column.among(MISSING)
            if np.isnan(column.numbers()[~blank]).any():  # among words, NA may be initials
                blank = column.among([""])
            blank |= column.among(filter(_CELL_ERROR.fullmatch, column.labels))
            table.refuse(blank, role, f"a {role}")
    return table
