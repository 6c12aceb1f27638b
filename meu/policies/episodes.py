"""The parts from which policies put their compiled episodes together."""

import functools
import math
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from meu import _core
from meu._support.arrays import Ints
from meu._support.frozen import brief
from meu.beliefs import Dirichlet, Finite, RateBelief
from meu.risk import Risk, utilities

UNSETTLED = -2  # as in episode.pxi

Owner = TypeVar("Owner")
Part = TypeVar("Part")


def shared(build: Callable[[Owner], Part]) -> Callable[[Owner], Part]:
    """Build a part once for all of a policy's episodes, and keep it out of the policy's pickle."""
    built: weakref.WeakKeyDictionary[Owner, Part] = weakref.WeakKeyDictionary()

    @functools.wraps(build)
    def part(owner: Owner) -> Part:
        if owner not in built:
            built[owner] = build(owner)
        return built[owner]

    return part


def count_episode(policy: Any, lookup: _core.Lookup | None = None) -> _core.Episode:
    """For a `Problem`."""
    risk = getattr(policy.problem.model, "risk", None)
    readers = (_reader(policy.problem.belief, risk),)
    return _core.CountEpisode(policy, readers, lookup or _core.Lookup())


def choice_episode(policy: Any, lookup: _core.Lookup | None) -> _core.Episode:
    problem = policy.problem
    places = [arm.option for arm in problem.model.arms]
    readers = tuple(_reader(problem.options[place].belief, problem.risk) for place in places)
    options = problem.labels, places
    return _core.CountEpisode(policy, readers, lookup or _core.Lookup(), options=options)


def sorted_lookup(states: Sequence[Ints], answers: Sequence[Ints]) -> _core.Lookup:
    """For each number of draws, its ordered states, and states x last arm: the next arm."""
    ends = np.cumsum([0, *map(len, states)], dtype=np.int64)
    return _core.SortedLookup(
        ends,
        np.ascontiguousarray(np.concatenate(states), np.int64),
        np.ascontiguousarray(np.concatenate(answers), np.int32),
    )


def _reader(belief: Any, risk: Risk | None) -> _core.Outcomes | _core.OpenOutcomes:
    if isinstance(belief, RateBelief):
        supports = (
            None if belief.allows(1, 1) else np.diag([belief.allows(1, 0), belief.allows(0, 1)])
        )
        return _core.Outcomes((1, 0), {1: 0, 0: 1}, supports)
    if isinstance(belief, Dirichlet) and belief.unseen:
        return _open_reader(belief, risk)
    names: tuple[Hashable, ...] = belief.outcome_names
    columns = {name: j for j, name in enumerate(names)}
    if not isinstance(belief, Finite):
        return _core.Outcomes(names, columns)
    if not any(isinstance(name, int | float) for name in names):
        columns |= {j: j for j in range(len(names))}
    supports = np.ascontiguousarray(belief.likelihood[belief.allowed] > 0)
    return _core.Outcomes(names, columns, None if supports.all(axis=1).any() else supports)


def _open_reader(belief: Dirichlet, risk: Risk | None) -> _core.OpenOutcomes:
    listed, unseen = set(belief.outcome_names), belief.unseen_payoffs
    low, high = math.inf, -math.inf
    if isinstance(unseen, tuple):
        listed.update(unseen)
    else:
        low, high = map(float, unseen.support())

    def check(payoff: float, draw: int) -> None:
        if not low <= payoff <= high:
            raise ValueError(
                f"the prior rules out {brief(payoff)} as draw {draw}: "
                "it is neither a known payoff nor among unseen_payoffs"
            )
        utilities(risk, [payoff])  # it may have none

    unchecked = (low, high) if risk is None else (math.inf, -math.inf)
    return _core.OpenOutcomes(np.array(sorted(listed), np.float64), *unchecked, check)
