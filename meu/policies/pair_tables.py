"""Runs the two-option induction as deep as an answer needs."""

import math
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.threads import Crew
from meu.costs import Schedule
from meu.models.choice import Arm, ChoiceModel
from meu.policies import pair_arms, pair_depth
from meu.policies.choice import COST_TIE
from meu.settings import Settings

# Decisions turn on amounts of the order of the cost, so the bounds must meet well within it.
_GAP_PER_COST = 1e-5
_AGREED_GAP_PER_COST = 1e-3  # where both bounds give the same decision
_THREADED_STATES = 100_000  # in a level; fewer are not worth handing over

NO_STATES = np.zeros((0, 5), dtype=np.int64)
_FIRST_DRAWS = np.array([[1, 1, 0, 0, 0], [1, 0, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 1, 0, 1]])


class Table(NamedTuple):
    """A solution whose states count the draws beyond its root."""

    root: Ints  # arms x (successes, failures)
    decisions: _core.PairTable
    exact: bool  # it reaches the horizon
    trusted_levels: int  # the bounds meet at every state of these
    first_draws: Floats  # both bounds on W after each arm's up and down: 2 x 2 x 2

    @property
    def valued_levels(self) -> int:
        return min(self.trusted_levels, self.decisions.kept_levels)


class Tabulator:
    def __init__(
        self, model: ChoiceModel, schedule: Schedule, switch_cost: float, settings: Settings
    ) -> None:
        """`settings.horizon` is the one that the schedule leaves."""
        self.model = model
        self.schedule = schedule
        self.switch_cost = switch_cost
        self.settings = settings

    def arms(self, root: Ints) -> list[Arm]:
        return [
            arm._replace(belief=arm.belief.update(*seen)) if any(seen) else arm
            for arm, seen in zip(self.model.arms, root.tolist(), strict=True)
        ]

    def arm_tables(self, root: Ints, depth: int) -> tuple[pair_arms.ArmTables, ...]:
        arms, idle = self.arms(root), self.model.idle
        first = pair_arms.tabulate(arms[0], idle[0], depth)
        return first, first if self._alike(root) else pair_arms.tabulate(arms[1], idle[1], depth)

    def _alike(self, root: Ints) -> bool:
        first, second = self.model.arms
        return first[1:] == second[1:] and root[0].tolist() == root[1].tolist()

    def allowed_gap(self, start: int) -> float:
        noise = 4 * float(self.model.rounding(start))
        if self.settings.horizon is not None:
            return noise
        cost = self.schedule.least_after(start) or math.inf
        return max(min(self.settings.tol * self.model.scale, _GAP_PER_COST * cost), noise)

    def room(self, root: Ints) -> float:
        return math.inf if self.settings.horizon is None else self.settings.horizon - root.sum()

    def first_depth(self, root: Ints, levels: int) -> int:
        """A guess at the depth at which the bounds meet throughout the first `levels` levels."""
        start = int(root.sum())
        arms = [arm for arm, idle in zip(self.arms(root), self.model.idle, strict=True) if not idle]
        depth = 0.0
        if self.model.contenders > 1:
            gap = self.allowed_gap(start)
            depth = pair_depth.likely_depth(arms, self.model.best_sure, self.schedule, start, gap)
        depth = max(depth + levels / 4, levels + 0.7 * depth) + 6
        # A sweep that reaches the horizon needs one bound only, so it may as well be deeper.
        room = self.room(root)
        return int(room if room < 1.25 * depth else min(depth, 1e9))

    def solve(
        self,
        root: Ints,
        *,
        levels: int = 1,
        keep: int = 0,
        states: Ints = NO_STATES,
        least_depth: int = 0,
        report: Report | None = None,
    ) -> tuple[Table, Floats]:
        """A table with `levels` trusted levels and values for `keep`, and W at `states`.

        States are rows of the kernel's form, in order of their draws beyond the root.
        """
        room = self.room(root)
        reach = max(levels, int(states[-1, 0] + states[-1, 2]) + 1 if len(states) else 0)
        depth = int(min(max(self.first_depth(root, reach), least_depth), room))
        gap = self.allowed_gap(int(root.sum()))
        while True:
            table, bounds = self._sweep(root, depth, min(keep, depth), states, report)
            if table.exact or (
                table.trusted_levels >= levels and np.ptp(bounds, axis=1).max(initial=0) <= gap
            ):
                return table, bounds[:, 0]
            deeper = int(min(depth + max((depth - reach) // 3, 8), room))
            deepest = self.deepest(root, keep)
            depth = deepest if depth < deepest < deeper else deeper

    def size(self, root: Ints, depth: int, keep: int) -> tuple[float, float]:
        cost = self.schedule.least_after(int(root.sum()))
        relative = cost / self.model.scale if self.model.contenders > 1 else math.inf
        memory, work = pair_depth.sweep_size(
            depth, min(keep, depth), min(relative, 1), self._alike(root), 1 + bool(self.switch_cost)
        )
        return memory, work if depth <= _core.MAX_PAIR_DEPTH else max(work, 2 * limits.MAX_WORK)

    def fits(self, root: Ints, depth: int, keep: int) -> bool:
        return limits.fits(*self.size(root, depth, keep), self.settings.max_memory)

    def deepest(self, root: Ints, keep: int) -> int:
        return limits.largest(lambda depth: self.fits(root, depth, keep), _core.MAX_PAIR_DEPTH)

    def _refusal(self, root: Ints, depth: int, keep: int) -> limits.ProblemTooLarge:
        start, deepest = int(root.sum()), self.deepest(root, keep)
        advice = f"set a horizon of at most {start + deepest:,}"
        cost = self.schedule.constant
        if cost and not start:
            for factor in np.geomspace(1.2, 1e18, 200).tolist():
                higher = float(f"{cost * factor:.1e}")
                schedule = type(self.schedule)(higher)  # type: ignore[call-arg]
                other = Tabulator(self.model, schedule, self.switch_cost, self.settings)
                if other.fits(root, int(1.1 * other.first_depth(root, 1)), keep):
                    advice += f", or a cost of at least {higher:g}"
                    break
        return limits.too_large(
            f"solving two options to {start + depth:,} draws",
            *self.size(root, depth, keep),
            self.settings.max_memory,
            advice,
        )

    def _sweep(
        self, root: Ints, depth: int, keep: int, states: Ints, report: Report | None
    ) -> tuple[Table, Floats]:
        if not self.fits(root, depth, keep):
            raise self._refusal(root, depth, keep)
        start, model = int(root.sum()), self.model
        exact = depth == self.room(root)
        costs = self.schedule.between(start, start + depth)
        gap = self.allowed_gap(start)
        sweep = _core.PairSweep(
            self.arm_tables(root, depth),
            self._alike(root),
            model.best_sure,
            self.switch_cost,
            np.ascontiguousarray(costs),
            model.rounding(start + np.arange(depth)) + COST_TIE * costs,
            None if exact or model.contenders < 2 else self.schedule.least_after(start + depth),
            1 / 3 if model.contenders == 3 else 1 / 4,
            gap,
            max(gap, _AGREED_GAP_PER_COST * self.schedule.least_after(start)),
            int(self.settings.max_memory),
        )
        ends = np.searchsorted(states[:, 0] + states[:, 2], np.arange(depth + 2)).tolist()
        bounds, first_draws = np.zeros((len(states), 2)), np.zeros((4, 2))
        trusted = depth + 1
        visited = 0
        with Crew(self.settings.threads) as crew:
            for n in range(depth, -1, -1):
                if visited > _THREADED_STATES or n > 200:
                    crew.run(sweep.solve_share)
                else:
                    sweep.solve_share(0, 1)
                visited, widest = sweep.finish_level(n < keep)
                trusted = trusted if widest <= gap else n
                if ends[n] < ends[n + 1]:
                    bounds[ends[n] : ends[n + 1]] = sweep.gather(states[ends[n] : ends[n + 1]])
                if n == 1:
                    first_draws = sweep.gather(_FIRST_DRAWS)
                if report is not None and n > 100:
                    report(1 - (n / depth) ** 3)
        table = Table(root, sweep.table(keep), exact, trusted, first_draws.reshape(2, 2, 2))
        return table, bounds
