"""The contract of a layout."""

from typing import ClassVar

from meu.behavior.reading.context import Context
from meu.behavior.reading.table import Table


class Layout:
    """One way in which a file departs from a plain row for each draw, or for each trial.

    To add one, write a subclass and list it in this package. Several may apply to one file.
    """

    name: ClassVar[str]  # shown to the user

    def tidy(self, table: Table, context: Context) -> Table | None:
        """One file's table without this departure, or None if it does not have it.

        Drop rows with `context.without`, so that they are counted. Where the other columns
        contradict the layout, raise a `ValueError` that names the argument that settles it.
        """
        raise NotImplementedError
