"""Tables that have a column for each trial, or for each draw."""

import re
from dataclasses import replace

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import Names, how_to_name, numbered, plain
from meu.behavior.reading.table import MISSING, Column, Table, join_columns

Families = dict[str, dict[str, str]]  # the columns of each stem, by their numbers


class WideTrials(Layout):
    """A row for each person, and columns such as dtd_1, choice_1, dtd_2, choice_2."""

    name = "a column for each trial"

    def tidy(self, table: Table, context: Context) -> Table | None:
        names, families = context.names, _families(table, context.names)
        stem = names.first(families, "sample_size") or names.first(families, "sequence")
        if stem is None:
            return None
        stated = any(plain(stem) == plain(name) for pair in names.pairs for name in pair)
        single = names.first(table.columns, "sample_size")
        if single and any(single in pair for pair in names.pairs):
            return None
        if not stated and any(names.first(table.columns, x) for x in ("trial", "problem", "draw")):
            return None  # the numbers may well be those of options
        if single and not stated:
            raise ValueError(
                f"{table.name}: either {single!r} or {', '.join(families[stem].values())} could "
                f"hold the sample sizes. Name {single!r} or '{stem}_*' with "
                f"{how_to_name('sample_size')}"
            )
        context.rows_are_trials = True
        others = [
            repr(name)
            for name in table.columns
            if name not in families[stem].values() and _has_word(name, stem)
        ]
        if others:
            context.notes.append(f"not read as trials: {', '.join(others)}")
        return _melt(table, families, list(families[stem]), "trial")


class WideDraws(Layout):
    """A row for each trial, and columns such as option_1, outcome_1, option_2, outcome_2."""

    name = "a column for each draw"

    def tidy(self, table: Table, context: Context) -> Table | None:
        names, families = context.names, _families(table, context.names)
        stem = names.first(families, "outcome")
        if stem is None or context.rows_are_trials or names.first(table.columns, "sequence"):
            return None
        size = names.first(table.columns, "sample_size")
        if "*" not in stem and "bead" not in plain(stem) and not context.one_option:
            # outcome1 and outcome2 are more often what a problem pays.
            other = names.first(table.columns, "outcome") or names.first(families, "probability")
            keyed = any(names.first(table.columns, role) for role in ("trial", "problem"))
            if size or other or not (keyed or names.first(families, "option")):
                return None
        numbers = list(families[stem])
        place = np.tile(np.arange(len(numbers)), len(table))
        melted = _melt(table, families, numbers, "draw")
        seen = ~melted[stem].among(MISSING)
        if size:
            seen &= place < melted.numbers(size)
        melted = melted.adding({stem: melted[stem].only(seen)})
        if option := names.first(melted.columns, "option"):
            seen |= ~melted[option].among(MISSING) & (not size)
        return melted.take(seen | (place == 0))  # a trial without draws keeps a row


def _families(table: Table, names: Names) -> Families:
    families: Families = {}
    spellings: dict[str, str] = {}
    for name in table.columns:
        patterns = [
            (p, match[1]) for p, regex in names.patterns if (match := regex.fullmatch(name))
        ]
        for stem, number in patterns or numbered(name):
            members = families.setdefault(spellings.setdefault(plain(stem), stem), {})
            if members.setdefault(number, name) != name and names.known(name):
                raise ValueError(
                    f"{table.name}: the columns {table[members[number]].header!r} and "
                    f"{table[name].header!r} have one number; rename one"
                )
    return {
        stem: dict(sorted(members.items(), key=lambda item: _natural(item[0])))
        for stem, members in families.items()
    }


def _has_word(name: str, stem: str) -> bool:
    return plain(stem) in re.split(r"[\W\d_]+", name.casefold())


def _natural(text: str) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", text)]


def _melt(table: Table, families: Families, numbers: list[str], counter: str) -> Table:
    """A row for each number. Families with other numbers, such as a questionnaire's, stay put."""
    rows = np.repeat(np.arange(len(table)), len(numbers))
    place = np.tile(np.arange(len(numbers)), len(table))
    moved = {
        stem: members
        for stem, members in families.items()
        if members.keys() == set(numbers) or "*" in stem or plain(stem) in ("choice", "decision")
    }
    gone = {name for members in moved.values() for name in members.values()}
    taken = {plain(name) for name in (*moved, counter)}
    columns = {}
    for name, column in table.columns.items():
        if name not in gone:
            header = f"{name}_of_row" if plain(name) in taken else name
            columns[header] = replace(column.take(rows), header=header)
    for stem, members in moved.items():
        blank = replace(table[next(iter(members.values()))], given=None).only(False)
        parts = [table[members[number]] if number in members else blank for number in numbers]
        joined = join_columns(parts).take(place * len(table) + rows)
        header = stem if "*" in stem else f"{stem}_*"
        columns[stem] = replace(joined, header=header)
    if counter == "draw":
        numbers = [str(i + 1) for i in range(len(numbers))]
    if any(plain(stem) == counter for stem in moved):
        counter += "_no"
    columns[counter] = Column(counter, place, numbers)
    return Table(columns, table.places, table.sources[rows], table.lines[rows])
