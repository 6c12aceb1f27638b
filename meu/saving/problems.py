"""Problems as the arguments of their public constructors, under names that never change."""

import contextlib
from typing import Any

import numpy as np

import meu
from meu._support.distributions import Distribution, is_distribution
from meu._support.frozen import brief
from meu._support.recipes import Recipe, classic_family
from meu.beliefs.base import Belief
from meu.costs import MAX_FUNCTION_CALLS
from meu.risk import RiskAttitude
from meu.saving import tabled
from meu.saving.container import Tree
from meu.saving.fields import Fields, read_name, require, write_name
from meu.saving.stand_ins import SavedCosts, SavedRisk

_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "beta": (meu.Beta, ("a", "b")),
    "grid": (meu.Grid, ("rates", "weights")),
    "finite": (meu.Finite, ("prior", "likelihood", "states", "outcomes")),
    "normal": (meu.Normal, ("mean", "sd", "noise_sd")),
    "dirichlet": (meu.Dirichlet, ("payoffs", "counts", "unseen", "unseen_payoffs")),
    "quadratic-loss": (meu.QuadraticLoss, ("scale", "acts")),
    "absolute-loss": (meu.AbsoluteLoss, ("scale", "acts")),
    "window": (meu.Window, ("radius", "scale", "acts")),
    "log-score": (meu.LogScore, ("scale", "acts")),
    "take-or-leave": (meu.TakeOrLeave, ("success", "failure", "outside", "risk")),
    "mean-payoff": (meu.MeanPayoff, ("outside", "risk")),
    "utility-matrix": (meu.UtilityMatrix, ("u", "acts")),
    "power-utility": (meu.PowerUtility, ("exponent",)),
    "exponential-utility": (meu.ExponentialUtility, ("aversion",)),
    "loss-averse": (meu.LossAverse, ("aversion", "exponent")),
    "linear-cost": (meu.LinearCost, ("first", "increase")),
    "option": (meu.Option, ("belief", "success", "failure", "name")),
    "problem": (meu.Problem, ("belief", "utility", "cost")),
    "choice": (meu.Choice, ("options", "cost", "switch_cost", "risk")),
    "hypothesis-test": (
        meu.HypothesisTest,
        ("h0", "h1", "prior", "type1_loss", "type2_loss", "cost"),
    ),
}
# Format 1 lacks these arguments. They are written only where given, and then need format 2.
_LATER = {"option": ("cost",)}
_NAMES = {make: kind for kind, (make, _) in _KINDS.items()}
# Normalising twice moves the last digit, and a weight that underflowed lives on in its log.
_EXACT = {"grid": ("weights",), "finite": ("prior", "likelihood")}
_LEAST_COSTS = 10_000
_COSTS_PER_ROW = 8  # the value of a draw rests on costs well beyond it


def describe(value: Any, **instead: Any) -> Any:
    """`instead` has the descriptions of arguments that are, or hold, a user's functions."""
    if isinstance(value, meu.Option) and value.belief is None:
        return {"kind": "sure-option", "payoff": value.success, "name": value.name}
    if kind := _NAMES.get(type(value)):
        described = {"kind": kind} | {
            name: instead[name] if name in instead else describe(getattr(value, name))
            for name in _KINDS[kind][1]
        }
        later = {name: getattr(value, name) for name in _LATER.get(kind, ())}
        described |= {name: describe(x) for name, x in later.items() if x is not None}
        return described | ({"log_weights": value.log_weights} if kind in _EXACT else {})
    if is_distribution(value):
        return _describe_distribution(Distribution("a distribution", value))
    if isinstance(value, tuple):
        return [describe(part) for part in value]
    if isinstance(value, meu.Utility | Belief):
        raise TypeError(f"a subclass of your own cannot be saved, got {brief(value)}")
    return value if isinstance(value, np.ndarray) else write_name(value)


def format_version(described: Any) -> int:
    """The oldest format whose readers would read this description rightly."""
    if isinstance(described, dict):
        if any(name in described for name in _LATER.get(described.get("kind", ""), ())):
            return 2
        described = list(described.values())
    return max(map(format_version, described), default=1) if isinstance(described, list) else 1


def describe_problem(policy: Any, depth: int) -> Tree:
    """The problem of a policy for one option or a choice, whose table has `depth` rows."""
    problem = policy.problem
    cost = _describe_cost(problem, policy.horizon, depth)
    if isinstance(problem, meu.Choice):
        return dict(describe(problem, cost=cost, risk=_describe_risk(problem, problem.risk)))
    utility = problem.utility
    if needs_tabled_utility(problem):
        utility = tabled.describe(policy)
    elif isinstance(utility, meu.UtilityMatrix) and utility.states is not None:
        utility = describe(meu.UtilityMatrix(utility.in_order_of(problem.belief), utility.acts))
    elif isinstance(utility, meu.CustomUtility):
        utility = describe(_as_matrix(utility, problem.belief))
    else:
        utility = describe(utility, risk=_describe_risk(problem, getattr(utility, "risk", None)))
    return dict(describe(problem, cost=cost, utility=utility))


def needs_tabled_utility(problem: meu.Problem) -> bool:
    is_own = isinstance(problem.utility, meu.CustomUtility | tabled.TabledUtility)
    return is_own and isinstance(problem.belief, meu.Beta)


def _as_matrix(utility: meu.CustomUtility, belief: Any) -> meu.UtilityMatrix:
    states = belief.rates.tolist() if isinstance(belief, meu.Grid) else belief.state_names
    u = np.zeros((len(utility.acts), len(states)))
    for j in np.flatnonzero(belief.log_weights > -np.inf):
        u[:, j] = [utility.function(act, states[j]) for act in utility.acts]
    return meu.UtilityMatrix(u, utility.acts)


def _describe_cost(problem: Any, horizon: int | None, depth: int) -> Any:
    cost, schedule = problem.cost, problem.schedule
    if isinstance(cost, meu.CostByDraw):
        return cost.costs
    if isinstance(cost, SavedCosts):
        return {"kind": "rising-costs", "costs": cost.costs}
    if isinstance(cost, meu.RisingCost):
        count = min(max(_LEAST_COSTS, _COSTS_PER_ROW * depth), MAX_FUNCTION_CALLS)
        costs = [cost(1)]
        # The function need not work, or rise, beyond the draws that the solve asked about.
        with contextlib.suppress(LookupError, ValueError, ArithmeticError):
            for n in range(2, (count if horizon is None else min(count, horizon)) + 1):
                if (later := cost(n)) < costs[-1] * (1 - 1e-14):
                    break
                costs.append(later)
        return {"kind": "rising-costs", "costs": np.array(costs, np.float64)}
    if callable(cost) and not isinstance(cost, meu.LinearCost):
        return schedule.between(0, horizon) if horizon else 0.0
    return describe(cost)


def _describe_risk(problem: Any, risk: Any) -> Any:
    if risk is None or (isinstance(risk, RiskAttitude) and type(risk) in _NAMES):
        return describe(risk)
    given: dict[float, float] = {}

    def record(amount: float) -> float:
        given[amount] = risk(amount)
        return given[amount]

    if isinstance(problem, meu.Choice):
        meu.Choice(problem.options, problem.cost, problem.switch_cost, record)
    else:
        make, names = _KINDS[describe(problem.utility, risk=None)["kind"]]
        arguments = {name: getattr(problem.utility, name) for name in names} | {"risk": record}
        posed = meu.Problem(problem.belief, make(**arguments), problem.cost)
        if getattr(posed.belief, "unseen", 0):
            meu.MyopicSolver(horizon=0).solve(posed)  # the payoffs are valued only on solving
    amounts, utilities = np.array(sorted(given.items()), np.float64).T
    return {"kind": "listed-risk", "amounts": amounts, "utilities": utilities}


def _describe_recipe(recipe: Recipe) -> Tree:
    parts = [_describe_recipe(part) for part in recipe.parts]
    return {"name": recipe.name, "parameters": recipe.numbers, "parts": parts}


def _read_recipe(saved: Fields) -> Recipe:
    parts = tuple(_read_recipe(Fields(part)) for part in saved["parts"])
    return Recipe(saved.text("name"), dict(saved.part("parameters").tree), parts)


def _describe_distribution(distribution: Distribution) -> Tree:
    if distribution.recipe is not None:
        return {"kind": "scipy-variable"} | _describe_recipe(distribution.recipe)
    parameters = dict(distribution.parameters)
    if "values" in parameters:
        points, chances = parameters.pop("values")
        parameters |= {"points": points, "chances": chances}
    elif not distribution.is_stock:
        raise TypeError(
            "only a distribution of scipy.stats itself, or rv_discrete(values=...), can be "
            f"saved, got {distribution}"
        )
    numbers = {
        key: np.asarray(x, np.float64) if np.ndim(x) else np.asarray(x).item()
        for key, x in parameters.items()
    }
    return {"kind": "scipy", "name": distribution.name, "parameters": numbers}


def _build_distribution(saved: Fields) -> Any:
    from scipy import stats

    name, given = saved.text("name"), saved.part("parameters")
    parameters = dict(given.tree)
    for key, value in parameters.items():
        require(isinstance(value, int | float | np.ndarray), f"{key} must be a number")
        if isinstance(value, bool):  # SciPy cannot do arithmetic on one
            parameters[key] = int(value)
    if name == "rv_discrete":
        values = parameters.pop("points"), parameters.pop("chances")
        return stats.rv_discrete(values=values)(**parameters)
    return classic_family(name)(**parameters)


def build(value: Any) -> Any:
    """The inverse of `describe`. The constructors do the checking."""
    if isinstance(value, list):
        return tuple(map(build, value))
    if not (isinstance(value, dict) and "kind" in value):
        return value if isinstance(value, np.ndarray) else read_name(value)
    saved = Fields(value)
    match kind := saved.text("kind"):
        case "scipy":
            return _build_distribution(saved)
        case "scipy-variable":
            return _read_recipe(saved).variable()
        case "sure-option":
            return meu.Option.sure(saved["payoff"], name=saved["name"])
        case "rising-costs":
            costs = saved.array("costs", "float64", None, low=0, high=1e308)
            rises = costs[1:] >= costs[:-1] * (1 - 1e-14)
            require(len(costs) and rises.all(), "costs must never fall")
            return SavedCosts(costs)
        case "listed-risk":
            amounts = saved.array("amounts", "float64", None)
            return SavedRisk(amounts, saved.array("utilities", "float64", len(amounts)))
        case tabled.KIND:
            return tabled.TabledUtility(saved)
    require(kind in _KINDS, f"{brief(kind)} is not a kind that this release knows")
    make, names = _KINDS[kind]
    names += tuple(filter(saved.has, _LATER.get(kind, ())))
    arguments = {name: build(saved[name]) for name in names}
    if kind == "choice" and isinstance(arguments["cost"], np.ndarray):
        arguments["cost"] = meu.CostByDraw(arguments["cost"])  # in a file, a list is always by draw
    built = make(**arguments)
    if kind in _EXACT:
        _keep_exact(built, saved, _EXACT[kind])
    return built


def _keep_exact(belief: Any, saved: Fields, names: tuple[str, ...]) -> None:
    logs = saved.array("log_weights", "float64", len(belief.log_weights), high=1e-9)
    exact = {name: saved.array(name, "float64", *getattr(belief, name).shape) for name in names}
    for name, array in (*exact.items(), (names[0], np.exp(logs))):
        agrees = np.allclose(array, getattr(belief, name), rtol=1e-9, atol=1e-290)
        require(agrees, f"{name} must sum to 1, and agree with log_weights")
    belief._set(log_weights=logs, **exact)
