"""Which of two distributions gives the draws?"""

from typing import Any

from meu._support import checks
from meu.problems.base import SamplingProblem
from meu.ratios.hypothesis import Hypothesis, pair


class HypothesisTest(SamplingProblem):
    """Two `scipy.stats` distributions, both discrete or both continuous.

    `prior` is P(H0). Accepting H1 when H0 holds loses `type1_loss`, accepting H0 when H1 holds
    loses `type2_loss`, and every draw costs `cost`.
    """

    _fields = ("hypotheses", "prior", "type1_loss", "type2_loss", "cost")
    hypotheses: tuple[Hypothesis, Hypothesis]
    prior: float
    type1_loss: float
    type2_loss: float
    cost: float

    def __init__(
        self,
        h0: Any,
        h1: Any,
        prior: float = 0.5,
        *,
        type1_loss: float,
        type2_loss: float,
        cost: float,
    ) -> None:
        hypotheses = pair(h0, h1)
        self._set(
            hypotheses=hypotheses,
            prior=checks.number("prior", prior, 0, 1),
            type1_loss=checks.number("type1_loss", type1_loss, above=0),
            type2_loss=checks.number("type2_loss", type2_loss, above=0),
            cost=checks.number("cost", cost, above=0),
        )

    @property
    def h0(self) -> Any:
        return self.hypotheses[0].distribution

    @property
    def h1(self) -> Any:
        return self.hypotheses[1].distribution

    @property
    def family(self) -> str:
        return "hypothesis-test"

    def __repr__(self) -> str:
        numbers = (f"{name}={getattr(self, name):.15g}" for name in self._fields[1:])
        h0, h1 = self.hypotheses
        return f"HypothesisTest(h0={h0}, h1={h1}, {', '.join(numbers)})"
