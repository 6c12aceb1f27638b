"""Posterior draws as tables of estimates and intervals."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd

from meu._support.arrays import Flags, Floats
from meu.behavior.fitting.hierarchy import Hierarchy
from meu.behavior.fitting.posed import Posed, Posterior
from meu.behavior.models import ACTIONS, MODELS, declared
from meu.behavior.parameters import Parameter

OTHER_UNIT = {"cost": "cost_share", "cost_share": "cost"}
_COLUMNS = {
    *("model", "identified", "log_likelihood", "parameters", "aic", "bic", "trials", "decisions"),
    *("log_evidence", "evidence_error", "held_out", "parameter", "estimate", "low", "high", "sd"),
    *("scale", "difference", "ratio", "chance", "delta_aic", "delta_bic"),
}
_SHARES = np.array([0, 0.005, 0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975, 0.995, 1])
_FALLEN = 1.5  # the least drop of the log-likelihood, in the far tail, that closes an end
_UNLEARNT = 0.8  # of the prior's sd: a posterior with more than this has both ends open


def reserved(parameters: Collection[str]) -> set[str]:
    """A column of the log with one of these names would collide with one of the results'."""
    usual = [name for model in MODELS.values() for name in declared(model, ACTIONS)[0]]
    names = {*parameters, *usual, *OTHER_UNIT, "growth"}
    return _COLUMNS | {name + end for name in names for end in ("", "_low", "_high")}


def open_ends(parameter: Parameter, scores: Floats) -> Flags:
    """2 x ...: whether it is the prior or a limit, and not the data, that ends an interval.

    The posterior's mass over the prior's is the mean likelihood in a range. An end is open if
    that is hardly lower beyond it than at its best.
    """
    from scipy.special import log_ndtr

    cuts = np.quantile(scores, _SHARES, axis=-1)
    cuts[0], cuts[-1] = -np.inf, np.inf
    is_high = cuts[:-1] > 0  # a range is measured in the nearer tail, which keeps its digits
    outer = log_ndtr(np.where(is_high, -cuts[1:], cuts[:-1]))
    inner = log_ndtr(np.where(is_high, -cuts[:-1], cuts[1:]))
    masses = inner + np.log(-np.expm1(np.minimum(outer - inner, -1e-12)))
    heights = (np.log(np.diff(_SHARES)) - masses.T).T
    least, most = parameter.limit_scores
    is_flat = heights[[0, -1]] > heights.max(axis=0) - _FALLEN
    is_wide = np.std(scores, axis=-1) > _UNLEARNT
    return np.asarray(is_flat | is_wide | [cuts[2] <= least, cuts[-3] >= most])


def _summary(values: Floats, level: float) -> Floats:
    """The median and the interval's ends, along a new first axis."""
    return np.asarray(np.quantile(values, [0.5, (1 - level) / 2, (1 + level) / 2], axis=-1))


def spreads(posed: Posed) -> Floats:
    """Each cell's spread of payoffs, or NaN where its trials differ in it."""
    each = pd.Series(posed.trials.spread).groupby(posed.groups.layout.cell)
    least, most = each.min().to_numpy(), each.max().to_numpy()
    return np.where(most - least <= 1e-12 * most, most, np.nan)


def with_both_units(posed: Posed, columns: dict[str, Floats]) -> dict[str, Floats]:
    """From arrays whose last axis is the cells. A cost that was solved for gains its other unit."""
    unit = posed.setting.unit
    if unit is None or unit not in columns or not posed.setting.has_shares:
        return columns
    factor = spreads(posed) ** (-1 if unit == "cost" else 1)
    return {unit: columns[unit], OTHER_UNIT[unit]: columns[unit] * factor} | columns


def estimates(
    posed: Posed, posterior: Posterior, names: Collection[str], level: float
) -> tuple[dict[str, Floats], dict[str, Floats], dict[str, Flags]]:
    """For each parameter and cell: the point, (estimate, low, high), and whether it is pinned down.

    The point is the maximum of a separate fit, and the posterior median of a hierarchical one.
    """
    own, shared, held = posed.space
    layout = posed.groups.layout
    cells = len(layout.unit)
    points = {name: np.full(cells, x) for name, x in held.items()}
    shown = {name: np.outer([x, np.nan, np.nan], np.ones(cells)) for name, x in held.items()}
    pinned = {name: np.zeros(cells, bool) for name in held}
    for i, (name, parameter) in enumerate(shared.items()):
        scores = population_scores(posterior, True, i)
        shown[name] = _summary(parameter.value(scores), level) + np.zeros(cells)
        pinned[name] = ~open_ends(parameter, scores).any(axis=0) | np.zeros(cells, bool)
    for i, (name, parameter) in enumerate(own.items()):
        shown[name] = found = parameter.value(_summary(posterior.own[:, i], level))
        if posterior.separate is None:
            is_open = open_ends(parameter, population_scores(posterior, False, i))
            pinned[name] = ~(is_open[0] | is_open[1])[layout.condition]
            continue
        points[name] = best = parameter.value(posterior.separate.maximum[:, i])
        is_open = open_ends(parameter, posterior.own[:, i])
        is_open |= np.isclose(best, np.array(parameter.limits)[:, None], rtol=1e-6, atol=0)
        pinned[name] = ~(is_open[0] | is_open[1])
        found[0] = np.where(pinned[name], best, np.nan)
        found[1:] = np.where(is_open, np.nan, [np.fmin(found[1], best), np.fmax(found[2], best)])
    points = {name: points.get(name, shown[name][0]) for name in names}
    return points, {name: shown[name] for name in names}, pinned


def population_scores(posterior: Posterior, is_shared: bool, place: int) -> Floats:
    """Conditions x draws of a population's mean, or one row for a shared parameter."""
    assert posterior.hierarchy is not None
    shape, tops = posterior.hierarchy.shape, posterior.hierarchy.population
    return shape.commons(tops)[None, :, place] if is_shared else shape.means(tops)[:, :, place].T


def population(posed: Posed, posterior: Posterior, found: Hierarchy, level: float) -> pd.DataFrame:
    keys, parts = posed.groups.conditions.rename(columns=posed.groups.renamed), []
    sds = found.shape.sds(found.population).T
    for is_shared, parameters in ((False, posed.space.own), (True, posed.space.shared)):
        for i, (name, parameter) in enumerate(parameters.items()):
            scores = population_scores(posterior, is_shared, i)
            middle = _summary(parameter.value(scores), level)
            apart = np.zeros(3) if is_shared else _summary(parameter.sd * sds[i], level)
            columns = zip(
                ("estimate", "low", "high", "sd", "sd_low", "sd_high"),
                (x + np.zeros(len(keys)) for x in (*middle, *apart)),
                strict=True,
            )
            pinned = ~open_ends(parameter, scores).any(axis=0) | np.zeros(len(keys), bool)
            parts.append(
                keys.assign(
                    parameter=name, **dict(columns), scale=parameter.scale, identified=pinned
                )
            )
    return pd.concat(parts, ignore_index=True)


def contrasts(posed: Posed, posterior: Posterior, level: float) -> pd.DataFrame:
    """Each later condition's median person against each earlier one's."""
    keys = posed.groups.conditions.astype(object).to_numpy().tolist()
    labels, rows = [key[0] if len(key) == 1 else tuple(key) for key in keys], []
    for i, (name, parameter) in enumerate(posed.space.own.items()):
        scores = population_scores(posterior, False, i)
        values = parameter.value(scores)
        for first, second in combinations(range(len(keys)), 2):
            ratio = np.full(3, np.nan)
            if parameter.scale != "linear":
                ratio = _summary(values[second] / values[first], level)
            difference = _summary(values[second] - values[first], level)
            chance = (scores[second] > scores[first]).mean()
            rows.append((name, labels[second], labels[first], *difference, *ratio, chance))
    columns = ["parameter", "condition", "versus", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=[*columns, "ratio", "ratio_low", "ratio_high", "chance"])
