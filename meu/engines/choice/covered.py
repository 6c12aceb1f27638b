"""The advantages at every state of up to some number of draws."""

from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu.processes.process import Process
from meu.storage.container import Tree
from meu.storage.fields import Fields, require, require_within


class Covered(NamedTuple):
    held: _core.RowIndex  # by the number of draws, and then in lexicographic order
    advantages: Floats

    @classmethod
    def of(cls, states: Floats, advantages: Floats) -> "Covered":
        return cls(_core.RowIndex(states.shape[1], states), np.ascontiguousarray(advantages))

    def find(self, states: Floats) -> Floats | None:
        """The advantages at these states, if it has them all."""
        places = self.held.find(states)
        return self.advantages[places] if (places >= 0).all() else None


def write(covered: Covered | None) -> Tree:
    if covered is None:
        return {}
    states = covered.held.rows.astype(np.int64)
    return {"covered": {"states": states, "advantages": covered.advantages}}


def read(saved: Fields, process: Process) -> Covered | None:
    if not saved.has("covered"):
        return None
    found = saved.part("covered")
    states = found.array("states", "int64", None, len(process.root), low=0, high=2**31)
    covered = Covered.of(
        states, found.array("advantages", "float64", len(states), len(process.sources))
    )
    steps = np.diff(states.sum(axis=1), prepend=0)
    is_sound = (
        len(covered.held) == len(states) > 0 and not steps[0] and np.isin(steps, (0, 1)).all()
    )
    require(is_sound, "covered states must be in order")
    require_within(process.horizon, int(steps.sum()) + 1)
    return covered
