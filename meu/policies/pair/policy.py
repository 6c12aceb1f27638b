"""The optimal policy for two options that can be drawn from."""

from functools import cached_property

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.caches import remember
from meu._support.limits import ProblemTooLarge
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.models.choice import NO_OPTION
from meu.policies.choice.base import ChoiceOutcomes, ChoicePolicy
from meu.policies.cover import covered_rows
from meu.policies.pair import arms as pair_arms
from meu.policies.pair.tables import Request, Table, Tabulator
from meu.problems.choice import Choice
from meu.settings import Settings

_ROOT = np.zeros((2, 2), dtype=np.int64)
_KEPT_LEVELS = 32  # the first solve keeps the values of these, which cost little
_SHALLOW_LEVELS = 104  # action values this near the root come from one table
_SHALLOW = Request(_ROOT, _SHALLOW_LEVELS, _SHALLOW_LEVELS)
_BLOCK = 8  # deeper states share a table with those whose counts round down alike
_BRANCHES_KEPT = 16
_SWEEP_OVERHEAD = 3e6  # steps
_UNSURE = 1e-9  # the chance of meeting an untrusted state, at which a distribution is complete


def _main_request(settings: Settings, effort: int = 0) -> Request:
    """Action values rest on the values one level further on."""
    levels = max(covered_rows(settings, settings.horizon) + 1, 2)
    return Request(_ROOT, levels, max(levels, _KEPT_LEVELS), effort=effort)


class PairPolicy(ChoicePolicy):
    """The solve leaves a table of decisions. A state that it does not settle, or action values
    that it did not keep, are solved for when asked, so every answer is to the problem as posed."""

    _tabulator: Tabulator
    _table: Table
    _branches: dict[bytes, Table]
    _opening: int

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        super().__init__(problem, settings)
        tabulator = Tabulator(
            self._model,
            self._schedule,
            problem.switch_cost,
            settings._replace(horizon=self.horizon),
        )
        table, _ = tabulator.solve(_main_request(tabulator.settings), report)
        self._set(_tabulator=tabulator, _table=table, _branches={}, _opening=NO_OPTION)
        if self.horizon == 0:
            self._conclude(0.0, 0.0)
            return
        chances, gains = self._model.steps(_ROOT[None])
        later = (chances[0, [[0], [1]], self._outcome_order(), None] * table.first_draws).sum(
            axis=1
        )
        costs = self._schedule.between(0, 1) + self.problem.surcharges
        advantages = (gains[0] - costs)[:, None] + later
        self._conclude(*advantages.max(axis=0, initial=0).tolist())
        self._set(_opening=[*self._best_draws(advantages[:, 0], 0, NO_OPTION, True), NO_OPTION][0])

    def _outcome_order(self) -> Ints:
        """For each arm, the places of its up and its down among (success, failure)."""
        return np.array([[0, 1] if pair_arms.rises(arm) else [1, 0] for arm in self._model.arms])

    def _kernel_states(self, counts: Ints, last: Ints | int) -> Ints:
        states = np.empty((len(counts), 5), dtype=np.int64)
        for arm, (up, _) in enumerate(self._outcome_order().tolist()):
            states[:, 2 * arm] = counts[:, arm, 0] + counts[:, arm, 1]
            states[:, 2 * arm + 1] = counts[:, arm, up]
        states[:, 4] = last
        return states

    def _lookup(self) -> _core.Lookup:
        rises = tuple(map(pair_arms.rises, self._model.arms))
        return _core.PairLookup(self._table.decisions, self._opening, rises)

    def _next(self, counts: Ints, last: int) -> int:
        n, decisions = int(counts.sum()), self._table.decisions
        if n == 0 and last == NO_OPTION:
            return self._opening
        if n < decisions.depth and (last != NO_OPTION or not self.problem.switch_cost):
            state = self._kernel_states(counts[None], last)[0].tolist()
            arm, unsure = decisions.next_draw(*state)
            if not unsure:
                return arm
        return super()._next(counts, last)

    def _advantages(self, counts: Ints) -> Floats:
        chances, gains = self._model.steps(counts)
        n = counts.sum(axis=(1, 2))
        children = counts[:, None] + np.eye(4, dtype=np.int64).reshape(4, 2, 2)
        needed = (chances.reshape(-1, 4) > 0) & (n + 1 != self.horizon)[:, None]
        later = np.zeros(needed.shape)
        if needed.any():
            last = np.broadcast_to([0, 0, 1, 1], needed.shape)[needed]
            if len(counts) == 1:
                table = self._table_around(counts[0])
                states = self._kernel_states(children[needed] - table.root, last)
                later[needed] = table.decisions.values(states)
            else:
                later[needed] = self._gather(children[needed], last)
        costs = self._schedule.at(n)[:, None] + self.problem.surcharges
        return np.asarray(gains - costs + (chances * later.reshape(chances.shape)).sum(axis=2))

    @cached_property
    def _shallow_table_fits(self) -> bool:
        return self._tabulator.fits(self._tabulator.plan(_SHALLOW._replace(effort=2)))

    def _table_around(self, counts: Ints) -> Table:
        """One that has the values of this state's children."""
        n, main = int(counts.sum()), self._table
        if n + 1 < main.valued_levels:
            return main
        request = Request(counts - counts % _BLOCK, 4 * _BLOCK, 4 * _BLOCK)
        if n + 1 < _SHALLOW_LEVELS and self._shallow_table_fits:
            request = _SHALLOW
        key = request.root.tobytes() + bytes([request.levels])
        table = self._branches.get(key)
        if table is None:
            table, _ = self._tabulator.solve(request)
            table = table._replace(decisions=table.decisions.kept_part())
            remember(self._branches, key, table, _BRANCHES_KEPT)
        return table

    def _gather(self, counts: Ints, last: Ints) -> Floats:
        """W at many states. They share one sweep, unless sweeps from deeper roots are cheaper."""
        n, main = counts.sum(axis=(1, 2)), self._table
        if n.max() < main.valued_levels:
            return main.decisions.values(self._kernel_states(counts, last))
        values = np.empty(len(counts))
        for members in self._groups(counts, np.argsort(n, kind="stable"))[1]:
            values[members] = self._tabulator.solve(self._request(counts[members], last[members]))[
                1
            ]
        return values

    def _request(self, counts: Ints, last: Ints | int) -> Request:
        root = counts.min(axis=0)
        return Request(root, states=self._kernel_states(counts - root, last))

    def _groups(self, counts: Ints, members: Ints) -> tuple[float, list[Ints]]:
        """The steps that it takes to solve for these states, and those that share each sweep."""
        request = self._request(counts[members], 0)
        plan = self._tabulator.plan(request)
        work, fits = plan.work + _SWEEP_OVERHEAD, self._tabulator.fits(plan)
        if request.reach <= 2 or (fits and (work < 2e9 or 4 * request.reach < 3 * plan.depth)):
            return work, [members]
        beyond = (counts[members] - request.root).reshape(-1, 4)
        widest = beyond[:, beyond.max(axis=0).argmax()]
        near = 2 * widest <= widest.max()
        (first, one), (second, other) = (self._groups(counts, members[x]) for x in (near, ~near))
        return (
            (work, [members]) if fits and work < first + second else (first + second, one + other)
        )

    def _follow(self, rates: Floats | None) -> ChoiceOutcomes:
        model, tabulator, table = self._model, self._tabulator, self._table
        tie = float(model.rounding(0))
        sure = [option for option, payoff in model.sure.items() if payoff >= model.best_sure - tie]
        ranks = (*(arm.option for arm in model.arms), sure[0] if sure else model.size)
        while True:
            depth = table.decisions.depth
            arms = tabulator.arm_tables(_ROOT, depth)
            if rates is not None:
                arms = tuple(map(pair_arms.ArmTables.at_rate, arms, model.arms, rates.tolist()))
            stops, chosen, draws, switches, unsure = table.decisions.follow(
                arms,
                model.best_sure,
                ranks,
                model.rounding(np.arange(depth + 1)),
                self._opening,
                int(tabulator.settings.max_memory),
            )
            if table.exact or unsure + stops[-1] <= _UNSURE:
                break
            try:
                table, _ = tabulator.solve(_main_request(tabulator.settings, table.effort + 1))
            except ProblemTooLarge:
                break
            self._set(_table=table)
        choices = np.bincount(ranks, chosen, model.size + 1)[:-1].tolist()
        outcomes = ChoiceOutcomes(self.problem, stops, choices, draws, switches)
        if not table.exact and unsure + stops[-1] > _UNSURE:
            outcomes._set(
                approximation=Approximation(f"cut off at {depth} draws", unsure + stops[-1])
            )
        return outcomes
