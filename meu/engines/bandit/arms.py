"""An arm with two payoffs, as the kernels read it. An "up" is a pull that pays the better one."""

from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.beliefs import Beta, RateBelief


class KernelArm(NamedTuple):
    """The fields of `BanditArm` in bandit_blocks.pxd, and the first arm that is like this one."""

    a: float
    b: float
    chances: Floats | None
    low: float = 0.0
    spread: float = 1.0
    cost: float = 0.0
    kind: int = 0


def table_bytes(belief: RateBelief, depth: int) -> float:
    return 0.0 if isinstance(belief, Beta) else 4.0 * (depth + 2) ** 2


def kernel_arm(belief: RateBelief, depth: int, rises: bool = True) -> KernelArm:
    """It pays 1 or 0, and can be followed for so many pulls. `rises` if a success is an up."""
    order = 1 if rises else -1
    if isinstance(belief, Beta):
        a, b = (belief.a, belief.b)[::order]
        return KernelArm(a, b, None)

    def chances_after(*ups_and_downs: Ints) -> tuple[Floats, ...]:
        return belief.next_chances(*ups_and_downs[::order])[::order]

    n = np.arange(depth + 1)
    never, always = chances_after(0 * n, n), chances_after(n, 0 * n)
    up, down = chances_after(n, depth - n)
    chances = np.empty((depth + 1) * (depth + 2) // 2)
    for level in range(depth, -1, -1):
        # At the ends a chance may have underflowed, and could not be recovered.
        (up[0], down[0]), (up[-1], down[-1]) = (x[level] for x in never), (x[level] for x in always)
        start = level * (level + 1) // 2
        chances[start : start + level + 1] = np.maximum.accumulate(up)
        # An up and then a down is as likely as a down and then an up.
        both = np.maximum(up[:-1] + down[1:], 1e-300)
        up, down = up[:-1] / both, down[1:] / both
    return KernelArm(0.0, 0.0, chances)


def pulls_and_ups(counts: Floats | Ints, rises: tuple[bool, ...]) -> Ints:
    """From each arm's (successes, failures), side by side."""
    states = np.array(counts, np.int64)
    states[:, 1::2] = np.where(rises, counts[:, ::2], counts[:, 1::2])
    states[:, ::2] = counts[:, ::2] + counts[:, 1::2]
    return states
