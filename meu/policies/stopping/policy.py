"""The policy for a `StoppingProblem`."""

import math
import threading
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats
from meu._support.limits import ProblemTooLarge, require_memory
from meu._support.progress import Report
from meu._support.tolerances import UNFINISHED
from meu.designs.stopping import StoppingDesign
from meu.graphs.base import Flow, Graph, flow, unpack
from meu.graphs.calls import check_hashable, show
from meu.graphs.chain import ChainGraph
from meu.graphs.explored import ExploredGraph
from meu.models.base import DRAW
from meu.policies.cover import covered_rows
from meu.policies.stopping.deepening import Need, find_end, solve_open
from meu.policies.stopping.tables import STAGE_WORK, Table, sweep, tabulate
from meu.policy import Policy
from meu.problems.stopping import StoppingProblem
from meu.settings import Settings

STOP = "stop"

_IN_N: Any = object()  # for a state left out, since None can be one
_BRANCHES_KEPT = 8
_KEPT_BYTES = 2**25  # of a chain's action values
_FORWARD_WORK = 2e10
_EXPLORING = threading.RLock()  # graphs grow in place, and threads may share a policy


class StoppingPolicy(Policy):
    """A state is `(n, state)`, as two arguments or one.

    One outside the solved table is solved for when asked about.
    """

    problem: StoppingProblem
    _settings: Settings
    _table: Table
    _branches: tuple[Table, ...]
    _kept: dict[int, Floats]

    def __init__(self, problem: StoppingProblem, settings: Settings, report: Report | None) -> None:
        horizon = problem.within(settings.horizon)
        self._set(problem=problem, horizon=horizon, lookahead=settings.lookahead)
        self._set(_settings=settings, _branches=(), _kept={})
        table = self._solve(problem.graph(settings.max_memory), "value", report)
        if isinstance(table.graph, ChainGraph):
            # An explored graph's table has the value of every draw already.
            stages = min(covered_rows(settings, horizon), table.depth)
            memory = stages * (8.0 * table.graph.size + 200)
            require_memory(f"covering {stages:,} stages", memory, settings.max_memory)
            covered = {n: x for n in range(stages) if (x := self._draws(table, n)) is not None}
            table = table._replace(draws=table.draws | covered)
        self._set(_table=table, value=table.lower, bounds=(table.lower, table.upper))

    def _solve(self, graph: Graph, need: Need, report: Report | None = None) -> Table:
        if self.horizon is not None:
            return tabulate(graph, self.horizon, self._settings, report)
        if isinstance(graph, ChainGraph):
            from meu.policies.stopping.stationary import solve_stationary

            return solve_stationary(graph, self._settings)
        assert isinstance(graph, ExploredGraph)
        if self.problem.upper_bound is None:
            return tabulate(graph, find_end(graph), self._settings, report)
        return solve_open(graph, self._settings, need)

    def _stage(self, n: Any, state: Any) -> tuple[int, Hashable]:
        if state is _IN_N:
            n, state = checks.pair("(n, state)", n)
        n = checks.count("n", n)
        if self.horizon is not None and n > self.horizon:
            raise ValueError(f"n must be at most the horizon of {self.horizon}, got {n}")
        check_hashable("state", state)
        return n, state

    def _find(self, n: int, state: Hashable, need: Need) -> tuple[Table, int]:
        """A table that answers for this state, and the state's number in it."""
        graph = self._table.graph
        if isinstance(graph, ChainGraph):
            number = graph.locate(n, state)
            graph.check_can_wait(n, number)
            return self._table, number
        for table in (self._table, *self._branches):
            i = table.graph.locate(n, state)
            if i is None or table.rule.draws_on(n - table.graph.first, i) is None:
                continue
            if need != "draw" or table.settled is None or unpack(table.settled[n], i + 1)[i]:
                return table, i
        assert isinstance(graph, ExploredGraph)
        with _EXPLORING:
            table = self._solve(graph.branch(n, state), need)
        self._set(_branches=(table, *self._branches[: _BRANCHES_KEPT - 1]))
        return table, 0

    def _draws(self, table: Table, n: int) -> Floats | None:
        """The value of drawing from each state of a stage; None at the last."""
        graph, last = table.graph, table.last_values
        if last is not None and n >= table.depth:
            return table.draws[table.depth]
        if n == table.depth or n in table.draws or not isinstance(graph, ChainGraph):
            return table.draws.get(n)
        kept = self._kept
        if n not in kept:
            rows = max(1, _KEPT_BYTES // (8 * graph.size + 200))
            keep = range(n - n % rows, n - n % rows + rows)
            depth, lookahead = table.depth, self.lookahead
            if last is not None:
                lookahead = None
            elif lookahead is not None and keep.start >= graph.min_samples:
                depth = min(depth, keep.stop + lookahead)
            kept = {}
            for step in sweep(
                graph, depth, graph.rewards(depth) if last is None else last, lookahead, keep
            ):
                if step.draws is not None:
                    kept[step.n] = step.draws
                if step.n == keep.start:
                    break
            self._set(_kept=kept)
        return kept[n]

    def start(self) -> _core.Episode:
        table = self._table
        graph = table.graph
        assert isinstance(graph, ChainGraph | ExploredGraph)
        is_chain, start = isinstance(graph, ChainGraph), graph.states(0)[graph.root]
        return _core.StoppingEpisode(
            self, table.rule, *graph.lookups(), is_chain, start, graph.root
        )

    def _move(self, n: int, state: Hashable, outcome: Any) -> tuple[Hashable, int]:
        """The state that an episode's observation names, and its number in the graph or -1."""
        graph, name = self._table.graph, f"the state after draw {n + 1}"
        check_hashable(name, outcome)
        if isinstance(graph, ChainGraph):
            number, source = graph.number(name, outcome), graph.number("state", state)
            names, starts = graph.states(n), graph.step.starts
            targets = graph.step.targets[starts[source] : starts[source + 1]]
            if number in targets:
                return names[number], number
            following = [names[i] for i in targets.tolist()]
        else:
            assert isinstance(graph, ExploredGraph)
            following = list(graph.calls.moves(n, state)[1::2])
            if outcome in set(following):
                found = graph.locate(n + 1, outcome)
                return outcome, -1 if found is None else found
        if not following:
            raise ValueError(
                f"the process ends in state {show(state)} at n={n}, "
                f"so {show(outcome)} cannot follow"
            )
        raise ValueError(
            f"{name} must be one that can follow {show(state)}, which are {show(following)}, "
            f"got {show(outcome)}"
        )

    def should_stop(self, n: Any, state: Any = _IN_N) -> bool:
        n, state = self._stage(n, state)
        table, number = self._find(n, state, "decision")
        return not table.rule.draws_on(n - table.graph.first, number)

    @property
    def value_now(self) -> float:
        """The value of stopping as early as is allowed."""
        settings = self._settings._replace(horizon=self.problem.min_samples)
        return StoppingDesign(self.problem, settings, None).value_now

    def action_values(self, n: Any, state: Any = _IN_N) -> dict[Hashable, float]:
        """The values of "stop" and "draw" as seen from stage n, so not discounted for the draws
        already taken. An action that is not allowed is left out. A look-ahead policy values "draw"
        as far as it looks."""
        n, state = self._stage(n, state)
        table, number = self._find(n, state, "draw")
        values: dict[Hashable, float] = {}
        if n >= self.problem.min_samples:
            values[STOP] = float(table.graph.rewards(n)[number])
        draws = self._draws(table, n)
        if draws is not None and draws[number] > -math.inf:
            values[DRAW] = float(draws[number])
        return values

    def best_actions(self, n: Any, state: Any = _IN_N) -> tuple[Hashable, ...]:
        if not self.should_stop(n, state):
            return (DRAW,)
        values = self.action_values(n, state)
        if DRAW not in values:
            return (STOP,)
        # The next rewards show the size of what was summed, even where the sum is near 0.
        n, state = self._stage(n, state)
        table, number = self._find(n, state, "draw")
        moves = table.graph.moves(n)
        span = slice(moves.starts[number], moves.starts[number + 1])
        gains = table.graph.rewards(n + 1)[moves.targets[span]].clip(0)
        size = abs(values[STOP]) + moves.costs[number] + moves.chances[span] @ gains
        is_tie = values[STOP] - values[DRAW] <= 2 * _core.STOPPING_TIE * size
        return (STOP, DRAW) if is_tie else (STOP,)

    def decision(self, n: Any, state: Any = _IN_N) -> str:
        """Stopping is the only act."""
        self._stage(n, state)
        return STOP

    def posterior(self, *state: Any, **where: Any) -> Any:
        raise TypeError("a StoppingProblem has states but no belief, and so no posterior")

    def act_probabilities(self) -> dict[Hashable, float]:
        return {STOP: float(self.sample_size_distribution().sum())}

    def flow(self) -> Iterator[Flow]:
        """For each stage, the chances of reaching and of stopping at each of its states."""
        table = self._table
        graph = table.graph
        if table.rule.known is not None:
            assert isinstance(graph, ExploredGraph)
            with _EXPLORING:
                table = solve_open(graph, self._settings, "paths")
            self._set(_table=table)
        if not table.rule.repeats:
            yield from flow(graph, table.depth, table.row)
            return
        from meu.policies.stopping.stationary import can_stop

        assert isinstance(graph, ChainGraph)
        hopeful = can_stop(graph, table.row(table.depth)).astype(np.float64)
        most = table.depth + _FORWARD_WORK / (5 * len(graph.step.chances) + 2 * STAGE_WORK)
        for stage in flow(graph, None, table.row):
            left = float((stage.arriving * hopeful).sum())
            if stage.n > table.depth and left <= UNFINISHED:
                return
            if stage.n > most:
                raise ProblemTooLarge(
                    f"the rule is still drawing at n={stage.n:,} with chance {left:.3g}; "
                    "set a horizon to get the distribution of its stopping time"
                )
            yield stage

    @cached_property
    def _distribution(self) -> Floats:
        chances = np.array([stage.stopping.sum() for stage in self.flow()])
        return chances[: 1 + max(np.flatnonzero(chances), default=0)]

    def sample_size_distribution(self) -> Floats:
        """Entry n is the chance of stopping after n draws. What is missing never stops."""
        return self._distribution.copy()

    @cached_property
    def expected_samples(self) -> float:
        """The mean number of draws, which is infinite if the rule may never stop."""
        table, graph = self._table, self._table.graph
        if table.rule.repeats and isinstance(graph, ChainGraph):
            from meu.policies.stopping.stationary import mean_draws

            means = mean_draws(graph, table.row(table.depth), self._settings.max_memory)
            if means is not None:
                chances = next(s for s in flow(graph, table.depth) if s.n == table.depth).arriving
                return table.depth + float(chances[chances > 0] @ means[chances > 0])
            if self._distribution.sum() < 1 - 1e-9:
                return math.inf
        return float(self._distribution @ np.arange(len(self._distribution)))

    def _rows(self) -> list[tuple[str, object]]:
        try:
            return super()._rows()
        except ProblemTooLarge:
            return [("value", self.value), ("gap between bounds", self.bounds[1] - self.bounds[0])]
