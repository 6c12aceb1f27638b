"""Follows any rule for a choice forward from the start: exactly, or in simulated runs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints, standard_error
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.costs import Schedule
from meu.models.choice import NO_OPTION
from meu.policies.choice.base import ChoiceOutcomes
from meu.problems.choice import Choice

# From counts that all have one total, and the arms last drawn, to the arms to draw next.
Rule = Callable[[Ints, Ints], Ints]

_NEGLIGIBLE = 1e-20  # states less likely than this are dropped


class Ending(NamedTuple):
    outcomes: ChoiceOutcomes
    gain: float  # under the prior: what the rule adds to choosing at once
    error: float  # the standard error of `gain`


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The place of one of each distinct row, and which of those each row is."""
    keys, span = np.zeros(len(rows), dtype=np.int64), 1
    for column in rows.T:
        low = int(column.min())
        size = int(column.max()) - low + 1
        if span * size >= 2**62:
            keys, span = np.unique(keys, return_inverse=True)[1].astype(np.int64), len(rows)
        keys, span = keys * size + (column - low), span * size
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first, places


class Walk:
    """A gain is summed from each draw's expected gain, which varies far less than payoffs do."""

    def __init__(
        self, problem: Choice, schedule: Schedule, rule: Rule, rates: Floats | None
    ) -> None:
        self._problem, self._schedule, self._rule, self._rates = problem, schedule, rule, rates
        self._model = problem.model
        self._sizes: list[float] = []
        self._choices, self._draws = np.zeros(self._model.size), np.zeros(len(self._model.arms))
        self._switches = 0.0

    def _start(self, count: int) -> Ints:
        """A state is a row of counts, and then the arm last drawn."""
        states = np.zeros((count, 2 * len(self._draws) + 1), dtype=np.int64)
        states[:, -1] = NO_OPTION
        return states

    def _step(self, states: Ints, mass: Floats) -> tuple[Ints, Floats, Floats]:
        """Tally a level. For each state: the arm drawn, its two chances, and its net gain."""
        model, n = self._model, len(self._sizes)
        counts, last = states[:, :-1].reshape(len(states), -1, 2).copy(), states[:, -1].copy()
        arms = self._rule(counts, last)
        going, means = arms != NO_OPTION, model.means(counts)
        options = np.array([arm.option for arm in model.arms])

        best = means[~going] >= means[~going].max(axis=1, keepdims=True) - model.rounding(n)
        drawn = options[last[~going]]
        chosen = np.where(best[np.arange(len(best)), drawn] & (n > 0), drawn, best.argmax(axis=1))
        self._sizes.append(float(mass[~going].sum()))
        self._choices += np.bincount(chosen, mass[~going], model.size)
        self._draws += np.bincount(arms[going], mass[going], len(options))
        switching = going & (arms != last) & (n > 0)
        self._switches += float(mass[switching].sum())

        chances, gains = np.zeros((len(states), 2)), np.zeros(len(states))
        for arm in np.unique(arms[going]).tolist():
            here = arms == arm
            chances[here], gains[here] = model.step(arm, counts[here, arm], means[here])
            gains[here] -= self._schedule.between(n, n + 1)[0] + model.arms[arm].surcharge
            if self._rates is not None:
                chances[here] = self._rates[arm], 1 - self._rates[arm]
        return arms, chances, gains - self._problem.switch_cost * switching

    def _outcomes(self) -> ChoiceOutcomes:
        sizes, choices, draws = np.array(self._sizes), self._choices.tolist(), self._draws.tolist()
        return ChoiceOutcomes(self._problem, sizes, choices, draws, self._switches)

    def exactly(
        self, max_states: float, max_level: float, report: Report | None = None
    ) -> Ending | None:
        """None if the rule reaches more states than these, in all or at one level."""
        states, mass, gain = self._start(1), np.ones(1), 0.0
        while True:
            max_states -= len(states)
            if max_states < 0 or len(states) > max_level:
                return None
            if report is not None:
                report(sum(self._sizes))
            arms, chances, gains = self._step(states, mass)
            gain += float((mass * gains).sum())
            parents, failed = np.nonzero(mass[:, None] * chances > _NEGLIGIBLE)
            if not len(parents):
                return Ending(self._outcomes(), gain, 0.0)
            states = _after(states[parents], arms[parents], failed)
            first, places = distinct_rows(states)
            states = states[first]
            mass = np.bincount(places, mass[parents] * chances[parents, failed]).astype(np.float64)

    def by_simulation(self, runs: int, seed: int, report: Report | None = None) -> Ending:
        rng = np.random.default_rng(seed)
        states, going, earned = self._start(runs), np.arange(runs), np.zeros(runs)
        while len(going):
            first, places = distinct_rows(states)
            arms, chances, gains = self._step(states[first], np.bincount(places) / runs)
            earned[going] += gains[places]
            drawing = arms[places] != NO_OPTION
            going, places = going[drawing], places[drawing]
            failed = rng.random(len(going)) >= chances[places, 0]
            states = _after(states[drawing], arms[places], failed.astype(np.int64))
            if report is not None:
                report(1 - len(going) / runs)
        outcomes = self._outcomes()
        outcomes._set(
            approximation=Approximation(f"chances from {runs:,} simulated runs", 0.5 / runs**0.5)
        )
        return Ending(outcomes, float(earned.mean()), standard_error(earned))


def _after(states: Ints, arms: Ints, failed: Ints) -> Ints:
    """It changes `states`."""
    states[np.arange(len(states)), 2 * arms + failed] += 1
    states[:, -1] = arms
    return states
