"""Reads the states that users give for a choice."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.arrays import Ints
from meu._support.frozen import brief
from meu.models.choice import NO_OPTION
from meu.problems.choice import Choice


class StateReader:
    """Gives counts as arms x (successes, failures), and the arm last drawn or NO_OPTION."""

    def __init__(self, problem: Choice, horizon: int | None) -> None:
        self._arms = problem.model.arms
        self._places = [arm.option for arm in self._arms]
        self._labels = problem.labels
        self._problem = problem
        self._horizon = horizon

    def arm(self, name: str, option: Hashable) -> int:
        """The arm that an option's name or place stands for."""
        if isinstance(option, str | int | np.integer):
            for arm, place in enumerate(self._places):
                if option in (place, self._labels[place]):
                    return arm
        known = [self._labels[place] for place in self._places]
        raise ValueError(
            f"{name} must be an option that can be drawn from, one of {brief(known)}, "
            f"got {brief(option)}"
        )

    def one(self, state: tuple[Any, ...], last: Hashable | None) -> tuple[Ints, int]:
        pairs = state = self._problem._state_by_option(state)
        if len(state) == 1 and _is_sequence(state[0]) and all(map(_is_pair, state[0])):
            pairs = state[0]
        if not all(map(_is_pair, pairs)):
            raise TypeError(
                f"a state must be one (successes, failures) for each option, got {brief(state)}"
            )
        rows = [(0, 0) if pair is None or not len(pair) else pair for pair in pairs]
        counts = self._counts(checks.counts("the state", rows).reshape(1, -1, 2))
        return counts[0], NO_OPTION if last is None else self.arm("last", last)

    def many(self, states: ArrayLike, last: ArrayLike | None) -> tuple[Ints, Ints]:
        counts = checks.counts("states", states)
        if not counts.size and counts.ndim == 1:
            counts = counts.reshape(0, len(self._arms), 2)
        elif counts.ndim == 2 and counts.shape[1] % 2 == 0:
            counts = counts.reshape(len(counts), counts.shape[1] // 2, 2)
        if counts.ndim != 3 or counts.shape[2] != 2:
            raise ValueError(
                f"states must be states x options x (successes, failures), got shape {counts.shape}"
            )
        places = checks.array("last", NO_OPTION if last is None else last, None, NO_OPTION)
        if places.shape not in ((), counts.shape[:1]):
            raise ValueError(f"last must have one entry for each state, got shape {places.shape}")
        arms = np.full(len(counts), NO_OPTION)
        for place in np.unique(places[places != NO_OPTION]).tolist():
            arms[places == place] = self.arm("last", int(place) if place.is_integer() else place)
        return self._counts(counts), arms

    def _counts(self, counts: Ints) -> Ints:
        if counts.shape[1] == len(self._labels) > len(self._arms):
            if np.delete(counts, self._places, axis=1).any():
                raise ValueError("a sure option cannot be drawn from, so its counts must be (0, 0)")
            counts = counts[:, self._places]
        if counts.shape[1] != len(self._arms):
            raise ValueError(
                f"a state must have (successes, failures) for each of the {len(self._labels)} "
                f"options, got {counts.shape[1]} such pairs"
            )
        draws = int(counts.sum(axis=(1, 2)).max(initial=0))
        if self._horizon is not None and draws > self._horizon:
            raise ValueError(
                f"a state must have at most the horizon of {self._horizon} draws, got {draws}"
            )
        for i, arm in enumerate(self._arms):
            if not arm.belief.allows(1, 1):
                for seen in np.unique(counts[:, i], axis=0).tolist():
                    arm.belief.check_possible(*seen)
        return counts


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_pair(value: Any) -> bool:
    """Or the empty counts of a sure option."""
    if not _is_sequence(value):
        return value is None
    return len(value) in (0, 2) and not any(map(_is_sequence, value))
