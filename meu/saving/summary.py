"""What every saved policy has beside its table."""

import math
from typing import Any, TypeVar

from meu._support.limits import default_memory
from meu._support.threads import default_threads
from meu.approximation import Approximation
from meu.policies.choice.base import ChoiceOutcomes
from meu.saving.container import Tree
from meu.saving.fields import Fields, require
from meu.settings import Settings

P = TypeVar("P")
_UNKNOWN_ERROR = 1e308  # JSON has no infinity


def write_settings(settings: Settings) -> Tree:
    names = "horizon", "tol", "lookahead", "batch", "runs", "seed", "cover"
    return {name: getattr(settings, name) for name in names}


def read_settings(saved: Fields) -> Settings:
    """Memory and threads are this machine's."""
    return Settings(
        horizon=saved.count("horizon") if saved.has("horizon") else None,
        tol=saved.number("tol", math.ulp(0), 1),
        max_memory=default_memory(),
        lookahead=saved.count("lookahead", 1) if saved.has("lookahead") else None,
        threads=default_threads(),
        batch=saved.flag("batch"),
        runs=saved.count("runs", 2),
        seed=saved.count("seed", 0, math.inf),
        cover=saved.count("cover") if saved.has("cover") else None,
    )


def write_approximation(result: Any) -> Tree:
    found = result.approximation
    return {
        "approximation": found
        and {"method": found.method, "error": min(found.error, _UNKNOWN_ERROR)}
    }


def read_approximation(saved: Fields) -> Approximation | None:
    if not saved.has("approximation"):
        return None
    found = saved.part("approximation")
    error = found.number("error", 0)
    return Approximation(found.text("method"), error if error < _UNKNOWN_ERROR else math.inf)


def write_value(policy: Any) -> Tree:
    lower, upper = policy.bounds
    value = {"value": policy.value, "lower_bound": lower, "upper_bound": upper}
    return value | write_approximation(policy)


def unsolved(make: type[P], saved: Fields, problem: Any, settings: Settings) -> P:
    """A policy with its value, and as yet no table. Its own constructor would solve."""
    policy: Any = object.__new__(make)
    horizon = settings.horizon
    if hasattr(problem, "schedule"):
        horizon = problem.schedule.within(horizon)[1]
    policy._set(
        problem=problem,
        horizon=horizon,
        lookahead=settings.lookahead,
        value=saved.number("value"),
        bounds=(saved.number("lower_bound"), saved.number("upper_bound")),
        approximation=read_approximation(saved),
    )
    restored: P = policy
    return restored


def require_within(horizon: int | None, depth: int) -> None:
    require(horizon is None or depth <= horizon, "the table goes past the horizon")


def write_outcomes(outcomes: ChoiceOutcomes) -> Tree:
    return {
        "sample_sizes": outcomes.sample_sizes,
        "choices": list(outcomes.choices.values()),
        "draws": list(outcomes.draws.values()),
        "switches": outcomes.switches,
        **write_approximation(outcomes),
    }


def read_outcomes(saved: Fields, problem: Any) -> ChoiceOutcomes:
    draws = saved.items("draws")
    outcomes = ChoiceOutcomes(
        problem,
        saved.array("sample_sizes", "float64", None, low=0, high=2),
        saved.items("choices"),
        [draws[arm.option] for arm in problem.model.arms],
        saved.number("switches", 0),
    )
    outcomes._set(approximation=read_approximation(saved))
    return outcomes
