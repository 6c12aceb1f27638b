"""How a result that is not exact says so."""

import math
from dataclasses import dataclass

STANDARD_ERRORS = 4  # either side of a simulated value, in `bounds`


@dataclass(frozen=True)
class Approximation:
    """The method used, and an estimate of the absolute error in `value`. It is not a proof.

    The error is infinite where the method can give no estimate.
    """

    method: str
    error: float

    def __str__(self) -> str:
        error = "unknown" if math.isinf(self.error) else f"about {self.error:.1g}"
        return f"approximate: {self.method}, error {error}"
