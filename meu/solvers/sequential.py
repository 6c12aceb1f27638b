"""Rules that decide after each draw whether to draw again."""

from typing import Any

import numpy as np

from meu._support import checks
from meu._support.progress import ProgressSetting
from meu.policy import Policy
from meu.problems import SamplingProblem
from meu.settings import Settings
from meu.solvers.base import Solver


class SequentialSolver(Solver):
    """The optimal stopping rule, by backward induction.

    `horizon` caps the draws. With None, the solver goes as deep as it takes for proved bounds on
    the value to meet within `tol`, relative to the spread of the payoffs. A problem that needs
    more than `max_memory` bytes, by default half the machine's, raises `ProblemTooLarge`. Long
    solves show a bar on a terminal; `progress` may also be True, False, or a function to call
    with the share done. Large solves use up to `threads` threads, by default the cores at hand,
    and give the same result for any number.

    >>> from meu import Beta, Problem, TakeOrLeave
    >>> policy = SequentialSolver().solve(Problem(Beta(1, 1), TakeOrLeave(4, 0, 3), cost=0.01))
    >>> round(policy.value, 5), policy.should_stop(3, 1)
    (3.05499, False)
    """

    _method = "sequential"
    _fields = ("horizon", "tol", "max_memory")

    def __init__(
        self,
        horizon: int | None = None,
        tol: float = 1e-9,
        max_memory: float | None = None,
        *,
        progress: ProgressSetting = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(horizon, tol, max_memory, progress)
        self._set(threads=None if threads is None else checks.count("threads", threads, 1, 1024))

    def solve(self, problem: SamplingProblem) -> Policy:
        policy: Policy = self._solve(problem)
        return policy


class MyopicSolver(Solver):
    """The rule that draws again if that would be optimal were only `lookahead` draws left.

    It looks ahead afresh after every draw, and its `value` is what it really earns. The other
    arguments are those of `SequentialSolver`.
    """

    _method = "myopic"
    _fields = ("lookahead", "horizon", "tol", "max_memory")
    rng: Any
    runs: int

    def __init__(
        self,
        lookahead: int = 1,
        horizon: int | None = None,
        tol: float = 1e-9,
        max_memory: float | None = None,
        *,
        progress: ProgressSetting = None,
        rng: Any = 0,
        runs: int = 10_000,
    ) -> None:
        super().__init__(horizon, tol, max_memory, progress)
        self._set(lookahead=checks.count("lookahead", lookahead, 1))
        self._set(rng=rng, runs=checks.count("runs", runs, 2))

    def _settings(self) -> Settings:
        is_seed = isinstance(self.rng, int)
        seed = self.rng if is_seed else int(np.random.default_rng(self.rng).integers(2**63))
        return super()._settings()._replace(rng=seed, runs=self.runs)

    def solve(self, problem: SamplingProblem) -> Policy:
        policy: Policy = self._solve(problem)
        return policy
