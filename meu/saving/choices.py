"""The tables of policies for a choice among options with two payoffs."""

from typing import Any, TypeVar

import numpy as np

from meu import Problem, TakeOrLeave, _core
from meu.policies.choice.base import ChoicePolicy
from meu.policies.choice.myopic import MyopicChoicePolicy
from meu.policies.choice.single import SingleChoicePolicy, SureChoicePolicy
from meu.policies.choice.sweeps import Sweeper
from meu.policies.choice.wide import WideChoicePolicy
from meu.policies.cover import Covered
from meu.policies.pair import tables as pair_tables
from meu.policies.pair.policy import PairPolicy
from meu.policies.urns.tables import keys
from meu.saving import one_option
from meu.saving.container import Tree
from meu.saving.fields import Fields, require
from meu.saving.summary import read_outcomes, require_within, unsolved, write_outcomes
from meu.settings import Settings

C = TypeVar("C", bound=ChoicePolicy)

_PAIR_ARRAYS = {
    "first_group": "int64",
    "starts": "uint32",
    "lows": "uint16",
    "codes": "uint8",
    "values": "float64",
}


def _begin(make: type[C], saved: Fields, problem: Any, settings: Settings) -> C:
    policy = unsolved(make, saved, problem, settings)
    ChoicePolicy.__init__(policy, problem, settings)
    return policy


def _write_covered(covered: Covered | None) -> Tree:
    if covered is None:
        return {}
    return {"covered": {"states": covered.counts[:, 1:], "advantages": covered.advantages}}


def _read_covered(policy: ChoicePolicy, saved: Fields) -> None:
    if not saved.has("covered"):
        return
    arms, found = len(policy._model.arms), saved.part("covered")
    states = found.array("states", "int64", None, 2 * arms, low=0, high=2**31)
    covered = Covered.of([states], found.array("advantages", "float64", len(states), arms))
    order, draws = keys(covered.counts), covered.counts[:, 0]
    is_sound = len(draws) and not draws[0] and (np.diff(draws) <= 1).all()
    require(is_sound and (order[:-1] < order[1:]).all(), "covered states must be in order")
    require_within(policy.horizon, int(draws[-1]) + 1)
    policy._set(_covered=covered)


def write_sure(policy: SureChoicePolicy) -> Tree:
    return {}


def read_sure(saved: Fields, problem: Any, settings: Settings) -> SureChoicePolicy:
    return _begin(SureChoicePolicy, saved, problem, settings)


def write_single(policy: SingleChoicePolicy) -> Tree:
    return one_option.write_binary(policy._policy)


def read_single(saved: Fields, problem: Any, settings: Settings) -> SingleChoicePolicy:
    policy = _begin(SingleChoicePolicy, saved, problem, settings)
    (arm,) = problem.model.arms
    option = problem.valued[arm.option]
    outside = max(problem.valued[place].success for place in problem.model.sure)
    utility = TakeOrLeave(option.success, option.failure, outside)
    posed = Problem(arm.belief, utility, problem.schedule)
    policy._set(_policy=one_option.read_binary(saved, posed, settings))
    return policy


def write_look_ahead(policy: MyopicChoicePolicy) -> Tree:
    return {"outcomes": write_outcomes(policy.outcomes())} | _write_covered(policy._covered)


def read_look_ahead(saved: Fields, problem: Any, settings: Settings) -> MyopicChoicePolicy:
    policy = _begin(MyopicChoicePolicy, saved, problem, settings)
    outcomes = read_outcomes(saved.part("outcomes"), problem)
    policy._set(batch=settings.batch, _settings=settings, _prior_outcomes=outcomes)
    _read_covered(policy, saved)
    fits = policy.lookahead is not None and policy._fits(policy._depth(0))
    require(fits, "its look-ahead is missing, or too long for this machine")
    return policy


def write_pair(policy: PairPolicy) -> Tree:
    table = policy._table
    symmetric, lasts, kept_levels, edges, *arrays = table.decisions.parts
    return {
        "symmetric": bool(symmetric),
        "lasts": lasts,
        "kept_levels": kept_levels,
        "edges": edges.reshape(-1, 2),
        **{name: array.reshape(-1) for name, array in zip(_PAIR_ARRAYS, arrays, strict=True)},
        "exact": bool(table.exact),
        "trusted_levels": table.trusted_levels,
        "first_draws": table.first_draws,
        "effort": table.effort,
        "opening": policy._opening,
    }


def read_pair(saved: Fields, problem: Any, settings: Settings) -> PairPolicy:
    policy = _begin(PairPolicy, saved, problem, settings)
    tabulator = pair_tables.Tabulator(
        problem.model,
        policy._schedule,
        problem.switch_cost,
        settings._replace(horizon=policy.horizon),
    )
    root, lasts = np.zeros((2, 2), np.int64), 2 if problem.switch_cost else 1
    symmetric, exact = saved.flag("symmetric"), saved.flag("exact")
    require(not symmetric or tabulator._alike(root), "the table is for two like options")
    decisions = _core.PairTable(
        symmetric,
        saved.count("lasts", lasts, lasts),
        saved.count("kept_levels"),
        saved.array("edges", "int64", None, 2),
        *(saved.array(name, dtype, None) for name, dtype in _PAIR_ARRAYS.items()),
    )
    require_within(policy.horizon, decisions.depth)
    require(exact == (decisions.depth == policy.horizon), "exact must match the table's depth")
    table = pair_tables.Table(
        root,
        decisions,
        exact,
        saved.count("trusted_levels", 0, decisions.depth + 1),
        saved.array("first_draws", "float64", 2, 2, 2),
        saved.count("effort", 0, 100),
    )
    opening = saved.count("opening", -1, 1 if decisions.depth else -1)
    policy._set(_tabulator=tabulator, _table=table, _branches={}, _opening=opening)
    return policy


def write_wide(policy: WideChoicePolicy) -> Tree:
    if policy.horizon == 0:
        return {}
    table = {"depth": policy._table.depth, "words": policy._table.words}
    return table | {"opening": policy._opening} | _write_covered(policy._covered)


def read_wide(saved: Fields, problem: Any, settings: Settings) -> WideChoicePolicy:
    policy, arms = _begin(WideChoicePolicy, saved, problem, settings), len(problem.model.arms)
    sweeper = Sweeper(problem, policy._schedule, settings._replace(horizon=policy.horizon))
    policy._set(_sweeper=sweeper, _answers={})
    if policy.horizon != 0:
        words = saved.array("words", "uint64", None)
        depth = saved.count("depth", 1, 64 * len(words))
        require_within(policy.horizon, depth)
        table = _core.ChoiceTable(arms, depth, problem.switch_cost > 0, words)
        require(table.word_count == len(words), "words must match the table's depth")
        policy._set(_table=table, _opening=saved.array("opening", "float64", 1, arms))
        _read_covered(policy, saved)
    return policy
