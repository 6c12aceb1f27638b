"""Beads, written as a sequence for each trial or as a row for each bead."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meu.behavior.reading.names import plain
from meu.behavior.reading.options import encode
from meu.behavior.reading.table import MISSING, Column, Ints, Table
from meu.behavior.reading.trials import NO_CHOICE


def _beads(sequence: str) -> list[str]:
    words = [] if sequence in MISSING else re.findall(r"[^\W_]+", sequence)
    whole = len(words) != 1 or len(set(words[0].casefold())) > 3
    return words if whole else list(words[0])


def looks_like_beads(table: Table) -> bool:
    roles = [role for role in ("outcome", "sample_size", "sequence") if role in table]
    if any("bead" in plain(table[role].header) for role in roles):
        return True
    if "sequence" not in table or "outcome" in table:
        return False
    sequences = [_beads(text.casefold()) for text in table["sequence"].used()]
    seen = Counter(bead for sequence in sequences for bead in sequence)
    two = sum(times for _, times in seen.most_common(2))
    return max(map(len, sequences)) > 2 and two > 0.9 * seen.total()


def unroll(heads: Table, sizes: Ints | None) -> tuple[Table, Ints]:
    """A row for each bead that was seen, and its trial."""
    column = heads["sequence"]
    sequences = [_beads(label) for label in column.labels]
    lengths = np.array([len(sequence) for sequence in sequences])[column.codes]
    sizes = lengths if sizes is None else sizes
    heads.refuse(sizes > lengths, "sequence", "at least as many beads as were seen")
    seen = [
        bead
        for code, size in zip(column.codes.tolist(), sizes.tolist(), strict=True)
        for bead in sequences[code][:size]
    ]
    trial = np.repeat(np.arange(len(heads)), sizes)
    outcome = Column.of(column.header, np.arange(len(seen)), seen)
    return replace(heads, columns={}).take(trial).adding({"outcome": outcome}), trial


def find_colours(heads: Table, draws: Table | None, stated: Sequence[str]) -> tuple[str, str]:
    """The two commonest colours, in alphabetical order, unless the `stated` ones are the log's."""
    seen: Counter[str] = Counter()
    for table, name in ((draws, "outcome"), (heads, "choice")):
        if table is not None and name in table and len(seen) < 2:
            column = table[name]
            spelt = {label.casefold(): label for label in column.labels[::-1]}
            for label, times in zip(column.labels, np.bincount(column.codes), strict=False):
                if times and label not in NO_CHOICE:
                    seen[spelt[label.casefold()]] += int(times)
    if tuple(stated) != ("0", "1") or set(seen) <= {"0", "1"}:
        return stated[0], stated[1]
    first, second, *_ = (
        *sorted((colour for colour, _ in seen.most_common(2)), key=str.casefold),
        "other",
    )
    return first, second


def number_colours(table: Table, name: str, colours: tuple[str, str]) -> Ints:
    """A colour may be written in full in one column, and by its initial in another."""
    initials = {colour[:1].casefold(): colour for colour in colours}
    column = table[name]
    if len(initials) == 2:
        labels = [
            colour
            if text not in NO_CHOICE
            and text.isalpha()
            and 1 in (len(text), len(colour := initials.get(text[0].casefold(), text)))
            else text
            for text in column.labels
        ]
        table = table.adding({name: Column.of(column.header, column.codes, labels)})
    return encode(table, name, colours)
