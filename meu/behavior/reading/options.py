"""Options and choices, however they are spelt, as numbers from 0."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from meu.behavior.reading.table import Column, Ints, Table, combine, firsts
from meu.behavior.reading.trials import NO_CHOICE

_SPELLINGS = (("left", "right"), ("l", "r"), tuple("abcdefgh"))
_ADVICE = "list the options in order with options=[FIRST, SECOND] (--options FIRST,SECOND)"


def _word(label: str) -> str:
    word = re.sub(r"^(option|deck|urn)[ _]?(?=\w$)", "", label.casefold())
    return re.sub(r"(?<=\d)[.,]0+$", "", word)


def _words(column: Column) -> set[str]:
    return {_word(label) for label in column.used() if label not in NO_CHOICE}


def spells_options(labels: Collection[str], options: Sequence[str] | None) -> bool:
    """Are these all names of options, in one usual or stated spelling?"""
    words = set(map(_word, labels))
    size = max(len(words), 2)
    numbers = [[str(first + i) for i in range(size)] for first in (0, 1)]
    usual = [*(known[:size] for known in _SPELLINGS), *numbers]
    return any(words <= set(map(_word, known)) for known in ([options] if options else usual))


def spelling_used(tables: dict[str, Table], numbers: dict[str, Ints]) -> list[str]:
    """What the log calls each option that it names, with "?" for those between."""
    names: dict[int, str] = {}
    for name, table in tables.items():
        found, rows = np.unique(numbers[name], return_index=True)
        for number, row in zip(found.tolist(), rows.tolist(), strict=True):
            names.setdefault(number, table[name].text(row))
    return [names.get(number, "?") for number in range(max(names, default=-1) + 1)]


def encode(table: Table, name: str, spelling: Sequence[str], advice: str = "") -> Ints:
    """Each cell's place in `spelling`, or -1 where there is none yet."""
    places = {_word(label): i for i, label in enumerate(spelling)}
    column = table[name]
    known = [places.get(_word(text), -1 if text in NO_CHOICE else -2) for text in column.labels]
    numbers = np.array(known)[column.codes]
    table.refuse(numbers == -2, name, f"one of {', '.join(spelling)}{advice}")
    return numbers


def number_by_name(
    table: Table, role: str, names: Sequence[Sequence[str]], task: Ints
) -> Ints | None:
    """Each cell's place among the names of its row's task, or None if the log does not use them."""
    column, found = table[role], []
    kind = combine(task + 1, column.codes)
    for row in firsts(kind).tolist():
        own = list(map(_word, names[task[row]])) if task[row] >= 0 else []
        word, is_blank = _word(column.text(row)), column.text(row) in NO_CHOICE
        found.append(own.index(word) if word in own else -1 if is_blank else -2)
    places = np.array(found, np.int64)[kind]
    if (places > -2).all():
        return places
    # A name that is also a usual spelling may have matched by chance.
    named = column.take(places >= 0).used()
    if any(len(word) > 1 and not spells_options([word], None) for word in named):
        place = task[places.argmin()]
        expected = f"one of {', '.join(names[place])}" if place >= 0 else "a known problem's option"
        table.refuse(places == -2, role, expected)
    return None


def number_options(
    tables: dict[str, Table],
    options: Sequence[str] | None,
    most: int | None,
    drawn_from: int | None = None,
) -> dict[str, Ints]:
    """Number the "option" and "choice" of these tables. The problems have `most` choices."""
    if options is not None:
        return {name: encode(table, name, options) for name, table in tables.items()}
    return {
        name: encode(table, name, _spelling(tables, name, most, drawn_from), f" (or {_ADVICE})")
        for name, table in tables.items()
    }


def _spelling(
    tables: dict[str, Table], name: str, most: int | None, drawn_from: int | None
) -> Sequence[str]:
    column = tables[name][name]
    words = _words(column)
    letters = max(_SPELLINGS, key=lambda known: len(words.intersection(known)))
    digits = {
        role: {int(word) for word in _words(table[role]) if word.isdecimal()}
        for role, table in tables.items()
    }
    lettered = column.among(text for text in column.labels if _word(text) in letters)
    if not digits[name] or lettered.mean() > 0.5:
        return letters[: max(most or len(letters), 2)] if lettered.any() else ("A", "B")
    every = set().union(*digits.values())
    if every == {1} and (drawn_from, name) != (1, "option"):
        row = int(np.argmax(~column.among(NO_CHOICE)))
        tables[name].fail(row, name, f"1 could be the first option or the second; {_ADVICE}")
    # The options drawn set the numbering, unless each column plainly has its own.
    drawn = digits.get("option", set())
    model = drawn if len(drawn) > 1 else every
    if sorted(map(sorted, digits.values())) == [[0, 1], [1, 2]] and (most or 2) == 2:
        model = digits[name]
    first = int(0 not in model)
    size = most or _consecutive(model, first)
    return [str(first + i) for i in range(max(size, 2))]


def _consecutive(numbers: set[int], first: int) -> int:
    size = 0
    while first + size in numbers:
        size += 1
    return size
