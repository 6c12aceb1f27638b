"""Options with two payoffs each, and sure ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import EPSILON, Floats, Ints
from meu._support.tolerances import MAX_DRIFT_ROWS
from meu.beliefs import RateBelief

ABSENT = -1e300  # the payoff of a sure option that is not there
NO_OPTION = -1  # in an array of the arms last drawn


class Arm(NamedTuple):
    """An option that can be drawn from."""

    option: int  # its place among the options
    belief: RateBelief
    success: float
    failure: float
    surcharge: float = 0.0  # what its draws cost beyond the problem's schedule

    @property
    def spread(self) -> float:
        return abs(self.success - self.failure)

    def payoff_range(self) -> tuple[float, float]:
        """Between these lies its mean payoff, whatever is seen."""
        low, high = (self.success * p + self.failure * (1 - p) for p in self.belief.rate_range())
        return min(low, high), max(low, high)


class ChoiceModel:
    """`counts` is an array of states x arms x (successes, failures).

    Payoffs are measured from `offset`, so that a large common part costs no accuracy.
    """

    def __init__(self, arms: Sequence[Arm], sure: dict[int, float]) -> None:
        self.size = len(arms) + len(sure)
        self.family = ("sure choice", "single choice", "pair", "wide choice")[min(len(arms), 3)]
        # The best option pays at least this much, so nothing far below it matters.
        floors = [*sure.values(), *(min(arm.success, arm.failure) for arm in arms)]
        self.offset = max(floors)
        self.arms = tuple(
            arm._replace(success=arm.success - self.offset, failure=arm.failure - self.offset)
            for arm in arms
        )
        self.sure = {option: payoff - self.offset for option, payoff in sure.items()}
        self.best_sure = max(self.sure.values(), default=ABSENT)

        ranges = [arm.payoff_range() for arm in self.arms]
        floor = max([self.best_sure, *(low for low, _ in ranges)])
        leader = [low for low, _ in ranges].index(floor) if floor > self.best_sure else None
        # An idle arm is never better than the option with the highest floor.
        self.idle = tuple(high <= floor and i != leader for i, (_, high) in enumerate(ranges))
        self.contenders = self.idle.count(False) + (leader is None)
        live = [arm for arm, idle in zip(self.arms, self.idle, strict=True) if not idle]
        self.scale = max((arm.spread for arm in live), default=0.0)
        inherited = min(8 * EPSILON * abs(self.offset), 1e-11 * self.scale)
        self._noise = 32 * EPSILON * self.scale + inherited + 1e-290
        self._drift = 2 * EPSILON * self.scale * any(arm.belief.kind == "grid" for arm in live)

    def rounding(self, n: Ints | int) -> Floats:
        """Values that differ by less than this after n draws are tied."""
        return np.asarray(self._noise + self._drift * np.minimum(n, MAX_DRIFT_ROWS))

    def outlook(self, arm: int, counts: Ints) -> tuple[Floats, Floats, Floats]:
        """An arm's chance of a success, of a failure, and its mean payoff, at its own counts."""
        _, belief, success, failure, _ = self.arms[arm]
        p, q = belief.next_chances(counts[..., 0], counts[..., 1])
        return p, q, p * success + q * failure

    def means(self, counts: Ints) -> Floats:
        """States x options."""
        means = np.empty((len(counts), self.size))
        for option, payoff in self.sure.items():
            means[:, option] = payoff
        for i, arm in enumerate(self.arms):
            means[:, arm.option] = self.outlook(i, counts[:, i])[2]
        return means

    def steps(self, counts: Ints) -> tuple[Floats, Floats]:
        """The chances of one more draw, as `counts` is shaped, and its gain, states x arms."""
        means = self.means(counts)
        chances, gains = np.empty(counts.shape), np.empty(counts.shape[:2])
        for i in range(len(self.arms)):
            chances[:, i], gains[:, i] = self.step(i, counts[:, i], means)
        return chances, gains

    def step(self, arm: int, counts: Ints, means: Floats) -> tuple[Floats, Floats]:
        """The same for one arm, from its own counts and every option's mean."""
        rival = np.delete(means, self.arms[arm].option, axis=1).max(axis=1, keepdims=True)
        chances = np.column_stack(self.outlook(arm, counts)[:2])
        lead = self.outlook(arm, counts[:, None] + np.eye(2, dtype=np.int64))[2] - rival
        return chances, np.minimum(
            (chances * np.maximum(lead, 0)).sum(axis=1),
            (chances * np.maximum(-lead, 0)).sum(axis=1),
        )
