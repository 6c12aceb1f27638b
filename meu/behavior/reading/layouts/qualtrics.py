"""Exports from Qualtrics."""

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import plain
from meu.behavior.reading.table import Table

_LABELLED = ("responseid", "startdate", "enddate", "recordeddate")
_TESTS = ("Survey Preview", "Survey Test", "preview", "test")


class Qualtrics(Layout):
    """Below the header come the questions' texts, and then a row of import codes."""

    name = "Qualtrics"

    def tidy(self, table: Table, context: Context) -> Table | None:
        headers = 0
        for name, column in table.columns.items():
            if plain(name) in _LABELLED and plain(column.text(0)) == plain(name):
                headers = max(headers, 1)
            for row in range(min(len(table), 2)):
                if column.text(row).startswith('{"ImportId"'):
                    headers = max(headers, row + 1)
        if not headers:
            return None
        if headers == len(table):
            raise ValueError(f"{table.name}: there are no rows of data")
        table = table.take(np.arange(headers, len(table)))
        for name in ("Status", "DistributionChannel"):
            if name in table:
                table = context.without(table, table[name].among(_TESTS), "a preview of the survey")
        return table
