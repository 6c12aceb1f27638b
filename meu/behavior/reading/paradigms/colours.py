"""Each trial's two colours, and its beads and choice as 0 or 1."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from meu.behavior.reading.options import encode
from meu.behavior.reading.table import Ints, Table
from meu.behavior.reading.trials import NO_CHOICE
from meu.behavior.tasks.colours import UNNAMED, Pair

_JARS = (
    " (or, if these are jars, their colours in jars={JAR: COLOUR, JAR: COLOUR} or "
    "--jars JAR=COLOUR,JAR=COLOUR)"
)


def with_jars(heads: Table, jars: Mapping[str, str]) -> Table:
    """The choices as colours."""
    if "choice" not in heads:
        raise ValueError(f"{heads.name}: jars is given, but no column holds the choice")
    place = encode(heads, "choice", list(jars), ", the keys of jars")
    column = heads["choice"]
    return heads.adding({"choice": column.of(column.header, place + 1, ["", *jars.values()])})


def find_colours(heads: Table, beads: Table | None, trial: Ints | None) -> list[Pair]:
    """In alphabetical order. With more than two in the log, each trial may have its own."""
    seen = _tally(beads, "outcome")
    if len(seen) > 2 and beads is not None and trial is not None:
        own = _own_colours(heads, beads, trial, seen)
        if own is not None:
            return own
    if len(seen) < 2:
        spelt = {colour.casefold() for colour in seen}
        chosen = _tally(heads, "choice")
        seen.update({text: 1 for text, _ in chosen.most_common() if text.casefold() not in spelt})
    if set(seen) <= set(UNNAMED):
        return [UNNAMED] * len(heads)
    return [_pair([colour for colour, _ in seen.most_common(2)])] * len(heads)


def _pair(colours: Sequence[str]) -> Pair:
    first, second, *_ = *sorted(colours, key=str.casefold), "other"
    return first, second


def _tally(table: Table | None, name: str) -> Counter[str]:
    seen: Counter[str] = Counter()
    if table is not None and name in table:
        column = table[name]
        spelt = {label.casefold(): label for label in column.labels[::-1]}
        for label, times in zip(column.labels, np.bincount(column.codes), strict=False):
            if times and label not in NO_CHOICE:
                seen[spelt[label.casefold()]] += int(times)
    return seen


def _own_colours(heads: Table, beads: Table, trial: Ints, seen: Counter[str]) -> list[Pair] | None:
    """None where a third colour is more likely a slip."""
    spelt = {colour.casefold(): colour for colour in seen}
    shown: list[set[str]] = [set() for _ in range(len(heads))]
    labels = beads["outcome"].labels
    for row, code in set(zip(trial.tolist(), beads["outcome"].codes.tolist(), strict=True)):
        shown[row].add(spelt.get(labels[code].casefold(), labels[code]))
    if max(map(len, shown)) > 2:
        return None
    for row, colours in enumerate(shown):
        if len(colours) < 2 and "choice" in heads:
            chosen = heads["choice"].text(row).casefold()
            if chosen in spelt:
                colours.add(spelt[chosen])
    pairs = sorted({_pair(list(colours)) for colours in shown if len(colours) == 2})
    uses = Counter(colour for pair in pairs for colour in pair)
    if any(seen[a] == 1 and uses[b] > 1 for pair in pairs for a, b in (pair, pair[::-1])):
        return None
    if len(pairs) == 1 and any(seen[colour] == 1 for colour in seen if colour not in uses):
        return None
    found = []
    for colours in shown:
        fitting = [pair for pair in pairs if colours <= set(pair)]
        found.append(fitting[0] if len(fitting) == 1 else _pair(list(colours) or ["any"]))
    return found


def number_colours(table: Table, name: str, pairs: Sequence[Pair], pair: Ints) -> Ints:
    """Each cell's place in its row's entry of `pairs`."""
    numbers = np.empty(len(table), int)
    for i, colours in enumerate(pairs):
        rows = np.flatnonzero(pair == i)
        part = table.take(rows)
        part = part.adding({name: part[name].rewritten(partial(_spelt, colours=colours))})
        numbers[rows] = encode(part, name, colours, _JARS * (name == "choice"))
    return numbers


def _spelt(text: str, colours: Pair) -> str:
    """A colour may be written in full in one column, and by its initial in another."""
    initials = {colour[:1].casefold(): colour for colour in colours}
    if len(initials) < 2 or text in NO_CHOICE or not text.isalpha():
        return text
    colour = initials.get(text[0].casefold(), text)
    return colour if 1 in (len(text), len(colour)) else text
