"""The policy for one normal option against sure ones."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats
from meu._support.frozen import brief
from meu._support.progress import Report
from meu.beliefs import Normal
from meu.designs.normal_choice import against_sure
from meu.models.base import DRAW
from meu.models.normal_choice import NormalChoiceModel
from meu.policies.choice.base import ChoiceOutcomes
from meu.policies.normal.payoff import PayoffPolicy
from meu.policy import Policy
from meu.problems.choice import Choice
from meu.settings import Settings


class SingleNormalPolicy(Policy):
    """As `ChoicePolicy`, with `(n, mean)` for each option. A sure option's may be left out."""

    problem: Choice
    actions: tuple[str, ...]
    _policy: PayoffPolicy
    _place: int
    _sure: dict[int, float]

    def __init__(self, problem: Choice, settings: Settings, report: Report | None) -> None:
        model = problem.model
        assert isinstance(model, NormalChoiceModel)
        policy = PayoffPolicy(against_sure(problem), settings, report)
        (place,) = model.beliefs
        shared = ("horizon", "lookahead", "value", "bounds", "approximation")
        self._set(
            problem=problem,
            actions=(*(f"choose {x}" for x in problem.labels), f"draw {problem.labels[place]}"),
            _policy=policy,
            _place=place,
            _sure=model.sure,
            **{name: getattr(policy, name) for name in shared},
        )

    def _own(self, name: str, entries: Any) -> Any:
        """The normal option's entry."""
        if len(entries) not in (1, len(self.problem.labels)):
            raise ValueError(f"{name} must have one entry for each option, got {brief(entries)}")
        return entries[self._place if len(entries) > 1 else 0]

    def _state(self, state: Any, last: Hashable | None) -> tuple[int, float]:
        if last not in (None, self._place, self.problem.labels[self._place]):
            raise ValueError(f"last must be the option that can be drawn from, got {brief(last)}")
        state = self.problem._state_by_option(state)
        if len(state) == 1 and _is_list(state[0]) and any(map(_is_list, state[0])):
            state = state[0]
        own = self._own("a state", state) if all(x is None or _is_list(x) for x in state) else None
        if own is None or len(own) != 2:
            raise TypeError(f"a state must be one (n, mean) for each option, got {brief(state)}")
        if len(state) > 1 and any(_is_list(state[i]) and any(state[i][:1]) for i in self._sure):
            raise ValueError("a sure option cannot be drawn from, so its n must be 0")
        return self._policy._state(*own)

    def _best_options(self, n: int, mean: float) -> list[int]:
        acts, best = self._policy._best_acts(n, mean), max(self._sure.values())
        places = [i for i, x in self._sure.items() if x == best and "leave" in acts]
        places += [self._place] * ("take" in acts)
        return sorted(places, key=lambda i: -1 if n and i == self._place else i)

    def start(self) -> _core.Episode:
        options = self.problem.labels, (self._place,)
        return _core.NormalEpisode(self, self._policy._lookup(), options=options)

    def next_option(self, *state: Any, last: Hashable | None = None) -> Hashable | None:
        """The option to draw from, or None to stop."""
        return None if self.should_stop(*state, last=last) else self.problem.labels[self._place]

    def should_stop(self, *state: Any, last: Hashable | None = None) -> bool:
        return self._policy.should_stop(*self._state(state, last))

    def action_values(self, *state: Any, last: Hashable | None = None) -> dict[Hashable, float]:
        own = self._policy.action_values(*self._state(state, last))
        values = [self._sure.get(i, own["take"]) for i in range(len(self.problem.labels))]
        return dict(zip(self.actions, values + ([own[DRAW]] if DRAW in own else []), strict=False))

    def batch_action_values(self, states: ArrayLike, last: ArrayLike | None = None) -> Floats:
        """States x `actions`, for an array of states x options x (n, mean).

        With one option to draw from there is no switch, so `last` changes nothing.
        """
        rows = checks.array("states", states, None)
        if rows.size and (rows.ndim not in (2, 3) or rows[0].size % 2):
            raise ValueError(f"states must be states x options x (n, mean), got shape {rows.shape}")
        places = checks.array("last", -1 if last is None else last, None)
        if places.shape not in ((), rows.shape[:1]) or not np.isin(places, (-1, self._place)).all():
            raise ValueError(f"last must be {self._place} or -1 for each state, got {brief(last)}")
        values = np.full((len(rows), len(self.actions)), -np.inf)
        for out, row in zip(values, rows, strict=True):
            found = list(self.action_values(*row.reshape(-1, 2).tolist()).values())
            out[: len(found)] = found
        return values

    def best_actions(self, *state: Any, last: Hashable | None = None) -> tuple[Hashable, ...]:
        own = self._state(state, last)
        best = self._policy.best_actions(*own)
        places = [] if best == (DRAW,) else self._best_options(*own)
        return tuple(self.actions[i] for i in places + [-1] * (DRAW in best))

    def decision(self, *state: Any, last: Hashable | None = None) -> Hashable:
        return self.problem.labels[self._best_options(*self._state(state, last))[0]]

    def posterior(self, *state: Any, last: Hashable | None = None) -> tuple[Normal | None, ...]:
        belief = self._policy.posterior(*self._state(state, last))
        return tuple(None if i in self._sure else belief for i in range(len(self.problem.labels)))

    def outcomes(self, means: Any = None) -> ChoiceOutcomes:
        """How the rule ends, under the prior or each option's true mean."""
        means = self.problem._by_option("means", means)
        ends = self._policy._ends(self._own("means", means) if _is_list(means) else means)
        sizes, choices = ends.sum(axis=1), np.zeros(len(self.problem.labels))
        if len(sizes) == 1:
            choices[self._best_options(0, 0.0)[0]] = 1
        else:
            choices[[max(self._sure, key=self._sure.__getitem__), self._place]] = ends.sum(axis=0)
        draws = [float(sizes @ np.arange(len(sizes)))]
        return ChoiceOutcomes(self.problem, sizes, choices.tolist(), draws, 0.0)

    def sample_size_distribution(self, means: Any = None) -> Floats:
        return self.outcomes(means).sample_sizes

    def act_probabilities(self, means: Any = None) -> dict[Hashable, float]:
        return self.outcomes(means).choices

    @property
    def expected_switches(self) -> float:
        return self.outcomes().switches


def _is_list(value: Any) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
