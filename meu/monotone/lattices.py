"""One-option problems, one draw ahead. States are rows of counts, in lexicographic order."""

import math
from typing import Any, NamedTuple

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints
from meu._support.tolerances import COST_TIE
from meu.beliefs import Finite, Grid
from meu.costs import Schedule
from meu.models.binary import BinaryModel
from meu.models.counts import CountModel
from meu.problems import Problem


class Outlook(NamedTuple):
    chances: Floats  # states x outcomes
    advantages: Floats  # the gain less the cost; a tie is 0
    tie: float

    @property
    def draws(self) -> Flags:
        return self.advantages > 0


def expand(states: Ints, chances: Floats) -> tuple[_core.Moves, Ints]:
    """The transitions of positive chance, and the states that they lead to."""
    children, targets = _core.merge_children(states, chances, states.shape[1])
    possible = chances > 0
    starts = np.concatenate(([0], np.cumsum(possible.sum(axis=1))), dtype=np.int64)
    costs = np.zeros(len(states))
    return _core.Moves(
        starts, targets[possible], chances[possible], costs, len(children), 1
    ), children


class Lattice:
    """`shown` and `pooled` turn its states into the user's counts and back."""

    model: BinaryModel | CountModel
    outcomes: int
    state_work: float
    likelihood: Floats | None = None  # hidden states x the user's outcomes, if they are finite

    def __init__(self, problem: Problem, max_memory: float) -> None:
        self.problem = problem
        self.max_memory = max_memory
        self.schedule = schedule = problem.schedule
        # Of a plain function's later costs, nothing is known but that they are not negative.
        self.knows_costs = not callable(problem.cost) or isinstance(problem.cost, Schedule)
        self.cap: float = math.inf
        if not callable(problem.cost) and schedule.constant is None:
            self.cap = schedule.within(None)[1] or 0

    @property
    def root(self) -> Ints:
        return np.zeros((1, self.outcomes), np.int64)

    def least_cost(self, n: int) -> float:
        """Of any draw after the n-th."""
        return self.schedule.least_after(n) if self.knows_costs else 0.0

    def tie(self, n: int, cost: float) -> float:
        return float(self.model.rounding(n)) + COST_TIE * cost

    def outlook(self, n: int, states: Ints) -> Outlook:
        if n >= self.cap:
            return Outlook(np.zeros(states.shape), np.full(len(states), -math.inf), 0.0)
        chances, gains = self.gains(n, states)
        cost = float(self.schedule.between(n, n + 1)[0])
        advantages, tie = gains - cost, self.tie(n, cost)
        advantages[abs(advantages) <= tie] = 0
        return Outlook(chances, advantages, tie)

    def headroom(self, n: int, states: Ints) -> Floats:
        """The most that any rule adds to stopping: perfect information, less one draw's cost."""
        if n >= self.cap:
            return np.zeros(len(states))
        cost = self.least_cost(n)
        excess = self.ceilings(n, states) - cost
        return np.where(excess > self.tie(n, cost), excess, 0.0)

    def memory(self, width: float) -> float:
        """The bytes that a step from so many states takes."""
        return width * self.outcomes * (80.0 + 8 * self.outcomes)

    def split(self, n: int) -> tuple[list[Any], list[Any]]:
        counts = self.possible_counts(n)
        draws = self.outlook(n, self.pooled(counts)).draws
        return as_tuples(counts[~draws]), as_tuples(counts[draws])

    def shown(self, states: Ints) -> Ints:
        return states

    def pooled(self, counts: Ints) -> Ints:
        return counts

    def shown_chances(self, n: int, counts: Ints) -> Floats:
        """The chance of each of the user's outcomes, at the user's counts."""
        return self.gains(n, counts)[0]

    def possible_counts(self, n: int) -> Ints:
        raise NotImplementedError

    def gains(self, n: int, states: Ints) -> tuple[Floats, Floats]:
        """The chances of the next outcome, and what it adds to the value of stopping."""
        raise NotImplementedError

    def ceilings(self, n: int, states: Ints) -> Floats:
        raise NotImplementedError

    def stop_values(self, states: Ints) -> Floats:
        raise NotImplementedError


def as_tuples(counts: Ints) -> list[tuple[int, ...]]:
    return list(map(tuple, counts.tolist()))


class BinaryLattice(Lattice):
    model: BinaryModel
    outcomes = 2

    def __init__(self, problem: Problem, max_memory: float) -> None:
        super().__init__(problem, max_memory)
        assert isinstance(problem.model, BinaryModel)
        self.model = problem.model
        belief = self.model.belief
        self.state_work = 200 + self.model.sweep_work(2, 0) / 2
        # Whether counts are possible turns only on which of them are positive.
        self._allows = np.array([[belief.allows(s, f) for f in (0, 1)] for s in (0, 1)])
        if isinstance(belief, Grid):
            rates = belief.rates[belief.log_weights > -np.inf]
            self.likelihood = np.column_stack((rates, 1 - rates))

    def _are_possible(self, successes: Ints, failures: Ints) -> Flags:
        return np.asarray(self._allows[np.sign(successes), np.sign(failures)])

    def possible_counts(self, n: int) -> Ints:
        limits.require_memory(f"a list of {n + 1:,} states", 250.0 * n, self.max_memory)
        successes = np.arange(n + 1, dtype=np.int64)
        counts = np.column_stack((successes, n - successes))
        return counts[self._are_possible(*counts.T)]

    def gains(self, n: int, states: Ints) -> tuple[Floats, Floats]:
        successes, failures = states.T
        low, high = int(successes.min()), int(successes.max())
        row = _core.binary_gains(self.model.lattice(n + 1), n, low, high)
        success, failure, gains = (values[successes - low] for values in row)
        success = np.where(self._are_possible(successes + 1, failures), success, 0.0)
        failure = np.where(self._are_possible(successes, failures + 1), failure, 0.0)
        return np.column_stack((success, failure)), gains

    def ceilings(self, n: int, states: Ints) -> Floats:
        return self.model.row_regrets(n, states[:, 0].copy(), (0, 0))

    def stop_values(self, states: Ints) -> Floats:
        successes, failures = np.ascontiguousarray(states.T, dtype=np.float64)
        return np.asarray(self.model.act_values(successes, failures).max(axis=1))


class CountLattice(Lattice):
    model: CountModel

    def __init__(self, problem: Problem, max_memory: float) -> None:
        super().__init__(problem, max_memory)
        assert isinstance(problem.model, CountModel)
        self.model = model = problem.model
        self.outcomes = m = model.outcomes
        self.state_work = (m + 1) * model.source(model.root).work + 50 * m + m**3
        self._members = model.merge(np.eye(len(model.belief.outcome_names), dtype=np.int64))
        # The first outcome of each class stands for it.
        self._firsts = (self._members * (self._members.cumsum(axis=0) == 1)).T
        if isinstance(model.belief, Finite):
            self.likelihood = model.belief.likelihood[model.belief.allowed]

    def shown(self, states: Ints) -> Ints:
        return np.asarray(states @ self._firsts)

    def pooled(self, counts: Ints) -> Ints:
        return self.model.merge(counts)

    def shown_chances(self, n: int, counts: Ints) -> Floats:
        if self._members.sum(axis=0).max() > 1:
            return np.array([self.model.belief.update(row).predictive() for row in counts])
        return np.asarray(self.gains(n, self.pooled(counts))[0] @ self._firsts)

    def possible_counts(self, n: int) -> Ints:
        return self.model.possible_counts(n, self.max_memory)

    def gains(self, n: int, states: Ints) -> tuple[Floats, Floats]:
        return _core.count_gains(self.model.source(self.model.root), states)

    def ceilings(self, n: int, states: Ints) -> Floats:
        model, cost = self.model, 0.0
        if self.knows_costs and not model.proof_work:
            cost = model.proof_cost(self.schedule, n)
        return model.source(model.root, cost).losses(states.astype(np.float64))[1]

    def stop_values(self, states: Ints) -> Floats:
        return np.asarray(self.model.act_values(states).max(axis=1))
