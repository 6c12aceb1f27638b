"""The sample size chosen before the first draw."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks, labels
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu._support.limits import require_memory
from meu._support.progress import ProgressSetting
from meu.beliefs.beta import MAX_SHAPE, MIN_SHAPE
from meu.costs import LinearCost
from meu.design import Design
from meu.designs import surface
from meu.designs.choice_surface import ChoiceSurface
from meu.designs.surface import DesignSurface
from meu.models.choice import ChoiceModel
from meu.problems import Problem, SamplingProblem
from meu.problems.choice import Choice, Option
from meu.solvers.base import Solver
from meu.solvers.families import method_for
from meu.utilities import Utility

Surface = TypeVar("Surface")


class FixedSampleSolver(Solver):
    """The n with the greatest expected utility net of cost, proved best over all the integers.

    Ties go to the smaller n. The arguments are those of `SequentialSolver`.

    >>> from meu import Beta, Problem, QuadraticLoss
    >>> FixedSampleSolver().solve(Problem(Beta(1, 1), QuadraticLoss(), cost=0.001)).n
    11
    """

    _method = "fixed"
    _fields = ("horizon", "max_memory")

    def __init__(
        self,
        horizon: int | None = None,
        max_memory: float | None = None,
        *,
        progress: ProgressSetting = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(horizon, 1e-9, max_memory, progress, threads)

    def solve(self, problem: SamplingProblem) -> Design:
        design: Design = self._solve(problem)
        return design

    def solve_costs(self, belief: Any, utility: Utility, cost: ArrayLike) -> DesignSurface:
        """Solve one belief and utility at each constant cost in an array."""
        costs = self._costs(cost)
        problem = Problem(belief, utility, 0)
        method_for(problem, self._method)  # refuses a problem with no fixed solution
        model = problem.model
        return self._sweep(surface.over_costs, model, costs)

    def solve_choice_costs(
        self, options: Iterable[Option], cost: ArrayLike, switch_cost: float = 0.0
    ) -> ChoiceSurface:
        """Solve a choice at each constant cost in an array, and at every cost between them."""
        costs, problem = self._costs(cost), Choice(options, 0, switch_cost)
        if any(option.cost is not None for option in problem.options):
            raise ValueError(
                "options must have no cost of their own, since every draw is priced at each entry "
                "of cost in turn; solve a Choice for each set of costs instead"
            )
        if not isinstance(problem.model, ChoiceModel):
            raise TypeError(f"options must have two payoffs each, or be sure, got {brief(options)}")
        return self._sweep(ChoiceSurface, problem, costs)

    def solve_grid(
        self, utility: Utility, a: ArrayLike, b: ArrayLike, cost: ArrayLike
    ) -> DesignSurface:
        """Solve for every prior Be(a, b) and constant cost. The three arrays broadcast.

        >>> from meu import QuadraticLoss
        >>> FixedSampleSolver().solve_grid(QuadraticLoss(), [1, 5], 1, [[1e-3], [1e-4]]).n.tolist()
        [[11, 5], [39, 29]]
        """
        a, b, cost = labels.aligned(a=a, b=b, cost=cost)
        arrays = [
            checks.array(name, shape, None, MIN_SHAPE, MAX_SHAPE)
            for name, shape in (("a", a), ("b", b))
        ]
        arrays.append(self._costs(cost))
        shapes = [array.shape for array in arrays]
        try:
            size = float(np.prod(np.broadcast_shapes(*shapes), dtype=np.float64))
        except ValueError:
            raise ValueError(f"a, b and cost must broadcast, got shapes {shapes}") from None
        if not size:
            raise ValueError(f"a, b and cost must not be empty, got shapes {shapes}")
        require_memory(f"a grid of {size:,.0f} problems", 200 * size, self.max_memory)
        first, second, costs = (array.copy() for array in np.broadcast_arrays(*arrays))
        return self._sweep(surface.over_priors, utility, first, second, costs)

    def _sweep(self, solve: Callable[..., Surface], *given: object) -> Surface:
        found: Surface = self._run(lambda _, *rest: solve(*given, *rest), None)
        return found

    def _costs(self, cost: ArrayLike) -> Floats:
        costs = checks.array("cost", cost, None, 0)
        if not costs.size:
            raise ValueError("cost must not be empty")
        LinearCost(costs.min()).within(self.horizon)
        return costs
