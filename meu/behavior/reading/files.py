"""Text files, workbooks and DataFrames, as tables."""

import csv
import gzip
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from meu._support.spreadsheet import from_cell
from meu.behavior.reading.table import Column, Ints, Table

Source = str | os.PathLike[str] | pd.DataFrame
Known = Callable[[str], bool]

_LINES_SEARCHED = 100
_SPACES = r"\s+"
_SEPARATORS = (",", "\t", ";", "|", _SPACES)


def read_table(source: Source, known: Known, left_out: Counter[str]) -> Table:
    """The header is the line near the top that has the most `known` names."""
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index() if _index_is_data(source) else source
        columns = [_column(str(name), frame.iloc[:, i]) for i, name in enumerate(frame.columns)]
        return _table(columns, "the DataFrame, row", np.arange(len(frame)), left_out)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a path or a DataFrame, not {type(source).__name__}")
    path = Path(source).expanduser()
    try:
        read = _workbook if path.suffix.lower() in (".xlsx", ".xlsm", ".xls") else _text
        columns, lines = read(path, known)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"{path}: cannot read the file: {reason}") from None
    return _table(columns, f"{path}, line", lines, left_out)


def _index_is_data(frame: pd.DataFrame) -> bool:
    return all(name is not None and name not in frame.columns for name in frame.index.names)


def _as_text(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _column(header: str, cells: "pd.Series[Any]", typed: bool = True) -> Column:
    try:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(cells.map(str))
    texts = map(_as_text, distinct.to_numpy())
    return Column.of(header.strip(), codes, texts, given=distinct if typed else None)


def _table(columns: Sequence[Column], place: str, lines: Ints, left_out: Counter[str]) -> Table:
    """Without unnamed columns, empty rows and repeats of the header."""
    named: dict[str, Column] = {}
    for column in columns:
        if column.header and not re.fullmatch(r"Unnamed: \d+", column.header):
            name = column.header
            while name in named:
                name += "_"
            named[name] = column
    table = Table(named, [place], np.zeros(len(lines), int), lines)
    empty, header = np.ones(len(lines), bool), np.ones(len(lines), bool)
    for column in named.values():
        if empty.any():
            empty &= column.among([""])
        if header.any():
            header &= column.among([column.header, "\ufeff" + column.header])
    if (empty | header).all():
        raise ValueError(f"{table.name}: there are no rows of data")
    left_out["repeated header"] += int(header.sum())
    return table.take(~(empty | header)) if (empty | header).any() else table


def _likeness(cells: Sequence[str], known: Known) -> int:
    return sum(map(known, {cell.strip() for cell in cells}))


def _workbook(path: Path, known: Known) -> tuple[list[Column], Ints]:
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    except ImportError as error:
        raise ValueError(f"{path}: {error} Or save the sheet as CSV.") from None
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path}: not an Excel workbook: {error}") from None
    headers = {}
    for name, sheet in sheets.items():
        top = sheet.head(_LINES_SEARCHED).to_numpy()
        if scores := [_likeness(list(map(str, row)), known) for row in top]:
            headers[name] = (max(scores), scores.index(max(scores)))
    if not headers:
        raise ValueError(f"{path}: there are no rows of data")
    most = max(score for score, _ in headers.values())
    best = [name for name, (score, _) in headers.items() if score == most]
    if len(best) > 1:
        raise ValueError(f"{path}: any of the sheets {best} could be meant; save each on its own")
    sheet, at = sheets[best[0]], headers[best[0]][1]
    columns = [
        _column(_as_text(name), sheet.iloc[at + 1 :, i], typed=False)
        for i, name in enumerate(sheet.iloc[at])
    ]
    return columns, np.arange(at + 1, len(sheet)) + 1


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        line, separator = line.replace("\t", " ").strip(), " "
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _text(path: Path, known: Known) -> tuple[list[Column], Ints]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        top = list(islice(file, _LINES_SEARCHED))
        if any("\0" in line for line in top):
            raise ValueError(f"{path}: the file is not UTF-8 text; save it as UTF-8")
        readings = [
            (_likeness(cells, known), -at, -rank, cells)
            for at, line in enumerate(top)
            for rank, separator in enumerate(_SEPARATORS)
            if line.strip() and (cells := _split(line, separator))
        ]
        if not readings:
            raise ValueError(f"{path}: there are no rows of data")
        _, at, rank, names = max(readings)
        at, separator = -at, _SEPARATORS[-rank]
        rows = [_split(line, separator) for line in top[at + 1 :] if line.strip()]
        wider = [row for row in rows if len(row) == len(names) + 1]
        if 2 * len(wider) > len(rows):  # R's row names, or a separator that ends each line
            names = ["", *names] if any(row[-1].strip() for row in wider) else [*names, ""]
        file.seek(0)
        for _ in range(at):
            file.readline()
        frame = _parse(file, path, at, separator, len(names))
    decimal = "," if separator == ";" else "."
    columns = [
        Column.of(
            from_cell(name.strip()),
            cells.codes.to_numpy()[1:],
            map(from_cell, cells.categories.tolist()),
            decimal,
        )
        for name, cells in zip(names, (frame[i].cat for i in frame.columns), strict=True)
    ]
    lines = np.arange(len(frame) - 1) + at + 2
    for column in columns:  # a quoted cell may span lines
        if any(breaks := [label.count("\n") for label in column.labels]):
            lines[1:] += np.cumsum(np.array(breaks)[column.codes])[:-1]
    if separator == _SPACES:
        # With spaces a lost field shifts the rest of its row, and nothing shows which it was.
        short = np.flatnonzero(columns[-1].among([""]) & ~columns[0].among([""]))
        if len(short) and names[-1].lower() != "choice":  # which only ends a trial
            raise ValueError(
                f"{path}, line {lines[short[0]]}, column {names[-1]!r}: the row has too few "
                "fields; between spaces, write NA for a missing value"
            )
    return columns, lines


def _parse(file: Any, path: Path, skipped: int, separator: str, width: int) -> pd.DataFrame:
    """The header is read as a row, so that pandas never takes a long first row for an index."""
    try:
        return pd.read_csv(
            file,
            sep=separator,
            header=None,
            names=range(width),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise ValueError(
                f"{path}, line {int(long[1]) + skipped}, column {width + 1}: "
                f"expected {width} fields, not {long[2]}"
            ) from None
        if quote := re.search(r"inside string starting at row (\d+)", str(error)):
            line = int(quote[1]) + skipped + 1
            raise ValueError(f"{path}, line {line}: a quotation mark is never closed") from None
        raise ValueError(f"{path}: {error}") from None
