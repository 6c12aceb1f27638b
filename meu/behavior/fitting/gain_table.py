"""What a draw adds at each state, solved on a grid of costs and growths."""

from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu._support.limits import ProblemTooLarge, require_memory
from meu.behavior.fitting.likelihood import Axis
from meu.behavior.fitting.states import Form
from meu.behavior.gains import Rule, drawn, gains
from meu.behavior.pool import Pool
from meu.behavior.tasks import Gambles, Task

SLIGHT = 0.01  # growth is searched on a log scale above this, and a plain one below


def _from_growth(growth: Any) -> Any:
    return np.log1p(growth / SLIGHT)


def to_growth(place: Any) -> Any:
    return SLIGHT * np.expm1(place)


GROWTH = Axis("growth", np.linspace(0, _from_growth(1.0), 9), _from_growth, to_growth)


class GainTable(NamedTuple):
    log_costs: Floats
    growths: Floats  # on the scale of `GROWTH`
    values: Floats  # states x growths x costs
    drawn: Ints  # at each state
    name: str = "cost_share"  # or "cost", if costs and gains are in the payoffs' units

    def thinned(self) -> "GainTable":
        """With every other cost and growth: what that changes measures the error between them."""
        kept = [*range(0, len(self.log_costs) - 1, 2), -1]
        return self._replace(
            log_costs=self.log_costs[kept],
            growths=self.growths[::2],
            values=self.values[:, ::2, kept],
        )


def _solve(
    form: Form, rule: Rule, cost: float, growth: float, states: Floats
) -> Floats | ProblemTooLarge:
    try:
        return form.unit * gains(form.task, rule, cost / form.unit, growth, states)
    except ProblemTooLarge as error:
        return error


def _sparing(rule: Rule, task: Task, cost: float) -> Rule:
    """Many options or payoffs take minutes at each low cost, which nobody has asked for."""
    wide = isinstance(task, Gambles) and max(task.options, *map(len, task.payoffs)) > 2
    return rule._replace(memory=2**25) if wide and cost < 0.009 else rule


def tabulate(
    problems: dict[Form, Floats],
    rule: Rule,
    name: str,
    log_costs: Floats,
    growths: Floats,
    pool: Pool,
    may_shorten: bool,
) -> GainTable:
    """With `may_shorten`, the grid loses the costs that are too low to solve some problem at."""
    states = sum(map(len, problems.values()))
    require_memory(f"a table of {states:,} states", 32.0 * states * len(log_costs) * len(growths))
    # One step's gain, before its cost, is the same at every cost.
    once = rule.lookahead == 1
    costs = np.exp(log_costs[-1:] if once else log_costs).tolist()
    rates = to_growth(growths[:1] if once else growths).tolist()
    jobs = [
        (form, _sparing(rule, form.task, cost / form.unit) if may_shorten else rule, cost, x, own)
        for cost in reversed(costs)
        for x in rates
        for form, own in problems.items()
    ]
    found: list[Floats] = []
    for result in pool.run(_solve, jobs, 0.0, 0.5):
        if isinstance(result, ProblemTooLarge):
            form, _, cost, _, _ = jobs[len(found)]
            solved = len(found) // (len(rates) * len(problems))
            if not may_shorten or solved < 4:
                raise ProblemTooLarge(
                    f"{form.task} cannot be solved at a cost of {cost / form.unit:.2g} of its "
                    f"spread, so give higher {name}s, or leave out its trials ({result})"
                )
            log_costs, costs = log_costs[-solved:], costs[-solved:]
            del found[solved * len(rates) * len(problems) :]
            break
        found.append(result)
    values = np.concatenate([np.zeros(0), *found]).reshape(len(costs), len(rates), states)[::-1].T
    sizes = np.concatenate(
        [np.zeros(0, np.int64), *(drawn(form.task, own) for form, own in problems.items())]
    )
    shape = (states, len(growths), len(log_costs))
    return GainTable(log_costs, growths, np.broadcast_to(values, shape), sizes, name)
