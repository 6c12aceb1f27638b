"""The act to take after each outcome of a fixed sample."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from meu._support import limits
from meu.beliefs.source import CountSource, Source
from meu.processes.process import NO_ARM, Process

Acts = list[Hashable] | dict[Any, Any] | Callable[..., Hashable]


def by_outcome(process: Process, sizes: tuple[int, ...], max_memory: float) -> Acts:
    """In the forms that `Design.best_acts` lists."""
    sources = process.sources
    if any(source.method or source.is_open for source in sources):
        return functools.partial(_decide, process)
    count = float(min(math.prod(map(_count, sources, sizes)), 10**200))
    memory = count * (200 + 64 * (len(process.root) + len(process.model.acts)))
    limits.require_memory(f"a list of {count:.3g} acts", memory, max_memory)
    own = [source.states_at(n).tolist() for source, n in zip(sources, sizes, strict=True)]
    states = list(itertools.product(*own))
    rows = np.array([[*itertools.chain(*state)] for state in states], np.float64)
    acts = process.decisions(rows, np.full(len(rows), NO_ARM))
    if process.is_counted and all(source.axis == 0 for source in sources):
        keys = [by_option(process, [int(row[0]) for row in state]) for state in states]
        found = dict(zip(keys, acts, strict=True))
        return found if process.options else [found.get(s) for s in range(sizes[0] + 1)]
    shown = ([tuple(x.show(row)) for x, row in zip(sources, y, strict=True)] for y in states)
    return {tuple(x) if process.options else x[0]: y for x, y in zip(shown, acts, strict=True)}


def by_option(process: Process, entries: list[int]) -> int | tuple[int, ...]:
    """From an entry for each arm, to one for each option of a choice or else to the one entry."""
    if process.options is None:
        return entries[0]
    labels, places = process.options
    spread = dict(zip(places, entries, strict=True))
    return tuple(spread.get(place, 0) for place in range(len(labels)))


def _count(source: Source, n: int) -> int:
    if isinstance(source, CountSource):
        return math.comb(n + len(source.root) - 1, len(source.root) - 1)
    return len(source.states_at(n))


def _decide(process: Process, *state: object) -> Hashable:
    process, row, _ = process.read(state, {})
    return process.decisions(np.array([row], np.float64), np.array([NO_ARM]))[0]
