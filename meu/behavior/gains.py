"""What one more draw is worth at the states of a task, as a share of the task's spread.

A state has a row for each option: the count of each payoff, in the task's order and padded with
zeros; (ones, zeros) for beads; and (n, mean) for normal payoffs.
"""

from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.models import draw_cost
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task
from meu.costs import LinearCost
from meu.solvers import MyopicSolver, SequentialSolver

_MEMORY = 2**30  # for each solve; fixed, so that every worker refuses the same ones


class Rule(NamedTuple):
    """Whose action values drive stopping. A `lookahead` of None is the optimal rule."""

    lookahead: int | None = None
    prior: Any = None
    memory: int = _MEMORY

    def policy(self, task: Task, cost_share: float, growth: float = 0.0) -> Any:
        first = cost_share * task.spread
        problem = task.problem(LinearCost(first, first * growth), self.prior)
        if self.lookahead is None:
            solver = SequentialSolver(
                task.horizon, max_memory=self.memory, progress=False, threads=1
            )
            return solver.solve(problem)
        return MyopicSolver(
            self.lookahead, task.horizon, max_memory=self.memory, runs=2, progress=False
        ).solve(problem)


def drawn(task: Task, states: Floats) -> Ints:
    """The number of draws behind each state."""
    counts = states[:, :, :1] if isinstance(task, NormalOptions) else states
    return np.asarray(counts.sum(axis=(1, 2)), dtype=np.int64)


def action_values(task: Task, policy: Any, states: Floats) -> Floats:
    """States x (each choice, then a draw from each option), in the payoffs' units."""
    if isinstance(task, Beads):
        rows = [policy.action_values(*state) for state in states[:, 0].astype(int).tolist()]
        values = np.array([[*row.values(), -np.inf][:3] for row in rows]).reshape(-1, 3)
    elif isinstance(task, Gambles):
        counts: Any = states.astype(np.int64)
        if states.shape[2] > 2:
            sure = [None] * (task.options == 1)
            counts = [
                [row[: len(own)] for row, own in zip(state, task.payoffs, strict=True)] + sure
                for state in counts.tolist()
            ]
        values = policy.batch_action_values(counts)
    else:
        values = policy.batch_action_values(states)
    return np.asarray(values)


def advantages(task: Task, policy: Any, states: Floats) -> Floats:
    """States x options: what a draw from each adds to stopping, net of its cost."""
    values, choices = action_values(task, policy, states), max(task.options, 2)
    return np.asarray(
        (values[:, choices:] - values[:, :choices].max(axis=1)[:, None]) / task.spread
    )


def gains(task: Task, rule: Rule, cost: float, growth: float, states: Floats) -> Floats:
    """What the best next draw adds to stopping, before its own cost. States precede the horizon."""
    net = advantages(task, rule.policy(task, cost, growth), states).max(axis=1, initial=-np.inf)
    return np.asarray(np.maximum(net + draw_cost(cost, growth, drawn(task, states)), 0))
