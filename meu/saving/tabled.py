"""A `CustomUtility` with a `Beta` belief, which no list of the function's values can stand for."""

from collections.abc import Hashable
from typing import Any, NoReturn

import numpy as np

from meu._support import limits
from meu._support.arrays import Flags, Floats
from meu.beliefs import Beta
from meu.models.binary import BinaryModel
from meu.policies.binary.policy import BinaryPolicy
from meu.policies.binary.tables import Table, Tabulator
from meu.saving.container import Tree
from meu.saving.fields import Fields, joined, read_name, require, write_name
from meu.saving.stand_ins import outside_table
from meu.utilities import Utility

KIND = "tabled-utility"
_ALL_ROWS = 1024  # a deeper table keeps its values only as far as the rule itself goes


class TabledUtility(Utility):
    """Expected utilities, with the state of n draws at place n (n + 1) / 2 + successes."""

    _fields = ("acts",)
    acts: tuple[Hashable, ...]
    rows: int
    ties: Floats
    act_values: Floats
    best: Any
    advantages: Floats

    def __init__(self, saved: Fields) -> None:
        acts = tuple(map(read_name, saved.items("acts")))
        ties = saved.array("ties", "float64", None, low=0)
        states = len(ties) * (len(ties) + 1) // 2
        best = saved.array("best", "uint8", states, len(acts), high=1)
        require(states and best.any(axis=1).all(), "every state must have a best act")
        self._set(
            acts=acts,
            rows=len(ties),
            ties=ties,
            act_values=saved.array("act_values", "float64", states, len(acts)),
            best=best,
            advantages=saved.array("advantages", "float64", states),
        )

    def on_beta(self, belief: Beta) -> "TabledModel":
        return TabledModel(belief, self)

    def places(self, successes: Any, failures: Any) -> Any:
        n = np.add(successes, failures)
        if np.max(n, initial=0) >= self.rows:
            outside_table(f"a state of {int(np.max(n)):,} draws, past {self.rows - 1:,},")
        return (n * (n + 1) // 2 + successes).astype(np.intp)


class TabledModel(BinaryModel):
    listed_acts = True

    def __init__(self, belief: Beta, utility: TabledUtility) -> None:
        self.belief, self.acts, self._utility = belief, utility.acts, utility

    def act_values(self, successes: Floats, failures: Floats) -> Floats:
        return np.asarray(self._utility.act_values[self._utility.places(successes, failures)])

    def best_acts(self, successes: Floats, failures: Floats) -> Flags:
        return np.asarray(self._utility.best[self._utility.places(successes, failures)] > 0)

    def rounding(self, n: Any) -> Any:
        return self._utility.ties[n]

    def last_useful_draw(self, schedule: Any, horizon: int | None) -> Any:
        return self._utility.rows

    def _unsaved(self, *arguments: Any, **keywords: Any) -> NoReturn:
        outside_table("what a new solve needs")

    lattice = sweep_work = _unsaved
    scale = property(_unsaved)


class SpentTabulator(Tabulator):
    def solve(self, *root: Any, **request: Any) -> Table:
        outside_table("what this needs")


class TabledPolicy(BinaryPolicy):
    """It answers at the states that were saved, and at no others."""

    @property
    def _utility(self) -> TabledUtility:
        assert isinstance(self.problem.utility, TabledUtility)
        return self.problem.utility

    def should_stop(self, successes: Any, failures: Any = None) -> bool:
        self._utility.places(*self._state(successes, failures))
        return super().should_stop(successes, failures)

    def _advantage(self, successes: int, failures: int) -> float:
        return float(self._utility.advantages[self._utility.places(successes, failures)])


def describe(policy: BinaryPolicy) -> Tree:
    """This may deepen the policy's table, so that it holds all that the rule reaches."""
    model, utility = policy._model, policy.problem.utility
    described = {"kind": KIND, "acts": [write_name(act) for act in model.acts]}
    if isinstance(utility, TabledUtility):
        names = "ties", "act_values", "best", "advantages"
        return described | {name: getattr(utility, name) for name in names}
    reach, table = len(policy.sample_size_distribution()), policy._table
    rows = table.boundaries.rows + 1 if table.complete else table.trusted_rows
    rows = min(rows, max(_ALL_ROWS, reach, policy._tabulator.covered_rows))
    memory = rows**2 * (9.0 * len(model.acts) + 8)
    limits.require_memory(f"a table of action values to {rows:,} draws", memory)
    values, best, advantages = [], [], []
    for n in range(rows):
        successes = np.arange(n + 1.0)
        values.append(model.act_values(successes, n - successes))
        best.append(model.best_acts(successes, n - successes))
        drawing = (0 if n == policy.horizon else policy._advantage(k, n - k) for k in range(n + 1))
        advantages.append(np.fromiter(drawing, np.float64))
    return described | {
        "ties": np.array([model.rounding(n) for n in range(rows)], np.float64),
        "act_values": np.vstack(values),
        "best": np.vstack(best).astype(np.uint8),
        "advantages": joined(advantages),
    }
