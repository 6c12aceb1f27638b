"""Utilities that pay what a final draw pays."""

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats
from meu.beliefs import Beta, RateBelief
from meu.models.base import Model
from meu.models.beta import LinearModel
from meu.models.grid import Rates
from meu.utilities.base import RateUtility


class TakeOrLeave(RateUtility):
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

    def payoffs(self, prior: RateBelief, rates: Rates) -> Floats:
        take = self.success * rates.rate + self.failure * rates.miss
        return np.array([np.full_like(take, self.outside), take])

    def on_beta(self, belief: Beta) -> Model:
        return LinearModel(belief, self.success, self.failure, self.outside)
