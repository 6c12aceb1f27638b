"""What every solver's result has in common."""

from meu._support.display import Display, Displayed, Table
from meu._support.frozen import Frozen
from meu.approximation import Approximation


class Result(Displayed, Frozen):
    """An immutable answer that prints as a small table, in a terminal and in a notebook."""

    approximation: Approximation | None = None

    def _title(self) -> str:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, object]]:
        raise NotImplementedError

    def _printed_tables(self) -> list[Table]:
        return [Table(self._rows())]

    def _printed_notes(self) -> list[str]:
        return [] if self.approximation is None else [str(self.approximation)]

    def _display(self) -> Display:
        return Display(self._title(), self._printed_tables(), self._printed_notes())
