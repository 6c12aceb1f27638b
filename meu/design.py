"""The best sample size fixed in advance, and what it is worth."""

from typing import Any

from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu.costs import Schedule
from meu.result import Result
from meu.settings import Settings


class Design(Result):
    """What `FixedSampleSolver` returns.

    `value` is the expected terminal utility less the cost of the `n` draws. `evsi` is what the
    draws add to `value_now`, the value of deciding at once, and `enbs` is that less their cost.
    `evpi` is what perfect information would add.
    """

    problem: Any
    horizon: int | None
    n: Any
    value: float
    value_now: float
    evsi: float
    enbs: float
    evpi: float
    _schedule: Schedule
    _max_memory: float

    def _pose(self, problem: Any, settings: Settings) -> tuple[Schedule, int | None]:
        """Record the problem. Returns the schedule to solve with, and the cap on draws."""
        schedule, horizon = problem.schedule.within(settings.horizon)
        self._set(
            problem=problem, horizon=horizon, _schedule=schedule, _max_memory=settings.max_memory
        )
        return schedule, horizon

    def _conclude(self, n: Any, draws: int, evsi: float) -> None:
        evsi = min(evsi, self.evpi)
        enbs = evsi - float(self._schedule.total(draws))
        self._set(n=n, evsi=evsi, enbs=enbs, value=self.value_now + enbs)

    def _sizes(self, sizes: ArrayLike) -> Ints:
        sizes = checks.counts("sizes", sizes)
        if self.horizon is not None and sizes.max(initial=0) > self.horizon:
            raise ValueError(
                f"sizes must be at most the horizon of {self.horizon}, got {sizes.max()}"
            )
        return sizes

    def _evsi(self, sizes: Ints) -> Floats:
        """EVSI at each of a flat array of valid sizes."""
        raise NotImplementedError

    def evsi_curve(self, sizes: ArrayLike) -> Floats:
        """The EVSI of each sample size."""
        sizes = self._sizes(sizes)
        return self._evsi(sizes.ravel()).clip(0, self.evpi).reshape(sizes.shape)[()]

    def curve(self, sizes: ArrayLike) -> Floats:
        """The value of each sample size, net of its cost."""
        sizes = self._sizes(sizes)
        values: Floats = self.value_now + (self.evsi_curve(sizes) - self._schedule.total(sizes))
        return values

    def near_optimal(self, loss: float | None = None) -> range:
        """From the smallest to the largest n whose value is within `loss` of the best.

        `loss` is 1% of `enbs` by default. Where the curve is jagged, some n between may fall short.
        """
        loss = self.enbs / 100 if loss is None else checks.number("loss", loss, 0)
        first, last = self._near_optimal(max(loss, 1e-300))
        return range(first, last + 1)

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        raise NotImplementedError

    def best_acts(self, n: Any = None) -> Any:
        """The act to take after each outcome of n draws, by default the optimal number."""
        raise NotImplementedError

    def _title(self) -> str:
        return f"Best fixed sample for {self.problem}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("n", self.n),
            ("value", self.value),
            ("value of deciding now", self.value_now),
            ("EVSI", self.evsi),
            ("ENBS", self.enbs),
            ("EVPI", self.evpi),
        ]
