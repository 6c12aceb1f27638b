"""Rules that decide after each draw whether to draw again."""

from typing import Any

import numpy as np

from meu._support import checks
from meu._support.frozen import brief
from meu._support.progress import ProgressSetting
from meu.policy import Policy
from meu.problems import SamplingProblem
from meu.settings import Settings
from meu.solvers.base import Solver
from meu.solvers.families import has_method, method_for


class SequentialSolver(Solver):
    """The optimal stopping rule, by backward induction.

    `horizon` caps the draws. With None, the solver goes as deep as it takes for proved bounds on
    the value to meet within `tol`, relative to the spread of the payoffs. A problem that needs
    more than `max_memory` bytes, by default half the machine's, raises `ProblemTooLarge`. Long
    solves show a bar on a terminal; `progress` may also be True, False, or a function to call
    with the share done. Large solves use up to `threads` threads, by default the cores at hand,
    and give the same result for any number. With `cover`, the policy holds its decisions and action
    values at every state of up to that many draws, so that none of them waits for a later solve.

    >>> from meu import Beta, Problem, TakeOrLeave
    >>> policy = SequentialSolver().solve(Problem(Beta(1, 1), TakeOrLeave(4, 0, 3), cost=0.01))
    >>> round(policy.value, 5), policy.should_stop(3, 1)
    (3.05499, False)
    """

    _method = "sequential"
    _fields = ("horizon", "tol", "max_memory", "cover")

    def __init__(
        self,
        horizon: int | None = None,
        tol: float = 1e-9,
        max_memory: float | None = None,
        *,
        progress: ProgressSetting = None,
        threads: int | None = None,
        cover: int | None = None,
    ) -> None:
        super().__init__(horizon, tol, max_memory, progress, threads)
        self._set(cover=None if cover is None else checks.count("cover", cover))

    def solve(self, problem: SamplingProblem) -> Policy:
        policy: Policy = self._solve(problem)
        return policy


class MyopicSolver(Solver):
    """The rule that draws again if that would be optimal were only `lookahead` draws left.

    It looks ahead afresh after every draw, and its `value` is what it really earns. With `batch`,
    for a `Choice`, it draws from the option whose best batch of any size nets most. Where a rule
    for a `Choice` has too many paths to follow exactly, its value is the mean of `runs` simulated
    runs; `rng` is a seed or a NumPy generator. The other arguments are those of `SequentialSolver`.
    """

    _method = "myopic"
    _fields = ("lookahead", "horizon", "tol", "max_memory", "batch", "runs", "seed", "cover")
    batch: bool
    runs: int
    seed: int

    def __init__(
        self,
        lookahead: int = 1,
        horizon: int | None = None,
        tol: float = 1e-9,
        max_memory: float | None = None,
        *,
        batch: bool = False,
        runs: int = 20_000,
        rng: Any = 0,
        progress: ProgressSetting = None,
        cover: int | None = None,
    ) -> None:
        super().__init__(horizon, tol, max_memory, progress)
        if not isinstance(batch, bool | np.bool_):
            raise TypeError(f"batch must be True or False, got {brief(batch)}")
        self._set(
            lookahead=checks.count("lookahead", lookahead, 1),
            batch=bool(batch),
            runs=checks.count("runs", runs, 2),
            seed=_seed(rng),
            cover=None if cover is None else checks.count("cover", cover),
        )
        if batch and lookahead != 1:
            raise ValueError(f"batch=True tries every size, so leave out lookahead={lookahead}")

    def _settings(self) -> Settings:
        return super()._settings()._replace(batch=self.batch, runs=self.runs, seed=self.seed)

    def solve(self, problem: SamplingProblem) -> Policy:
        solve = method_for(problem, self._method)
        if self.batch:
            if not has_method(problem, "batch"):
                raise TypeError(
                    "batch=True needs a Choice among options with two payoffs (for one option, add "
                    f"meu.Option.sure(x) as the outside), got {brief(problem)}"
                )
            solve = method_for(problem, "batch")
        policy: Policy = self._run(solve, problem)
        return policy


def _seed(rng: Any) -> int:
    """A result keeps a seed, so that asking it twice gives one answer."""
    if isinstance(rng, int | np.integer) and rng >= 0:
        return int(rng)
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    raise TypeError(f"rng must be a seed of 0 or more, a Generator or None, got {brief(rng)}")
