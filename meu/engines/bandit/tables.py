"""Sweeps a bandit from any state, and keeps its packed rule."""

import math
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu._support.threads import Crew
from meu.engines.bandit import sizes
from meu.engines.bandit.arms import KernelArm, kernel_arm, pulls_and_ups, table_bytes
from meu.models.rate_choice import RateChoiceModel
from meu.processes.process import Process
from meu.settings import Settings

_DEFAULT_TOL = 1e-9
_THREADED_WORK = 3e6
_STATES_AT_ONCE = 5e7  # between two chances to stop
_MARGIN = 0.25  # of the depth that a discount needs: the levels for which one table holds


class Table(NamedTuple):
    """Levels count the pulls beyond the root, which has each arm's (successes, failures)."""

    root: Ints
    depth: int
    trusted: int  # decisions and values are within the tolerance on levels below this
    decisions: _core.BanditTable
    gap: float = 0.0  # by which the root's value may fall short
    keep: int = -1  # the last level whose values are kept
    sweep: _core.BanditSweep | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Table, self[:5]  # values are found again when needed


class Tabulator:
    def __init__(self, model: RateChoiceModel, process: Process, settings: Settings) -> None:
        self.model, self.process, self.settings = model, process, settings
        self.rises = tuple(arm.success >= arm.failure for arm in model.arms)
        self.is_switching = bool(process.switch_cost) and len(model.arms) > 1
        self.planes = 1 + len(model.arms) * self.is_switching
        self.tile = sizes.TILES[len(model.arms)]
        self.root = np.zeros(2 * len(model.arms), np.int64)

    def kernel_states(self, counts: Floats | Ints, table: Table) -> Ints:
        return pulls_and_ups(counts - table.root, self.rises)

    def room(self, root: Ints) -> float:
        horizon = self.process.horizon
        return math.inf if horizon is None else horizon - int(root.sum())

    def _kinds(self, root: Ints) -> list[int]:
        seen = root.reshape(-1, 2).tolist()
        arms = [(arm[1:], own) for arm, own in zip(self.model.arms, seen, strict=True)]
        return [arms.index(arm) for arm in arms]

    def kernel_arms(self, root: Ints, depth: int) -> tuple[KernelArm, ...]:
        arms: list[KernelArm] = []
        for i, (arm, kind) in enumerate(zip(self.model.arms, self._kinds(root), strict=True)):
            seen = root[2 * i : 2 * i + 2].tolist()
            belief = arm.belief.update(*seen) if any(seen) else arm.belief
            own = arms[kind] if kind < i else kernel_arm(belief, depth, self.rises[i])
            low = min(arm.success, arm.failure)
            arms.append(own._replace(low=low, spread=arm.spread, cost=arm.surcharge, kind=kind))
        return tuple(arms)

    def _beyond(self, pulls: int) -> float:
        """The most that learning after so many pulls adds, as a share of the spread."""
        discount = self.process.terms.discount
        return math.inf if discount == 1 else discount**pulls / (1 - discount)

    def _reach(self, root: Ints, levels: int) -> tuple[int, int]:
        """The depth that so many trusted levels need, and how many it then has."""
        room, tol = self.room(root), self.settings.tol
        needed = 1 + limits.largest(lambda n: self._beyond(n) > tol / 2, 10**15)
        trusted = max(levels, math.ceil(_MARGIN * needed))
        if room <= 1.2 * (needed + trusted):
            return int(room), int(room) + 1
        return needed + trusted, trusted + 1

    def size(self, root: Ints, depth: int, keep: int = 0) -> tuple[float, float]:
        kinds, arms = self._kinds(root), self.model.arms
        memory, work = sizes.sweep_size(depth, kinds, self.planes)
        memory += sum(table_bytes(arms[kind].belief, depth) for kind in set(kinds))
        memory += min(sizes.kept_bytes(min(keep, depth), len(arms), self.planes), 16 * work)
        return memory, work / (self.settings.threads if len(arms) > 1 else 1)

    def fits_within(self, most_work: float) -> bool:
        memory, work = self.size(self.root, self._reach(self.root, 0)[0])
        return memory <= self.settings.max_memory and work * self.settings.threads <= most_work

    def _refusal(self, root: Ints, depth: int, keep: int, memory: float, work: float) -> Exception:
        allowed = self.settings.max_memory
        most = limits.largest(lambda n: limits.fits(*self.size(root, n, keep), allowed), depth - 1)
        is_cut = depth < self.room(root)
        return limits.too_large(
            f"solving {depth:,} pulls{', as the discount asks,' * is_cut} where {most:,} would fit",
            memory,
            work,
            allowed,
            "lower the discount, or raise tol" if is_cut else "lower the population",
            most,
            worst_case=lambda horizon: self.size(root, horizon, keep),
        )

    def solve(
        self,
        root: Ints,
        keep: int = 0,
        levels: int = 0,
        report: Report | None = None,
    ) -> Table:
        """With values up to level `keep`, and trusted for at least so many levels."""
        depth, trusted = self._reach(root, levels)
        keep, settings = min(keep, depth), self.settings
        memory, work = self.size(root, depth, keep)
        if not limits.fits(memory, work, settings.max_memory):
            raise self._refusal(root, depth, keep, memory, work)
        arms, by_level = self.kernel_arms(root, depth), self._levels(int(root.sum()), depth)
        sure, discount = self.model.best_sure, self.process.terms.discount
        workers = settings.threads if work > _THREADED_WORK and len(arms) > 1 else 1
        sweep = _core.BanditSweep(
            arms,
            sure,
            discount,
            self.process.switch_cost * self.is_switching,
            by_level,
            self.tile,
            keep,
            workers,
            settings.max_memory,
        )
        rounds = sweep.round + 1
        with Crew(workers) as crew:
            while sweep.round >= 0:
                crew.run(lambda worker, _: sweep.solve_tiles(worker, _STATES_AT_ONCE))
                if not sweep.finish_round():
                    raise self._refusal(root, depth, keep, max(memory, 1.5 * sweep.peak), work)
                if report is not None:
                    report(1 - ((sweep.round + 1) / rounds) ** (2 * len(arms) - 0.5))
        decisions = _core.BanditTable(
            arms,
            sure,
            self.is_switching,
            depth,
            self.tile,
            sweep.take_codes(),
            sweep.tile_starts,
            sweep.starts,
        )
        gap = float(by_level[-1] @ discount ** np.arange(depth))
        if depth < self.room(root):
            gap += self._beyond(depth) * self.model.scale
        return Table(root, depth, trusted, decisions, gap, keep, sweep)

    def _levels(self, start: int, depth: int) -> Floats:
        """The weights, costs, ties and drops of bandit_backup.pxd."""
        process, tol = self.process, self.settings.tol
        n = np.arange(start, start + depth, dtype=np.float64)
        ties = process.tie(n)
        # By default no more is dropped than rounding hides, so stopping is as in any other engine.
        drops = np.minimum(
            ties * max(tol / _DEFAULT_TOL, 1),
            tol * self.model.scale / 2 / process.terms.span(depth),
        )
        costs = process.schedule.between(start, start + depth)
        return np.array([process.terms.act_weight(n + 1), costs, ties, np.maximum(drops, 1e-290)])
