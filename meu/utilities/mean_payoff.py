"""Take-or-leave for beliefs whose observations are the payoffs."""

from meu._support import checks
from meu.beliefs import Normal
from meu.models.base import Model
from meu.models.normal import PayoffModel
from meu.utilities.base import Utility


class MeanPayoff(Utility):
    """Take one last draw and get its payoff, or leave with `outside`.

    The acts are "leave" and "take", and a tie goes to leaving.
    """

    _fields = ("outside",)
    acts = ("leave", "take")
    outside: float

    def __init__(self, outside: float = 0.0) -> None:
        self._set(outside=checks.number("outside", outside))

    def on_normal(self, belief: Normal) -> Model:
        return PayoffModel(belief, self.outside)
