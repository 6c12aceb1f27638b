"""What a solver was asked for. Results keep it, to answer later questions in the same way."""

from typing import Literal, NamedTuple


class Settings(NamedTuple):
    horizon: int | None
    tol: float
    max_memory: float
    lookahead: int | None = None
    threads: int = 1
    batch: bool = False
    runs: int = 20_000
    seed: int = 0
    cover: int | None = None
    looks: int | tuple[int, ...] | Literal["best"] | None = None
