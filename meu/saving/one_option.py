"""The tables of policies for one option whose draws are counted."""

import math
from typing import Any

import numpy as np

from meu import _core
from meu.designs.two_payoffs import as_beta
from meu.models.count_growth import Extent
from meu.policies.binary import tables as binary_tables
from meu.policies.binary.policy import BinaryPolicy
from meu.policies.counts import tables as count_tables
from meu.policies.counts.policy import CountPolicy
from meu.policies.counts.two_payoffs import TwoPayoffPolicy
from meu.policies.cover import covered_rows
from meu.saving.container import Tree
from meu.saving.fields import Fields, require
from meu.saving.summary import require_within, unsolved
from meu.saving.tabled import SpentTabulator, TabledPolicy, TabledUtility
from meu.settings import Settings


def write_binary(policy: BinaryPolicy) -> Tree:
    table = policy._table
    return {
        "ends": table.boundaries.ends,
        "edges": table.boundaries.edges,
        "lower_gain": table.lower,
        "upper_gain": table.upper,
        "trusted_rows": table.trusted_rows,
        "complete": table.complete,
        "advantages": table.advantages,
    }


def read_binary(saved: Fields, problem: Any, settings: Settings) -> BinaryPolicy:
    is_tabled = isinstance(problem.utility, TabledUtility)
    policy = unsolved(TabledPolicy if is_tabled else BinaryPolicy, saved, problem, settings)
    make = SpentTabulator if is_tabled else binary_tables.Tabulator
    runs = _core.Boundaries(saved.array("ends", "int64", None), saved.array("edges", "int32", None))
    require_within(policy.horizon, runs.rows)
    complete = saved.flag("complete")
    table = binary_tables.Table(
        runs,
        saved.array("advantages", "float64", None) if saved.has("advantages") else np.zeros(0),
        saved.number("lower_gain"),
        saved.number("upper_gain"),
        saved.count("trusted_rows", runs.rows if complete else 1, runs.rows),
        complete,
    )
    tabulator = make(problem.model, problem.schedule, settings)
    policy._set(_model=problem.model, _tabulator=tabulator, _table=table, _branches={})
    return policy


def write_counts(policy: CountPolicy) -> Tree:
    table = policy._table
    return {
        "ends": table.rule.ends,
        "runs": table.rule.runs.reshape(-1, 2),
        "outcomes": table.rule.outcomes,
        "lower_gain": table.value[0],
        "upper_gain": table.value[1],
        "advantages": table.advantages,
        "depth": table.depth,
        "negligible": table.negligible,
        "states": table.extent.states,
        "last_states": table.extent.last_states,
        "lost": table.extent.lost,
        "open_end": bool(table.extent.open_end),
    }


def read_counts(saved: Fields, problem: Any, settings: Settings) -> CountPolicy:
    policy, model = unsolved(CountPolicy, saved, problem, settings), problem.model
    ends, runs = saved.array("ends", "int64", None), saved.array("runs", "int64", None, 2, low=0)
    depth = saved.count("depth", max(len(ends) - 2, 0), _core.MAX_DEPTH)  # the rule may end sooner
    require_within(policy.horizon, depth)
    require(covered_rows(settings, policy.horizon) <= depth, "the table falls short of cover")
    outcomes = saved.count("outcomes", model.outcomes, model.outcomes)
    rule = _core.CountRule(outcomes, ends, runs.reshape(-1))
    for n in np.flatnonzero(np.diff(ends)).tolist():
        first, packed = runs[ends[n] - 1].tolist()
        fits = first + (packed >> 2) <= math.comb(n + outcomes - 1, n)
        require(fits, f"row {n} of the rule has more states than exist")
    table = count_tables.Table(
        model.root,
        rule,
        (saved.number("lower_gain"), saved.number("upper_gain")),
        saved.array("advantages", "float64", None, 2),
        depth,
        saved.number("negligible", 0, 1e308),
        Extent(
            saved.count("states"),
            saved.count("last_states"),
            saved.number("lost", 0),
            saved.flag("open_end"),
        ),
    )
    policy._set(
        _model=model,
        _tabulator=count_tables.Tabulator(model, problem.schedule, settings),
        _table=table,
        _branches=(),
        _advantages={},
        _survey=None,
        _can_survey=settings.lookahead is None,
    )
    return policy


def write_two_payoffs(policy: TwoPayoffPolicy) -> Tree:
    return write_binary(policy._binary)


def read_two_payoffs(saved: Fields, problem: Any, settings: Settings) -> TwoPayoffPolicy:
    policy = unsolved(TwoPayoffPolicy, saved, problem, settings)
    policy._set(_model=problem.model, _binary=read_binary(saved, as_beta(problem), settings))
    return policy
