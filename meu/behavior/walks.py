"""Simulated trials of one task, which take their draws in step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from meu._support.arrays import Flags, Floats, Ints
from meu._support.limits import require_memory
from meu.behavior import models
from meu.behavior.gains import Rule, advantages
from meu.behavior.observers import Observer
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task

BYTES_A_DRAW = 150.0
_TIE = 1e-12  # of the task's spread

Draws = tuple[Ints, Ints, Floats]  # the trial, the option and the outcome of each
# From the trials still going, their states, the options last drawn and the number of draws so far:
# whether each would stop, and the option that it would draw from.
Decide = Callable[[Ints, Floats, Ints, int], tuple[Flags, Ints]]


def _start(
    task: Task, prior: Any, count: int, rng: np.random.Generator
) -> tuple[Floats, Callable[[Ints, Ints], Floats]]:
    """The states of so many new trials, and a function that draws, and adds to those states."""
    width = max(map(len, task.payoffs)) if isinstance(task, Gambles) else 2
    states = np.zeros((count, task.options, width))
    urns = rng.integers(2, size=count)
    if isinstance(task, Beads) and prior is not None:
        urns = rng.choice(2, count, p=task.urns(prior).weights)

    def draw(rows: Ints, options: Ints) -> Floats:
        outcomes, places = np.zeros(len(rows)), np.zeros(len(rows), np.intp)
        if isinstance(task, NormalOptions):
            outcomes = rng.normal(np.take(task.means, options), np.take(task.sds, options))
            states[:, :, 1] *= states[:, :, 0]
            np.add.at(states, (rows, options), np.column_stack((np.ones(len(rows)), outcomes)))
            states[:, :, 1] /= states[:, :, 0].clip(1)
            return outcomes
        if isinstance(task, Beads):
            outcomes = 1.0 * ((rng.random(len(rows)) < task.majority) == urns[rows])
            places = (outcomes == 0).astype(np.intp)
        else:
            assert isinstance(task, Gambles) and task.probabilities is not None
            for option, chances in enumerate(task.probabilities):
                at = np.flatnonzero(options == option)
                places[at] = rng.choice(len(chances), len(at), p=chances)
                outcomes[at] = np.take(task.payoffs[option], places[at])
        np.add.at(states, (rows, options, places), 1)
        return outcomes

    return states, draw


def in_turn(task: Task, prior: Any, sizes: Ints, rng: np.random.Generator) -> tuple[Floats, Draws]:
    """Draw from each option in turn, starting at any."""
    states, draw = _start(task, prior, len(sizes), rng)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    options = (np.arange(len(rows)) + rng.integers(task.options, size=len(sizes))[rows]) % (
        task.options
    )
    return states, (rows, options, draw(rows, options))


def noisily(task: Task, rule: Rule, own: dict[str, Floats], rng: np.random.Generator) -> Decide:
    """Draw from the option whose draw is worth most, and stop by chance, as `fit` models it."""
    share, growth = float(own["cost_share"][0]), float(own["growth"][0])
    policy = rule.policy(task, share, growth)

    def decide(rows: Ints, states: Floats, last: Ints, n: int) -> tuple[Flags, Ints]:
        distinct, places = np.unique(states, axis=0, return_inverse=True)
        net = advantages(task, policy, distinct)[places.ravel()]
        price = models.draw_cost(share, growth, n)
        advantage = models.relative_advantage(np.maximum(net.max(axis=1) + price, 0), price)
        chance = models.stop_probability(advantage, own["noise"][rows], own["baseline"][rows])
        return rng.random(len(rows)) < chance, any_best(net, _TIE, rng)

    return decide


def optimally(observer: Observer, rng: np.random.Generator) -> Decide:
    """By the very values that `score` judges with."""
    tie = observer.tie(observer.task)

    def decide(rows: Ints, states: Floats, last: Ints, n: int) -> tuple[Flags, Ints]:
        choosing, drawing = observer.action_values(observer.task, states, last)
        return drawing.max(axis=1) - choosing.max(axis=1) <= tie, any_best(drawing, tie, rng)

    return decide


def as_they_go(
    observer: Observer, decide: Decide, count: int, min_size: int, rng: np.random.Generator
) -> tuple[Floats, Draws]:
    states, draw = _start(observer.task, observer.terms.prior, count, rng)
    rows, last, n, total = np.arange(count), np.full(count, -1), 0, 0
    steps: list[Draws] = [(rows[:0], rows[:0], np.zeros(0))]
    while rows.size and n != observer.terms.horizon:
        stops, options = decide(rows, states[rows], last, n)
        goes = ~stops | (n < min_size)
        rows, last = rows[goes], options[goes]
        steps.append((rows, last, draw(rows, last)))
        n, total = n + 1, total + len(rows)
        require_memory(f"a log of over {total:,} draws", BYTES_A_DRAW * total)
    trials, options, outcomes = map(np.concatenate, zip(*steps, strict=True))
    return states, (trials, options, outcomes)


def any_best(values: Floats, tie: float, rng: np.random.Generator) -> Ints:
    """The place of each row's greatest value, with ties broken at random."""
    is_best = values >= values.max(axis=1, keepdims=True) - tie
    return np.asarray((is_best * (1 + rng.random(values.shape))).argmax(axis=1))
