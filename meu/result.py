"""What every solver's result has in common."""

from meu._support import text
from meu._support.frozen import Frozen
from meu.approximation import Approximation


class Result(Frozen):
    """An immutable answer that prints as a small table."""

    approximation: Approximation | None = None

    def _title(self) -> str:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, object]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = [self._title(), text.table(self._rows(), "  ")]
        if self.approximation is not None:
            lines.append(f"  {self.approximation}")
        return "\n".join(lines)
