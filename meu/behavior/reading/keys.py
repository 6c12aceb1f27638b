"""Matching the rows of two tables by their keys."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from meu.behavior.reading.table import Column, Ints, Table, combine, join_columns

_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")  # three zeros may follow a thousands mark


def _by_bare_spelling(keys: Iterable[str]) -> dict[str, str]:
    """Without the keys that only a final ".0" tells apart."""
    bare = {key: match[1] if (match := _WHOLE.fullmatch(key)) else key for key in keys}
    times = Counter(bare.values())
    return {short: key for key, short in bare.items() if times[short] == 1}


def respellings(keys: Iterable[str], models: Iterable[str]) -> dict[str, str]:
    """A spreadsheet saves 1.0 as 1. They are one key, unless either side has both."""
    theirs = _by_bare_spelling(models)
    return {key: theirs[short] for short, key in _by_bare_spelling(keys).items() if short in theirs}


def spelt_like(table: Table, model: Table, names: Sequence[str]) -> Table:
    """The table with these columns' keys as `model` spells them."""
    for name in names:
        column = table[name]
        new = respellings(column.used(), model[name].used())
        labels = [new.get(label, label) for label in column.labels]
        if labels != column.labels:
            table = table.adding(
                {name: Column.of(column.header, column.codes, labels, column.decimal)}
            )
    return table


def shared_groups(left: Table, right: Table, names: Sequence[str]) -> tuple[Ints, Ints]:
    """`groups` of both tables, in one numbering."""
    joint = combine(*(join_columns([left[name], right[name]]).codes for name in names))
    return joint[: len(left)], joint[len(left) :]
