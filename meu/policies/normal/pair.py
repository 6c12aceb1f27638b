"""The policy for a choice between two normal options."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks
from meu._support.arrays import EPSILON, Floats
from meu._support.frozen import brief
from meu._support.limits import require_memory
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.beliefs import Normal
from meu.policies.choice.base import ChoiceOutcomes
from meu.policies.cover import covered_rows
from meu.policies.episodes import shared
from meu.policies.normal.pair_tables import NONE, PairTables
from meu.policy import Policy
from meu.problems.choice import Choice
from meu.settings import Settings

_State = tuple[int, int, int, tuple[Normal, ...]]  # the counts, the last option, the posteriors


class NormalPairPolicy(Policy):
    """As `ChoicePolicy`, with `(n, mean)` for each option: its payoffs' number and their mean."""

    problem: Choice
    actions: tuple[str, ...]
    _tables: PairTables

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        tables = PairTables(problem, settings)
        earned = tables.solve(report=report)
        tables.cover(covered_rows(settings, tables.horizon), settings.max_memory)
        first, second = tables.beliefs
        value, lead = max(first.mean, second.mean), first.mean - second.mean
        option = tables.next_option(0, 0, NONE, lead)
        if option != NONE:
            later = earned.get((1 - option, option, option), np.zeros(0))
            worth = tables.worth(later, tables.step(option, 0), lead)
            value += worth - tables.costs(0, 0, NONE)[option]
        error = float(tables.error + EPSILON * abs(value))
        self._set(
            problem=problem,
            horizon=tables.horizon,
            lookahead=settings.lookahead,
            value=value,
            bounds=(value - error, value + error),
            approximation=Approximation("Gauss-Legendre quadrature", error),
            actions=tuple(f"{verb} {x}" for verb in ("choose", "draw") for x in problem.labels),
            _tables=tables,
            _settings=settings,
        )

    def _state(self, state: Any, last: Hashable | None) -> _State:
        state = self.problem._state_by_option(state)
        try:
            (a, first), (b, second) = state[0] if len(state) == 1 else state
        except (TypeError, ValueError):
            raise TypeError(
                f"a state must be one (n, mean) for each option, got {brief(state)}"
            ) from None
        a, b = checks.count("n", a), checks.count("n", b)
        if self.horizon is not None and a + b > self.horizon:
            raise ValueError(
                f"a state must have at most the horizon of {self.horizon} draws, got {a + b}"
            )
        labels, beliefs = self.problem.labels, self._tables.beliefs
        place = next((i for i in (0, 1) if last in (i, labels[i])), NONE)
        if place == NONE and last is not None:
            raise ValueError(f"last must be one of {brief(labels)}, got {brief(last)}")
        return a, b, place, (beliefs[0].update(a, first), beliefs[1].update(b, second))

    def _next(self, state: _State) -> int:
        a, b, last, (first, second) = state
        return self._tables.next_option(a, b, last, first.mean - second.mean)

    def _values(self, state: _State) -> list[float]:
        a, b, last, (first, second) = state
        means, lead = [first.mean, second.mean], first.mean - second.mean
        if a + b == self.horizon:
            return [*means, -math.inf, -math.inf]
        return means + [max(means) + self._tables.advantage(a, b, last, lead, i) for i in (0, 1)]

    def _best_options(self, state: _State) -> list[int]:
        means = [belief.mean for belief in state[3]]
        least = max(means) - 8 * EPSILON * abs(max(means))
        return sorted((i for i in (0, 1) if means[i] >= least), key=lambda i: i != state[2])

    @shared
    def _lookup(self) -> _core.NormalLookup:
        return self._tables.lookup()

    def start(self) -> _core.Episode:
        return _core.NormalEpisode(self, self._lookup(), options=(self.problem.labels, (0, 1)))

    def next_option(self, *state: Any, last: Hashable | None = None) -> Hashable | None:
        """The option to draw from, or None to stop."""
        option = self._next(self._state(state, last))
        return None if option == NONE else self.problem.labels[option]

    def should_stop(self, *state: Any, last: Hashable | None = None) -> bool:
        return self.next_option(*state, last=last) is None

    def action_values(self, *state: Any, last: Hashable | None = None) -> dict[Hashable, float]:
        """At the horizon there are no draws."""
        values = self._values(self._state(state, last))
        return {name: x for name, x in zip(self.actions, values, strict=True) if x > -math.inf}

    def batch_action_values(self, states: ArrayLike, last: ArrayLike | None = None) -> Floats:
        """States x `actions`, for an array of states x options x (n, mean).

        `last` has the place of the option last drawn at each state, or -1. A draw past the
        horizon is worth minus infinity.
        """
        rows = checks.array("states", states, None)
        if rows.size and rows.shape[1:] not in ((2, 2), (4,)):
            raise ValueError(f"states must be states x options x (n, mean), got shape {rows.shape}")
        places = checks.array("last", NONE if last is None else last, None, NONE)
        if places.shape not in ((), rows.shape[:1]):
            raise ValueError(f"last must have one entry for each state, got shape {places.shape}")
        pairs = zip(
            rows.reshape(-1, 2, 2).tolist(), np.broadcast_to(places, len(rows)), strict=True
        )
        values = [self._values(self._state(row, None if i == NONE else i)) for row, i in pairs]
        return np.array(values).reshape(-1, 4)

    def best_actions(self, *state: Any, last: Hashable | None = None) -> tuple[Hashable, ...]:
        known = self._state(state, last)
        taken, values = self._next(known), self._values(known)
        first = self._best_options(known) if taken == NONE else [2 + taken]
        least = values[first[0]] - self._tables.tie * max(self._tables.steps(*known[:2]))
        tied = [i for i in (2, 3) if i not in first and values[i] >= least]
        return tuple(self.actions[i] for i in first + tied)

    def decision(self, *state: Any, last: Hashable | None = None) -> Hashable:
        return self.problem.labels[self._best_options(self._state(state, last))[0]]

    def posterior(self, *state: Any, last: Hashable | None = None) -> tuple[Normal, ...]:
        return self._state(state, last)[3]

    @cached_property
    def _prior_outcomes(self) -> ChoiceOutcomes:
        first, second = beliefs = self._tables.beliefs
        root = 0, 0, NONE, beliefs
        if self._next(root) == NONE:
            choices = np.eye(2)[self._best_options(root)[0]]
            return ChoiceOutcomes(self.problem, np.ones(1), choices.tolist(), [0.0, 0.0], 0.0)
        exits, draws, switches = self._tables.follow(first.mean - second.mean)
        sizes, choices = exits.sum(axis=1), exits.sum(axis=0).tolist()
        return ChoiceOutcomes(self.problem, sizes, choices, draws.tolist(), switches)

    def outcomes(
        self, means: ArrayLike | None = None, *, runs: int = 100_000, rng: Any = 0
    ) -> ChoiceOutcomes:
        """How the rule ends, under the prior or, by simulating `runs` times, under true means."""
        runs, generator = checks.count("runs", runs, 1), np.random.default_rng(rng)
        if means is None:
            return self._prior_outcomes
        means = self.problem._by_option("means", means)
        truth = checks.array("means", means)
        if len(truth) != 2:
            raise ValueError(f"means must have one entry for each option, got {brief(means)}")
        require_memory(f"{runs:,} runs", 200.0 * runs)
        return self._simulate(truth, runs, generator)

    def _simulate(self, truth: Floats, runs: int, rng: "np.random.Generator") -> ChoiceOutcomes:
        tables = self._tables
        moving = {(0, 0, NONE): [np.tile([belief.mean for belief in tables.beliefs], (runs, 1))]}
        exits, draws, switches = [], np.zeros(2), 0
        while moving:
            exits.append(np.zeros(2))
            following: dict[tuple[int, int, int], list[Floats]] = {}
            for (a, b, last), parts in moving.items():
                centres, pieces = np.vstack(parts), tables.rule(a, b, last)
                gaps = np.abs(centres[:, 0] - centres[:, 1])
                stopped = centres[gaps >= (pieces[-1][1] if pieces else 0)]
                exits[-1] += np.bincount(stopped.argmax(axis=1), minlength=2)
                for low, high, i in pieces:
                    if len(going := centres[(low <= gaps) & (gaps < high)]):
                        belief = tables.beliefs[i]
                        payoffs = rng.normal(truth[i], belief.noise_sd, len(going))
                        going[:, i] += (payoffs - going[:, i]) / (
                            belief.prior_draws + (a, b)[i] + 1
                        )
                        following.setdefault((a + 1 - i, b + i, i), []).append(going)
                        draws[i] += len(going)
                        switches += len(going) * (last == 1 - i)
            moving = following
        ends = np.array(exits) / runs
        outcomes = ChoiceOutcomes(
            self.problem,
            ends.sum(axis=1),
            ends.sum(axis=0).tolist(),
            (draws / runs).tolist(),
            switches / runs,
        )
        outcomes._set(
            approximation=Approximation(f"chances from {runs:,} simulated runs", 0.5 / runs**0.5)
        )
        return outcomes

    def sample_size_distribution(self, means: ArrayLike | None = None) -> Floats:
        return self.outcomes(means).sample_sizes

    def act_probabilities(self, means: ArrayLike | None = None) -> dict[Hashable, float]:
        return dict(self.outcomes(means).choices)

    @property
    def expected_switches(self) -> float:
        """The mean number of switches, under the prior."""
        return self.outcomes().switches

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("expected switches", self.expected_switches)]
