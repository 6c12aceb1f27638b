"""The sample sizes, fixed in advance, for a choice among options with two payoffs."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.design import Design
from meu.designs.choice_search import TupleSearch, switches
from meu.designs.totals import best_split_values
from meu.models.choice_information import SampleValues, perfect_information
from meu.problems.choice import Choice
from meu.settings import Settings


def by_option(problem: Choice, sizes: Ints) -> Ints:
    """From a size for each arm to one for each option."""
    spread = np.zeros((*sizes.shape[:-1], problem.model.size), dtype=np.int64)
    spread[..., [arm.option for arm in problem.model.arms]] = sizes
    return spread


def value_now(problem: Choice) -> float:
    model = problem.model
    return float(model.offset + model.means(np.zeros((1, len(model.arms), 2), np.int64)).max())


class ChoiceDesign(Design):
    """`n` has a size for each option. Each option's draws are taken together, so the switching
    cost is paid once for every further option drawn from. `near_optimal` gives totals."""

    problem: Choice
    n: tuple[int, ...]
    switches: int

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        schedule, _ = self._pose(problem, settings)
        self._set(value_now=value_now(problem), evpi=perfect_information(problem.model))
        search = self._search()
        sizes = search.best(schedule, report)
        evsi = min(float(search.evsi(sizes[None])[0]), self.evpi)
        enbs = evsi - float(self._paid(sizes))
        self._set(
            n=tuple(by_option(problem, sizes).tolist()),
            switches=int(switches(sizes)),
            evsi=evsi,
            enbs=enbs,
            value=self.value_now + enbs,
        )

    def _search(self) -> TupleSearch:
        model, switch_cost = self.problem.model, self.problem.switch_cost
        return TupleSearch(model, self.evpi, switch_cost, self.horizon, self._max_memory)

    def _paid(self, sizes: Ints) -> Any:
        extras = self.problem.switch_cost * switches(sizes) + sizes @ self.problem.surcharges
        return self._schedule.total(sizes.sum(axis=-1)) + extras

    def _sizes(self, sizes: ArrayLike) -> Ints:
        """With a size for each arm on the last axis."""
        sizes = self.problem._option_columns("sizes", sizes)
        given, model = checks.counts("sizes", sizes), self.problem.model
        if given.shape[-1:] == (model.size,):
            if given[..., list(model.sure)].any():
                raise ValueError("a sure option cannot be drawn from, so its size must be 0")
            given = given[..., [arm.option for arm in model.arms]]
        elif given.shape[-1:] != (len(model.arms),):
            raise ValueError(
                f"sizes must be tuples with an entry for each of the {model.size} options, "
                f"got shape {given.shape}"
            )
        super()._sizes(given.sum(axis=-1))
        return given

    def evsi_curve(self, sizes: ArrayLike) -> Floats:
        """The EVSI of each tuple of sizes."""
        sizes = self._sizes(sizes)
        flat = sizes.reshape(math.prod(sizes.shape[:-1]), sizes.shape[-1])
        evsi = SampleValues(self.problem.model, self._max_memory)(flat)
        return evsi.clip(0, self.evpi).reshape(sizes.shape[:-1])[()]

    def curve(self, sizes: ArrayLike) -> Floats:
        """The value of each tuple of sizes, net of its cost; or of each total in a `range`."""
        if isinstance(sizes, range):
            return best_split_values(self, sizes)
        sizes = self._sizes(sizes)
        values: Floats = self.value_now + (self.evsi_curve(sizes) - self._paid(sizes))
        return values

    def _near_optimal(self, loss: float) -> tuple[int, int]:
        return self._search().near(self._schedule, self.enbs, loss)

    def best_acts(self, n: Any = None) -> dict[tuple[int, ...], Hashable]:
        """The option to choose after each possible tuple of successes. Ties go to the first."""
        sizes, model = self._sizes(self.n if n is None else n), self.problem.model
        if sizes.ndim != 1:
            raise ValueError(f"n must be one tuple of sizes, got shape {sizes.shape}")
        count = math.prod(size + 1.0 for size in sizes.tolist())
        memory = count * (200 + 50 * model.size)
        limits.require_memory(f"a table of {count:,.0f} choices", memory, self._max_memory)
        possible = (
            [s for s in range(size + 1) if arm.belief.allows(s, size - s)]
            for arm, size in zip(model.arms, sizes.tolist(), strict=True)
        )
        successes = np.array(list(itertools.product(*possible)), dtype=np.int64)
        means = model.means(np.stack((successes, sizes - successes), axis=2))
        best = means >= means.max(axis=1, keepdims=True) - model.rounding(int(sizes.sum()))
        keys = map(tuple, by_option(self.problem, successes).tolist())
        return {key: self.problem.labels[i] for key, i in zip(keys, best.argmax(1), strict=True)}

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("switches", self.switches)]
