"""Beads from one of two urns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu.behavior.tasks.base import Sampler, State, Task
from meu.beliefs import Grid
from meu.problems import Problem
from meu.risk import Risk, utilities
from meu.utilities import UtilityMatrix


class Beads(Task):
    """Two urns, each with a share `majority` of its own colour. Name the urn that beads come from.

    A bead of `colours[1]` is the outcome 1, and naming that urn is the choice 1. `cost` is that
    of a bead, in the units of `right` and `wrong`. The urns are equally likely, unless a prior
    gives their two chances, or is a `Grid` on their shares of the outcome 1.
    """

    _fields = ("majority", "right", "wrong", "horizon", "colours", "cost")
    options = 1
    majority: float
    right: float
    wrong: float
    colours: tuple[str, str]

    def __init__(
        self,
        majority: float,
        right: float = 1.0,
        wrong: float = 0.0,
        horizon: int | None = None,
        colours: tuple[str, str] = ("0", "1"),
        cost: float | None = None,
    ) -> None:
        wrong = checks.number("wrong", wrong)
        self._set(
            majority=checks.number("majority", majority, high=1, above=0.5),
            right=checks.number("right", right, above=wrong),
            wrong=wrong,
            horizon=None if horizon is None else checks.count("horizon", horizon),
            colours=checks.names("colours", colours, 2),
            cost=None if cost is None else checks.number("cost", cost, 0),
        )

    @property
    def stakes(self) -> tuple[float, float]:
        return self.wrong, self.right

    def _problem(self, cost: Any, prior: Any, switch_cost: float, risk: Risk | None) -> Problem:
        right, wrong = utilities(risk, [self.right, self.wrong]).tolist()
        return Problem(self.urns(prior), UtilityMatrix([[right, wrong], [wrong, right]]), cost)

    def urns(self, prior: Any = None) -> Grid:
        """The urns' shares of the outcome 1, weighted by their chances."""
        shares = [1 - self.majority, self.majority]
        if isinstance(prior, Grid) and len(prior.rates) == 2:
            order = np.argsort(prior.rates)
            if np.allclose(prior.rates[order], shares, rtol=0, atol=1e-9):
                return Grid(shares, prior.weights[order])
        if prior is None:
            return Grid(shares)
        if hasattr(prior, "keys") and set(prior.keys()) == set(self.colours):
            return Grid(shares, checks.probabilities("prior", [prior[x] for x in self.colours]))
        if isinstance(prior, list | tuple | np.ndarray) and np.shape(prior) == (2,):
            return Grid(shares, checks.probabilities("prior", prior))
        raise ValueError(
            f"prior must give the chances of the two urns {brief(self.colours)}, as [0.8, 0.2] or "
            f"Grid({brief(shares)}, [0.8, 0.2]), got {brief(prior)}"
        )

    def describe_prior(self, prior: Any = None) -> str:
        first, second = self.urns(prior).weights
        return f"the urns are known, and have the chances {first:.3g} and {second:.3g}"

    @property
    def start(self) -> State:
        return 0, 0

    def add(self, state: State, option: int, outcome: float) -> State:
        if outcome not in (0, 1):
            raise ValueError("a bead is 0 or 1")
        return state[0] + int(outcome), state[1] + 1 - int(outcome)

    def _values(self, policy: Any, states: Sequence[State]) -> Floats:
        rows = [policy.action_values(*state) for state in states]
        return np.array([[*row.values(), -np.inf][:3] for row in rows]).reshape(-1, 3)

    def signals(self, options: Ints, outcomes: Floats) -> Floats:
        return self.wrong + self.spread * np.column_stack((1 - outcomes, outcomes))

    def sampler(self, count: int, prior: Any, rng: np.random.Generator) -> Sampler:
        urns = rng.integers(2, size=count)
        if prior is not None:
            urns = rng.choice(2, count, p=self.urns(prior).weights)
        return lambda trials, _: 1.0 * ((rng.random(len(trials)) < self.majority) == urns[trials])
