"""What the user said about a log, and what its reading has found so far."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from meu.behavior.reading.names import SEPARATING, USUAL, Names, parameters
from meu.behavior.reading.table import Mask, Table


@dataclass
class Context:
    names: Names
    options: list[str] | None = None
    jars: dict[str, str] | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    layouts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    one_option: bool = False  # in every given task, whose payoffs no column states
    rows_are_trials: bool = False  # whatever an outcome column may suggest

    def without(self, table: Table, dropped: Mask, reason: str) -> Table:
        """Leave these rows out, and count them."""
        if dropped.all():
            raise ValueError(f"{table.name}: every row has {reason}")
        self.left_out[reason] += int(np.sum(dropped))
        return table.take(~dropped) if dropped.any() else table

    def lacks(self, table: Table, role: str) -> bool:
        """No column has this role, and the user did not say that none has."""
        return role not in table and role not in self.names.absent

    def blocks(self, table: Table) -> list[str]:
        """The columns that part studies or blocks."""
        return [name for role in SEPARATING for name in self.names.separating(table, role)]

    def spare(self, table: Table) -> list[str]:
        """The columns that have no role."""
        used = {*USUAL, *self.blocks(table), *parameters(table).values()}
        return [name for name in table.columns if name not in used]
