"""One option whose rule chooses each batch's size; see chosen_batches.pxd."""

import math

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import EPSILON, Floats, Ints
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE
from meu.models.binary import BinaryModel
from meu.policy.tuned import TunedRule
from meu.problems import Problem
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.container import Tree
from meu.storage.fields import Fields, joined, lengths, require_within

_NEGLIGIBLE = 1e-20  # of the scale


class ChosenBatchRule(TunedRule):
    """Row n of its table begins at `_lows[n]` successes. Elsewhere one draw is the best batch."""

    kind = "chosen-batches"
    format = 2
    _lows: Ints
    _starts: Ints
    _advantages: Floats
    _batches: Floats

    def __init__(self, problem: Problem, process: Process, settings: Settings) -> None:
        super().__init__(process, settings)
        assert isinstance(problem.model, BinaryModel)
        self._model = problem.model

    def _size(self, depth: int) -> tuple[float, float]:
        """A batch is at most as long as perfect information could pay for."""
        model, cost = self._model, self.process.schedule.least_after(0)
        longest = min(depth, model.evpi / cost if cost else math.inf) + 1
        width = min(depth, 10 * math.sqrt(depth) + 40) if model.narrow_gain else depth
        work = model.sweep_work(depth, 0) + depth * (3e3 + longest * width / 10)
        return model.memory(depth) + 16.0 * width * (depth + longest), work

    def solve(self, report: Report | None) -> None:
        process, model, memory = self.process, self._model, self.settings.max_memory
        depth = int(model.last_useful_draw(process.schedule, process.horizon))
        if not limits.fits(*self._size(depth), memory):
            job = f"choosing batches to {depth:,} draws"
            advice = "raise the cost, or set a lower horizon"
            raise limits.too_large(job, *self._size(depth), memory, advice, worst_case=self._size)
        totals = np.ascontiguousarray(process.schedule.totals(depth), np.float64)
        sweep = _core.ChosenBatchSweep(model.lattice(depth), totals, _NEGLIGIBLE * model.scale)
        terms, rows = process.terms, []
        tie = float(model.rounding(depth)) + 8 * EPSILON * totals[-1] + COST_TIE * terms.look_cost
        for n in range(depth - 1, -1, -1):
            rows.append(sweep.next_row(terms.look_cost + terms.setup_cost * (n == 0), tie))
            if report is not None and n % 256 == 255:
                report(1 - n / depth)
        lows, advantages, batches = ([row[i] for row in reversed(rows)] for i in range(3))
        self._keep(
            np.array(lows, np.int64), lengths(advantages), joined(advantages), joined(batches)
        )
        gain = max(float(self._advantages[0]), 0.0) if depth else 0.0
        self.conclude(gain, gain)

    def _keep(self, lows: Ints, sizes: Ints, advantages: Floats, batches: Floats) -> None:
        self._lows, self._starts = lows, np.append(0, np.cumsum(sizes))
        self._advantages, self._batches = advantages, batches

    def _places(self, states: Floats) -> tuple[Ints, Ints]:
        """Of the states that the table holds: among these, and in it."""
        n = states.sum(axis=1).astype(np.int64)
        held = np.flatnonzero(n < len(self._lows))
        n = n[held]
        places = self._starts[n] + states[held, 0].astype(np.int64) - self._lows[n]
        inside = (self._starts[n] <= places) & (places < self._starts[n + 1])
        return held[inside], places[inside]

    def tie(self, states: Floats) -> Floats:
        return super().tie(states) + COST_TIE * self.process.fees(states)

    def advantages(self, states: Floats) -> Floats:
        (held, places), found = self._places(states), np.full(len(states), np.nan)
        found[held] = self._advantages[places]
        if len(left := states[np.isnan(found)]):
            found[np.isnan(found)] = self.process.last_move_values(left, 0, 1) - self.process.fees(
                left
            )
        return found[:, None]

    def next_batches(self, states: Floats) -> Ints:
        (held, places), sizes = self._places(states), np.ones(len(states), np.int64)
        sizes[held] = self._batches[places]
        return sizes

    def to_tree(self) -> Tree:
        table = {"lows": self._lows, "sizes": np.diff(self._starts), "batches": self._batches}
        return table | {"depth": len(self._lows), "advantages": self._advantages}

    def read(self, saved: Fields) -> None:
        lows = saved.array("lows", "int64", None, low=0)
        advantages = saved.array("advantages", "float64", None)
        require_within(self.process.horizon, len(lows))
        sizes = lengths(saved.pieces("sizes", advantages, len(lows)))
        self._keep(
            lows,
            sizes,
            advantages,
            saved.array("batches", "float64", len(advantages), low=1, high=len(lows)),
        )
