"""Stages for the problems whose state is the count of each outcome."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu.beliefs import Finite
from meu.beliefs.grid import safe_log
from meu.costs import Schedule
from meu.discrete_dp.stages import Draw, Layout, Stage, need_horizon, require_room
from meu.models.base import DRAW
from meu.models.binary import BinaryModel
from meu.models.choice import ChoiceModel
from meu.models.counts import CountModel
from meu.models.urns import UrnModel
from meu.problems import Problem
from meu.problems.choice import Choice

_BATCH = 256  # states at a time, because a belief may need a long row of scratch for each


class _Counting(NamedTuple):
    """The functions take states x outcomes, with every source's outcomes side by side."""

    widths: Sequence[int]  # the outcomes of each source
    rewards: Callable[[Ints], Floats]
    chances: Callable[[Ints], Floats]  # of each outcome, at a draw from its source
    name: Callable[[list[int]], tuple[Any, ...]] = tuple
    labels: Sequence[Hashable] = ()
    switch_cost: float = 0.0
    surcharges: Sequence[float] = (0.0,)  # on the cost of a draw from each source
    supports: Sequence[int] = ()  # if given, every state lies within so many of the outcomes


def _in_batches(function: Callable[[Ints], Floats], counts: Ints) -> Floats:
    return np.concatenate([function(counts[i : i + _BATCH]) for i in range(0, len(counts), _BATCH)])


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """As np.unique(rows, axis=0, return_inverse=True), but several times faster."""
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    places = np.empty(len(rows), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return ordered[is_new], places


def _walk(counting: _Counting, costs: Floats) -> Iterator[Stage]:
    """A row is the counts, then the source last drawn: -1 if there is none or it does not count."""
    owners = np.repeat(np.arange(len(counting.widths)), counting.widths)
    rows = np.append(np.zeros(len(owners), np.int64), -1)[None]
    for n in range(len(costs) + 1):
        counts, last = np.ascontiguousarray(rows[:, :-1]), rows[:, -1]
        draws = []
        if n < len(costs):
            chances = _in_batches(counting.chances, counts)
            sources, outcomes = np.nonzero(chances)
            children = rows[sources]
            children[np.arange(len(children)), outcomes] += 1
            if counting.switch_cost:
                children[:, -1] = owners[outcomes]
            rows, targets = _distinct(children)
            for owner, surcharge in enumerate(counting.surcharges):
                own = owners[outcomes] == owner
                switches = (last >= 0) & (last != owner)
                paid = costs[n] + surcharge + counting.switch_cost * switches
                draws.append(
                    Draw(paid, sources[own], targets[own], chances[sources, outcomes][own])
                )
        yield Stage(
            list(map(counting.name, counts.tolist())),
            [None if i < 0 else counting.labels[i] for i in last.tolist()],
            _in_batches(counting.rewards, counts),
            draws,
        )


def _stages(
    counting: _Counting, schedule: Schedule, horizon: int | None, max_memory: float
) -> Iterator[Stage]:
    width = sum(counting.widths)
    schedule, horizon = schedule.within(horizon)
    depth = need_horizon(horizon) if width else 0
    size = math.comb(depth + width, width)
    if counting.supports:
        size = min(size, sum(math.comb(depth + k, k) for k in counting.supports))
    states = float(min(size, 10**200)) * (len(counting.widths) if counting.switch_cost else 1)
    # The last stage has no moves, but each earlier move is a whole row for a moment.
    share = depth / max(depth + width, 1)
    require_room(depth, states, states * width * (1 + share * width / 4 * (1 - share)), max_memory)
    return _walk(counting, schedule.between(0, depth))


def binary_layout(problem: Problem, horizon: int | None, max_memory: float) -> Layout:
    model = problem.model
    assert isinstance(model, BinaryModel)

    def columns(counts: Ints) -> Floats:
        return np.ascontiguousarray(counts.T, np.float64)

    counting = _Counting(
        [2],
        lambda counts: model.act_values(*columns(counts)).max(axis=1),
        lambda counts: np.column_stack(model.belief.next_chances(*columns(counts))),
    )
    stages = _stages(counting, problem.schedule, horizon, max_memory)
    return Layout(stages, approximation=model.approximation)


def counts_layout(problem: Problem, horizon: int | None, max_memory: float) -> Layout:
    model = problem.model
    assert isinstance(model, CountModel)
    belief, supports = model.belief, []
    if isinstance(belief, Finite):
        log_likelihood = np.ascontiguousarray(safe_log(belief.likelihood).T)
        supports = np.unique(belief.likelihood[belief.allowed] > 0, axis=0).sum(axis=1).tolist()

    def chances(counts: Ints) -> Floats:
        if isinstance(belief, Finite):
            seen = counts.astype(np.float64)
            logs = _core.log_posteriors(belief.log_weights, log_likelihood, seen)[0]
            return np.asarray(np.exp(logs) @ belief.likelihood)
        return _shares(belief.counts + counts)

    counting = _Counting(
        [len(belief.outcome_names)],
        lambda counts: model.act_values(model.merge(counts)).max(axis=1),
        chances,
        supports=supports,
    )
    stages = _stages(counting, problem.schedule, horizon, max_memory)
    return Layout(stages, approximation=model.approximation)


def _shares(shapes: Floats) -> Floats:
    return np.asarray(shapes / shapes.sum(axis=1, keepdims=True))


def _choice_layout(
    problem: Choice, counting: _Counting, horizon: int | None, max_memory: float
) -> Layout:
    options = [arm.option for arm in problem.model.arms]
    labels = [problem.labels[option] for option in options]
    ends = np.cumsum(counting.widths, dtype=np.int64).tolist()
    parts = [slice(end - width, end) for end, width in zip(ends, counting.widths, strict=True)]

    def name(counts: list[int]) -> tuple[Any, ...]:
        return tuple(tuple(counts[part]) for part in parts)

    switch_cost = problem.switch_cost if len(options) > 1 else 0.0
    counting = counting._replace(
        name=name, labels=labels, switch_cost=switch_cost, surcharges=problem.surcharges.tolist()
    )
    stages = _stages(counting, problem.schedule, horizon, max_memory)
    return Layout(stages, tuple(f"{DRAW} {label}" for label in labels))


def choice_layout(problem: Choice, horizon: int | None, max_memory: float) -> Layout:
    model: ChoiceModel = problem.model
    arms = len(model.arms)

    def by_arm(counts: Ints) -> Ints:
        return counts.reshape(len(counts), arms, 2)

    counting = _Counting(
        [2] * arms,
        lambda counts: model.offset + model.means(by_arm(counts)).max(axis=1),
        lambda counts: model.steps(by_arm(counts))[0].reshape(counts.shape),
    )
    return _choice_layout(problem, counting, horizon, max_memory)


def urn_layout(problem: Choice, horizon: int | None, max_memory: float) -> Layout:
    model: UrnModel = problem.model
    counting = _Counting(
        [len(urn.shapes) for urn in model.arms],
        lambda counts: model.offset + model.means(counts).max(axis=1),
        lambda counts: np.hstack([_shares(x.shapes + counts[:, x.columns]) for x in model.arms]),
    )
    return _choice_layout(problem, counting, horizon, max_memory)
