"""A Dirichlet over two payoffs, solved as the Beta that it is."""

from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.beliefs import Beta
from meu.designs.binary import BinaryDesign
from meu.designs.counts import CountDesign
from meu.models.dirichlet import DirichletModel
from meu.problems import Problem
from meu.settings import Settings


def as_beta(problem: Problem) -> Problem:
    model = problem.model
    assert isinstance(model, DirichletModel)
    return Problem(Beta(*model.belief.counts.tolist()), model.beta_utility, problem.schedule)


class TwoPayoffDesign(CountDesign):
    _binary: BinaryDesign

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        binary = BinaryDesign(as_beta(problem), settings, report)
        self._set(
            problem=problem,
            horizon=binary.horizon,
            value_now=binary.value_now,
            evpi=binary.evpi,
            _schedule=binary._schedule,
            _max_memory=settings.max_memory,
            _binary=binary,
        )
        self._conclude(binary.n, binary.n, binary.evsi)

    def _evsi(self, sizes: Ints) -> Floats:
        return self._binary._evsi(sizes)

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        return self._binary._near_optimal(loss)
