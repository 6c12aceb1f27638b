"""What perfect information is worth in a choice among urns, by quadrature."""

import itertools
import math

import numpy as np

from meu._support.arrays import Floats
from meu.models.mean_excess import mean_excess
from meu.models.urns import Urn, UrnModel

_CELLS = 96
_DEVIATIONS = 9


def _law(urn: Urn, nodes: Floats) -> Floats:
    """The chance that the true mean is at most t, averaged over each cell between the nodes."""
    mean = urn.shapes @ urn.worths / urn.shapes.sum()
    excess = np.array([mean_excess(urn.worths - t, urn.shapes, 1e-9) for t in nodes.tolist()])
    return np.asarray(np.diff(excess + np.maximum(nodes - mean, 0)) / np.diff(nodes))


def perfect_information(model: UrnModel) -> tuple[float, float]:
    """EVPI and its error. E max is the integral of one less the product of the means' laws."""
    means = model.means(model.root)[0]
    floor = max([*model.sure.values(), *(urn.worths.min() for urn in model.arms)])
    live = [urn for urn in model.arms if urn.worths.max() > floor]
    if len(live) < 2:
        return sum(mean_excess(urn.worths - floor, urn.shapes) for urn in live), 0.0
    marks = [floor]
    for urn in live:
        mean, total = means[urn.option], urn.shapes.sum()
        deviation = math.hypot(*(urn.worths - mean) * np.sqrt(urn.shapes / (total * (total + 1))))
        near = mean + _DEVIATIONS * deviation * np.array([-1, -0.25, 0.25, 1])
        marks += [*urn.worths, *near.clip(urn.worths.min(), urn.worths.max())]
    edges = np.unique(np.maximum(marks, floor))
    edges = edges[np.append(True, np.diff(edges) > 1e-9 * model.scale)]
    if len(edges) < 2:
        return 0.0, 1e-9 * model.scale
    # The laws are steepest at the payoffs, so the cells narrow towards the edges.
    cells = 2 * max(_CELLS // (len(edges) - 1), 4)
    shares = np.sin(np.linspace(0, np.pi / 2, cells + 1)[1:]) ** 2
    pieces = (a + (b - a) * shares for a, b in itertools.pairwise(edges))
    nodes = np.concatenate([edges[:1], *pieces])
    widths, laws = np.diff(nodes), np.array([_law(urn, nodes) for urn in live])
    fine = widths @ (1 - laws.prod(axis=0))
    doubled = widths.reshape(-1, 2).sum(axis=1)
    averaged = (laws * widths).reshape(len(live), -1, 2).sum(axis=2) / doubled
    correction = (fine - doubled @ (1 - averaged.prod(axis=0))) / 3
    return max(float(floor - means.max() + fine + correction), 0.0), abs(float(correction))
