"""What solvers may ask of a belief."""

import math
from typing import Any, ClassVar

from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import Frozen
from meu._support.limits import require_memory


class Belief(Frozen):
    """A prior over states of the world, with the chances of what a draw shows."""

    # A utility works with this belief if it has the method `on_<kind>`, which builds the model.
    kind: ClassVar[str]


class RateBelief(Belief):
    """A belief about the chance that a draw is a success."""

    @property
    def mean(self) -> float:
        """The expected rate, which is also the chance that the next draw is a success."""
        raise NotImplementedError

    @property
    def variance(self) -> float:
        raise NotImplementedError

    def rate_range(self) -> tuple[float, float]:
        """The least and the greatest rate that the belief allows."""
        return 0.0, 1.0

    def resolving_draws(self) -> float:
        """About how many draws tell two neighbouring rates apart."""
        return math.inf

    def next_chances(self, successes: Any, failures: Any) -> tuple[Floats, Floats]:
        """The chances of a success and of a failure after these draws, for arrays of counts."""
        raise NotImplementedError

    def update(self, successes: int, failures: int) -> "RateBelief":
        """The posterior after these draws."""
        raise NotImplementedError

    def interval(self, mass: float = 0.95) -> tuple[float, float]:
        """The central credible interval that holds at least this much of the belief."""
        tail = (1 - checks.number("mass", mass, 0, 1)) / 2
        return self._quantiles(tail)

    def predictive(self, n: int) -> Floats:
        """The chances of 0, 1, ..., n successes in n draws."""
        n = checks.count("n", n)
        require_memory(f"a row of {n + 1:,} probabilities", 8.0 * n)
        return self._predictive(n)

    def chance(self, successes: Any, n: Any) -> Floats:
        """The chance of so many successes in n draws, for arrays of equal length."""
        raise NotImplementedError

    def allows(self, successes: int, failures: int) -> bool:
        """Whether these draws have a positive chance."""
        return True

    def check_possible(self, successes: int, failures: int) -> None:
        """Refuse data that this belief rules out."""
        if not self.allows(successes, failures):
            raise ValueError(
                f"the prior rules out successes={successes}, failures={failures}: "
                "no rate with a positive weight can give them"
            )

    def _quantiles(self, tail: float) -> tuple[float, float]:
        raise NotImplementedError

    def _predictive(self, n: int) -> Floats:
        raise NotImplementedError
