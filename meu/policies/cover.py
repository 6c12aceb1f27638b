"""Lists every state up to a number of draws, for a policy that must cover them all."""

import math
from typing import NamedTuple

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu.settings import Settings

_COUNT_BYTES = 64  # for each count of each state, with the copies that solving makes


class Covered(NamedTuple):
    """The states of a choice, by their number of draws and then in lexicographic order."""

    states: Ints  # from `_sortable`
    advantages: Floats  # states x arms

    @classmethod
    def of(cls, levels: list[Ints], advantages: Floats) -> "Covered":
        return cls(_sortable(np.concatenate(levels)), advantages)

    @property
    def counts(self) -> Ints:
        """Rows of the number of draws, and then all the counts."""
        return self.states.view(">i8").astype(np.int64)

    def find(self, counts: Ints) -> Floats | None:
        """The advantages at these states, if it has them all."""
        wanted = _sortable(counts.reshape(len(counts), -1))
        as_bytes = f"S{8 * wanted.shape[1]}"
        places = np.searchsorted(self.states.view(as_bytes)[:, 0], wanted.view(as_bytes)[:, 0])
        places = places.clip(0, len(self.states) - 1)
        return self.advantages[places] if (self.states[places] == wanted).all() else None


def _sortable(counts: Ints) -> Ints:
    """Bytes that sort as the states do, held as native integers so that any copy keeps them."""
    rows = np.column_stack((counts.sum(axis=1), counts))
    return np.ascontiguousarray(rows, ">i8").view(np.int64)


def covered_rows(settings: Settings, horizon: int | None) -> int:
    """How many numbers of draws, from 0 on, need a decision and action values ahead of time."""
    if settings.cover is None:
        return 0
    return settings.cover + 1 if horizon is None else min(settings.cover + 1, horizon)


def require_states(width: int, rows: int, work: float, max_memory: float) -> None:
    """Refuse the states of `width` counts in so many rows, if each takes `work` steps."""
    states = float(min(math.comb(rows - 1 + width, width), 10**100))
    memory = states * width * _COUNT_BYTES
    if not limits.fits(memory, states * work, max_memory):
        job = f"covering {states:.3g} states"
        raise limits.too_large(job, memory, states * work, max_memory, "set a lower horizon")


def states_by_draws(width: int, rows: int) -> list[Ints]:
    """For each n below `rows`, its splits among `width` counts, in lexicographic order."""
    levels = [np.array([[n]], np.int64) for n in range(rows)]
    for _ in range(width - 1):
        levels = [
            np.concatenate([np.insert(levels[n - k], 0, k, axis=1) for k in range(n + 1)])
            for n in range(rows)
        ]
    return levels
