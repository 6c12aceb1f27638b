"""The looks at which any rule may stop, for its boundary table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.policy.walk import Walk
from meu.processes.process import NO_ARM
from meu.protocol.boundaries import BoundaryTable, require_statistics, tabulate

if TYPE_CHECKING:
    from meu.policy.rule import Rule


def table_of(rule: "Rule", up_to: int | None) -> BoundaryTable:
    process, arms = rule.process, len(rule.process.sources)
    require_statistics(process)
    if arms > 1 and process.looks is None:
        raise TypeError(
            "a boundary table for two options needs equal batches; solve with looks=, or export "
            "the rule"
        )

    def batches(states: Floats) -> Ints:
        last = np.where(process.draws(states) > 0, arms - 1, NO_ARM)
        sizes = (rule.next_draws(states, last) != NO_ARM).astype(np.int64)
        if sizes.any():
            sizes[sizes > 0] = rule.next_batches(states[sizes > 0])
        return np.asarray(sizes)

    shares: Sequence[int]
    if process.chooses_batches:
        shares = [n // arms for n in _reached(rule) if up_to is None or n <= up_to]
    else:
        last = len(rule.sample_sizes(None)) - 1 if up_to is None else up_to
        last = min(last, last if process.horizon is None else process.horizon) // arms
        every, listed = process.looks[:2] if process.looks else (1, ())
        shares = range(0, last + 1, every) if every else [n for n in (0, *listed) if n <= last]
    return tabulate(process, shares, (1,) * arms, batches, True)


def _reached(rule: "Rule") -> list[int]:
    """The draws at which a rule that chooses its batches may come to a look."""
    found: set[int] = set()

    def decide(states: Floats, last: Ints, mass: Floats) -> tuple[Ints, Ints | None]:
        found.update(rule.process.draws(states).astype(np.int64).tolist())
        return rule.decide(states, last, mass)

    rule.finish(Walk(rule.process, decide, None, rule.settings.max_memory))
    return sorted(found)
