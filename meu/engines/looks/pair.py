"""The optimal rule for two options that are drawn from in equal batches, as in an A/B test."""

import numpy as np

from meu._support.arrays import Floats, Ints, totals
from meu._support.progress import Report
from meu._support.tolerances import UNFINISHED
from meu.engines.looks import windows
from meu.engines.looks.pair_sweep import Ranges, Sheet, Sweep, Sweeper
from meu.engines.looks.windows import Window
from meu.models.rate_choice import RateChoiceModel
from meu.policy.cover import covered_rows
from meu.policy.earnings import Spending
from meu.policy.outcomes import Outcomes
from meu.policy.tuned import TunedRule
from meu.problems.choice import Choice
from meu.processes.choice import ChoiceProcess
from meu.processes.process import NO_ARM, Process, Truth
from meu.settings import Settings
from meu.storage.container import Tree
from meu.storage.fields import Fields, lengths, require, require_within

_ROOT: Ranges = (0, 0), (0, 0)
_SWEEPS_KEPT = 3
_LIKELY = 1e-9  # a less likely state is taken as the sheet at hand has it
_ROWS_AT_ONCE = 128


class PairLookRule(TunedRule):
    """The solve leaves sheets for the likely states. Any other is solved for when asked."""

    kind = "pair-looks"
    format = 2
    _main: Sweep

    def __init__(self, problem: Choice, process: Process, settings: Settings) -> None:
        super().__init__(process, settings)
        assert isinstance(problem.model, RateChoiceModel)
        self._sweeper, self._others = Sweeper(problem.model, process, settings), tuple[Sweep, ...]()
        self._ups = [2 * i + (x.success < x.failure) for i, x in enumerate(problem.model.arms)]

    def solve(self, report: Report | None) -> None:
        wanted, n = {0: _ROOT}, 0
        while 2 * n < covered_rows(self.settings, self.process.horizon):
            n = self._sweeper.next_look(n)
            wanted[n] = (0, n), (0, n)
        self._main = self._sweeper.solve(wanted, report)
        gain = float(self._main.sheets[0].adds.sum())
        self.conclude(gain, gain + self._main.gap)

    def _sheets(self, wanted: dict[int, Ranges]) -> dict[int, Sheet]:
        for sweep in self._main, *self._others:
            if all(n in sweep.sheets and sweep.sheets[n].covers(x) for n, x in wanted.items()):
                return sweep.sheets
        sweep = self._sweeper.solve(wanted)
        self._others = (sweep, *self._others[: _SWEEPS_KEPT - 1])
        return sweep.sheets

    def _adds(self, states: Floats, matter: Ints | slice = slice(None)) -> Floats:
        """What the rule adds to stopping at states of one look; exact at those that matter."""
        n, ups = int(states[0, :2].sum()), states[:, self._ups].astype(np.int64)
        adds = np.zeros(len(states))
        if n < self._sweeper.end:
            down, across = zip(
                ups[matter].min(axis=0).tolist(), ups[matter].max(axis=0).tolist(), strict=True
            )
            sheet = self._sheets({n: (down, across)})[n]
            places, draws = sheet.places(*ups.T)
            adds[draws] = sheet.adds[places[draws]]
        return adds

    def choose(self, states: Floats, last: Ints, mass: Floats | None) -> Ints:
        n, arms = self.process.draws(states), np.empty(len(states), np.int64)
        for look in np.unique(n).tolist():
            arms[n == look] = np.where(self._adds(states[n == look]) > 0, 0, NO_ARM)
        return arms

    def advantages(self, states: Floats) -> Floats:
        process, found = self.process, np.full((len(states), 2), -np.inf)
        for i, state in enumerate(states[:, None]):
            later, chances, first = state, np.ones(1), process.moves(state)[0].arm
            value, weight = -(process.fees(state) + process.stop_values(state))[0], 1.0
            while later is state or not process.may_stop(later[:1])[0]:
                ((arm, size, _),) = process.moves(later)
                value += weight * (chances @ process.rewards(later, arm, size))
                parents, shares, later = process.children(later, arm, size)
                chances, weight = chances[parents] * shares, weight * process.terms.discount**size
            values = process.stop_values(later) + self._adds(
                later, np.flatnonzero(chances >= _LIKELY * chances.max())
            )
            found[i, first] = value + weight * (chances @ values)
        return found

    def follow(self, truth: Truth | None) -> Outcomes:
        return self.spending(truth).outcomes

    def spending(self, truth: Truth | None) -> Spending:
        process, sweeper, terms = self.process, self._sweeper, self.process.terms
        rates = (None, None) if truth is None else tuple(float(x[0]) for x in truth)
        sheets = self._main.sheets if truth is None else self._sheets(self._reach(rates))
        tally, sheet, n = _Tally(process), sheets[0], 0
        if not len(sheet.adds):
            return super().spending(truth)
        mass, switches, weighted = np.ones(1), -1.0, np.zeros(2)
        while mass.sum() > UNFINISHED:
            switches, size = switches + 2 * mass.sum(), sweeper.next_look(n) - n
            weighted += (
                mass.sum() * terms.span(size) * terms.discount ** (2 * n + np.array([0, size]))
            )
            following = sheets[n + size]
            mass = self._advance(n, size, sheet, mass, following, rates, tally)
            sheet, n = following, n + size
        ends = np.zeros((max(tally.ends) + 1, len(process.model.acts)))
        ends[list(tally.ends)] = list(tally.ends.values())
        sizes = ends.sum(axis=1)
        choices = dict(zip(process.model.acts, ends.sum(axis=0).tolist(), strict=True))
        each = float(sizes @ np.arange(len(sizes))) / 2
        return Spending(
            Outcomes(process, sizes, choices, (each, each), switches), weighted, ends, 0.0
        )

    def _reach(self, rates: tuple[float | None, ...]) -> dict[int, Ranges]:
        """The ups that are likely under a truth, at the looks that the rule may come to."""
        wanted, pair = {}, (Window(0, 0, np.ones(1)),) * 2
        while (n := pair[0].n) < max(self._main.sheets):
            down, across = (x.first + np.flatnonzero(x.masses >= _LIKELY)[[0, -1]] for x in pair)
            wanted[n] = (int(down[0]), int(down[1])), (int(across[0]), int(across[1]))
            size, bands = self._sweeper.next_look(n) - n, self._sweeper.bands(pair, rates)
            pair = (
                windows.after(pair[0], size, bands[0])[0],
                windows.after(pair[1], size, bands[1])[0],
            )
        return wanted or {0: _ROOT}

    def _advance(
        self,
        n: int,
        size: int,
        sheet: Sheet,
        mass: Floats,
        following: Sheet,
        rates: tuple[float | None, ...],
        tally: "_Tally",
    ) -> Floats:
        """From the chance of each state that draws on, to the same at the next look."""
        held = np.flatnonzero(mass > UNFINISHED * windows.NEGLIGIBLE**0.5)
        later = np.zeros(len(following.adds))
        i = np.searchsorted(sheet.starts, held, "right") - 1
        rows, columns = sheet.first + i, sheet.lows[i] + held - sheet.starts[i]
        pair = tuple(Window(n, int(x.min()), np.ones(np.ptp(x) + 1)) for x in (rows, columns))
        down, across = self._sweeper.bands((pair[0], pair[1]), rates)
        for part in np.split(np.arange(len(held)), np.flatnonzero(np.diff(i // _ROWS_AT_ONCE)) + 1):
            top, left = int(rows[part[0]]), int(columns[part].min())
            block = np.zeros((rows[part[-1]] + 1 - top, columns[part].max() + 1 - left))
            block[rows[part] - top, columns[part] - left] = mass[held[part]]
            spans = [
                slice(x - w.first, x - w.first + k)
                for x, w, k in zip((top, left), pair, block.shape, strict=True)
            ]
            block = down.dense(spans[0]).T @ block @ across.dense(spans[1])
            ups = (
                top + down.least + np.arange(block.shape[0]),
                left + across.least + np.arange(block.shape[1]),
            )
            places, draws = following.places(ups[0][:, None], ups[1])
            later[places[draws]] += block[draws]
            i_stops, j_stops = np.nonzero(~draws & (block > 0))
            states = self._sweeper.states(
                n + size, ups[0][i_stops].astype(float), ups[1][j_stops].astype(float)
            )
            tally.add(2 * (n + size), states, block[i_stops, j_stops])
        return later

    def to_tree(self) -> Tree:
        sheets = [
            {
                "n": n,
                "first": x.first,
                "lows": x.lows,
                "sizes": np.diff(x.starts),
                "adds": x.adds,
                "trusted": np.array(x.trusted, np.int64),
            }
            for n, x in sorted(self._main.sheets.items())
        ]
        return {"depth": 2 * max(self._main.sheets), "sheets": sheets}

    def read(self, saved: Fields) -> None:
        sheets, n = {}, 0
        for part in map(Fields, saved.items("sheets")):
            lows = part.array("lows", "int64", None)
            adds = part.array("adds", "float64", None, low=0)
            require(part.count("n") == n and len(lows), "the sheets must be those of the looks")
            require_within(self.process.horizon, 2 * n)
            starts = np.append(0, np.cumsum(lengths(part.pieces("sizes", adds, len(lows)))))
            (a, b), (c, d) = part.array("trusted", "int64", 2, 2).tolist()
            sheets[n] = Sheet(part.count("first", 0, n), lows, starts, adds, ((a, b), (c, d)))
            n = self._sweeper.next_look(n) if n < self._sweeper.end else -1
        require(sheets and not len(adds), "the last look must stop")
        self._main = Sweep(sheets, 0.0)


class _Tally:
    def __init__(self, process: Process) -> None:
        assert isinstance(process, ChoiceProcess)
        self._process = process
        self.ends: dict[int, Floats] = {}  # after so many draws, the chance of each option

    def add(self, n: int, states: Floats, chances: Floats) -> None:
        """The second option is the one last drawn."""
        model = self._process.model
        chosen = self._process.best_places(states, np.ones(len(states), np.int64))
        self.ends[n] = self.ends.get(n, 0.0) + totals(chosen, chances, len(model.acts))
