"""Groups of trials, in the batches that one job evaluates.

Inference works in scores: a parameter's distance from its prior's mean, in the prior's standard
deviations. A unit is a person or group with parameters of its own, and a cell is those of its
trials that are in one condition.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting.likelihood import Likelihood
from meu.behavior.parameters import Parameter
from meu.behavior.steps import spans

_STEPS = 3000  # in the units of one batch
_UNIT = 40  # the work on a unit besides its trials', in steps
_RESULTS = 2**22  # log-likelihoods of trials that are held at once


class Space(NamedTuple):
    own: dict[str, Parameter]
    shared: dict[str, Parameter]
    held: dict[str, float]

    def values(self, own: Floats, shared: Floats) -> dict[str, Floats]:
        """From scores, each with the parameters first and then owners x layers x columns."""
        pairs = (
            *zip(self.own.items(), own, strict=True),
            *zip(self.shared.items(), shared, strict=True),
        )
        held = {name: np.full((1, 1, 1), x) for name, x in self.held.items()}
        return {name: parameter.value(x) for (name, parameter), x in pairs} | held


class Layout(NamedTuple):
    """Cells are sorted by unit, and each has a trial."""

    cell: Ints  # of each trial
    unit: Ints  # of each cell
    condition: Ints  # of each cell

    @property
    def units(self) -> int:
        return int(self.unit[-1]) + 1

    @property
    def conditions(self) -> int:
        return int(self.condition.max()) + 1

    @property
    def is_within(self) -> bool:
        """Whether anyone was in several conditions."""
        return len(self.unit) > self.units


class Batch(NamedTuple):
    likelihood: Likelihood  # with its trials sorted by cell
    space: Space
    layout: Layout

    def take(self, units: Ints) -> "Batch":
        cell, unit, condition = self.layout
        cells, owner = _members(unit, units)
        trials, own = _members(cell, cells)
        return Batch(self.likelihood.take(trials), self.space, Layout(own, owner, condition[cells]))

    def __call__(
        self, own: Floats, shared: Floats | None = None, shifts: Floats | None = None
    ) -> Floats:
        """Log-likelihoods, units x layers x columns.

        `own` is units x parameters x columns, `shared` layers x parameters, and `shifts`, which
        conditions add to `own`, layers x conditions x parameters.
        """
        cell, unit, condition = self.layout
        shared = np.zeros((1, 0)) if shared is None else shared
        firsts = np.searchsorted(unit[cell], np.arange(len(own)))
        found, wide = [], max(_RESULTS // (len(cell) * len(shared)), 8)
        for j in range(0, own.shape[2], wide):
            scores = own[unit, :, None, j : j + wide].swapaxes(0, 1)
            if shifts is not None:
                scores = scores + shifts[:, condition].T[..., None]
            values = self.space.values(scores, shared.T[:, None, :, None])
            found.append(np.add.reduceat(self.likelihood(values, cell), firsts))
        return np.concatenate(found, axis=2)


def _members(labels: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Of sorted labels: the places of those wanted, and which of them each is."""
    first, end = (np.searchsorted(labels, wanted, side) for side in ("left", "right"))
    return spans(first, end - first), np.repeat(np.arange(len(wanted)), end - first)


def split(likelihood: Likelihood, space: Space, layout: Layout) -> list[Batch]:
    """The batches depend on the log alone, not on who does the work."""
    order = np.argsort(layout.cell, kind="stable")
    whole = Batch(likelihood.take(order), space, layout._replace(cell=layout.cell[order]))
    work = np.cumsum(np.bincount(layout.unit[layout.cell], likelihood.steps) + _UNIT) // _STEPS
    ends = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(work)]
    return [whole.take(np.arange(*pair)) for pair in pairwise(ends)]


def of_trials(
    likelihood: Likelihood, values: Mapping[str, Floats], owner: Ints
) -> Iterator[Floats]:
    """Some trials x draws at a time. Values are owners x draws, or have one row for everyone."""
    work = np.cumsum(likelihood.steps + 1) // _STEPS
    for trials in np.split(np.arange(len(owner)), np.flatnonzero(np.diff(work)) + 1):
        owners, own = np.unique(owner[trials], return_inverse=True)
        picked = {name: (x[owners] if len(x) > 1 else x)[:, None] for name, x in values.items()}
        yield likelihood.take(trials)(picked, own)[:, 0]
