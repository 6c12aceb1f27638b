"""The settings that all solvers take."""

from collections.abc import Callable
from typing import Any, ClassVar

from meu._support import checks
from meu._support.frozen import Frozen
from meu._support.limits import ProblemTooLarge, default_memory
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu._support.threads import default_threads
from meu.problems import SamplingProblem
from meu.processes.looks import LooksSetting
from meu.settings import Settings
from meu.solvers.advice import Adviser


class Solver(Frozen):
    _method: ClassVar[str]
    _advises_looks: ClassVar[bool] = False  # for a rule, and not for a fixed size
    horizon: int | None
    tol: float
    max_memory: float | None
    progress: ProgressSetting
    lookahead: int | None = None
    threads: int | None = None
    cover: int | None = None
    looks: LooksSetting = None

    def __init__(
        self,
        horizon: int | None,
        tol: float,
        max_memory: float | None,
        progress: ProgressSetting,
        threads: int | None = None,
    ) -> None:
        if max_memory is not None:
            max_memory = min(checks.number("max_memory", max_memory, above=0), 2.0**62)
        self.__dict__.update(
            horizon=None if horizon is None else checks.count("horizon", horizon),
            tol=checks.number("tol", tol, high=1, above=0),
            max_memory=max_memory,
            progress=check_setting(progress),
            threads=None if threads is None else checks.count("threads", threads, 1, 1024),
        )

    def _settings(self) -> Settings:
        memory, threads = self.max_memory or default_memory(), self.threads or default_threads()
        return Settings(
            self.horizon,
            self.tol,
            memory,
            self.lookahead,
            threads,
            cover=self.cover,
            looks=self.looks,
        )

    def _run(self, solve: Callable[..., Any], problem: SamplingProblem | None) -> Any:
        """`problem` is None where `solve` holds its own, at many costs."""
        settings = self._settings()
        try:
            with Progress(self.progress, self._method) as report:
                return solve(problem, settings, report)
        except ProblemTooLarge as refusal:
            # Without its traceback, a refusal lets go of the tables that led to it.
            adviser = Adviser(
                solve, problem, settings, refusal.with_traceback(None), self._advises_looks
            )
        raise ProblemTooLarge(adviser.message())
