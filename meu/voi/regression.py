"""The mean of some targets given a few predictors, by penalised splines.

Each predictor has functions of rising roughness, the first a straight line. Products of the
smoothest give the interactions. Every term has its own penalty, chosen by marginal likelihood
(MacKay's updates), so a term that the data do not support drops out.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg, special
from scipy.interpolate import BSpline

from meu._support.arrays import Floats, Ints

MOST_PREDICTORS = 10
FEWEST_ROWS = 30

_KNOTS = 22
_ROWS_PER_KNOT = 10
_KNOT_SPREAD = 1.3  # of the knots' normal scores, so that the tails get some
_ALL_ORDERS_UP_TO = 6  # with more predictors than this, at most three interact
_ENTRIES_AT_ONCE = 2**22
_PROBES = 16_384
_NEGLIGIBLE = 0.01  # of a degree of freedom
_TINY = 1e-10  # as a share of a sum of squares
_MOST_UPDATES = 50
_SETTLED = 0.05  # degrees of freedom


class Fit(NamedTuple):
    fitted: Floats  # targets x rows
    residuals: Floats
    noise: Floats  # the residuals' covariance
    probes: slice  # evenly spaced rows: all of them, unless they are very many
    factors: list[Floats]  # for each target, F such that F'F is the hat matrix of those rows
    shrinkage: list[Floats]  # that matrix's eigenvalues, one for each row of F
    leverage: Floats  # its diagonal: the fit's variance over the noise's

    def smoothed(self, weights: Floats) -> Floats:
        """How a weighted sum of the fitted values hangs on each probe's noise.

        That is the hat matrix times the weights. Its root allows for what shrinking may miss.
        """
        parts = zip(self.factors, self.shrinkage, weights[:, self.probes], strict=True)
        share = len(self.leverage) / weights.shape[1]
        return np.array([(f @ w / (share * np.sqrt(kept))) @ f for f, kept, w in parts])


class _Margin:
    """One predictor's functions, which are about orthonormal over the sample."""

    def __init__(self, values: Floats) -> None:
        ordered = np.sort(values)
        self.centre, self.unit = ordered[len(values) // 2], ordered[-1] - ordered[0]
        self.values = values
        ordered = ((ordered - self.centre) / self.unit).round(13)  # so that knots stay apart
        knots, degree, sample = _knots(ordered)
        size = len(knots) - degree - 1
        basis = BSpline.construct_fast(knots, np.eye(size), degree)(sample)
        gram = basis.T @ basis / len(sample)
        line = np.convolve(knots[1:-1], np.ones(degree) / degree, "valid")
        # Each coefficient's distance from the line through its neighbours: 0 for a straight line,
        # and of order 1 however unevenly the knots lie.
        share = ((line[1:-1] - line[:-2]) / (line[2:] - line[:-2]))[:, None]
        eye = np.eye(size)
        bends = eye[1:-1] - (1 - share) * eye[:-2] - share * eye[2:]
        seen, shapes = linalg.eigh(gram, gram + bends.T @ bends, check_finite=False)
        curved = np.flatnonzero(seen[:-2] > _TINY)[::-1]  # the last two span the straight lines
        roughness = np.maximum(1 / seen[curved] - 1, _TINY)
        self.roughness = np.append(1.0, roughness / roughness[:1])
        straight = (line - ordered.mean()) / ordered.std()
        coefficients = np.column_stack((straight, shapes[:, curved] / np.sqrt(seen[curved])))
        self.spline = BSpline.construct_fast(knots, np.ascontiguousarray(coefficients), degree)

    def at(self, rows: slice) -> Floats:
        """Functions x rows."""
        return np.asarray(self.spline(((self.values[rows] - self.centre) / self.unit).round(13)).T)


def _knots(ordered: Floats) -> tuple[Floats, int, Floats]:
    """Knots, the splines' degree, and some of the values that stand for all."""
    most = min(_KNOTS, len(ordered) // _ROWS_PER_KNOT)
    distinct = ordered[np.append(True, np.diff(ordered) > 0)]
    sample = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), 500)).astype(np.intp)]
    if len(distinct) <= most:
        return np.pad(distinct, 1, "edge"), 1, np.append(sample, distinct)
    shares = special.ndtr(_KNOT_SPREAD * special.ndtri(np.linspace(0, 1, most)))
    knots = np.unique(distinct[(shares * (len(distinct) - 1)).round().astype(np.intp)])
    return np.concatenate(([knots[0]] * 3, knots, [knots[-1]] * 3)), 3, sample


def _depth(predictors: int, order: int) -> int:
    """How many of each predictor's functions enter the interactions of this order."""
    columns, most = {2: (240, 10), 3: (160, 4)}.get(order, (32, 2))
    return max(1, min(most, int((columns / math.comb(predictors, order)) ** (1 / order) + 1e-9)))


class _Basis:
    """The columns of the regression, each with its roughness and the number of its penalty.

    Penalty 0 is none: it is that of the constant and of each predictor's straight line.
    """

    def __init__(self, predictors: Sequence[Floats]) -> None:
        self.margins = [_Margin(values) for values in predictors if np.ptp(values) > 0]
        count = len(self.margins)
        orders = range(2, (count if count <= _ALL_ORDERS_UP_TO else 3) + 1)
        self.terms: list[tuple[tuple[int, ...], int]]
        self.terms = [((j,), len(margin.roughness)) for j, margin in enumerate(self.margins)]
        self.terms += [(t, _depth(count, k)) for k in orders for t in combinations(range(count), k)]
        roughness, penalties = [1.0], [0]
        for place, (term, depth) in enumerate(self.terms):
            product = reduce(np.kron, (self.margins[j].roughness[:depth] for j in term))
            roughness += product.tolist()
            # A product of straight lines is so common that it has a penalty of its own.
            penalties += [0 if len(term) == 1 else 2 * place + 1]
            penalties += [2 * place + 2] * (len(product) - 1)
        self.roughness = np.array(roughness)
        self.penalties: Ints = np.unique(penalties, return_inverse=True)[1]

    def at(self, rows: slice, size: int) -> Floats:
        """Columns x rows."""
        functions = [margin.at(rows) for margin in self.margins]
        parts = [np.ones((1, size))]
        for term, depth in self.terms:
            parts.append(reduce(_products, (functions[j][:depth] for j in term)))
        return np.concatenate(parts)

    def pieces(self, rows: int) -> Iterator[tuple[slice, Floats]]:
        step = _ENTRIES_AT_ONCE // max(len(self.roughness), 256)
        for first in range(0, rows, step):
            piece = slice(first, first + step)
            yield piece, self.at(piece, min(step, rows - first))


def _products(first: Floats, second: Floats) -> Floats:
    return (first[:, None] * second).reshape(-1, first.shape[1])


def _solve(basis: _Basis, gram: Floats, moments: Floats) -> tuple[Floats, Floats]:
    """For a target of mean square 1: coefficients, and a root of their covariance per noise."""
    rows, groups = gram[0, 0], basis.penalties
    strengths = np.ones(groups.max() + 1)
    strengths[0], before = 0, np.full(len(strengths), np.inf)
    # Among many terms some stand out by chance, so a weak one must show more to stay.
    suspicion = math.log(max(groups.max(), 1))
    floor = _TINY * np.maximum(gram.diagonal(), rows)  # for predictors that determine each other
    for _ in range(_MOST_UPDATES):
        ridge = strengths[groups] * basis.roughness + floor
        root = linalg.cholesky(gram + np.diag(ridge), check_finite=False)
        inverse_root = linalg.lapack.dtrtri(root)[0]
        coefficients = inverse_root @ (moments @ inverse_root)
        used = 1 - ridge * np.einsum("ij,ij->i", inverse_root, inverse_root)
        freedom = np.maximum(np.bincount(groups, used), _TINY)
        if np.abs(freedom - before).max() < _SETTLED:
            break
        left = max(rows - coefficients @ (moments + ridge * coefficients), _TINY * rows)
        noise = left / max(rows - freedom.sum(), 1)
        sizes = np.bincount(groups, basis.roughness * coefficients**2)
        strongest = np.zeros(len(freedom))
        np.maximum.at(strongest, groups, used)
        expected = freedom * noise * (1 + suspicion * (1 - strongest))
        strengths[1:] = (expected / np.maximum(sizes, _TINY * expected / rows))[1:]
        before = freedom
    return coefficients, inverse_root


def regress(predictors: Sequence[Floats], targets: Floats) -> Fit:
    """Fit each row of `targets`. The fit has the targets' means."""
    rows = targets.shape[1]
    if rows < FEWEST_ROWS:
        raise ValueError(f"a regression needs at least {FEWEST_ROWS} simulations, got {rows}")
    means, spreads = targets.mean(axis=1, keepdims=True), targets.std(axis=1, keepdims=True)
    scaled = (targets - means) / np.where(spreads > 0, spreads, 1)
    basis = _Basis(predictors)
    size = len(basis.roughness)
    gram, moments = np.zeros((size, size)), np.zeros((len(targets), size))
    for piece, columns in basis.pieces(rows):
        gram += columns @ columns.T
        moments += scaled[:, piece] @ columns.T

    is_whole = columns.shape[1] == rows
    probes = slice(0, rows, math.ceil(rows / _PROBES))
    probed = columns[:, probes] if is_whole else basis.at(probes, len(range(rows)[probes]))
    coefficients, factors, shrinkage = np.zeros_like(moments), [], []
    for out, target in zip(coefficients, moments, strict=True):
        out[:], root = _solve(basis, gram, target)
        kept, directions = linalg.eigh(root.T @ gram @ root, check_finite=False)
        factors.append((root @ directions[:, kept > _NEGLIGIBLE]).T @ probed)
        shrinkage.append(kept[kept > _NEGLIGIBLE])
    leverage = np.mean([np.einsum("kr,kr->r", f, f) for f in factors], axis=0)

    fitted = np.empty_like(targets)
    for piece, part in [(slice(rows), columns)] if is_whole else basis.pieces(rows):
        fitted[:, piece] = coefficients @ part
    fitted = means + spreads * (fitted - fitted.mean(axis=1, keepdims=True))
    residuals = targets - fitted
    noise = residuals @ residuals.T / max(rows * (1 - leverage.mean()), 1)
    return Fit(fitted, residuals, noise, probes, factors, shrinkage, leverage)
