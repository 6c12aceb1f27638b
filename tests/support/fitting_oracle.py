"""Slow likelihoods, one trial at a time, and simulated people, from the solvers' single answers."""

import functools
import math

import numpy as np
import pandas as pd
from scipy import stats

import meu
from meu.behavior import Beads, Gambles, Log, NormalOptions


def size_log(sizes, subjects=0, **columns):
    trials = {"subject": subjects, "problem": 0, "sample_size": sizes, "choice": 0, "task": -1}
    return Log(pd.DataFrame(trials | columns), None, [])


def quadratic_edge(total):
    """The log cost below which two options under Be(1, 1) get `total` draws or more."""

    def own(n):  # of the n-th draw: the mean posterior variance is 1 / (6 (n + 2))
        return -math.log(6 * (n + 1) * (n + 2))

    if total == 1:
        return own(1)
    n = total // 2
    return own(n) + (0.75 if total % 2 else 0.25) * (own(n + 1) - own(n))


def planned_log_likelihood(sizes, cost, sigma, lapse):
    """With at least one draw."""

    def at_least(n):
        planned = 1 if n == 1 else stats.norm.cdf(quadratic_edge(n), math.log(cost), sigma)
        return (1 - lapse) * planned + lapse * (20 / (19 + n)) ** 2

    return sum(math.log(at_least(n) - at_least(n + 1)) for n in sizes)


def planned_people(costs, trials, sigma, lapse, rng):
    edges = np.array([quadratic_edge(n) for n in range(2, 20_000)])
    drawn = np.log(np.repeat(costs, trials)) + sigma * rng.standard_normal(len(costs) * trials)
    sizes = 1 + np.searchsorted(-edges, -drawn)
    lapses = 1 + (20 / np.sqrt(1 - rng.random(len(sizes))) - 20).astype(int)
    sizes = np.where(rng.random(len(sizes)) < lapse, lapses, sizes)
    return size_log(sizes, np.repeat(np.arange(len(costs)), trials))


@functools.lru_cache(maxsize=8)
def stop_chance(task, model, noise, baseline, growth=0.0, cost=None, cost_share=None):
    """A function of the (option, outcome) pairs seen."""
    solver = meu.SequentialSolver if model == "sequential" else meu.MyopicSolver
    cost = cost or cost_share * task.spread
    schedule = meu.LinearCost(cost, cost * growth)
    policy = solver(horizon=task.horizon).solve(task.problem(schedule))

    @functools.cache
    def chance(seen):
        own = [[x for i, x in seen if i == option] for option in range(task.options)]
        if isinstance(task, Beads):
            state = own[0].count(1), own[0].count(0)
        elif isinstance(task, NormalOptions):
            state = [(len(x), sum(x) / max(len(x), 1)) for x in own]
        else:
            state = [tuple(map(x.count, known)) for x, known in zip(own, task.payoffs, strict=True)]
        values = policy.action_values(*state)
        draw = max(x for name, x in values.items() if str(name).startswith("draw"))
        stop = max(x for name, x in values.items() if not str(name).startswith("draw"))
        lead = (draw - stop) / (draw - stop + 2 * schedule(len(seen) + 1))
        return 1 / (1 + math.exp(lead / noise - baseline))

    return lambda seen: 1.0 if len(seen) == task.horizon else chance(tuple(sorted(seen)))


def stopping_log_likelihood(log, model, **parameters):
    chances, total = [stop_chance(task, model, **parameters) for task in log.tasks], 0.0
    for trial, rows in log.draws.groupby("trial"):
        seen = list(zip(rows["option"], rows["outcome"], strict=True))
        chance = chances[log.trials["task"][trial]]
        total += math.log(chance(seen)) + sum(
            math.log1p(-chance(seen[:n])) for n in range(1, len(seen))
        )
    return total


def _outcome(task, option, rng):
    if isinstance(task, Gambles):
        return task.payoffs[option][rng.integers(len(task.payoffs[option]))]
    if isinstance(task, Beads):
        return float(rng.random() < task.majority)
    return rng.normal(task.means[option], task.sds[option])


def stopping_people(tasks, model, people, trials, rng):
    """`people` has each one's parameters. They draw from the options at random."""
    rows, draws = [], []
    for subject, parameters in enumerate(people):
        chances = [stop_chance(task, model, **parameters) for task in tasks]
        for place in np.arange(trials) % len(tasks):
            task, seen = tasks[place], []
            while not seen or rng.random() >= chances[place](seen):
                option = int(rng.integers(task.options))
                seen.append((option, _outcome(task, option, rng)))
            draws += [(len(rows), *draw) for draw in seen]
            rows.append((subject, place, len(seen), 0, place))
    return Log(
        pd.DataFrame(rows, columns=["subject", "problem", "sample_size", "choice", "task"]),
        pd.DataFrame(draws, columns=["trial", "option", "outcome"]),
        tasks,
    )


def trials_of(log):
    """Each trial's task, its (option, outcome) pairs, and its choice."""
    for trial, row in log.trials.iterrows():
        own = log.draws[log.draws["trial"] == trial]
        seen = list(zip(own["option"], own["outcome"], strict=True))
        yield log.tasks[row["task"]], seen, row["choice"]


def by_log_odds(log, log_odds):
    """Each trial's log chance, from a function of the task and the pairs seen."""
    found = []
    for task, seen, _ in trials_of(log):
        goes = sum(-np.logaddexp(0, log_odds(task, seen[:n])) for n in range(1, len(seen)))
        ends = 0 if len(seen) == task.horizon else -np.logaddexp(0, -log_odds(task, seen))
        found.append(goes + ends)
    return np.array(found)


def evidence(task, seen, memory=1.0):
    ages = memory ** np.arange(len(seen))[::-1]
    if isinstance(task, Beads):
        return abs(sum(age * (2 * x - 1) for age, (_, x) in zip(ages, seen, strict=True)))
    options, outcomes = np.array(seen).T
    if len(set(options)) < 2:
        return 0.0
    first, second = (np.average(outcomes, weights=ages * (options == i)) for i in (0, 1))
    return abs(first - second) / task.spread * min(ages[options == i].sum() for i in (0, 1))
