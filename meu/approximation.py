"""How a result that is not exact says so."""

import math
from dataclasses import dataclass

STANDARD_ERRORS = 4  # either side of a simulated value, in `bounds`


@dataclass(frozen=True)
class Approximation:
    """How a result that is not exact was found.

    Attributes
    ----------
    method : str
    error : float
        An estimate of the absolute error in `value`, and not a proof. It is infinite where the
        method can give none.
    """

    method: str
    error: float

    def __str__(self) -> str:
        error = "unknown" if math.isinf(self.error) else f"about {self.error:.1g}"
        return f"approximate: {self.method}, error {error}"
