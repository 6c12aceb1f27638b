"""How a result that is not exact says so."""

from dataclasses import dataclass

STANDARD_ERRORS = 4  # either side of a simulated value, in `bounds`


@dataclass(frozen=True)
class Approximation:
    """The method used, and an estimate of the absolute error in `value`. It is not a proof."""

    method: str
    error: float

    def __str__(self) -> str:
        return f"approximate: {self.method}, error about {self.error:.1g}"
