"""Final choices that come in a table of their own."""

import unicodedata
from dataclasses import replace

import numpy as np

from meu.behavior.reading.keys import shared_groups, spelt_like
from meu.behavior.reading.table import Column, Table, count, join_columns, repeat, stack
from meu.behavior.reading.trials import NO_CHOICE, refuse_repeat


def add_choices(heads: Table, choices: Table, key: list[str]) -> Table:
    """Choices from their own table. One that matches no draws adds a trial at the end."""
    shared = [name for name in key if name in choices]
    choices = spelt_like(choices, heads, shared)
    ours, theirs = shared_groups(heads, choices, shared)
    if twice := repeat(theirs):
        refuse_repeat(choices, *twice, "choice", shared)
    if twice := repeat(ours):
        lacking = [heads[name].header for name in key if name not in shared]
        raise ValueError(
            f"{choices.name}: {heads.describe(twice[0], shared)} has more than one trial; "
            f"the choices need a column that tells them apart ({', '.join(lacking) or 'trial'})"
        )
    match = np.full(max(count(ours), count(theirs)), -1)
    match[theirs] = np.arange(len(choices))
    rows = match[ours]
    alone = theirs >= count(ours)
    if alone.all():
        choices.fail(0, "subject", f"no trial has {choices.describe(0, shared)}, or any below it")
    for name in shared:  # a spoilt cell would part a choice from its draws
        if np.isfinite(heads[name].numbers()).all():
            spoilt = alone & ~np.isfinite(choices[name].numbers())
            choices.refuse(spoilt, name, f"a number, as in {heads.name}")
    _check_spelt_alike(heads.take(rows < 0), choices.take(alone), shared)
    added = {}
    for name, column in choices.columns.items():
        if name == "choice" or name not in heads:
            codes = np.where(rows < 0, len(column.labels), column.codes[rows].astype(int))
            added[name] = Column.of(column.header, codes, [*column.labels, ""], column.decimal)
    if "choice" in heads:
        own, new = heads["choice"], added["choice"]
        pair = join_columns([own, new])
        first, second = np.split(pair.codes, 2)
        clash = (first != second) & ~own.among(NO_CHOICE) & ~new.among(NO_CHOICE)
        heads.refuse(clash, "choice", f"the same choice as in {choices.name}")
        added["choice"] = replace(pair, codes=np.where(new.among(NO_CHOICE), first, second))
    heads = heads.adding(added)
    alone &= ~choices["choice"].among(NO_CHOICE)
    return stack([heads, choices.take(alone)]) if alone.any() else heads


def _check_spelt_alike(undecided: Table, undrawn: Table, key: list[str]) -> None:
    """Draws by "007" and a choice by "7" are more likely one trial than two halves."""

    def loosely(table: Table, row: int) -> tuple[str, ...]:
        texts = (unicodedata.normalize("NFKC", table[name].text(row)) for name in key)
        return tuple(text.casefold().removesuffix(".0").lstrip("0") for text in texts)

    waiting = {loosely(undecided, row): row for row in range(len(undecided))}
    for row in range(len(undrawn)):
        if (other := waiting.get(loosely(undrawn, row))) is not None:
            written = f"{undecided.describe(other, key)} at {undecided.place(other)}"
            undrawn.fail(row, "subject", f"{undrawn.describe(row, key)} is written {written}")
