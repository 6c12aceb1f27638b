"""What a sweep will take, from a fit to measured ones."""

import math
from collections import Counter
from collections.abc import Sequence

from meu import _core
from meu._support import limits

TILES = (0, 1024, 8, 4, 2)  # by the number of arms; about what a core's cache holds
_AXIS_SHARE = (0, 0.5, 0.5, 0.4, 0.33)  # states / rows / pulls
_ROW_BYTES = (0, 9, 1.4, 4, 5)  # of a packed row


def sweep_size(depth: int, kinds: Sequence[int], planes: int) -> tuple[float, float]:
    """The bytes, and the steps in one thread. `kinds` has for each arm the first one like it."""
    arms, depth = len(kinds), min(max(depth, 1), 10**12)
    copies: float = math.prod(map(math.factorial, Counter(kinds).values()))
    copies /= 1 + (copies - 1) / depth  # blocks with equal pulls have fewer
    rows = math.comb(depth + 2 * arms, 2 * arms) / (_AXIS_SHARE[arms] * (depth + 8)) / copies
    width = 3.1 * math.sqrt(depth) if arms > 1 else 2 * math.sqrt(depth)
    level = 1.4 * (2 * arms - 1) * rows / depth * (8 * planes * width + 20)
    index = 12 * math.comb(depth + arms, arms) + 200 * depth
    memory = level + _ROW_BYTES[arms] * planes * rows + index
    work = rows * planes * (25 * arms + 0.6 * width * max(arms - 1, 2 - arms / 2))
    if depth > _core.MOST_BANDIT_PULLS[arms]:
        work = max(work, 100 * limits.MAX_WORK)
    return memory, work


def kept_bytes(level: int, arms: int, planes: int) -> float:
    """At most, for the values up to this level."""
    return 16.0 * planes * math.comb(level + 2 * arms, 2 * arms)


def levels_within(memory: float, arms: int, planes: int) -> int:
    """The deepest level up to which all values would take no more bytes than these."""
    return limits.largest(lambda n: kept_bytes(n, arms, planes) <= memory, 10**9)
