"""One description of an answer, shown as text in a terminal and as HTML in a notebook."""

import html
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from meu._support import text

_MOST_ROWS = 40
_MOST_COLUMNS = 12
_NOTE_WIDTH = 100
_GAP = "..."


class Table(NamedTuple):
    """Rows of equal length, whose first entries are their labels."""

    rows: Sequence[Sequence[object]]
    has_header: bool = False


class Display(NamedTuple):
    title: str
    tables: Sequence[Table]
    notes: Sequence[str] = ()

    def as_text(self, whole: bool = False) -> str:
        parts = [text.table(x.rows if whole else _cells(x), "  ") for x in self.tables]
        if self.notes:
            lines = (textwrap.fill(text.cell(note), _NOTE_WIDTH) for note in self.notes)
            parts.append("\n".join(lines))
        gap = "\n\n" if len(self.tables) > 1 else "\n"
        return f"{text.cell(self.title)}\n{gap.join(parts)}"

    def as_html(self) -> str:
        parts = [f"<p><strong>{_escaped(self.title)}</strong></p>", *map(_html, self.tables)]
        parts += [f"<p>{_escaped(note)}</p>" for note in self.notes]
        # These classes ask MathJax not to read "$4 or $0" as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Displayed:
    """Prints what `_display` describes."""

    def _display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._display().as_text()

    def _repr_html_(self) -> str:
        return self._display().as_html()


def _kept(size: int, most: int) -> list[int | None]:
    """The places shown, with None for the middle of a run that is too long."""
    if size <= most:
        return list(range(size))
    return [*range(most // 2), None, *range(size - most // 4, size)]


def _cells(table: Table) -> list[list[object]]:
    rows = table.rows
    columns = _kept(len(rows[0]), _MOST_COLUMNS)
    return [
        [_GAP if i is None or j is None else rows[i][j] for j in columns]
        for i in _kept(len(rows), _MOST_ROWS)
    ]


def _escaped(value: object) -> str:
    return html.escape(text.cell(value))


def _html(table: Table) -> str:
    def line(row: list[object], tag: str) -> str:
        label, *entries = map(_escaped, row)
        cells = "".join(f"<{tag}>{entry}</{tag}>" for entry in entries)
        return f'<tr><th style="text-align: left">{label}</th>{cells}</tr>'

    rows = _cells(table)
    head = f"<thead>{line(rows.pop(0), 'th')}</thead>" if table.has_header else ""
    return f"<table>{head}<tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table>"
