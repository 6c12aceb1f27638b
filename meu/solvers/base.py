"""The settings that all solvers take."""

from collections.abc import Callable
from typing import Any, ClassVar

from meu._support import checks
from meu._support.frozen import Frozen
from meu._support.limits import ProblemTooLarge, default_memory
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu._support.threads import default_threads
from meu.problems import SamplingProblem
from meu.settings import Settings
from meu.solvers.families import method_for


class Solver(Frozen):
    _method: ClassVar[str]
    horizon: int | None
    tol: float
    max_memory: float | None
    progress: ProgressSetting
    lookahead: int | None = None
    threads: int | None = None
    cover: int | None = None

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
        self._set(
            horizon=None if horizon is None else checks.count("horizon", horizon),
            tol=checks.number("tol", tol, high=1, above=0),
            max_memory=max_memory,
            progress=check_setting(progress),
            threads=None if threads is None else checks.count("threads", threads, 1, 1024),
        )

    def _settings(self) -> Settings:
        memory, threads = self.max_memory or default_memory(), self.threads or default_threads()
        return Settings(self.horizon, self.tol, memory, self.lookahead, threads, cover=self.cover)

    def _solve(self, problem: SamplingProblem) -> Any:
        return self._run(method_for(problem, self._method), problem)

    def _run(self, solve: Callable[..., Any], problem: SamplingProblem) -> Any:
        try:
            with Progress(self.progress, self._method) as report:
                return solve(problem, self._settings(), report)
        except ProblemTooLarge as refusal:
            advice = "" if self.cover is None else f"; or lower cover={self.cover:,}"
            if (self.lookahead or 1) > 1 and "lookahead" not in str(refusal):
                advice += f"; or lower lookahead={self.lookahead:,}"
            if not advice:
                raise
            raise ProblemTooLarge(f"{refusal}{advice}") from None
