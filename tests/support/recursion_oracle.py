"""Every problem as one memoised recursion: stop for the best act, or pay, draw and go on.

A source describes a belief: `empty`, its state before any draw; `add(state, outcome)`;
`chances(state, truth=None)`, the next draw's outcomes with their chances; and, where draws pay,
`mean(state)`. `source_oracle` has some. A plan is the options to draw from, in order. Values are
as seen from their node: they leave out what was paid or earned before, and its discount.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

TIE = 1e-12


class Node(NamedTuple):
    states: tuple
    n: int = 0
    last: int | None = None


class Draw(NamedTuple):
    plan: tuple


@dataclass(frozen=True, eq=False)
class Study:
    sources: list  # one for each option; None for a sure one
    acts: Callable  # from the sources' states to each act's value; in a choice, acts are places
    cost: float | Callable = 0  # or a function of the draw's number, from 1, and the option
    horizon: float = math.inf
    switch_cost: float = 0
    looks: int | list | str | None = None  # with looks, the options take their shares in turn
    setup_cost: float = 0
    look_cost: float = 0
    population: float | None = None
    draws_pay: bool = True
    discount: float = 1

    @property
    def root(self):
        return Node(tuple(source and source.empty for source in self.sources))

    @functools.cached_property
    def options(self):
        return tuple(i for i, source in enumerate(self.sources) if source)

    @functools.cached_property
    def stops(self):
        """The total numbers of draws at which a batch may end."""
        cap = min(self.horizon, self.population or math.inf)
        share = len(self.options) if self.looks else 1
        if isinstance(self.looks, list):
            return [0, *(share * look for look in self.looks if share * look <= cap)]
        return range(0, cap + 1, share * (1 if self.looks in (None, "best") else self.looks))

    def stop_values(self, node):
        if self.population is None:
            units = 1
        elif self.discount == 1:
            units = self.population - node.n
        else:
            units = (1 - self.discount ** (self.population - node.n)) / (1 - self.discount)
        return {act: units * value for act, value in self.acts(*node.states).items()}

    def plans(self, node):
        ends = [end for end in self.stops if end > node.n]
        if self.looks is None:
            return [(option,) for option in self.options] if ends else []
        count = len(self.options)
        if self.looks == "best":
            return [tuple(self.options[n % count] for n in range(node.n, end)) for end in ends]
        start = max(stop for stop in self.stops if stop <= node.n)
        whole = [
            [x for x in self.options for _ in range((end - start) // count)] for end in ends[:1]
        ]
        return [tuple(plan[node.n - start :]) for plan in whole]

    def opening_cost(self, node):
        """What starting a batch costs, with its switches. Between looks it has been paid."""
        switches = (len(self.options) - (node.n == 0)) * (len(self.options) > 1) * bool(self.looks)
        fee = self.look_cost + switches * self.switch_cost
        return self.setup_cost * (node.n == 0) + fee * (node.n in self.stops)

    def income(self, node, option):
        """What one draw earns, less what it costs."""
        cost = self.cost(node.n + 1, option) if callable(self.cost) else self.cost
        cost += self.switch_cost * (not self.looks and node.last not in (None, option))
        pays = self.population is not None and self.draws_pay
        return (self.sources[option].mean(node.states[option]) if pays else 0) - cost

    def after(self, node, option, outcome):
        states = list(node.states)
        states[option] = self.sources[option].add(states[option], outcome)
        return Node(tuple(states), node.n + 1, option)

    def steps(self, node, option, truths=None):
        chances = self.sources[option].chances(node.states[option], truths and truths[option])
        return [(chance, self.after(node, option, x)) for x, chance in chances if chance]


class Rule:
    """The best rule; or the one that looks `lookahead` moves ahead, or by one option's best batch.

    A move is a draw or, with looks, the draws up to a look.
    """

    def __init__(self, study, lookahead=math.inf, batch=False):
        self.study, self.lookahead, self.batch = study, lookahead, batch
        for name in ("_best", "_carry_out", "action_values", "earned"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def _carry_out(self, node, plan, then, *arguments):
        """The value of the plan's draws, followed by what `then` gives."""
        if not plan:
            return then(node, *arguments)
        later = 0
        for chance, reached in self.study.steps(node, plan[0]):
            later += chance * self._carry_out(reached, plan[1:], then, *arguments)
        return self.study.income(node, plan[0]) + self.study.discount * later

    def _batch(self, node, plan, then, *arguments):
        return self._carry_out(node, plan, then, *arguments) - self.study.opening_cost(node)

    def _values(self, node, moves):
        values = self.study.stop_values(node) if node.n in self.study.stops else {}
        for plan in self.study.plans(node) if moves else []:
            values[Draw(plan)] = self._batch(node, plan, self._best, moves - 1)
        return values

    def _best(self, node, moves):
        return max(self._values(node, moves).values())

    def action_values(self, node):
        """What the rule sees: the value of each act that is allowed, and of each `Draw`."""
        if not self.batch:
            return self._values(node, self.lookahead)
        values = self._values(node, 0)
        for plan in self.study.plans(node):
            repeats = range(1, (self.study.stops[-1] - node.n) // len(plan) + 1)
            values[Draw(plan)] = max(self._batch(node, plan * k, self._best, 0) for k in repeats)
        return values

    def _preferred(self, node, values):
        """Ties go to stopping, then to the option last drawn, then to the first."""
        top = max(values.values())
        ties = [action for action, x in values.items() if x >= top - TIE * max(1, abs(top))]
        ties = [action for action in ties if not isinstance(action, Draw)] or ties
        again = (node.last, Draw((node.last,))) if len(self.study.sources) > 1 else ()
        return next((action for action in ties if action in again), ties[0])

    def action(self, node):
        return self._preferred(node, self.action_values(node))

    def decision(self, node):
        return self._preferred(node, self.study.stop_values(node))

    def earned(self, node):
        """What following the rule really earns."""
        action = self.action(node)
        if isinstance(action, Draw):
            return self._batch(node, action.plan, self.earned)
        return self.action_values(node)[action]

    @property
    def value(self):
        return self.earned(self.study.root)

    def fixed_value(self, sizes):
        """Of one batch, with a size for each option. Each option's draws are taken together."""
        plan = tuple(option for option, size in enumerate(sizes) for _ in range(size))
        if not plan:
            return self._stop(self.study.root)
        return self._batch(self.study.root, plan, self._stop)

    def _stop(self, node):
        return max(self.study.stop_values(node).values())

    def endings(self, truths=None):
        """The chance of each sample size and of each act, under the prior or a truth by option."""
        sizes, acts = [0.0] * (self.study.stops[-1] + 1), defaultdict(float)
        level = {(self.study.root, ()): 1.0}
        while level:
            later = defaultdict(float)
            for (node, plan), mass in level.items():
                action = Draw(plan) if plan else self.action(node)
                if isinstance(action, Draw):
                    for chance, reached in self.study.steps(node, action.plan[0], truths):
                        later[reached, action.plan[1:]] += mass * chance
                else:
                    sizes[node.n] += mass
                    acts[action] += mass
            level = later
        return sizes, dict(acts)
