"""Optimal sample sizes over many priors or costs at once."""

import math
from collections.abc import Sequence

import numpy as np

from meu._support.arrays import Floats, Ints
from meu._support.display import Table
from meu.approximation import Approximation
from meu.result import Result

LISTED = 20  # a surface of more problems prints as a summary


class DesignSurface(Result):
    """The best fixed size of each of many problems.

    Attributes
    ----------
    n, cost, value, evsi, enbs : array
        Of one shape: for each problem, its cost of a draw and the members of its `Design`.
    """

    n: Ints
    cost: Floats
    value: Floats
    evsi: Floats
    enbs: Floats

    def __init__(
        self,
        cost: Floats,
        n: Ints,
        evsi: Floats,
        value_now: Floats | float,
        approximation: Approximation | None,
    ) -> None:
        enbs = evsi - cost.ravel() * n
        flat = {"n": n, "evsi": evsi, "enbs": enbs, "value": value_now + enbs}
        self._set(**{name: x.reshape(cost.shape) for name, x in flat.items()})
        self._set(cost=cost, approximation=approximation)

    def _title(self) -> str:
        return f"Best fixed samples for {extent(self.n.shape, 'problem')}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("smallest n", int(self.n.min())), ("largest n", int(self.n.max()))]

    def _printed_tables(self) -> list[Table]:
        if self.n.size > LISTED:
            return super()._printed_tables()
        return [listing(self.cost, self.n.ravel().tolist(), self.value)]


def extent(shape: tuple[int, ...], noun: str) -> str:
    """As in "2 x 3 problems"."""
    return f"1 {noun}" if math.prod(shape) == 1 else f"{' x '.join(map(str, shape))} {noun}s"


def listing(cost: Floats, sizes: Sequence[object], value: Floats) -> Table:
    """A row for each problem of a small surface."""
    places = (", ".join(map(str, place)) for place in np.ndindex(cost.shape))
    rows = zip(places, cost.flat, sizes, value.flat, strict=True)
    return Table([("index", "cost", "n", "value"), *rows], has_header=True)
