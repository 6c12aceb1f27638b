"""The curve of a choice, from the law of each arm's posterior mean after n draws.

The information is the integral over x of P(leader <= x < the best of the others), for the option
that leads at the start and the means that the options will then have.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints
from meu.design.curve import InformationCurve
from meu.design.search import Appraiser
from meu.models.choice import ChoiceModel

_ATOM_BYTES = 100  # with the copies made as the store grows
_ATOM_STEPS = 2  # for each option
_PAIR_STEPS = 0.5
_BLOCK = 8  # laws of the first arm that stay in the cache


class Law(NamedTuple):
    means: Floats
    chances: Floats

    def atoms(self) -> Floats:
        """The rows of `Atom` in choice_merge.pxd."""
        order = np.argsort(self.means, kind="stable")
        order = order[self.chances[order] > 0]
        atoms, chances = np.zeros((len(order) + 1, 4)), self.chances[order]
        atoms[:-1, 0], atoms[-1, 0] = self.means[order], np.inf
        atoms[1:, 1], atoms[-2::-1, 2] = chances.cumsum(), chances[::-1].cumsum()
        atoms[:, 1:3] /= atoms[-1, 1]
        atoms[:-2, 3] = ((atoms[1:-1, 0] - atoms[:-2, 0]) * atoms[1:-1, 2])[::-1].cumsum()[::-1]
        return atoms


Laws = Callable[[int], Law]  # of one arm, by the number of draws


def first_means(model: ChoiceModel) -> Floats:
    """Of each arm before any draw, and then of the best sure option."""
    means = [x.means(np.array([x.root], np.float64))[0] for x in model.sources]
    return np.array([*means, model.best_sure])


class SampleValues(Appraiser):
    """It keeps the laws that it has met."""

    def __init__(
        self, model: ChoiceModel, laws: list[Laws], twins: list[int], max_memory: float
    ) -> None:
        self._model, self._laws, self._twins, self._max_memory = model, laws, twins, max_memory
        self._leader = int(first_means(model).argmax())
        self._atoms = Law(np.array([model.best_sure]), np.ones(1)).atoms()
        self._used = len(self._atoms)
        self._spans: dict[tuple[int, int], tuple[int, int]] = {}  # the first atom, and how many

    def information(self, sizes: Ints) -> Floats:
        options = len(self._twins) + bool(self._model.sure)
        order = np.lexsort((*sizes.T[:2], sizes[:, :1].sum(axis=1) // _BLOCK))
        starts = np.zeros((len(sizes), options), np.int64)
        lengths, found = np.ones_like(starts), np.empty(len(sizes))
        for arm, twin in enumerate(self._twins):
            own = sizes[order, arm]
            distinct = np.unique(own)
            places = distinct.searchsorted(own)
            spans = [self._span(twin, n) for n in distinct.tolist()[::-1]][::-1]
            starts[:, arm], lengths[:, arm] = np.array(spans, np.int64).reshape(-1, 2)[places].T
        self.steps += (_PAIR_STEPS if options == 2 else _ATOM_STEPS * options) * lengths.sum()
        found[order] = _core.choice_evsi(self._atoms[: self._used], starts, lengths, self._leader)
        return found

    def _span(self, arm: int, n: int) -> tuple[int, int]:
        if (arm, n) not in self._spans:
            atoms, start = self._laws[arm](n).atoms(), self._used
            stop = start + len(atoms)
            if _ATOM_BYTES * stop > self._max_memory:
                job, advice = f"valuing samples of up to {n:,}", "raise the cost, or set looks"
                raise limits.too_large(job, _ATOM_BYTES * stop, 0, self._max_memory, advice)
            if stop > len(self._atoms):
                self._atoms, kept = np.empty((2 * stop, 4)), self._atoms[:start]
                self._atoms[:start] = kept
            self._atoms[start:stop], self._used = atoms, stop
            self._spans[arm, n] = start, len(atoms) - 1
        return self._spans[arm, n]


class MeansCurve(InformationCurve):
    model: ChoiceModel

    @abstractmethod
    def laws(self, arm: int) -> Laws: ...

    @cached_property
    def idle(self) -> Flags:
        return np.array(self.model.idle, bool)

    def appraiser(self) -> Appraiser:
        laws = [self.laws(arm) for arm in range(len(self.twins))]
        return SampleValues(self.model, laws, self.twins, self.max_memory)

    def information(self, sizes: Ints) -> Floats:
        return self.appraiser().information(sizes)
