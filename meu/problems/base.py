"""What solvers may ask of any problem."""

from abc import ABC, abstractmethod
from typing import ClassVar

from meu._support.frozen import Frozen
from meu.processes.process import Process
from meu.processes.terms import PLAIN, Terms
from meu.settings import Settings


class SamplingProblem(Frozen, ABC):
    """Anything that a solver takes."""

    terms = PLAIN

    @abstractmethod
    def process(self, settings: Settings) -> Process:
        """Its states and moves, under a solver's horizon and looks."""


class Study(SamplingProblem):
    """A problem whose terms are among its arguments."""

    _defaults: ClassVar[dict[str, object]] = PLAIN._asdict()
    setup_cost = 0.0
    look_cost = 0.0
    population: float | None = None
    draws_pay = True
    discount = 1.0

    def _set_terms(self, *given: object) -> None:
        if any(x is not default for x, default in zip(given, PLAIN, strict=True)):
            terms = Terms.checked(*given)  # type: ignore[arg-type]
            self._set(terms=terms, **terms._asdict())
