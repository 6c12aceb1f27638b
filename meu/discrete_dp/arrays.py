"""The stages, joined into one table of state-action pairs."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from meu._support import checks, limits
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu.discrete_dp.counts import binary_layout, choice_layout, counts_layout, urn_layout
from meu.discrete_dp.stages import Layout, stopping_layout
from meu.problems import SamplingProblem
from meu.result import Result

_LAYOUTS: dict[str, Callable[[Any, int | None, float], Layout]] = {
    "binary": binary_layout,
    "counts": counts_layout,
    "two payoffs": counts_layout,
    "sure choice": choice_layout,
    "single choice": choice_layout,
    "pair": choice_layout,
    "wide choice": choice_layout,
    "urn choice": urn_layout,
    "stopping": stopping_layout,
}


class DiscreteDPArrays(Result):
    """A decision process in QuantEcon's state-action form, with its names for the arrays.

    Pair j is action `a_indices[j]` at state `s_indices[j]`. It pays `R[j]`, and row j of the sparse
    `Q` holds the chances of the next state. `actions` names the actions, of which 0 is to stop.
    `states[i]` and `last[i]` are state i as a policy takes it. One more state, the last, follows
    stopping and pays nothing. Within `periods` steps from `start`, every path is there.
    """

    R: Floats
    Q: Any
    beta: float
    s_indices: Ints
    a_indices: Ints
    start: int
    periods: int
    states: tuple[tuple[Any, ...], ...]
    last: tuple[Hashable, ...]
    actions: tuple[Hashable, ...]

    def __init__(self, layout: Layout) -> None:
        from scipy import sparse

        stages = list(layout.stages)
        end = sum(len(stage.states) for stage in stages)
        actions = ("stop", *layout.draw_names)
        # Until the pairs that are not allowed drop out, a pair's row is state * width + action.
        width, first = len(actions), 0
        rewards = np.full((end + 1, width), -np.inf)
        rewards[end, 0] = 0
        rows, columns = [np.arange(end + 1) * width], [np.full(end + 1, end)]
        chances = [np.ones(end + 1)]
        for stage in stages:
            later = first + len(stage.states)
            rewards[first:later, 0] = stage.rewards
            for action, draw in enumerate(stage.draws, 1):
                rewards[first:later, action] = 0.0 - draw.costs
                rows.append((first + draw.sources) * width + action)
                columns.append(later + draw.targets)
                chances.append(draw.chances)
            first = later
        pairs = np.flatnonzero(rewards > -np.inf)
        entries = np.concatenate(chances), (np.concatenate(rows), np.concatenate(columns))
        self._set(
            R=rewards.ravel()[pairs],
            Q=sparse.csr_matrix(entries, shape=(rewards.size, end + 1))[pairs],
            beta=layout.discount,
            s_indices=pairs // width,
            a_indices=pairs % width,
            start=layout.start,
            periods=len(stages),
            states=tuple(state for stage in stages for state in stage.states),
            last=tuple(last for stage in stages for last in stage.last),
            actions=actions,
            approximation=layout.approximation,
        )

    @property
    def arguments(self) -> tuple[Floats, Any, float, Ints, Ints]:
        """Copies of the arrays, in the order in which `DiscreteDP` takes them."""
        return self.R.copy(), self.Q.copy(), self.beta, self.s_indices.copy(), self.a_indices.copy()

    def _title(self) -> str:
        return "Arrays for DiscreteDP"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("states", self.Q.shape[1]),
            ("state-action pairs", len(self.R)),
            ("periods", self.periods),
            ("discount", self.beta),
        ]


def to_discrete_dp(
    problem: SamplingProblem, horizon: int | None = None, max_memory: float | None = None
) -> DiscreteDPArrays:
    """The problem with at most `horizon` draws, as the arrays of QuantEcon's `DiscreteDP`.

    `horizon` may be left out if a list of costs or a table of rewards caps the draws.

    >>> from meu import Beta, Problem, TakeOrLeave
    >>> arrays = to_discrete_dp(Problem(Beta(1, 1), TakeOrLeave(1, -1), cost=0.01), horizon=1)
    >>> arrays.states, arrays.actions, arrays.R.round(2).tolist()
    (((0, 0), (0, 1), (1, 0)), ('stop', 'draw'), [0.0, -0.01, 0.0, 0.33, 0.0])
    """
    if not isinstance(problem, SamplingProblem):
        raise TypeError(f"problem must be one such as meu.Problem(...), got {brief(problem)}")
    if problem.family not in _LAYOUTS:
        raise TypeError(
            "problem must be a Problem or Choice with finitely many outcomes, or a "
            f"StoppingProblem, got {brief(problem)}"
        )
    if horizon is not None:
        horizon = checks.count("horizon", horizon)
    if max_memory is None:
        max_memory = limits.default_memory()
    max_memory = checks.number("max_memory", max_memory, above=0)
    return DiscreteDPArrays(_LAYOUTS[problem.family](problem, horizon, max_memory))
