"""Simulated participants, who follow the models that `fit` estimates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from meu._support import checks, labels
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu._support.limits import require_memory
from meu._support.progress import Progress, ProgressSetting, check_setting
from meu.behavior import models, recorded, walks
from meu.behavior.log import Log
from meu.behavior.observers import Study
from meu.behavior.plans import lapse_sizes, plan_for
from meu.behavior.tasks import Gambles, Task
from meu.risk import Risk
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
_BYTES_A_TRIAL = 400.0


def simulate(
    model: str = "planned",
    tasks: Task | Sequence[Task] | None = None,
    *,
    people: int | None = None,
    trials: int | None = None,
    prior: Any = None,
    utility: Utility | None = None,
    lookahead: int | None = None,
    min_size: int | None = None,
    payoffs: str | None = None,
    horizon: int | None = None,
    switch_cost: float | None = None,
    risk: Risk | None = None,
    rng: Any = None,
    progress: ProgressSetting = None,
    **parameters: ArrayLike,
) -> Log:
    """A simulated log, from one of the models of `fit` or from the "optimal" rule.

    Each of `people` (20 by default) goes round the `tasks`, by default the six problems of Hertwig
    et al. (2004), until they have done `trials`, by default one of each. A parameter is a number,
    or one for each person, and is kept in the log as `true_cost` and so on. The labels of a Series
    or a mapping name the subjects. `rng` is a seed or a NumPy generator.

    The sequential, myopic and optimal models take `cost`, in the payoffs' units, or `cost_share`,
    a share of each task's spread. With neither, a task's own cost is used where it has one. The
    log keeps both for each trial. The planned model's `cost` is in its utility's units.

    The optimal model is the observer of `score`, and alone takes its `payoffs` (by default
    "unknown"), `horizon`, `switch_cost` and `risk`. The log records them, for `score` to read.
    `min_size` is the fewest draws allowed: by default 0 for that model, and 1 for the others.

    >>> log = simulate("geometric", people=3, stop=[0.5, 0.2, 1], rng=0)
    >>> len(log), int(log.where(subject=3).trials["sample_size"].max())
    (18, 1)
    """
    listed = _tasks(tasks)
    trials = len(listed) if trials is None else checks.count("trials", trials, 1)
    values = person_parameters(model, people, parameters)
    models.refuse_unused([model], utility=utility, lookahead=lookahead)
    is_optimal = model == "optimal"
    terms = {"payoffs": payoffs, "horizon": horizon, "switch_cost": switch_cost, "risk": risk}
    for name in (name for name, value in terms.items() if value is not None and not is_optimal):
        raise ValueError(
            f"{name} has no effect on the {model} model, so leave it out; it is for optimal"
        )
    if is_optimal:
        listed = listed[:trials]  # the study's payoffs are those that a file of the log will hold
    if payoffs is None:
        payoffs = "unknown" if is_optimal else "known"
    study = Study(listed, payoffs, prior, risk)
    horizon = None if horizon is None else checks.count("horizon", horizon)
    switch_cost = 0.0 if switch_cost is None else checks.number("switch_cost", switch_cost, 0)
    if switch_cost and all(task.options == 1 for task in listed):
        raise ValueError(f"switch_cost needs two or more options to draw from, got {switch_cost}")
    min_size = int(not is_optimal) if min_size is None else checks.count("min_size", min_size)
    lookahead = 1 if lookahead is None else checks.count("lookahead", lookahead, 1)
    count = len(values) * trials
    require_memory(
        f"{count:,} trials", _BYTES_A_TRIAL * count + walks.BYTES_A_DRAW * count * min_size
    )
    rng = np.random.default_rng(rng)
    person, game = np.divmod(np.arange(count), trials)
    places = game % len(listed)
    own = {str(name): values[name].to_numpy()[person] for name in values}
    if "growth" in own:
        own = _in_both_units(own, listed, places, bool(parameters.keys() & {"cost", "cost_share"}))

    # Trials that share a task and a solve take their draws in step.
    keys = {"task": places} | {x: own[x] for x in ("cost", "growth") if "growth" in own}
    groups = list(pd.DataFrame(keys).groupby(list(keys)).indices.values())
    if "growth" not in own:
        sizes = _sizes(model, own, [listed[i] for i in places], min_size, prior, utility, rng)
    choices, parts = np.zeros(count, np.int64), []
    with Progress(check_setting(progress), "simulate") as report:
        for done, rows in enumerate(groups):
            task = listed[places[rows[0]]]
            picked = {name: column[rows] for name, column in own.items()}
            if "growth" in own:
                cost, growth = float(picked["cost"][0]), float(picked["growth"][0])
                ahead = lookahead if model == "myopic" else None
                observer = study.observer(task, cost, growth, horizon, switch_cost, ahead)
                if is_optimal:
                    decide = walks.optimally(observer, rng)
                else:
                    decide = walks.noisily(observer, picked, rng)
                draws = walks.as_they_go(observer, decide, len(rows), min_size, rng)
            else:
                observer = study.observer(task)
                draws = walks.in_turn(observer, sizes[rows], rng)
            means = walks.final_values(observer, len(rows), draws)
            choices[rows] = walks.any_best(means, observer.tie(task), rng)
            parts.append((rows[draws[0]], *draws[1:]))
            if report is not None:
                report((done + 1) / len(groups))
    trial, option, outcome = map(np.concatenate, zip(*parts, strict=True))
    table = pd.DataFrame(
        {
            "subject": values.index.to_numpy()[person],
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
    if is_optimal:
        held = {
            "cost": own["cost"],
            "growth": own["growth"] if own["growth"].any() else None,
            "horizon": horizon,
            "switch_cost": switch_cost or None,
            "forced": min_size or None,
            "payoffs": payoffs if any(task.possible for task in listed) else None,
            "prior": recorded.as_text(prior),
            "risk": recorded.as_text(risk),
        }
        table = table.assign(
            **{recorded.COLUMNS[name]: x for name, x in held.items() if x is not None}
        )
    drawn = pd.DataFrame({"trial": trial, "option": option, "outcome": outcome})
    return Log(table, drawn.sort_values("trial", kind="stable", ignore_index=True), listed)


def _tasks(tasks: Any) -> tuple[Task, ...]:
    if tasks is None:
        return HERTWIG_PROBLEMS
    listed = tuple(tasks) if isinstance(tasks, list | tuple) else (tasks,)
    if not listed or not all(isinstance(task, Task) for task in listed):
        raise TypeError(f"tasks must be Gambles, Beads or NormalOptions, got {brief(tasks)}")
    return listed


def person_parameters(model: str, people: int | None, given: dict[str, Any]) -> pd.DataFrame:
    """A row for each person, by subject, and a column for each of the model's parameters."""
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
    subjects, given = by_subject(given)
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
    columns = {name: np.broadcast_to(x, people) for name, x in values.items()}
    return pd.DataFrame(columns, index=subjects or range(1, people + 1))


def by_subject(given: dict[str, Any]) -> tuple[list[Any] | None, dict[str, Any]]:
    """The subjects that the parameters' labels name, sorted, and each parameter in that order."""
    tables = {name: x for name, x in given.items() if labels.is_table(x)}
    named = (labels.Axis.of("subjects", None, (name, x, 0)).names for name, x in tables.items())
    if (names := next(filter(None, named), None)) is None:
        return None, given
    subjects = sorted(names, key=lambda x: (isinstance(x, str), x))
    are_places = subjects == list(range(len(names)))  # as a sorted or shuffled Series has
    for name, x in given.items():
        if name not in tables and np.ndim(x) and subjects != list(names) and not are_places:
            raise ValueError(
                f"{name} has no labels, so it cannot be matched with the subjects {brief(names)}"
            )
    axis = labels.Axis("subjects", subjects)
    ordered = {name: labels.ordered(name, x, axis) for name, x in tables.items()}
    return None if are_places else subjects, given | ordered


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
    require_memory(f"a log of {sizes.sum():,.0f} draws", walks.BYTES_A_DRAW * sizes.sum())
    return np.asarray(sizes, dtype=np.int64)
