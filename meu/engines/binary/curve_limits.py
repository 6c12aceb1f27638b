"""How far a search for the best fixed size may go."""

import math
from collections.abc import Iterator

from meu import _core
from meu._support import limits
from meu.costs import Schedule
from meu.models.binary import BinaryModel


def search_size(model: BinaryModel, limit: int) -> tuple[float, float]:
    """Near a smooth peak, the bound leaves a few times the square root of n to visit."""
    return model.curve_size(limit, min(limit, 6 * math.sqrt(limit)))


def growing_limits(
    model: BinaryModel, cap: float, max_memory: float, schedule: Schedule | None = None
) -> Iterator[int]:
    """Ever larger limits up to `cap`, and then a refusal once the next would not fit.

    Given the costs, the refusal comes before the long searches, where they are seen to be in vain.
    """

    def size(limit: int) -> tuple[float, float]:
        return search_size(model, limit) if limit <= _core.MAX_DEPTH else (math.inf, math.inf)

    def fits(limit: int) -> bool:
        return limits.fits(*size(limit), max_memory)

    def refusal(limit: int, allowed: int) -> limits.ProblemTooLarge:
        return limits.too_large(
            f"proving the best n by a search to {limit:,} or beyond",
            *search_size(model, limit),
            max_memory,
            f"raise the cost, or set a horizon of at most {allowed:,}",
            allowed,
            worst_case=size,
        )

    tried, limit = -1, int(min(256, cap))
    while True:
        allowed = limit if fits(limit) else limits.largest(fits, limit)
        if allowed <= tried:
            raise refusal(limit, allowed)
        is_long = search_size(model, allowed)[1] > limits.PROBE_WORK
        if is_long and schedule is not None:
            longest = limits.largest(fits, _core.MAX_DEPTH)
            if longest < cap and model.is_too_short(longest, schedule):
                raise refusal(int(min(2 * longest + 1, cap)), longest)
            schedule = None  # once is enough
        yield allowed
        tried, limit = allowed, int(min(8 * allowed + 8, cap))
