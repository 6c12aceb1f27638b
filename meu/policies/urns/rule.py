"""The optimal or look-ahead rule for several urns, and how it ends."""

import math
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints, standard_error
from meu._support.progress import Report
from meu._support.tolerances import COST_TIE
from meu.costs import Schedule
from meu.models.choice import NO_OPTION
from meu.models.urns import UrnModel
from meu.policies.cover import covered_rows, require_states, states_by_draws
from meu.policies.episodes import UNSETTLED, sorted_lookup
from meu.policies.urns.tables import Inducer, Row, distinct, next_depth
from meu.policies.urns.thinning import GROUPS, stakes, thin
from meu.settings import Settings

_LOOKUP_COUNTS = 2e7  # the most that an episode's look-up copies, beyond what is covered
_BATCH_COUNTS = 4e6  # in the last row of a look-ahead from one batch of states
_EXACT_WORK = 3e8  # counts visited, beyond which a look-ahead rule is simulated
_UNSEEN_WORK = 2e7  # the same with unseen payoffs, whose paths are seldom few
_PILOT_RUNS = 16  # they forecast the work of a simulation
_NEGLIGIBLE = 1e-18  # a state with a smaller chance is not followed


class Course(NamedTuple):
    """How a rule ends. `gain` is what it adds to choosing at once, under the prior."""

    sample_sizes: Floats
    choices: Floats
    draws: Floats
    switches: float
    gain: float
    standard_error: float | None  # None unless simulated


class UrnRule:
    def __init__(
        self, model: UrnModel, schedule: Schedule, switch_cost: float, settings: Settings
    ) -> None:
        schedule, self.horizon = schedule.within(settings.horizon)
        self.model, self.settings = model, settings
        self.inducer = Inducer(model, schedule, switch_cost, settings.max_memory)
        self.gap = model.noise if self.horizon is not None else settings.tol * model.scale
        self._rows: list[Row] = []
        self._covered: list[Row] = []  # whole rows; those of an optimal rule also begin `_rows`

    def room(self, n: int) -> float:
        room = math.inf if self.horizon is None else self.horizon - n
        return min(room, self.settings.lookahead or math.inf)

    def solve(self, report: Report | None) -> tuple[float, float]:
        """Bounds on what the optimal rule adds to choosing at once."""
        if not self.room(0):
            return 0.0, 0.0
        self._rows = self.inducer.settle(self.model.root, 0, self.room(0), self.gap, report)
        lower, upper = self._rows[0].advantages.max(axis=(1, 2), initial=0).tolist()
        return lower, upper

    def cover(self) -> None:
        """Settle the advantages at every state that the settings' `cover` asks for."""
        model, rows = self.model, covered_rows(self.settings, self.horizon)
        if not rows:
            return
        if model.has_unseen:
            raise ValueError(
                "cover needs known payoffs, because unseen ones give states without end, "
                f"got cover={self.settings.cover}"
            )
        is_optimal = self.settings.lookahead is None
        work = 100.0 * model.width * (1 if is_optimal else self._look_ahead_work(0))
        require_states(model.width, rows, work, self.settings.max_memory)
        covered: list[Row] = []
        for n, states in reversed(list(enumerate(states_by_draws(model.width, rows)))):
            if is_optimal and covered:
                advantages = self._backed_up(states, n, covered[-1])
            else:
                advantages = self.advantages(states, n)
            covered.append(Row(states, np.stack((advantages, advantages))))
        self._covered = covered[::-1]
        if is_optimal:
            self._rows = self._covered + self._rows[rows:]

    def _backed_up(self, states: Ints, n: int, later: Row) -> Floats:
        chances, gains = self.model.steps(states, self.model.means(states))
        advantages = self.inducer.nets(gains, n)
        for column, step in enumerate(np.eye(self.model.width, dtype=np.int64)):
            urn = self.model.owners[column]
            net = later.find(states + step)[0] - self.switch_costs(np.array([urn]))
            advantages[:, urn] += chances[:, column] * net.max(axis=1, initial=0)
        return advantages

    def lookup(self) -> _core.Lookup | None:
        """The draws that the table settles, for an episode."""
        levels, answers, size, urns = [], [], 0, len(self.model.arms)
        for n, (states, _) in enumerate(self._rows or self._covered):
            size += states.size
            if not len(states) or (size > _LOOKUP_COUNTS and n >= len(self._covered)):
                break
            places = np.arange(len(states)).repeat(urns)
            last = np.tile(np.arange(urns) if n else np.full(urns, NO_OPTION), len(states))
            if n < len(self._covered):
                draws = self.next_urns(states, n, places, last)
            else:
                draws, doubtful = self._tabled(states, n, places, last)
                draws = np.where(doubtful, UNSETTLED, draws)
            levels.append(states)
            answers.append(draws.reshape(-1, urns))
        return sorted_lookup(levels, answers) if levels else None

    def _look_ahead_work(self, n: int) -> float:
        steps = int(self.room(n))
        return float(min(math.comb(self.model.width + steps - 1, steps - 1), 10**100))

    def advantages(self, states: Ints, n: int) -> Floats:
        """States x urns, for ordered states after n draws, before the horizon."""
        if n < len(self._covered):
            return np.asarray(self._covered[n].find(states)[0])
        room = self.room(n)
        if self.settings.lookahead is not None:
            size = max(int(_BATCH_COUNTS / (self.model.width * self._look_ahead_work(n))), 1)
            batches = (states[i : i + size] for i in range(0, len(states), size))
            tables = (self.inducer.rows(batch, n, int(room), True) for batch in batches)
            return np.concatenate([rows[0].advantages[0] for rows in tables])
        lower, upper = self._known(states, n)
        loose = (upper - lower > self.gap).any(axis=1)
        if loose.any():
            lower[loose] = self.inducer.settle(states[loose], n, room, self.gap)[0].advantages[0]
        return np.asarray(lower)

    def _known(self, states: Ints, n: int) -> Floats:
        empty = Row(states[:0], np.zeros((2, 0, len(self.model.arms))))
        rows = self._rows  # another thread may replace them
        return (rows[n] if n < len(rows) else empty).find(states)

    def tie(self, n: int) -> float:
        return self.model.noise + COST_TIE * self.inducer.cost(n)

    def switch_costs(self, last: Ints) -> Floats:
        switches = (last[:, None] != np.arange(len(self.model.arms))) & (last[:, None] >= 0)
        return np.asarray(self.inducer.switch_cost * switches)

    def _pick(self, advantages: Floats, n: int, last: Ints) -> Ints:
        net, tie = advantages - self.switch_costs(last), self.tie(n)
        best = net > np.maximum(net.max(axis=1, keepdims=True) - tie, tie)
        return np.where(best.any(axis=1), _prefer(best, last), NO_OPTION)

    def _tabled(self, states: Ints, n: int, places: Ints, last: Ints) -> tuple[Ints, Flags]:
        """The draws that the table's lower bounds suggest, and which of them are in doubt."""
        least = self.inducer.schedule.least_after(n)
        ceilings = self.model.ceilings(states, self.model.means(states), least)
        doubtful = (ceilings > self.inducer.cost(n))[places]
        if not self._rows:
            return np.full(len(places), NO_OPTION), doubtful
        lower, upper = self._known(states, n)[:, places]
        urns = self._pick(lower, n, last)
        # A draw is settled if it is still the best when only its rivals are at their best.
        taken = urns[:, None] == np.arange(lower.shape[1])
        worst = np.minimum(np.where(taken, lower, upper), 1e300)
        doubtful &= (self._pick(worst, n, last) != urns) & (upper - lower > self.gap).any(axis=1)
        return urns, doubtful

    def _walkers_urns(self, states: Ints, n: int, places: Ints, last: Ints, mass: Floats) -> Ints:
        """As `next_urns`. With no horizon, it deepens the table, and may misjudge `tol` of mass."""
        while self._rows and self.horizon is None:
            urns, doubtful = self._tabled(states, n, places, last)
            if mass[doubtful].sum() <= self.settings.tol:
                return urns
            depth = next_depth(self._rows)
            if not len(self._rows[-1].states):  # the table is complete
                break
            rows = self.inducer.rows(self.model.root, 0, depth, False, self._rows)
            self._rows = self._covered + rows[len(self._covered) :]
        return self.next_urns(states, n, places, last)

    def next_urns(self, states: Ints, n: int, places: Ints, last: Ints) -> Ints:
        """The urn to draw from, or NO_OPTION, at each of `states[places]` with its `last`."""
        if n == self.horizon:
            return np.full(len(places), NO_OPTION)
        urns, unsettled = self._tabled(states, n, places, last)
        if unsettled.any():
            asked, within = np.unique(places[unsettled], return_inverse=True)
            advantages = self.advantages(states[asked], n)[within]
            urns[unsettled] = self._pick(advantages, n, last[unsettled])
        return urns

    def choices(self, means: Floats, last: Ints) -> Ints:
        """The option to choose at each state."""
        options = np.array([*(urn.option for urn in self.model.arms), NO_OPTION])
        return _prefer(means >= means.max(axis=1, keepdims=True) - self.model.noise, options[last])

    def follow(self, truth: Floats | None, report: Report | None = None) -> Course:
        """Exactly where that is within reach, and otherwise by simulation."""
        course = self._walk(truth, None, report)
        if course is None:
            if self.settings.runs > 10 * _PILOT_RUNS:
                self._walk(truth, np.random.default_rng(self.settings.seed), None, is_pilot=True)
            course = self._walk(truth, np.random.default_rng(self.settings.seed), report)
        assert course is not None
        return course

    def _states_foreseen(self, n: int, states: int, walkers: int) -> float:
        """How many states all the runs will be at after n draws, to judge by the pilot's."""
        if states < walkers or walkers < _PILOT_RUNS / 4:
            return states
        widest = max(len(urn.worths) for urn in self.model.arms)
        return min(self.settings.runs * walkers / _PILOT_RUNS, math.comb(widest + n - 1, n))

    def _walk(
        self,
        truth: Floats | None,
        rng: "np.random.Generator | None",
        report: Report | None,
        is_pilot: bool = False,
    ) -> Course | None:
        """Each walker has a state, the urn last drawn and a mass. Exact ones split and merge.

        Each earns the expected gain of its draws, which varies far less than its payoff."""
        model, urns = self.model, len(self.model.arms)
        runs = 1 if rng is None else self.settings.runs
        limits.require_memory(f"{runs:,} runs", 80.0 * runs * model.width, self.settings.max_memory)
        runs = _PILOT_RUNS if is_pilot else runs
        groups = min(runs, GROUPS)
        states, places, last = model.root, np.zeros(groups, np.int64), np.full(groups, NO_OPTION)
        mass, group, earned = np.full(groups, 1 / groups), np.arange(groups), np.zeros(groups)
        draws_unseen = model.has_unseen and truth is None
        most_work = _UNSEEN_WORK if draws_unseen else _EXACT_WORK
        stopped: list[float] = []
        gained: list[float] = []
        choices, draws = np.zeros(model.size), np.zeros(urns)
        switches = gain = work = 0.0
        while len(places):
            n = len(stopped)
            if self.settings.lookahead is not None and n != self.horizon:
                count = (
                    self._states_foreseen(n, len(states), len(places)) if is_pilot else len(states)
                )
                work += count * model.width * (10 + self._look_ahead_work(n))
                if rng is None and work > most_work:
                    return None
                if rng is not None and 100 * work > limits.MAX_WORK:
                    raise limits.ProblemTooLarge(
                        f"simulating {self.settings.runs:,} runs of this rule takes too long; "
                        "lower runs, lower lookahead, raise the cost, or set a horizon"
                    )
            means, taken = model.means(states), self._walkers_urns(states, n, places, last, mass)
            ends = taken == NO_OPTION
            stopped.append(mass[ends].sum())
            chosen = self.choices(means[places[ends]], last[ends])
            choices += np.bincount(chosen, mass[ends], model.size)
            if ends.all():
                break
            places, last, taken, mass = (x[~ends] for x in (places, last, taken, mass))
            chances, gains = model.steps(states, means)
            switched = (last != taken) & (last != NO_OPTION)
            nets = self.inducer.nets(gains, n)[places, taken] - self.inducer.switch_cost * switched
            draws += np.bincount(taken, mass, urns)
            switches, gain = switches + mass @ switched, gain + mass @ nets
            own = model.owners == taken[:, None]
            flows = (chances[places] if truth is None else truth) * own
            flows *= mass[:, None]
            if rng is None:
                if draws_unseen and np.count_nonzero(flows) * model.width > most_work:
                    return None
                states, places, last, mass = self._split(states, places, flows)
            else:
                group = group[~ends]
                earned += np.bincount(group, mass * nets, groups)
                # Runs that stop are not replaced, unless those left still have much to gain.
                gained.append(float(mass @ gains[places, taken]))
                size = runs / groups * max(mass.sum(), gained[-1] / max(*gained, model.noise))
                stake = np.ones(states.shape) if is_pilot else stakes(model, states, means, chances)
                walker, column = np.nonzero(flows)
                kept, mass = thin(
                    flows[walker, column], stake[places[walker], column], group[walker], size, rng
                )
                walker, last = walker[kept], taken[walker[kept]]
                states, group = states[places[walker]], group[walker]
                states[np.arange(len(kept)), column[kept]] += 1
                states, places = distinct(states)
            if report is not None:
                report(float(sum(stopped)))
        error = None
        if rng is not None:  # groups that agree may still all have missed one run's worth
            error = groups * standard_error(earned) + sum(gained) / runs
        return Course(np.array(stopped), choices, draws, float(switches), float(gain), error)

    def _split(self, states: Ints, places: Ints, flows: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        walker, column = np.nonzero(flows > _NEGLIGIBLE)
        used = np.zeros(states.shape)
        used[places[walker], column] = 1
        later, targets = _core.merge_children(states, used, self.model.width)
        urns = len(self.model.arms)
        slots = targets[places[walker], column].astype(np.int64) * urns + self.model.owners[column]
        mass = np.bincount(slots, flows[walker, column]).astype(np.float64)
        slots = np.flatnonzero(mass)
        return later, slots // urns, slots % urns, mass[slots]


def _prefer(flags: Flags, favourite: Ints) -> Ints:
    """In each row, the favourite if it is flagged, and otherwise the first that is."""
    stays = (favourite >= 0) & flags[np.arange(len(flags)), favourite]
    return np.where(stays, favourite, flags.argmax(axis=1))
