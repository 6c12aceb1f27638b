"""What every model has."""

from collections.abc import Hashable
from typing import ClassVar

from meu.approximation import Approximation

DRAW = "draw"  # the name of the action that buys one more observation


class Model:
    """Solvers pick their methods by `family`; see meu/solvers/families.py."""

    family: ClassVar[str]
    acts: tuple[Hashable, ...]  # the names of the terminal actions

    @property
    def approximation(self) -> Approximation | None:
        return None
