"""Branch and bound over tuples of sample sizes, one for each arm.

EVSI rises in every size and never exceeds EVPI. So no tuple in a box earns more than the EVSI of
its top corner less the cost of its bottom corner. "Gross" is EVSI less the extras: the cost of
switches, and the arms' surcharges.
"""

from collections.abc import Callable

import numpy as np

from meu._support import checks, limits
from meu._support.arrays import Flags, Floats, Ints
from meu._support.progress import Report
from meu.costs import Schedule
from meu.models.choice import ChoiceModel
from meu.models.choice_information import SampleValues

# Given the best gross yet at each total, which boxes to keep, from each one's bound on the gross,
# its least total and its greatest.
Goal = Callable[[Floats, Floats, Ints, Ints], Flags]

_MAX_STEPS = 1e10  # over a whole search, whose size is not known beforehand
_TELLING_STEPS = 1e8  # a shorter search says little about how the boxes multiply


def switches(sizes: Ints) -> Ints:
    return np.asarray(np.maximum(np.count_nonzero(sizes, axis=-1) - 1, 0))


def _steps_to_come(rounds: list[float], widths: Ints) -> float:
    """A low guess, from the steps of each round so far and the widths of the boxes left.

    The bound's slack is linear in a box's width and the peak is quadratic, so the boxes multiply
    by about the root of 2 at each halving, until they are a few sizes wide.
    """
    arms = widths.shape[1]
    if sum(rounds) < _TELLING_STEPS or len(rounds) <= arms or not len(widths):
        return 0.0
    growth = min((rounds[-1] / rounds[-1 - arms]) ** (1 / arms), 1.2)
    halvings = min(int(np.log2(widths + 1).sum(axis=1).mean()) - 2 * arms, 1000)
    return float(sum(rounds[-1] * growth**i for i in range(1, halvings)))


class TupleSearch:
    def __init__(
        self,
        model: ChoiceModel,
        evpi: float,
        switch_cost: float,
        horizon: int | None,
        max_memory: float,
    ) -> None:
        self.evsi = SampleValues(model, max_memory)
        self.tie = float(model.rounding(0))
        self._evpi, self._switch_cost, self._max_memory = evpi, switch_cost, max_memory
        self._surcharges = np.array([arm.surcharge for arm in model.arms])
        self._cap = checks.MAX_COUNT if horizon is None else horizon
        self._live = ~np.array(model.idle, dtype=bool)
        self._sizes, self._gross = [np.zeros((1, len(model.arms)), dtype=np.int64)], [np.zeros(1)]

    def _extras(self, sizes: Ints) -> Floats:
        return np.asarray(self._switch_cost * switches(sizes) + sizes @ self._surcharges)

    def _try(self, sizes: Ints) -> Floats:
        """Their EVSI. Those within the horizon are remembered."""
        evsi, allowed = self.evsi(sizes), sizes.sum(axis=1) <= self._cap
        self._sizes.append(sizes[allowed])
        self._gross.append((evsi - self._extras(sizes))[allowed])
        return evsi

    def tried(self) -> tuple[Ints, Floats]:
        """Tuples, and the gross of each."""
        return np.concatenate(self._sizes), np.concatenate(self._gross)

    def budget(self, schedule: Schedule) -> int:
        """A total beyond which nothing beats the best."""
        if not self._live.any():
            return 0
        shapes = np.vstack((np.diag(self._live), self._live)).astype(np.int64)
        best, n = 0.0, 1
        while n <= self._cap and schedule.total(n) < self._evpi - best - self.tie:
            self._try(n * shapes)
            nets = self._gross[-1] - schedule.total(self._sizes[-1].sum(axis=1))
            best, n = float(nets.max(initial=best)), 2 * n
        best = max(best, self._climb(schedule)) if len(self._live) > 2 else best
        room = self._evpi - best + self.tie
        cap = min(self._cap, n * len(self._live)) if room <= 2 * self.tie else self._cap
        return limits.largest(lambda total: schedule.total(total) <= room, cap)

    def _climb(self, schedule: Schedule) -> float:
        """The net gain at a local peak. With many arms, a good start prunes far more boxes."""
        moves = np.vstack((np.diag(self._live), self._live)).astype(np.int64)
        moves = np.vstack([size * moves for size in (1, -1, 2, -2, 8, -8)])
        best = -np.inf
        sizes, gross = self.tried()
        while True:
            nets = gross - schedule.total(sizes.sum(axis=1))
            if nets.max(initial=-np.inf) <= best + self.tie:
                return best
            best = float(nets.max())
            self._try(np.maximum(sizes[nets.argmax()] + moves, 0))
            sizes, gross = self._sizes[-1], self._gross[-1]

    def explore(self, budget: int, goal: Goal, report: Report | None = None) -> None:
        limits.require_memory(f"a search to {budget:,} draws", 40.0 * budget, self._max_memory)
        if not self._live.any():
            return
        best, recorded, boxes, rounds = np.full(budget + 1, -np.inf), 0, 0, []
        low, high = self._sizes[0].copy(), budget * self._live[None].astype(np.int64)
        evsi = self._try(high)
        while len(low):
            for sizes, gross in zip(self._sizes[recorded:], self._gross[recorded:], strict=True):
                totals = sizes.sum(axis=1)
                np.maximum.at(best, totals[totals <= budget], gross[totals <= budget])
            recorded = len(self._sizes)
            least, most = low.sum(axis=1), high.sum(axis=1)
            bounds = evsi - self._extras(low)
            kept = (least < most) & goal(best, bounds, least, np.minimum(most, budget))
            low, high, evsi = low[kept], high[kept], evsi[kept]
            boxes += 2 * len(low)
            rounds.append(2.0 * len(self._live) * float(high.sum() + 100 * len(high)))
            steps = sum(rounds) + _steps_to_come(rounds, high - low)
            if steps > _MAX_STEPS or 40.0 * boxes * (len(self._live) + 1) > self._max_memory:
                raise limits.ProblemTooLarge(
                    f"proving the best sizes for {len(self._live)} options takes more than "
                    f"{boxes:,} trials; raise the cost, or set a far lower horizon"
                )
            if report is not None:
                report(float(1 - np.log1p((high - low).max(initial=0)) / np.log(budget + 2)))
            low, high, evsi = self._split(low, high, evsi, budget)

    def _split(self, low: Ints, high: Ints, evsi: Floats, budget: int) -> tuple[Ints, Ints, Floats]:
        rows, widest = np.arange(len(low)), (high - low).argmax(axis=1)
        middle = (low[rows, widest] + high[rows, widest]) // 2
        tops, evsi = np.vstack((high, high)), np.concatenate((evsi, evsi))
        low, high = np.vstack((low, low)), tops.copy()
        high[rows, widest], low[len(rows) + rows, widest] = middle, middle + 1
        # Of like arms the earlier gets at least as many draws, as the rule for ties has it.
        for twin in set(self.evsi.twins):
            like = np.flatnonzero(np.equal(self.evsi.twins, twin) & self._live)
            if len(like) > 1:
                high[:, like] = np.minimum.accumulate(high[:, like], axis=1)
                low[:, like[::-1]] = np.maximum.accumulate(low[:, like[::-1]], axis=1)
        high = np.minimum(high, low + (budget - low.sum(axis=1, keepdims=True)))
        valid = (low <= high).all(axis=1)
        changed = valid & (high != tops).any(axis=1)
        evsi[changed] = self._try(high[changed])
        return low[valid], high[valid], evsi[valid]

    def best(self, schedule: Schedule, report: Report | None) -> Ints:
        budget = self.budget(schedule)
        paid = schedule.totals(budget)

        def may_win(best: Floats, bounds: Floats, least: Ints, most: Ints) -> Flags:
            nets = best - paid
            top = nets.max()
            margin = np.where(least > np.argmax(nets >= top - self.tie), self.tie, -self.tie)
            return np.asarray(bounds - paid[least] >= top + margin)

        self.explore(budget, may_win, report)
        sizes, gross = self.tried()
        nets = gross - schedule.total(sizes.sum(axis=1))
        return preferred(sizes[nets >= nets.max() - self.tie])

    def near(self, schedule: Schedule, enbs: float, loss: float) -> tuple[int, int]:
        """The least and the greatest total of the tuples within `loss` of the best."""
        floor = enbs - loss - self.tie
        budget = limits.largest(lambda n: schedule.total(n) <= self._evpi - floor, self._cap)
        limits.require_memory(f"a search to {budget:,} draws", 40.0 * budget, self._max_memory)
        paid = schedule.totals(budget)
        self.budget(schedule)  # its trials give the search a start

        def may_widen(best: Floats, bounds: Floats, least: Ints, most: Ints) -> Flags:
            near = np.flatnonzero(best - paid >= floor)
            outside = (least < near.min(initial=budget + 1)) | (most > near.max(initial=-1))
            return np.asarray(outside & (bounds - paid[least] >= floor))

        self._live = np.ones_like(self._live)  # a draw that is wasted may still be near enough
        self.explore(budget, may_widen)
        sizes, gross = self.tried()
        totals = sizes.sum(axis=1)
        near = totals[gross - schedule.total(totals) >= floor]
        return int(near.min()), int(near.max())


def preferred(sizes: Ints) -> Ints:
    """Of tuples that tie, the one with the least total, and then the most from the first arm."""
    return np.asarray(sizes[np.lexsort((*(-sizes.T[::-1]), sizes.sum(axis=1)))[0]])
