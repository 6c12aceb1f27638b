"""Small aligned tables."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Controls, line breaks, overrides of the writing direction, and surrogates (not encodable).
_DISRUPTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def cell(value: object) -> str:
    """A value for a table. Control characters in users' text are shown, not obeyed."""
    if isinstance(value, float):
        # Sums of money read better in full than as 1.23457e+06.
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value + 0.0:.6g}"
    text = "" if value is None else str(value)
    return _DISRUPTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _width(text: str) -> int:
    """Columns on a terminal: none for an accent or a joiner, two for a wide character."""
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


def table(rows: Iterable[Sequence[object]], indent: str = "") -> str:
    """Rows of equal length, the first column flush left and the others flush right."""
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
        return "  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])])

    return "\n".join((indent + line(row)).rstrip() for row in cells)
