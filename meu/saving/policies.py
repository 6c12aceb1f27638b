"""Saving and loading: which kind of table each policy has."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import meu
from meu._support.files import FilePath, as_path
from meu._support.frozen import brief
from meu.policies.ratio_tests.base import RatioTest
from meu.policies.ratio_tests.wald import WaldTest
from meu.saving import (
    choices,
    container,
    normal,
    one_option,
    problems,
    ratio_tests,
    stopping,
    summary,
    urns,
)
from meu.saving.container import Tree
from meu.saving.fields import Fields, require
from meu.settings import Settings


class _Kind(NamedTuple):
    write: Callable[[Any], Tree]
    read: Callable[[Fields, Any, Settings], Any]
    families: tuple[str, ...]  # of the problems that have such a table


# The keys are in users' files, and never change.
KINDS = {
    "binary": _Kind(one_option.write_binary, one_option.read_binary, ("binary",)),
    "counts": _Kind(one_option.write_counts, one_option.read_counts, ("counts",)),
    "two-payoffs": _Kind(
        one_option.write_two_payoffs, one_option.read_two_payoffs, ("two payoffs",)
    ),
    "normal-estimate": _Kind(normal.write_estimate, normal.read_estimate, ("normal estimate",)),
    "normal-payoff": _Kind(normal.write_payoff, normal.read_payoff, ("normal payoff",)),
    "normal-single": _Kind(normal.write_single, normal.read_single, ("single normal choice",)),
    "normal-pair": _Kind(normal.write_pair, normal.read_pair, ("normal pair",)),
    "sure-choice": _Kind(choices.write_sure, choices.read_sure, ("sure choice",)),
    "single-choice": _Kind(choices.write_single, choices.read_single, ("single choice",)),
    "pair": _Kind(choices.write_pair, choices.read_pair, ("pair",)),
    "wide-choice": _Kind(choices.write_wide, choices.read_wide, ("wide choice",)),
    "look-ahead-choice": _Kind(
        choices.write_look_ahead, choices.read_look_ahead, ("single choice", "pair", "wide choice")
    ),
    "urns": _Kind(urns.write_urns, urns.read_urns, ("urn choice", "unseen choice")),
    "unseen": _Kind(urns.write_unseen, urns.read_unseen, ("unseen",)),
    "stopping": _Kind(stopping.write, stopping.read, ("stopping",)),
    "bayes-test": _Kind(ratio_tests.write_bayes, ratio_tests.read_bayes, ("hypothesis-test",)),
}
_WALD = "wald-test"


def _kind_of(policy: Any) -> str:
    if hasattr(policy, "batch"):
        return "look-ahead-choice"
    return next(name for name, kind in KINDS.items() if policy.problem.family in kind.families)


def _settings_of(policy: Any) -> Settings:
    if isinstance(policy, RatioTest):
        return Settings(policy.horizon, policy._tol, 0)
    for holder in ("_tabulator", "_rule"):
        if holder in vars(policy):
            return Settings(*getattr(policy, holder).settings)
    for inner in ("_policy", "_binary", "_choice"):
        if hasattr(policy, inner):
            return _settings_of(getattr(policy, inner))
    return Settings(*policy._settings)


def _describe(policy: Any) -> tuple[Tree, Tree]:
    """The problem, and the table."""
    if isinstance(policy, WaldTest):
        return ratio_tests.describe_wald(policy), {"kind": _WALD, **ratio_tests.write_wald(policy)}
    kind = _kind_of(policy)
    if kind == "binary" and problems.needs_tabled_utility(policy.problem):
        policy.sample_size_distribution()  # deepens the table to all that the rule reaches
    table = {"kind": kind, **summary.write_value(policy), **KINDS[kind].write(policy)}
    if kind == "stopping":
        return stopping.describe_problem(policy), table
    if kind == "bayes-test":
        return problems.describe(policy.problem), table
    return problems.describe_problem(policy, table.get("depth", len(table.get("ends", ())))), table


def save(policy: Any, path: FilePath) -> None:
    as_path(path)
    problem, table = _describe(policy)
    settings = summary.write_settings(_settings_of(policy))
    header = {"written_by": meu.__version__, "problem": problem, "settings": settings}
    version = 2 if "final" in table else problems.format_version(problem)
    container.write(path, header | {"policy": table}, version)


def _restore(saved: Fields) -> Any:
    asked, table = saved.part("problem"), saved.part("policy")
    settings, name = summary.read_settings(saved.part("settings")), table.text("kind")
    if name == _WALD:
        return ratio_tests.read_wald(table, asked, settings)
    require(name in KINDS, f"{brief(name)} is not a kind of table that this release knows")
    is_stopping = asked.text("kind") in ("stopping-problem", "chain")
    problem = stopping.build_problem(asked) if is_stopping else problems.build(asked.tree)
    require(problem.family in KINDS[name].families, f"its problem has no {name} table")
    return KINDS[name].read(table, problem, settings)


def load(path: FilePath) -> Any:
    failed = f"cannot load {os.fspath(as_path(path))!r}"
    try:
        with np.errstate(all="ignore"):
            return _restore(Fields(container.read(path)))
    except meu.ProblemTooLarge as error:
        raise meu.ProblemTooLarge(f"{failed}: {error}") from None
    except ValueError as error:
        raise ValueError(f"{failed}: {error}") from None
    except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"{failed}: its header is not that of a policy ({error})") from error
