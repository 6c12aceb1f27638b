"""Where and when the log odds leave the cut-offs, and the refinement that gives the error."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu._support.limits import MAX_WORK, ProblemTooLarge, default_memory, too_large
from meu.ratios.law import Law, Steps

DEFAULT_TOL = 1e-4
FINEST_TOL = 1e-6  # the least that quadrature aims for
_DISCRETE_TOL = 1e-9  # a finer grid may make discrete steps exact, so they always get one
MOST_NODES = 32768
USUAL_NODES = 4096
_LUMPY_NODES = 2048  # with atoms, a coarser grid can seem to have settled when it has not
_COUNTING_STEPS = 3e8  # from one start, where counts make the walk exact
_STAGED_WORK = 4e9
STAGED_MARGIN = 3  # moving cut-offs fall between nodes, so answers settle unevenly
_MARGIN = 2  # even a fixed cut-off falls within a cell, so the changes fall unevenly
_RARE = 1e-3  # the relative error of a smaller chance says little of any other
_UNNESTED = 0.382, 0.618  # of the last grid's nodes; far from any simple fraction
_ROUNDING = 1e-13
_ADVICE = "choose hypotheses further apart, a higher cost or larger error rates"


class CutOffs(NamedTuple):
    """Log odds of H0. Entry n holds after n draws, and the last entry from then on.

    The first entries are the widest. A horizon makes the last two equal.
    """

    lower: Floats
    upper: Floats

    @classmethod
    def constant(cls, lower: float, upper: float) -> "CutOffs":
        return cls(np.array([float(lower)]), np.array([float(upper)]))

    @property
    def width(self) -> float:
        return float(self.upper[0] - self.lower[0])

    def after(self, n: int) -> "CutOffs":
        n = min(n, len(self.lower) - 1)
        return CutOffs(self.lower[n:], self.upper[n:])


def tie_of(law: Law) -> float:
    """Log odds this close are equal up to rounding."""
    return max(1e-9 * law.scale, 1e-13)


class Walk:
    """A law, and the number of nodes on which its walk is solved. It notes if it had to round."""

    def __init__(self, law: Law, nodes: int, counting: bool = False) -> None:
        self.law = law
        self.nodes = nodes
        self.effort = (16 * nodes, _COUNTING_STEPS if counting else 0.5 * nodes**2 + 500 * nodes)
        self.exact = law.all_atoms
        self._tie = tie_of(law)

    def totals(self, cut: CutOffs, starts: Sequence[float]) -> Floats:
        """Indexed by the law's row and the start: the chances of accepting H1 and H0, and the
        mean draws. The first draw is always taken."""
        if len(cut.lower) > 1 or self.law.span is not None:
            staged = len(cut.lower) > 1
            return np.array(
                [[self._run(s, cut, [x], staged)[0][0] for x in starts] for s in self.law.steps]
            )
        return np.array([self._run(steps, cut, starts, False)[0] for steps in self.law.steps])

    def chance_of_h1(self, cut: CutOffs, start: float) -> float:
        """Under the law's first row alone, for cut-offs with a horizon."""
        return float(self._run(self.law.steps[0], cut, [start], True)[0][0, 0])

    def sizes(self, cut: CutOffs, start: float, row: int) -> Floats:
        """Entry n is the chance of stopping after n draws."""
        return self.endings(cut, start, row)[1]

    def endings(self, cut: CutOffs, start: float, row: int) -> tuple[Floats, Floats]:
        """The chances of accepting H1 and H0, and `sizes`."""
        totals, chances = self._run(self.law.steps[row], cut, [start], True)
        return totals[0, :2], np.append(0.0, np.maximum(chances, 0))

    def _run(
        self, steps: Steps, cut: CutOffs, starts: Sequence[float], staged: bool
    ) -> tuple[Floats, Floats]:
        mesh = float(cut.lower[0]), max(cut.width, self._tie) / self.nodes, self.nodes
        span = self.law.span
        if span is not None and len(cut.lower) == 1:
            first = math.floor((cut.lower[0] + self._tie - starts[0]) / span) + 1
            size = math.ceil((cut.upper[0] - self._tie - starts[0]) / span) - first
            if 0 < size <= MOST_NODES:
                # The lattice is the grid, so nothing is rounded.
                mesh = (first - 0.5) * span, span, size
                cut, starts = CutOffs.constant(mesh[0], mesh[0] + size * span), [0.0]
                moves = np.round(steps[0] / span) * span
                steps = steps[2], steps[4], moves, np.zeros(len(moves)), steps[1], 0.0
        lower, upper = cut.after(1)
        totals, exits = _core.walk_ratio(
            steps,
            mesh,
            lower,
            upper,
            self._tie,
            self.effort,
            np.array(starts),
            default_memory() // 4 if staged else 0,
        )
        self.exact = self.exact and totals[:, 3].max() < _ROUNDING
        return totals[:, :3], exits


def first_nodes(law: Law, width: float) -> int:
    """The coarsest grid that resolves a typical step."""
    across = width / law.scale if law.scale else 0.0
    if 2 * across > MOST_NODES:
        raise ProblemTooLarge(
            f"the cut-offs are about {across:,.0f} typical steps of the log likelihood ratio "
            f"apart, and the limit is {MOST_NODES // 2:,}; {_ADVICE}"
        )
    return min(max(28, math.ceil(across)), MOST_NODES // 4)


def staged_nodes(law: Law, width: float, draws: float) -> int:
    """The finest grid on which to follow this many draws one by one."""
    least = first_nodes(law, width)
    reach = np.abs(law.values[(law.masses.max(axis=0) > 1e-19) & np.isfinite(law.values)])
    band = min(1.0, 2 * float(reach.max(initial=0)) / width) if width else 1.0
    work = draws * least * (10 + band * least)
    if work > MAX_WORK:
        raise too_large("following the test draw by draw", 0, work, math.inf, _ADVICE)
    affordable = math.sqrt(_STAGED_WORK / max(draws * max(band, 0.01), 1))
    return max(2 * least, int(min(affordable, USUAL_NODES)))


def longest(law: Law, width: float) -> float:
    """Roughly the draws after which the walk has left, but for a chance of 1e-15."""
    return 35 * (1 + min(8, width**2 / 5) / law.scale**2) if law.scale else math.inf


class Estimate(NamedTuple):
    values: Floats
    errors: Floats | None  # None if they are exact
    nodes: int


def refine(
    law: Law, cut: CutOffs, measure: Callable[[Walk], Floats], draws: slice, tol: float
) -> Estimate:
    """Double the grid until the measurements settle, within `tol` of 1 or of their own size.

    The error is the last change, or a third of the one before if that is more, plus the most
    that halving the law's cells changes. `draws` picks the measurements that are mean sample
    sizes; those before them are chances.
    """
    nodes = first_nodes(law, cut.width)
    most = min(max(USUAL_NODES, 8 * nodes), MOST_NODES)
    if len(cut.lower) > 1:
        most = staged_nodes(law, cut.width, min(len(cut.lower), longest(law, cut.width)))
        nodes = min(nodes, most // 4)
    if law.countable:
        gaps = np.diff(law.atoms[np.isfinite(law.atoms)])
        states = cut.width / gaps.min(initial=math.inf) + 1
        stages = min(longest(law, cut.width), len(cut.lower) if len(cut.lower) > 1 else math.inf)
        if law.span is not None or states * stages * len(law.atoms) < 2 * _COUNTING_STEPS:
            walk = Walk(law, max(nodes, min(int(states), USUAL_NODES)), counting=True)
            values = measure(walk)
            if walk.exact:
                return Estimate(values, None, walk.nodes)
    tol = min(tol, _DISCRETE_TOL) if law.all_atoms else max(tol, FINEST_TOL)

    history: list[Floats] = []
    while True:
        walk = Walk(law, nodes)
        values = measure(walk)
        if walk.exact:
            return Estimate(values, None, nodes)
        history.append(values)
        if len(history) >= 3:
            errors = np.maximum(np.abs(values - history[-2]), np.abs(history[-2] - history[-3]) / 3)
            if law.lumpy:
                errors = 6 * np.maximum(errors, np.abs(values - history[-3]))
            trusted = not law.lumpy or nodes >= _LUMPY_NODES
            if 2 * nodes > most or (trusted and (errors <= tol * np.maximum(values, 1)).all()):
                break
        nodes *= 2
    cells = [np.abs(measure(Walk(other, nodes)) - values) for other in law.coarser]
    if len(cut.lower) > 1:
        # Doubling keeps every edge, so a cut-off near one can be as wrong on each grid as on the
        # last. These grids have other edges.
        for share in _UNNESTED:
            errors = np.maximum(errors, np.abs(measure(Walk(law, int(share * nodes) | 1)) - values))
    errors += np.max(cells, axis=0) if cells else 0
    chances = slice(draws.start)
    errors[chances] = _pooled(errors[chances], np.minimum(values, 1 - values)[chances])
    errors[draws] = _pooled(errors[draws], values[draws])
    errors *= STAGED_MARGIN if len(cut.lower) > 1 else _MARGIN
    spoiled = (law.unresolved + _ROUNDING) * max(float(values[draws].max()), 1)
    return Estimate(values, errors + spoiled * np.maximum(values, 1), nodes)


def _pooled(errors: Floats, sizes: Floats) -> Floats:
    """A change has a sign, so any one can vanish by chance while the error does not. Measurements
    of one kind have like relative errors, and each gets at least their mean."""
    relative = float(np.mean(errors / np.maximum(sizes, _RARE)))
    return np.asarray(np.maximum(errors, relative * np.abs(sizes)))
