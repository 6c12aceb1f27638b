"""A trial's beads, written in one cell."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from meu.behavior.reading.table import MISSING, Column, Ints, Table

_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+?\d+")
_EXACT_DIGITS = 15


def beads_of(sequence: str) -> list[str]:
    words = [] if sequence in MISSING else re.findall(r"[^\W_]+", sequence)
    letters = len(set("".join(words).casefold()))
    # One word of three letters is a sequence with a slip. Several may be groups, as in RRB RBR.
    spelt_out = letters <= (3 if len(words) == 1 and words[0].casefold() != "red" else 2)
    return list("".join(words)) if spelt_out else words


def lengths(heads: Table) -> Ints:
    column = heads["sequence"]
    return np.array([len(beads_of(label)) for label in column.labels])[column.codes]


def unroll(heads: Table, sizes: Ints) -> tuple[Table, Ints]:
    """A row for each of the first `sizes` beads, and its trial."""
    column = heads["sequence"]
    sequences = [beads_of(label) for label in column.labels]
    heads.refuse(sizes > lengths(heads), "sequence", "at least as many beads as were seen")
    seen = [
        bead
        for code, size in zip(column.codes.tolist(), sizes.tolist(), strict=True)
        for bead in sequences[code][:size]
    ]
    trial = np.repeat(np.arange(len(heads)), sizes)
    outcome = Column.of(column.header, np.arange(len(seen)), seen)
    return replace(heads, columns={}).take(trial).adding({"outcome": outcome}), trial


def check_not_numbers(heads: Table, sizes: Ints | None, horizon: int | None) -> None:
    """pandas and spreadsheets take 0010 for the number 10, and round a long one."""
    column, length = heads["sequence"], lengths(heads)
    texts = [text for text in column.used() if text not in MISSING]
    typed = column.given is not None and pd.api.types.is_numeric_dtype(column.given)
    floats = typed and pd.api.types.is_float_dtype(column.given)
    lost = column.among(filter(_ROUNDED.fullmatch, texts)) | floats & (length > _EXACT_DIGITS)
    binary = all(re.fullmatch(r"0|1[01]*", text) for text in texts)  # and none has kept a zero
    if binary and not lost.any() and texts:
        full = max(int(length.max()), horizon or 0)
        if sizes is None:  # each is as long as its trial, and it is odd if none starts with 0
            lost = (length > 0) & (typed or len(texts) >= 8) & (length != horizon)
        elif (length != sizes).any():
            lost = (length > 0) & ((length < full) | (typed and horizon is None))
    if lost.any():
        row = int(np.argmin(np.where(lost, length, np.inf)))
        heads.fail(
            row,
            "sequence",
            f"{column.text(row)} seems to have been stored as a number, which loses a sequence's "
            "leading zeros and rounds a long one. Give read_log the original file, or keep the "
            f"column as text (dtype={{{column.header!r}: str}} in pandas), or write spaces between "
            "the beads",
        )
