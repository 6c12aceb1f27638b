"""Utilities that pay what a final draw pays."""

import numpy as np

from meu._support import checks
from meu.beliefs import Beta, Grid
from meu.models.base import Model
from meu.models.beta import LinearModel
from meu.models.grid import MatrixModel, Support
from meu.utilities.base import Utility


class TakeOrLeave(Utility):
    """Take one last draw, which pays `success` or `failure`, or leave with `outside`.

    The acts are "leave" and "take", and a tie goes to leaving.
    """

    _fields = ("success", "failure", "outside")
    acts = LinearModel.acts
    success: float
    failure: float
    outside: float

    def __init__(self, success: float, failure: float, outside: float = 0.0) -> None:
        self._set(
            success=checks.number("success", success),
            failure=checks.number("failure", failure),
            outside=checks.number("outside", outside),
        )

    def on_grid(self, belief: Grid) -> Model:
        support = Support.of(belief)
        rate, miss = support.rates.rate, support.rates.miss
        edge = (self.success - self.outside) * rate + (self.failure - self.outside) * miss
        payoffs = np.array([np.zeros_like(edge), edge])
        return MatrixModel(support, self.acts, payoffs, offset=self.outside)

    def on_beta(self, belief: Beta) -> Model:
        return LinearModel(belief, self.success, self.failure, self.outside)
