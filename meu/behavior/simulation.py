"""Simulated participants, who follow the models that `fit` estimates."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from meu._support import checks
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.limits import require_memory
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu.behavior import models
from meu.behavior.gains import Rule, action_values, advantages
from meu.behavior.log import Log
from meu.behavior.plans import lapse_sizes, plan_for
from meu.behavior.regrets import TIE
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task
from meu.utilities import Utility

# Hertwig, Barron, Weber and Erev (2004): each option's payoff, and its chance.
HERTWIG_PROBLEMS = tuple(
    Gambles([[x, 0], [y, 0]], [[p, round(1 - p, 3)], [q, round(1 - q, 3)]])
    for x, p, y, q in (
        (4, 0.8, 3, 1),
        (4, 0.2, 3, 0.25),
        (-3, 1, -32, 0.1),
        (-3, 1, -4, 0.8),
        (32, 0.1, 3, 1),
        (32, 0.025, 3, 0.25),
    )
)
PARAMETERS = {**models.PARAMETERS, "optimal": {"cost_share": 0.001, "growth": 0.0}}
_RANGES: dict[str, dict[str, Any]] = {
    "cost": {"above": 0},
    "cost_share": {"above": 0},
    "sigma": {"low": 0, "high": 10},
    "lapse": {"low": 0, "high": 1},
    "noise": {"above": 0},
    "baseline": {"low": -15, "high": 1e6},
    "growth": {"low": 0},
    "stop": {"above": 0, "high": 1},
}
_BYTES_A_DRAW = 150.0
_BYTES_A_TRIAL = 400.0

_Draws = tuple[Ints, Ints, Floats]  # the trial, the option and the outcome of each


def simulate(
    model: str = "planned",
    tasks: Task | Sequence[Task] | None = None,
    *,
    people: int | None = None,
    trials: int | None = None,
    prior: Any = None,
    utility: Utility | None = None,
    lookahead: int | None = None,
    min_size: int = 1,
    rng: Any = None,
    progress: ProgressSetting = None,
    **parameters: ArrayLike,
) -> Log:
    """A simulated log, from one of the models of `fit` or from the "optimal" rule.

    Each of `people` (20 by default) goes round the `tasks`, by default the six problems of Hertwig
    et al. (2004), until they have done `trials`, by default one of each. A parameter is a number,
    or one for each person, and is kept in the log as `true_cost` and so on. `rng` is a seed or a
    NumPy generator.

    The sequential, myopic and optimal models take `cost`, in the payoffs' units, or `cost_share`,
    a share of each task's spread. With neither, a task's own cost is used where it has one. The
    log keeps both for each trial. The planned model's `cost` is in its utility's units.

    >>> log = simulate("geometric", people=3, stop=[0.5, 0.2, 1], rng=0)
    >>> len(log), int(log.where(subject=3).trials["sample_size"].max())
    (18, 1)
    """
    listed = _tasks(tasks)
    trials = len(listed) if trials is None else checks.count("trials", trials, 1)
    values = person_parameters(model, people, parameters)
    models.refuse_unused([model], utility=utility, lookahead=lookahead)
    min_size = checks.count("min_size", min_size)
    lookahead = 1 if lookahead is None else checks.count("lookahead", lookahead, 1)
    count = len(values) * trials
    require_memory(f"{count:,} trials", _BYTES_A_TRIAL * count + _BYTES_A_DRAW * count * min_size)
    rng = np.random.default_rng(rng)
    person, game = np.divmod(np.arange(count), trials)
    places = game % len(listed)
    own = {name: values[name].to_numpy()[person] for name in values}
    if "growth" in own:
        own = _in_both_units(own, listed, places, bool(parameters.keys() & {"cost", "cost_share"}))

    # Trials that share a task and a solve take their draws in step.
    keys = {"task": places} | {x: own[x] for x in ("cost_share", "growth") if "growth" in own}
    groups = list(pd.DataFrame(keys).groupby(list(keys)).indices.values())
    if "growth" not in own:
        sizes = _sizes(model, own, [listed[i] for i in places], min_size, prior, utility, rng)
    choices, parts = np.zeros(count, np.int64), []
    with Progress(check_setting(progress), "simulate") as report:
        for done, rows in enumerate(groups):
            task = listed[places[rows[0]]]
            if "growth" in own:
                rule = Rule(lookahead if model == "myopic" else None, prior)
                picked = {name: column[rows] for name, column in own.items()}
                states, draws = _as_they_go(task, rule, picked, min_size, rng)
            else:
                states, draws = _in_turn(task, sizes[rows], rng)
            choices[rows] = _choices(task, prior, states, rng)
            parts.append((rows[draws[0]], *draws[1:]))
            if report is not None:
                report((done + 1) / len(groups))
    trial, option, outcome = map(np.concatenate, zip(*parts, strict=True))
    table = pd.DataFrame(
        {
            "subject": person + 1,
            "problem": places + 1,
            "sample_size": np.bincount(trial, minlength=count),
            "choice": pd.array(choices, "Int64"),
            "task": places,
            "trial": game + 1,
            "repetition": game // len(listed) + 1,
            "source": f"simulated {model}",
            **{f"true_{name}": column for name, column in own.items()},
        }
    )
    drawn = pd.DataFrame({"trial": trial, "option": option, "outcome": outcome})
    return Log(table, drawn.sort_values("trial", kind="stable", ignore_index=True), listed)


def _tasks(tasks: Any) -> tuple[Task, ...]:
    if tasks is None:
        return HERTWIG_PROBLEMS
    listed = tuple(tasks) if isinstance(tasks, list | tuple) else (tasks,)
    if not listed or not all(isinstance(task, Task) for task in listed):
        raise TypeError(f"tasks must be Gambles, Beads or NormalOptions, got {brief(tasks)}")
    for task in listed:
        if isinstance(task, Gambles) and task.probabilities is None:
            raise ValueError(f"tasks must have true probabilities to draw from, got {task}")
    return listed


def person_parameters(model: str, people: int | None, given: dict[str, Any]) -> pd.DataFrame:
    """A row for each person, and a column for each of the model's parameters."""
    if not isinstance(model, str) or model not in PARAMETERS:
        raise ValueError(f"model must be one of {', '.join(PARAMETERS)}, got {brief(model)}")
    typical, known = PARAMETERS[model], models.parameter_names(PARAMETERS[model])
    for name in sorted(given.keys() - set(known)):
        raise ValueError(f"the {model} model has no {name}; it has {', '.join(known)}")
    if given.keys() >= {"cost", "cost_share"}:
        raise ValueError(
            "give cost, in the payoffs' units, or cost_share, a share of their spread, not both"
        )
    if "cost" in given:
        typical = {"cost" if name == "cost_share" else name: x for name, x in typical.items()}
    values = {
        name: checks.array(name, given.get(name, value), None, **_RANGES[name])
        for name, value in typical.items()
    }
    if people is None:
        people = next((len(column) for column in values.values() if column.ndim), 20)
    people = checks.count("people", people, 1)
    require_memory(f"{people:,} people", _BYTES_A_TRIAL * people)
    for name, column in values.items():
        if column.shape not in ((), (people,)):
            raise ValueError(
                f"{name} must be a number, or one for each of {people} people, "
                f"got shape {column.shape}"
            )
    return pd.DataFrame({name: np.broadcast_to(x, people) for name, x in values.items()})


def _in_both_units(
    own: dict[str, Floats], tasks: Sequence[Task], places: Ints, is_given: bool
) -> dict[str, Floats]:
    """Each trial's parameters, with `cost` and `cost_share` first."""
    spreads = np.array([task.spread for task in tasks])[places]
    costs = own["cost"] if "cost" in own else own["cost_share"] * spreads
    shares = own.get("cost_share", costs / spreads)
    if not is_given:
        stated = np.array([getattr(task, "cost", None) for task in tasks], np.float64)[places]
        if "noise" in own and (stated == 0).any():
            raise ValueError("this model needs a cost above 0, and a task's is 0: give cost")
        costs = np.where(np.isnan(stated), costs, stated)
        shares = np.where(np.isnan(stated), shares, stated / spreads)
    both = {"cost": costs, "cost_share": shares}
    return both | {name: column for name, column in own.items() if name not in both}


def _sizes(
    model: str,
    own: dict[str, Floats],
    tasks: list[Task],
    min_size: int,
    prior: Any,
    utility: Utility | None,
    rng: np.random.Generator,
) -> Ints:
    """For the models in which what is drawn does not change when to stop."""
    if model == "geometric":
        sizes = rng.geometric(own["stop"]) - 1.0 + min_size
    else:
        plan = plan_for(dict.fromkeys(tasks), prior, utility)
        costs = own["cost"] * np.exp(own["sigma"] * rng.standard_normal(len(tasks)))
        options, sizes = np.array([task.options for task in tasks]), np.zeros(len(tasks))
        for k in np.unique(options).tolist():
            sizes[options == k] = plan.sizes(costs[options == k], k)
        lapses = min_size + lapse_sizes(rng.random(len(tasks)))
        sizes = np.where(rng.random(len(tasks)) < own["lapse"], lapses, sizes.clip(min_size))
    sizes = np.minimum(sizes, [np.inf if x.horizon is None else x.horizon for x in tasks])
    require_memory(f"a log of {sizes.sum():,.0f} draws", _BYTES_A_DRAW * sizes.sum())
    return np.asarray(sizes, dtype=np.int64)


def _start(
    task: Task, count: int, rng: np.random.Generator
) -> tuple[Floats, Callable[[Ints, Ints], Floats]]:
    """The states of so many new trials, and a function that draws, and adds to those states."""
    width = max(map(len, task.payoffs)) if isinstance(task, Gambles) else 2
    states = np.zeros((count, task.options, width))
    urns = rng.integers(2, size=count)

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


def _in_turn(task: Task, sizes: Ints, rng: np.random.Generator) -> tuple[Floats, _Draws]:
    """Draw from each option in turn, starting at any."""
    states, draw = _start(task, len(sizes), rng)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    options = (np.arange(len(rows)) + rng.integers(task.options, size=len(sizes))[rows]) % (
        task.options
    )
    return states, (rows, options, draw(rows, options))


def _as_they_go(
    task: Task, rule: Rule, own: dict[str, Floats], min_size: int, rng: np.random.Generator
) -> tuple[Floats, _Draws]:
    """Draw from the option whose draw is worth most. Without `noise`, stop as the rule does."""
    share, growth = float(own["cost_share"][0]), float(own["growth"][0])
    policy, count = rule.policy(task, share, growth), len(own["cost"])
    states, draw = _start(task, count, rng)
    rows, n, total = np.arange(count), 0, 0
    steps: list[_Draws] = [(rows[:0], rows[:0], np.zeros(0))]
    while rows.size and n != task.horizon:
        distinct, places = np.unique(states[rows], axis=0, return_inverse=True)
        net = advantages(task, policy, distinct)[places.ravel()]
        best = net.max(axis=1)
        if "noise" in own:
            price = models.draw_cost(share, growth, n)
            advantage = models.relative_advantage(np.maximum(best + price, 0), price)
            chance = models.stop_probability(advantage, own["noise"][rows], own["baseline"][rows])
            stops = rng.random(len(rows)) < chance
        else:
            stops = best <= TIE
        goes = ~stops | (n < min_size)
        rows, options = rows[goes], _any_best(net, TIE, rng)[goes]
        steps.append((rows, options, draw(rows, options)))
        n, total = n + 1, total + len(rows)
        require_memory(f"a log of over {total:,} draws", _BYTES_A_DRAW * total)
    trials, options, outcomes = map(np.concatenate, zip(*steps, strict=True))
    return states, (trials, options, outcomes)


def _choices(task: Task, prior: Any, states: Floats, rng: np.random.Generator) -> Ints:
    """The option with the best posterior mean."""
    policy = Rule(1, prior).policy(task, 1.0)  # the quickest to find; choosing needs no look ahead
    distinct, places = np.unique(states, axis=0, return_inverse=True)
    means = action_values(task, policy, distinct)[places.ravel(), : -task.options]
    return _any_best(means, TIE * task.spread, rng)


def _any_best(values: Floats, tie: float, rng: np.random.Generator) -> Ints:
    """The place of each row's greatest value, with ties broken at random."""
    is_best = values >= values.max(axis=1, keepdims=True) - tie
    return np.asarray((is_best * (1 + rng.random(values.shape))).argmax(axis=1))
