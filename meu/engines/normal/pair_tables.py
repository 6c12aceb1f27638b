"""Backward induction for two normal options.

A state is the draws from each, the option last drawn, and the lead: the first posterior mean less
the second. What drawing adds is even in the lead, and smooth on each piece of it where one draw is
best, so the quadrature's panels end where the pieces do.

A draw of step s raises no value by more than s / sqrt(2 pi). While costs never fall, an option is
finished with once that is below the cost, which leaves a finite rectangle of counts.

With equal costs and no switch cost, the larger step is always the better draw. The lead is a
Brownian motion seen at the sums of the squared steps, and each option's steps shrink, so taking the
larger has seen most after any number of draws. Brownian bridges then let it imitate any other rule
at the same cost. Only the counts along that path are solved.
"""

import math
from collections import defaultdict

import numpy as np

from meu import _core
from meu._support import checks, limits
from meu._support.arrays import Floats
from meu._support.progress import Report
from meu.engines.normal.strips import panel_rule
from meu.models.normal import tail
from meu.processes.process import NO_ARM, Process
from meu.settings import Settings

ORDER, WIDTH = 16, 5.0  # as in strips.py
TIE = 1e-10  # draws whose values are within this many steps of each other may be tied
_LEAST_TIE = 1e-14  # rounding
# The error of one stage, in steps, by the nodes in a panel: about 100 times the most measured.
_STAGE_ERRORS = {6: 1e-5, 8: 1e-7, 12: 1e-12, ORDER: 1e-14}
_UNIT_BITS = 400
_EMPTY = np.zeros(0)

Pieces = tuple[tuple[float, float, int], ...]  # (low, high, option) in the size of the lead
Table = dict[tuple[int, int, int], Floats]  # strips by counts and the option last drawn


def _times(pieces: Pieces, factor: float) -> Pieces:
    return tuple((low * factor, high * factor, option) for low, high, option in pieces)


class PairTables:
    """`levels[j]` holds what j + 1 draws ahead add; the optimal rule has one level, unlimited."""

    def __init__(self, process: Process, settings: Settings) -> None:
        self.beliefs = tuple(source.belief for source in process.sources)
        self.schedule, self.horizon = process.schedule, process.horizon
        self.switch_cost, self.surcharges = process.switch_cost, process.surcharges
        self.is_greedy = not (self.switch_cost or any(self.surcharges))
        # A strip's masses are squares of payoffs, so at extreme sizes it needs a unit of its own.
        widest = max(belief.sd for belief in self.beliefs)
        self._unit = 2.0 ** (_UNIT_BITS * round(math.log2(widest) / _UNIT_BITS))
        self.cap = checks.MAX_COUNT if self.horizon is None else self.horizon
        self.ends = tuple(self._end(option) for option in (0, 1))
        ahead = settings.lookahead
        self.ahead = ahead if ahead and ahead < min(sum(self.ends), self.cap) else None
        self.levels: list[Table] = [{} for _ in range((self.ahead or 2) - 1)]
        self.rules: dict[tuple[int, int, int], Pieces] = {}
        self.solved: set[tuple[int, int]] = set()
        self.check_size(settings.max_memory, 1)
        self._set_accuracy(settings.tol)

    def _set_accuracy(self, tol: float) -> None:
        """The fewest nodes, and ties narrow enough, for bounds `tol` wider sds apart at most."""
        steps = sum(
            float(x.sd * x.step(np.arange(end + 1)).sum())
            for x, end in zip(self.beliefs, self.ends, strict=True)
        )
        # Each side of the bounds has two sources of error.
        share = tol * max(x.sd for x in self.beliefs) / max(4 * steps, 1e-300)
        self.tie = min(max(share, _LEAST_TIE), TIE)
        self._order = next((n for n, error in _STAGE_ERRORS.items() if error <= share), ORDER)
        self.error = (self.tie + _STAGE_ERRORS[self._order]) * steps

    def _end(self, option: int) -> int:
        def may_pay(n: int) -> bool:
            most = self.step(option, n - 1) / math.sqrt(2 * math.pi)
            return most > self.schedule.least_after(n - 1) + self.surcharges[option]

        return limits.largest(may_pay, self.cap) if self.schedule.never_falls else self.cap

    def step(self, option: int, n: int) -> float:
        belief = self.beliefs[option]
        return float(belief.sd * math.sqrt(belief.left(n) / (belief.prior_draws + n + 1)))

    def check_size(self, max_memory: float, sweeps: int) -> None:
        """Estimate the nodes from a sample of the counts."""
        a, b = np.meshgrid(*((np.arange(64) + 0.5) / 64 * end for end in self.ends))
        both = list(zip(self.beliefs, (a, b), strict=True))
        steps = [x.sd * x.step(n) for x, n in both]
        wide = np.maximum(*steps)
        cost = max(self.schedule.least_after(0), 1e-16 * wide.max())
        unknown = np.hypot(*(x.sd * np.sqrt(x.left(n)) for x, n in both))
        reach = np.minimum(wide * (wide / (4 * cost)), 3 * unknown)
        fine = [step if end else wide for step, end in zip(steps, self.ends, strict=True)]
        nodes = [ORDER * (1 + reach / (WIDTH * step)) for step in fine]
        states = (self.ends[0] + 1.0) * (self.ends[1] + 1) * np.mean(a + b <= self.cap)
        inside = a + b <= self.cap
        total = float(np.mean(sum(nodes), where=inside)) if inside.any() else 0.0
        if self.is_greedy:
            states, total = self._path_size(cost)
        undrawn = 0.0 if self.is_greedy else self._undrawn_nodes(cost)
        memory = (states * (1000 + 16 * total) + 16 * undrawn) * max(sweeps - 2, 1)
        work = sweeps * (states * (4e4 + 300 * total) + 300 * undrawn)
        if not limits.fits(memory, work, max_memory):
            advice = "raise the cost, or set a smaller horizon"
            if undrawn > states * total:
                advice = "narrow the wider prior, or give both options one cost and no switch_cost"
            job = f"a table of {states:,.0f} pairs of counts"
            raise limits.too_large(job, memory, work, max_memory, advice)

    def _undrawn_nodes(self, cost: float) -> float:
        """Those at the counts with no draw from one option, whose first step may dwarf the rest."""
        nodes = 0.0
        for wide, fine in (0, 1), (1, 0):
            draws, step = min(self.ends[fine], self.cap - 1), self.step(wide, 0)
            if self.ends[wide] and draws > 0:
                reach = step * math.sqrt(2 * math.log(max(step / (cost + self.switch_cost), 1)))
                nodes += draws * ORDER * reach / (WIDTH * self.step(fine, draws // 2))
        return nodes

    def _path_size(self, cost: float) -> tuple[float, float]:
        """The counts along the path of larger steps, with its ties, and their mean nodes."""
        nodes = 0.0
        for belief, end in zip(self.beliefs, self.ends, strict=True):
            n = np.geomspace(1, end + 1, 64) - 1
            widths = np.minimum(
                belief.sd * belief.step(n) / (4 * cost), 3 * np.sqrt(n + 1 + belief.prior_draws)
            )
            nodes += float(np.diff(n) @ widths[1:]) * 2 * ORDER / WIDTH
        states = 1.5 * min(sum(self.ends), self.cap) + 1
        return states, 2 * ORDER + nodes / (sum(self.ends) + 1)

    def steps(self, a: int, b: int) -> tuple[float, float]:
        return self.step(0, a), self.step(1, b)

    def costs(self, a: int, b: int, last: int) -> tuple[float, float]:
        cost = self.schedule.constant or float(self.schedule.between(a + b, a + b + 1)[0])
        first, second = self.surcharges
        return (
            cost + first + self.switch_cost * (last == 1),
            cost + second + self.switch_cost * (last == 0),
        )

    def _candidates(self, a: int, b: int) -> tuple[bool, bool]:
        """Whether each option's draw can be the best at some lead."""
        first, second = a < self.ends[0], b < self.ends[1]
        if not (self.is_greedy and first and second):
            return first, second
        steps = self.steps(a, b)
        least = max(steps) * (1 - TIE)
        return steps[0] >= least, steps[1] >= least

    def _may_arrive(self, a: int, b: int, last: int) -> bool:
        """Whether a rule can come here by a draw from `last`. Only then is a strip kept."""
        return self._candidates(a - 1 + last, b - last)[last]

    def _later(self, table: Table, a: int, b: int) -> tuple[Floats | None, Floats | None]:
        first, second = self._candidates(a, b)
        return (
            table.get((a + 1, b, 0), _EMPTY) if first else None,
            table.get((a, b + 1, 1), _EMPTY) if second else None,
        )

    def _in_units(self, pair: tuple[float, float]) -> tuple[float, float]:
        return pair[0] / self._unit, pair[1] / self._unit

    def worth(self, later: Floats, step: float, lead: float) -> float:
        """What a draw adds before its cost, when this strip follows it."""
        return self._unit * _core.strip_worth(later, *self._in_units((step, lead)))

    def _pieces(self, table: Table, a: int, b: int, last: int) -> Pieces:
        steps, costs = self._in_units(self.steps(a, b)), self._in_units(self.costs(a, b, last))
        favour = self.tie * max(steps) * (-1 if last == 1 else 1)
        return _times(
            _core.strip_pieces(self._later(table, a, b), steps, costs, favour), self._unit
        )

    def _strip(self, table: Table, a: int, b: int, last: int, pieces: Pieces) -> Floats:
        incoming = self.step(last, (a, b)[last] - 1) / self._unit
        steps, costs = self._in_units(self.steps(a, b)), self._in_units(self.costs(a, b, last))
        pieces, stage = _times(pieces, 1 / self._unit), (self._later(table, a, b), steps, costs)
        return _core.strip_of_pieces(pieces, *stage, incoming, panel_rule(self._order), WIDTH)

    def _source(self, level: int) -> Table:
        """The table that follows a draw, when `level` counts the draws in sight after it."""
        if self.ahead is None:
            return self.levels[0]
        return self.levels[level - 1] if level else {}

    def solve(self, first: int = 0, second: int = 0, report: Report | None = None) -> Table:
        """Solve the counts that can follow these. Returns what the rule really adds at each."""
        earned: Table = self.levels[0] if self.ahead is None else {}
        order: list[tuple[int, int]] = []
        row = {(first, second)}
        while row := {x for x in row if sum(x) < self.cap and x not in self.solved}:
            order += row
            row = {
                (a + 1 - i, b + i)
                for a, b in row
                for i, x in enumerate(self._candidates(a, b))
                if x
            }
        for done, (a, b) in enumerate(reversed(order)):
            self._solve_counts(earned, a, b)
            if report is not None and not done % 64:
                report(done / len(order))
        return earned

    def _solve_counts(self, earned: Table, a: int, b: int) -> None:
        for last, n in enumerate((a, b)):
            if not n:
                continue
            is_needed = self._may_arrive(a, b, last)
            for level in range((self.ahead or 1) - 1 if is_needed else 0):
                source = self._source(level)
                if pieces := self._pieces(source, a, b, last):
                    self.levels[level][a, b, last] = self._strip(source, a, b, last, pieces)
            if pieces := self._pieces(self._source(len(self.levels)), a, b, last):
                self.rules[a, b, last] = pieces
                if is_needed:
                    earned[a, b, last] = self._strip(earned, a, b, last, pieces)
        self.solved.add((a, b))

    def rule(self, a: int, b: int, last: int) -> Pieces:
        if a + b >= self.cap:
            return ()
        if (a, b) not in self.solved:
            self.solve(a, b)
        if last == NO_ARM or not (a, b)[last]:
            return self._pieces(self._source(len(self.levels)), a, b, last)
        return self.rules.get((a, b, last), ())

    def cover(self, rows: int, max_memory: float) -> None:
        """Solve all the counts of fewer than `rows` draws, and those one draw further on."""
        if not rows:
            return
        # The counts solved so far show how much each one keeps.
        strips = [strip for level in self.levels for strip in level.values()]
        size = 1000 + sum(strip.nbytes for strip in strips) / max(len(self.solved), 1)
        states = (rows + 1.0) * (rows + 2) / 2
        memory, work = states * size, states * 1e5
        if not limits.fits(memory, work, max_memory):
            job = f"covering {states:,.0f} pairs of counts"
            raise limits.too_large(job, memory, work, max_memory, "set a smaller horizon")
        for n in range(min(rows, self.cap - 1), -1, -1):
            for a in range(n + 1):
                if (a, n - a) not in self.solved:
                    self.solve(a, n - a)

    def lookup(self) -> _core.NormalLookup:
        """The rule at the counts solved so far, for an episode."""
        solved = sorted(self.solved.copy())
        keys = [(0, 0, NO_ARM), *((*x, last) for x in solved for last in (0, 1) if x[last])]
        rules = [self.rule(*key) for key in keys]
        return _core.PiecesLookup(
            self.beliefs,
            np.array(keys, np.int64),
            np.cumsum([0, *map(len, rules)], dtype=np.int64),
            np.array([high for rule in rules for _, high, _ in rule], np.float64),
            np.array([option for rule in rules for _, _, option in rule], np.int32),
        )

    def next_option(self, a: int, b: int, last: int, lead: float) -> int:
        return next((x for _, high, x in self.rule(a, b, last) if abs(lead) < high), NO_ARM)

    def advantage(self, a: int, b: int, lead: float, option: int) -> float:
        """What a draw adds to stopping, as far as the rule looks, were it not a switch."""
        level, step = len(self.levels), self.steps(a, b)[option]
        child = a + 1 - option, b + option
        later = _EMPTY
        if level and sum(child) < self.cap:
            if child not in self.solved:
                self.solve(*child)
            if self._may_arrive(*child, option):
                later = self._source(level).get((*child, option), _EMPTY)
            else:
                # The step may be tiny, so only the leads within its reach get nodes.
                source, near, far = (
                    self._source(level - 1),
                    *(abs(lead) + x * step for x in (-10, 10)),
                )
                pieces = self._pieces(source, *child, option)
                pieces = tuple(
                    (max(x, near), min(y, far), z) for x, y, z in pieces if x < far and y > near
                )
                later = self._strip(source, *child, option, pieces)
        return self.worth(later, step, lead) - self.costs(a, b, NO_ARM)[option]

    def follow(self, lead: float) -> tuple[Floats, Floats, float]:
        """Under the prior, for a rule that draws: draws x options' chances of being chosen, the
        mean draws from each, and the mean switches."""
        exits, draws, switches = [np.zeros(2)], np.zeros(2), 0.0
        start = self.next_option(0, 0, NO_ARM, lead)
        moving = {(0, 0, start): [np.array([[lead], [1.0]])]}
        while moving:
            exits.append(np.zeros(2))
            following = defaultdict(list)
            for (a, b, last), parts in moving.items():
                source = np.hstack(parts)
                leads, masses = source = np.ascontiguousarray(source[:, np.argsort(source[0])])
                step, a, b = self.steps(a, b)[last], a + 1 - last, b + last
                pieces = self.rule(a, b, last)
                bound = pieces[-1][1] if pieces else 0.0
                exits[-1] += [masses @ tail((bound - side * leads) / step) for side in (1, -1)]
                draws[last] += masses.sum()
                pieces += tuple((-high, -low, option) for low, high, option in pieces)
                arrivals = _core.strip_arrivals(
                    source, step, pieces, self.steps(a, b), panel_rule(ORDER), WIDTH
                )
                for (_, _, option), flat in zip(pieces, arrivals, strict=True):
                    strip = flat.reshape(2, -1)
                    if (chance := strip[1].sum()) > 1e-17:
                        following[a, b, option].append(strip)
                        switches += chance * (option != last)
            moving = following
        return np.array(exits), draws, switches
