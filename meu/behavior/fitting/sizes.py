"""The likelihoods that need only sample sizes."""

import math
from typing import Any, NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.fitting.likelihood import Axis, Likelihood, Terms, totals
from meu.behavior.plans import Plan, lapse_survival

_FAR = 38.0  # standard deviations, beyond which the normal density is 0
_TINY = 1e-300
# With more, lapses become a second model, and the cost describes only one cluster of trials.
_MOST_LAPSES = 0.05


class Trials(NamedTuple):
    """What every model is scored on, for each trial."""

    group: Ints
    size: Ints
    options: Ints
    forced: Any  # whether it ended at the horizon
    min_size: int

    @property
    def decisions(self) -> Ints:
        """The free choices between stopping and going on."""
        return np.asarray((self.size - self.min_size + ~self.forced).clip(0))

    def part(self, first: int, last: int) -> "Trials":
        """Those of a range of groups, sorted by group and renumbered."""
        rows = np.flatnonzero((self.group >= first) & (self.group < last))
        rows = rows[np.argsort(self.group[rows], kind="stable")]
        size, options, forced = self.size[rows], self.options[rows], self.forced[rows]
        return Trials(self.group[rows] - first, size, options, forced, self.min_size)


def safe_log(value: Any) -> Any:
    return np.log(np.maximum(value, _TINY))


def _logit(chance: Any) -> Any:
    return safe_log(chance) - safe_log(1 - chance)


def _chance(logit: Any) -> Any:
    return 1 / (1 + np.exp(-logit))


class Geometric(Likelihood):
    def __init__(self, trials: Trials) -> None:
        self.axes = (Axis("stop", np.linspace(-16, 12, 57), _logit, _chance),)
        self.counts = np.bincount(trials.group)
        self._decisions = np.bincount(trials.group, trials.decisions)
        self._stops = np.bincount(trials.group, ~trials.forced)

    def starts(self) -> list[list[float]]:
        return [[0.0]]

    def terms(self, points: Floats, groups: Ints) -> Terms:
        logit, stops, decisions = points[:, 0], self._stops[groups], self._decisions[groups]
        chance = _chance(logit)
        return (
            stops * logit - decisions * np.logaddexp(0, logit),
            (stops - decisions * chance)[:, None],
            (decisions * chance * (1 - chance))[:, None, None],
        )


def plan_edges(plan: Plan, trials: Trials) -> dict[int, Floats]:
    """For each number of options in the log."""
    return {
        options: plan.edges(int(trials.size[trials.options == options].max()), options)
        for options in np.unique(trials.options).tolist()
    }


class Planned(Likelihood):
    def __init__(self, trials: Trials, edges: dict[int, Floats], log_costs: Floats) -> None:
        self.axes = (
            Axis("cost", log_costs, np.log, np.exp),
            Axis("sigma", np.log([0.02, 10.0]), np.log, np.exp),
            Axis("lapse", np.log([1e-6, _MOST_LAPSES]), safe_log, np.exp),
        )
        ends = np.empty((len(trials.size), 2))
        for options, own in edges.items():
            these = trials.options == options
            ends[these] = own[trials.size[these, None] + np.arange(2)]
        extra = (trials.size - trials.min_size).clip(0)
        ends[extra == 0, 0], ends[trials.forced, 1] = np.inf, -np.inf
        lapses = lapse_survival(extra) - lapse_survival(extra + 1) * ~trials.forced
        rows, self._weights = np.unique(
            np.column_stack((trials.group, ends, lapses)), axis=0, return_counts=True
        )
        self.counts = np.bincount(rows[:, 0].astype(np.int64))
        self._ends, self._lapses = rows[:, 1:3].T, rows[:, 3]

    def starts(self) -> list[list[float]]:
        return [[0.0, math.log(2), math.log(0.01)], [0.0, math.log(0.2), math.log(_MOST_LAPSES)]]

    def terms(self, points: Floats, groups: Ints) -> Terms:
        from scipy.special import ndtr

        rows, owner = self.rows(groups)
        sigma, lapse = np.exp(points[:, 1:]).T[:, owner]
        z = ((self._ends[:, rows] - points[owner, 0]) / sigma).clip(-_FAR, _FAR)
        tail = np.where(z[1] > 0, -1, 1)  # differences of small numbers keep their digits
        mass = tail * (ndtr(tail * z[0]) - ndtr(tail * z[1]))
        density, moments = np.exp(-z * z / 2) / math.sqrt(2 * math.pi), []
        for _ in range(4):
            moments.append(density[0] - density[1])
            density = density * z
        m0, m1, m2, m3 = moments
        chance = np.maximum((1 - lapse) * mass + lapse * self._lapses[rows], _TINY)
        share, odds = (1 - lapse) / chance, lapse / (1 - lapse)
        first = [-share * m0 / sigma, -share * m1, lapse * (self._lapses[rows] - mass) / chance]
        second = [
            [-share * m1 / sigma**2],
            [share * (m0 - m2) / sigma, share * (m1 - m3)],
            [-odds * first[0], -odds * first[1], first[2]],
        ]
        weights = self._weights[rows]
        return totals(
            owner,
            len(groups),
            weights * np.log(chance),
            [weights * x for x in first],
            lambda i, j: weights * (first[i] * first[j] - second[i][j]),
        )
