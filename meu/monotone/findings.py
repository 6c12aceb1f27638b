"""What a check hands to the report."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol

from meu._support.arrays import Floats
from meu._support.limits import ProblemTooLarge
from meu.approximation import Approximation
from meu.graphs.calls import show
from meu.policy import Policy
from meu.problems import SamplingProblem
from meu.solvers.sequential import RuleSolver

Bounds = tuple[float, float]


class Witness(NamedTuple):
    """`state` is in A_n, and with this probability leads to `next_state`, outside A_{n+1}."""

    n: int
    state: Hashable
    next_state: Hashable
    probability: float

    def __str__(self) -> str:
        return (
            f"{show(self.state)} is in A_{self.n}, and leads with probability "
            f"{self.probability:.3g} to {show(self.next_state)}, which is not in A_{self.n + 1}"
        )


class Sets(Protocol):
    def split(self, n: int) -> tuple[list[Any], list[Any]]:
        """The states that n draws can reach: those in A_n, and the others."""


class Verdict(NamedTuple):
    is_optimal: bool | None
    reason: str


class Values(NamedTuple):
    """Proved bounds with no cap, and the difference that rounding could explain."""

    myopic: Bounds
    optimal: Bounds
    rounding: float

    def refutation(self) -> Verdict | None:
        earned, most = self.optimal[0], self.myopic[1]
        if not earned - most > self.rounding:
            return None
        return Verdict(
            False,
            f"Refuted: backward induction gives a rule that earns at least {earned:.6g}, and the "
            f"intuitive rule earns at most {most:.6g}, which is {earned - most:.3g} less.",
        )

    def doubt(self, why: str) -> Verdict:
        gap = max(self.optimal[1] - self.myopic[0], self.rounding)
        closeness = f" No rule gains more than {gap:.2g} on it." if gap < math.inf else ""
        return Verdict(
            None,
            "Not proved either way: no rule was found that beats the intuitive one beyond "
            f"rounding, and {why}.{closeness}",
        )


class Findings(NamedTuple):
    horizon: int
    witness: Witness | None
    sets: Sets
    verdict: Verdict
    values: Values
    bounded_myopic: float
    bounded_optimal: float | None
    myopic_tail: Floats
    rival_tail: Floats | None
    myopic_tail_vanishes: bool  # by a proof
    approximation: Approximation | None = None


def solved(solver: RuleSolver, problem: SamplingProblem) -> Policy | None:
    """None if it is too large or has no end. The check has wider bounds to fall back on."""
    refusal = ValueError if solver.horizon is None else ProblemTooLarge
    try:
        return solver.solve(problem)
    except refusal:
        return None
