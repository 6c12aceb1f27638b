"""The monotone case: when is it optimal to stop as soon as one more draw does not pay?

A_n holds the states after n draws at which E[Y_{n+1}] <= Y_n. The intuitive rule s stops on first
entering them. If they are never left, s beats every rule t, provided that E[Y_n^+; s > n] and
E[Y_n^-; t > n] vanish. docs/monotone.md gives the proofs that this package can make.
"""

from collections.abc import Callable
from typing import Any

from meu._support import checks
from meu._support.frozen import brief
from meu._support.limits import default_memory
from meu.monotone import normal, one_option, stopping
from meu.monotone.findings import Findings, Witness
from meu.monotone.report import MonotoneReport
from meu.monotone.rival import Rival
from meu.policy import Policy
from meu.problems import SamplingProblem

__all__ = ["MonotoneReport", "Witness", "check_monotone"]

# Each is called with (problem, horizon, rival, max_memory).
_CHECKS: dict[str, Callable[..., Findings]] = {
    "binary": one_option.check_binary,
    "counts": one_option.check_counts,
    "normal estimate": normal.check,
    "normal payoff": normal.check,
    "two payoffs": one_option.check_counts,
    "stopping": stopping.check,
}


def can_check(problem: object) -> bool:
    return isinstance(problem, SamplingProblem) and problem.family in _CHECKS


def check_monotone(
    problem: SamplingProblem,
    horizon: int = 200,
    rival: Callable[[int, Any], bool] | Policy | None = None,
    *,
    max_memory: float | None = None,
) -> MonotoneReport:
    """Whether the sets A_0 to A_horizon are nested, and whether the one-step rule is optimal.

    `horizon` limits the check and is no cap on the draws. `rival` is another rule whose tail term
    is wanted: a policy, or a function of (n, state) that is true where it stops.

    >>> from meu import Beta, Problem, TakeOrLeave
    >>> report = check_monotone(Problem(Beta(1, 1), TakeOrLeave(1, -1), cost=1e-3))
    >>> report.is_monotone, report.witness.state, report.myopic_is_optimal
    (False, (0, 1), False)
    """
    if not can_check(problem):
        raise TypeError(
            f"problem must be a meu.Problem or a meu.StoppingProblem, got {brief(problem)}"
        )
    horizon = checks.count("horizon", horizon)
    memory = default_memory() if max_memory is None else max_memory
    memory = min(checks.number("max_memory", memory, above=0), 2.0**62)
    other = None if rival is None else Rival(rival, problem)
    return MonotoneReport(problem, _CHECKS[problem.family](problem, horizon, other, memory))
