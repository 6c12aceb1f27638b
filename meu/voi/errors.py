"""Standard errors of a value of information.

Gains are acts x rows: each other act's net benefit less that of the act that is best now. A value
is the mean gain of the act that some rule picks, and its error has three parts.

- Noise. To first order the rule may be taken as fixed. The value is then a mean over the rows of
  fitted gains, which has the sample's noise, and the residuals' as it passes through the fit.
- Misfit: what the rule gains in the residuals beyond chance, where the fit is too smooth.
- Optimism. The greatest of several noisy means is too high. This is what a thin sample adds.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from meu._support.arrays import Floats
from meu.voi.regression import Fit

FEW_ROWS = 20  # where fewer bear on a value, its standard error is itself unsure


class Found(NamedTuple):
    value: float
    error: float
    is_thin: bool


def value_of(means: Floats) -> Floats:
    """The gain of the best act, for each column."""
    return np.asarray(means.max(axis=0, initial=0))


def picks(means: Floats) -> Floats:
    """1 for the act that each column picks, if it is not the one that is best now."""
    if len(means) == 1:
        return (means > 0).astype(np.float64)
    is_best = np.arange(len(means))[:, None] == means.argmax(axis=0)
    return np.asarray(is_best & (means > 0), np.float64)


def optimism(means: Floats, *noises: tuple[Floats | float, Floats]) -> Floats:
    """What noise adds to the greatest of each column of `means`.

    Each noise is a factor for each column, and a covariance of the acts that it multiplies.
    """
    acts = len(means) + 1
    every = np.zeros((acts, means.shape[1]))
    every[1:] = means
    best = every.argmax(axis=0) if acts > 2 else (means[0] > 0).astype(np.intp)
    variances = np.zeros_like(every)
    for factors, covariance in noises:
        full = np.zeros((acts, acts))
        full[1:, 1:] = covariance
        of_differences = full.diagonal() + full.diagonal()[:, None] - 2 * full
        variances += factors * np.maximum(of_differences, 0).take(best, axis=1)
    gaps, spreads = every.max(axis=0) - every, np.sqrt(variances)
    near = gaps < 6 * spreads
    z, losses = gaps[near] / spreads[near], np.zeros_like(every)
    losses[near] = spreads[near] * (np.exp(-z * z / 2) / math.sqrt(math.tau) - z * special.ndtr(-z))
    return np.asarray(losses.max(axis=0))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ar,ar->r", first, second))


def _found(value: float, gained: Floats, variance: float, excess: float, other: float) -> Found:
    rows, squares = len(gained), float(gained @ gained)
    noise = math.sqrt((max(squares / rows - gained.mean() ** 2, 0) + variance) / (rows - 1))
    is_few = np.abs(gained).sum() ** 2 < FEW_ROWS * squares
    # Where the acts tie throughout, the noise that is already in the means hides half the optimism.
    return Found(value, math.hypot(noise, 2 * excess, other), bool(is_few))


def of_rows(gains: Floats) -> Found:
    """The value of learning which row is true."""
    gained = value_of(gains)
    found = _found(float(gained.mean()), gained, 0, 0, 0)
    return found._replace(is_thin=found.is_thin or not gained.any())


def _through(fit: Fit, chances: Floats) -> tuple[float, float]:
    """The variance for one row that residuals add to a rule's value, and the misfit."""
    missed = _dot(chances, fit.residuals)
    passed = _dot(fit.smoothed(chances), fit.residuals[:, fit.probes])
    probed, total = missed[fit.probes], float(missed @ missed) / len(missed)
    share = float(passed @ passed / (probed @ probed)) if probed @ probed else 1.0
    by_chance = total * max(1 - share, 0) / len(missed)
    return share * total, math.sqrt(max(missed.mean() ** 2 - 2 * by_chance, 0))


def of_rule(value: float, excess: float, *fits: tuple[Fit, Floats], other: float = 0.0) -> Found:
    """For a rule that rests on fits, each to the values of the one before, with any `other` error.

    Beside each fit are the chances of each act in each row, given that fit's predictors.
    """
    variances, misfits = zip(*(_through(*each) for each in fits), strict=True)
    last, chances = fits[-1]
    gained = _dot(chances, last.fitted)
    return _found(value, gained, sum(variances), excess, math.hypot(*misfits, other))


def of_fit(fit: Fit, ceiling: float) -> Found:
    """The value of learning a fit's predictors."""
    excess = optimism(fit.fitted[:, fit.probes], (fit.leverage, fit.noise)).mean()
    value = min(float(value_of(fit.fitted).mean()), ceiling)
    return of_rule(value, float(excess), (fit, picks(fit.fitted)))
