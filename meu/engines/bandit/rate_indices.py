"""Gittins indices of an arm that pays 1 or 0.

The gain from pulling once more, against a sure payoff, is convex in that payoff and falls with
slope -1 or steeper. The index is its root. A sweep gives the gain and its slope at any states, so
all the states whose roots lie in one interval share the sweep at its middle. A tangent's root is
below the index, and a chord's is above.
"""

import math

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.threads import default_threads, share_out
from meu.beliefs import RateBelief
from meu.engines.bandit.arms import kernel_arm, table_bytes

_STATE_BYTES = 200  # with the copies that a round makes
_THREADED_WORK = 3e6
_HALVINGS = 25  # about as many as one index takes


def depth_for(discount: float, error: float) -> int:
    """After n pulls, knowing the rate would add at most 1 / (4 sqrt(n)) a pull."""
    return 1 + limits.largest(
        lambda n: discount**n > 4 * math.sqrt(n) * (1 - discount) * error, 10**12
    )


class Calibration:
    """Sweeps for states of up to `top` pulls, whose gains fall short by at most `error`."""

    def __init__(
        self,
        belief: RateBelief,
        discount: float,
        top: int,
        error: float,
        rises: bool = True,
        threads: int | None = None,
    ) -> None:
        self._rises, self._threads = rises, threads or default_threads()
        self._belief, self._discount, self._top, self.error = belief, discount, top, error
        self._depth = top + 1 + depth_for(discount, error / 2)
        self.memory = table_bytes(belief, self._depth) + 16.0 * self._depth
        self.sweep_work = self._depth * (30 + 5 * math.sqrt(min(1 / (1 - discount), self._depth)))
        self._arm: tuple[object, ...] = ()

    def gains(self, states: Ints, sure: Floats) -> tuple[Floats, Floats]:
        """At each (pulls, ups) against its sure payoff: the gain, and minus its slope."""
        self._arm = self._arm or tuple(kernel_arm(self._belief, self._depth, self._rises))
        order = np.lexsort((-states[:, 0], sure))
        sizes = self._depth, self._top, self.error / (2 * self._depth)

        def sweep(part: Ints, check: Report) -> tuple[Floats, Floats]:
            return _core.pull_against(
                self._arm, self._discount, *sizes, sure[part], states[part], check
            )

        work = np.count_nonzero(np.diff(sure[order])) * self.sweep_work
        threads = self._threads if work > _THREADED_WORK else 1
        found = np.empty((2, len(states)))
        found[:, order] = np.hstack(share_out(sweep, np.array_split(order, threads), threads, None))
        return found[0], found[1]


def rate_indices(
    belief: RateBelief,
    discount: float,
    states: Ints,
    tol: float,
    rises: bool = True,
    threads: int | None = None,
) -> Floats:
    """For rows of (pulls, ups). Each is at most `tol` below the true index."""
    top = int(states[:, 0].max())
    require_indices(belief, discount, top, len(states), tol)
    calibration = Calibration(belief, discount, top, tol / 2, rises, threads)
    indices, places = np.empty(len(states)), np.arange(len(states))
    ups, downs = states[:, 1], states[:, 0] - states[:, 1]
    means = belief.next_chances(ups, downs)[0] if rises else belief.next_chances(downs, ups)[1]
    # For the ends of each state's interval: the sure payoff and the gain.
    low, high = np.array([0 * means, means / (1 - discount)]), np.array([0 * means + 1, means - 1])
    least = means
    while len(places):
        middle = (low[0] + high[0]) / 2
        gains, times = calibration.gains(states[places], middle)
        least = np.maximum(least, middle + gains / times)
        low = np.where(gains > 0, [middle, gains], low)
        high = np.where(gains > 0, high, [middle, gains])
        share = (low[1] + calibration.error) / np.maximum(low[1] - high[1], 1e-300)
        most = low[0] + np.minimum(share * (high[0] - low[0]), high[0] - low[0] + calibration.error)
        indices[places], is_open = least, most - least > tol
        places, least, low, high = (
            places[is_open],
            least[is_open],
            low[:, is_open],
            high[:, is_open],
        )
    return indices


def require_indices(belief: RateBelief, discount: float, top: int, states: int, tol: float) -> None:
    """Refuse to find so many, at states of up to `top` pulls, if that would take too much."""
    calibration = Calibration(belief, discount, top, tol / 2)
    sweeps = min(_HALVINGS * states, _HALVINGS + 5 * states**0.25 / math.sqrt(tol))
    memory = calibration.memory + _STATE_BYTES * states
    work = sweeps * calibration.sweep_work + 100.0 * _HALVINGS * states
    if not limits.fits(memory, work, most := limits.default_memory()):
        job = "finding an index" if states == 1 else f"finding {states:,} indices"
        advice = "lower the discount" + ", or ask for fewer draws" * (top > 0) + ", or raise tol"
        raise limits.too_large(job, memory, work, most, advice)
