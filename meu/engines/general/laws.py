"""Where n draws from one source lead, and the law of the posterior mean that they leave."""

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats, totals
from meu.beliefs.source import Source, distinct
from meu.design.means import Law

_NEGLIGIBLE = 1e-24  # the chance of a state that is not followed
_ENTRY_BYTES = 40
_ENTRY_STEPS = 25
_LEVEL_STEPS = 1e5
_MAX_STEPS = 2e10


class Spread:
    """The states after n draws and their chances, by one batch or by a walk that only goes on."""

    def __init__(self, source: Source, max_memory: float) -> None:
        self._source, self._max_memory, self._steps = source, max_memory, 0.0
        self.n, self.states, self.chances = 0, np.array([source.root], np.float64), np.ones(1)
        self._root = self.states

    def move_to(self, n: int) -> None:
        if n < self.n or self._source.takes_batches:
            self.n, self.states, self.chances = 0, self._root, np.ones(1)
        while self.n < n:
            self._move(n if self._source.takes_batches else 1, n)

    def _move(self, size: int, goal: int) -> None:
        source = self._source
        # A batch of counts lists about as many outcomes as draws; a lattice lists few.
        width = source.outlook(self.states[:1]).chances.size * (1 if source.method else size)
        entries = float(len(self.states)) * width * (self.states.shape[1] + 2)
        steps = _LEVEL_STEPS + _ENTRY_STEPS * entries
        self._steps += steps
        foreseen = self._steps + steps * (goal - self.n - size)
        if _ENTRY_BYTES * entries > self._max_memory or foreseen > _MAX_STEPS:
            raise limits.ProblemTooLarge(
                f"the value of {goal:,} draws needs over {len(self.states) * width:,} outcomes to "
                f"be followed at draw {self.n + size:,}; raise the cost, or set a lower horizon"
            )
        outcomes, chances = source.outlook(self.states, size)
        chances = chances * self.chances[:, None]
        parents, columns = np.nonzero(chances > _NEGLIGIBLE)
        drawn = outcomes[parents if len(outcomes) > 1 else 0, columns]
        self.states, places = distinct(source.after(self.states[parents], drawn, size))
        self.chances, self.n = totals(places, chances[parents, columns]), self.n + size

    def mean(self, values: Floats) -> float:
        return float((self.chances * values).sum() / self.chances.sum())


class WalkedLaws:
    """A walk passes every size, so it keeps each one's law."""

    def __init__(self, source: Source, max_memory: float) -> None:
        self._source, self._spread, self._room = source, Spread(source, max_memory), max_memory / 4
        self._known: dict[int, Law] = {}

    def __call__(self, n: int) -> Law:
        spread, source = self._spread, self._source
        for size in [n] if source.takes_batches else range(len(self._known), n + 1):
            spread.move_to(size)
            means, places = np.unique(source.means(spread.states), return_inverse=True)
            self._known[size] = Law(means, totals(places, spread.chances))
            self._room -= 2 * means.nbytes
            if self._room < 0:
                raise limits.ProblemTooLarge(
                    f"the means after up to {size:,} draws do not fit in max_memory; "
                    "raise the cost, or set a lower horizon"
                )
        return self._known[n]
