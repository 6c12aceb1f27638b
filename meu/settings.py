"""What a solver was asked for. Results keep it, to answer later questions in the same way."""

from typing import NamedTuple


class Settings(NamedTuple):
    horizon: int | None
    tol: float
    max_memory: float
    lookahead: int | None = None
    threads: int = 1
    rng: int = 0  # a seed
    runs: int = 10_000
