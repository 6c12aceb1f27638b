"""A slice through a rule for two options."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from meu._support import checks, text
from meu._support.arrays import Ints
from meu._support.labels import keyed
from meu.models.choice import NO_OPTION
from meu.plot import canvas
from meu.plot.regions import BLANK, Cells
from meu.policies.choice.base import ChoicePolicy
from meu.policies.normal.pair import NormalPairPolicy
from meu.policy import Policy

_MOST_COUNTS = 101
_MEANS = 81
_USUAL_DRAWS = 5
# Each option has a hue: light for choosing it, and dark for drawing from it.
_CHOOSE, _DRAW = ("#BFE1F6", "#F7DCA1"), (canvas.BLUE, canvas.RED)


def can_slice(policy: object) -> bool:
    if isinstance(policy, ChoicePolicy):
        return len(policy._model.arms) == 2
    return isinstance(policy, NormalPairPolicy)


def choice_slice(
    policy: Policy,
    ax: Axes | None = None,
    *,
    draws: tuple[int, int] | None = None,
    last: Hashable | None = None,
) -> Axes:
    """The action after so many `draws` from each of two options, by what they showed.

    `draws` is five from each by default, if the horizon allows. `last` is the option last drawn.
    """
    if not can_slice(policy):
        wanted = "a rule for a Choice with two uncertain options, normal or of two payoffs each"
        raise canvas.wrong_kind("policy", wanted, policy)
    if draws is None:
        each = _USUAL_DRAWS if policy.horizon is None else max(policy.horizon - 1, 0) // 2
        draws = (min(each, _USUAL_DRAWS),) * 2
    if keyed("draws", draws) is not None:
        by_place = policy.problem._by_option("draws", draws)
        draws = tuple(by_place[i] for i in policy.problem._uncertain)
    given = checks.counts("draws", draws)
    if given.shape != (2,):
        raise ValueError(f"draws must be one count for each of two options, got {given.tolist()}")
    sizes = given.tolist()
    if isinstance(policy, ChoicePolicy):
        places, shown = [arm.option for arm in policy._model.arms], "successes"
        x, y, codes = _by_successes(policy, sizes, last)
    else:
        assert isinstance(policy, NormalPairPolicy)
        places, shown = [0, 1], "mean"
        x, y, codes = _by_means(policy, sizes, last)
    labels = policy.problem.labels
    choosing = [
        _CHOOSE[places.index(i)] if i in places else canvas.PALE for i in range(len(labels))
    ]
    names = [x if isinstance(x, str) else f"option {text.cell(x)}" for x in labels]
    xlabel, ylabel = (
        f"{shown} in {n} draws from {names[i]}" for n, i in zip(sizes, places, strict=True)
    )
    ax = canvas.axes(ax, xlabel, ylabel)
    entries = Cells(x, y, codes, policy.actions, [*choosing, *_DRAW]).paint(ax)
    canvas.legend(ax, entries, "upper left")
    return ax


def _by_successes(policy: ChoicePolicy, sizes: list[int], last: Any) -> tuple[Any, Any, Ints]:
    x, y = (
        np.array(
            [k for k in canvas.spaced(0, n, _MOST_COUNTS).tolist() if arm.belief.allows(k, n - k)]
        )
        for n, arm in zip(sizes, policy._model.arms, strict=True)
    )
    states = [[(i, sizes[0] - i), (j, sizes[1] - j)] for j in y.tolist() for i in x.tolist()]
    arm, counts = policy._reader.one(tuple(states[0]), last)[1], np.array(states, np.int64)
    drawn = np.full(len(counts), NO_OPTION)
    if sum(sizes) != policy.horizon:  # all the states share one sweep
        drawn = policy._first_draws(
            policy._advantages(counts), sum(sizes), np.full_like(drawn, arm)
        )
    codes = np.where(drawn == NO_OPTION, BLANK, policy._model.size + drawn)
    for i in np.flatnonzero(drawn == NO_OPTION):
        codes[i] = policy._best_options(counts[i], arm)[0]
    return x, y, codes.reshape(len(y), len(x))


def _by_means(policy: NormalPairPolicy, sizes: list[int], last: Any) -> tuple[Any, Any, Ints]:
    labels = policy.problem.labels
    x, y = (
        belief.mean
        + np.hypot(belief.sd, belief.noise_sd / max(n, 1) ** 0.5) * np.linspace(-2.5, 2.5, _MEANS)
        for n, belief in zip(sizes, policy._tables.beliefs, strict=True)
    )

    def code(first: float, second: float) -> int:
        state = (sizes[0], first), (sizes[1], second)
        option = policy.next_option(*state, last=last)
        if option is None:
            return labels.index(policy.decision(*state, last=last))
        return len(labels) + labels.index(option)

    return x, y, np.array([[code(i, j) for i in x.tolist()] for j in y.tolist()])
