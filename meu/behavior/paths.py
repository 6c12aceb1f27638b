"""The states that trials of a task pass through."""

import math
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats, Ints
from meu.behavior.tasks import State, Task

NO_OPTION = -1  # as the option last drawn, or as the next where a trial stops


class Paths(NamedTuple):
    """A trial of n draws has n + 1 steps: one before each draw, and its stop."""

    states: list[State]  # the distinct ones
    state: Ints  # each step's place among them
    trial: Ints  # from 0
    drawn: Ints  # the number of draws so far
    last: Ints  # the option last drawn
    next: Ints  # the option drawn at this step

    @property
    def ends(self) -> Ints:
        """Each trial's last step."""
        return np.flatnonzero(self.next == NO_OPTION)


class States:
    """Numbers a task's states as they are met, from 0 for the start."""

    def __init__(self, task: Task) -> None:
        self.task, self.found = task, [task.start]
        self._places = {task.start: 0}
        self._moves: dict[tuple[int, int, float], int] = {}

    def after(self, place: int, option: int, outcome: float) -> int:
        later = self._moves.get((place, option, outcome))
        if later is None:
            if not 0 <= option < self.task.options:
                raise ValueError(f"there are {self.task.options} options to draw from")
            if not math.isfinite(outcome):
                raise ValueError("an outcome is a finite number")
            state = self.task.add(self.found[place], option, outcome)
            later = self._places.setdefault(state, len(self.found))
            self._moves[place, option, outcome] = later
            if later == len(self.found):
                self.found.append(state)
        return later

    def among(self, places: Ints) -> tuple[list[State], Ints]:
        """The distinct states at these places, and where each place's is among those."""
        distinct, inverse = np.unique(places, return_inverse=True)
        return [self.found[place] for place in distinct.tolist()], inverse


def trace(
    task: Task, sizes: Ints, options: Ints, outcomes: Floats, rows: Ints | None = None
) -> Paths:
    """Follow trials whose draws are given end to end. Messages call the trials by their `rows`."""
    states, places, end = States(task), [], 0
    draws = list(zip(options.tolist(), outcomes.tolist(), strict=True))
    for trial, size in enumerate(sizes.tolist()):
        places.append(0)
        for option, outcome in draws[end : (end := end + size)]:
            try:
                places.append(states.after(places[-1], option, outcome))
            except ValueError as error:
                raise ValueError(
                    f"trial {trial if rows is None else rows[trial]} has the outcome {outcome:g} "
                    f"from option {option}, which {task} cannot give: {error}"
                ) from None
    ends, owner = np.cumsum(sizes), np.repeat(np.arange(len(sizes)), sizes + 1)
    return Paths(
        states.found,
        np.array(places, np.int64),
        owner,
        np.arange(len(owner)) - owner - (ends - sizes)[owner],
        np.insert(options, ends - sizes, NO_OPTION),
        np.insert(options, ends, NO_OPTION),
    )
