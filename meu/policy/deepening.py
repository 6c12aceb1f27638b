"""The one loop that goes deeper until bounds meet."""

from collections.abc import Callable
from typing import TypeVar

Plan = TypeVar("Plan")
Found = TypeVar("Found")


def deepen(
    plan: Plan,
    sweep: Callable[[Plan], Found],
    is_settled: Callable[[Found], bool],
    deeper: Callable[[Plan, Found], Plan],
) -> Found:
    """The first result that is settled. `deeper` raises ProblemTooLarge where there is no hope."""
    while not is_settled(found := sweep(plan)):
        plan = deeper(plan, found)
        del found  # the next sweep may need its memory
    return found
