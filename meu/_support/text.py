"""Small aligned tables."""

from collections.abc import Iterable, Sequence


def cell(value: object) -> str:
    """A value for a table. Control characters in users' text are shown, not obeyed."""
    if isinstance(value, float):
        return f"{value + 0.0:.6g}"
    text = "" if value is None else str(value)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(rows: Iterable[Sequence[object]], indent: str = "") -> str:
    """Rows of equal length, the first column flush left and the others flush right."""
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        (
            indent + "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        ).rstrip()
        for row in cells
    )
