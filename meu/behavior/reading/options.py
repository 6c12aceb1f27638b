"""Options and choices, however they are spelt, as numbers from 0."""

import re
from collections.abc import Sequence

import numpy as np

from meu.behavior.reading.table import Column, Ints, Table
from meu.behavior.reading.trials import NO_CHOICE

_SPELLINGS = (("left", "right"), ("l", "r"), tuple("abcdefgh"))
_ADVICE = "list the options in order with options=[FIRST, SECOND] (--options FIRST,SECOND)"


def _word(label: str) -> str:
    word = re.sub(r"^(option|deck|urn)[ _]?(?=\w$)", "", label.casefold())
    return re.sub(r"(?<=\d)[.,]0+$", "", word)


def _words(column: Column) -> set[str]:
    return {_word(label) for label in column.used() if label not in NO_CHOICE}


def encode(table: Table, name: str, spelling: Sequence[str], advice: str = "") -> Ints:
    """Each cell's place in `spelling`, or -1 where there is none yet."""
    places = {_word(label): i for i, label in enumerate(spelling)}
    column = table[name]
    known = [places.get(_word(text), -1 if text in NO_CHOICE else -2) for text in column.labels]
    numbers = np.array(known)[column.codes]
    table.refuse(numbers == -2, name, f"one of {', '.join(spelling)}{advice}")
    return numbers


def number_options(
    tables: dict[str, Table], options: Sequence[str] | None, most: int | None
) -> dict[str, Ints]:
    """Number the "option" and "choice" of these tables. The problems have `most` options."""
    if options is not None:
        return {name: encode(table, name, options) for name, table in tables.items()}
    words = {name: _words(table[name]) for name, table in tables.items()}
    digits = {name: {int(w) for w in found if w.isdecimal()} for name, found in words.items()}
    drawn, every = digits.get("option", set()), set().union(*digits.values())
    apart = sorted(map(sorted, digits.values())) == [[0, 1], [1, 2]] and most in (None, 1, 2)
    numbered = {}
    for name, table in tables.items():
        spelling = max(_SPELLINGS, key=lambda known: len(words[name].intersection(known)))
        if not digits[name] or table[name].among(_spelt(table[name], spelling)).mean() > 0.5:
            spelling = spelling[: max(most or len(spelling), 2)]
            if not words[name].intersection(spelling):
                spelling = ("A", "B")
        else:
            first = min(digits[name]) if apart else int(0 not in (drawn - {0} and drawn or every))
            if drawn == {1} and 0 in every:
                first = 0
            if every == {1} and most != 1:
                row = int(np.argmax(~table[name].among(NO_CHOICE)))
                table.fail(row, name, f"1 could be the first option or the second; {_ADVICE}")
            size = most or _consecutive(every if name == "option" or not drawn else drawn, first)
            spelling = tuple(str(first + i) for i in range(max(size, 2)))
        numbered[name] = encode(table, name, spelling, f" (or {_ADVICE})")
    return numbered


def _spelt(column: Column, spelling: Sequence[str]) -> list[str]:
    return [label for label in column.labels if _word(label) in spelling]


def _consecutive(numbers: set[int], first: int) -> int:
    size = 0
    while first + size in numbers:
        size += 1
    return size
