"""A rule that the user brings."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from meu._support.arrays import Flags
from meu._support.frozen import brief
from meu._support.limits import ProblemTooLarge
from meu.graphs.calls import show
from meu.policy import Policy
from meu.problems import SamplingProblem

_MOST_CALLS = 30_000_000


class Rival:
    def __init__(self, rule: Any, problem: SamplingProblem) -> None:
        if isinstance(rule, Policy):
            if rule.problem.family != problem.family:
                raise ValueError(
                    "rival must be a policy for a problem with the same states, "
                    f"got one for {brief(rule.problem)}"
                )
        elif not callable(rule):
            raise TypeError(
                f"rival must be a function of (n, state) or a meu.Policy, got {brief(rule)}"
            )
        self._rule = rule
        self._states_include_n = problem.family != "stopping"
        self._calls = 0

    def stops(self, n: int, states: Sequence[Hashable], stages_left: int) -> Flags:
        self._calls += len(states)
        if self._calls + len(states) * stages_left > _MOST_CALLS:
            raise ProblemTooLarge(
                f"the rival reaches {len(states):,} states at n={n:,}, and at that width would be "
                f"asked about more than {_MOST_CALLS:,}; lower the horizon"
            )
        return np.array([self._ask(n, state) for state in states], dtype=bool)

    def _ask(self, n: int, state: Any) -> bool:
        if isinstance(self._rule, Policy):
            return self._rule.should_stop(*(state if self._states_include_n else (n, state)))
        answer = self._rule(n, state)
        if not (isinstance(answer, int | np.bool_ | np.integer) and answer in (0, 1)):
            raise TypeError(
                f"rival({n}, {show(state)}) must be True, to stop, or False, got {brief(answer)}"
            )
        return bool(answer)
