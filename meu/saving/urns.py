"""The tables of policies for a choice among options with several, or unknown, payoffs."""

from typing import Any

import numpy as np

from meu import Choice, MeanPayoff, Option, Problem
from meu.policies.urns.policy import UrnChoicePolicy
from meu.policies.urns.rule import UrnRule
from meu.policies.urns.single import SingleUrnRule
from meu.policies.urns.tables import Row, keys
from meu.policies.urns.unseen import UnseenPolicy
from meu.saving import one_option
from meu.saving.container import Tree
from meu.saving.fields import Fields, joined, lengths, require
from meu.saving.summary import read_outcomes, require_within, unsolved, write_outcomes
from meu.settings import Settings


def write_urns(policy: UrnChoicePolicy) -> Tree:
    rule, model = policy._rule, policy._model
    if isinstance(rule, SingleUrnRule):
        return one_option.write_counts(rule._policy)
    covered = {"covered": _write_rows(rule._covered, model)}
    if policy.lookahead is not None:
        outcomes = write_outcomes(policy.outcomes())
        return {"standard_error": policy.standard_error, "outcomes": outcomes} | covered
    return _write_rows(rule._rows, model) | covered


def _write_rows(rows: list[Row], model: Any) -> Tree:
    states = [row.states for row in rows]
    advantages = [row.advantages.swapaxes(0, 1) for row in rows]
    return {
        "sizes": lengths(states),
        "states": joined(states, "int64", model.width),
        "advantages": joined(advantages, "float64", 2, len(model.arms)),
    }


def read_urns(saved: Fields, problem: Any, settings: Settings) -> UrnChoicePolicy:
    policy, model = unsolved(UrnChoicePolicy, saved, problem, settings), problem.model
    is_single = len(model.arms) == 1 and not model.has_unseen
    make = SingleUrnRule if is_single else UrnRule
    rule = make(model, problem.schedule, problem.switch_cost, settings)
    actions = (
        *(f"choose {label}" for label in problem.labels),
        *(f"draw {problem.labels[urn.option]}" for urn in model.arms),
    )
    error = saved.number("standard_error", 0) if saved.has("standard_error") else None
    policy._set(actions=actions, standard_error=error, _model=model, _rule=rule)
    if isinstance(rule, SingleUrnRule):
        _, sure, risk = model.given
        utility = MeanPayoff(max(sure.values()), risk)
        posed = Problem(model.arms[0].belief, utility, rule.inducer.schedule)
        rule._policy = one_option.read_counts(saved, posed, settings)
    elif settings.lookahead is not None:
        policy._set(_prior_outcomes=read_outcomes(saved.part("outcomes"), problem))
    else:
        require(not model.has_unseen, "with unseen payoffs, a rule must have a look-ahead")
        rule._rows = _read_rows(saved, model)
        require_within(policy.horizon, len(rule._rows))
    if saved.has("covered"):
        rule._covered = _read_rows(saved.part("covered"), model)
    return policy


def _read_rows(saved: Fields, model: Any) -> list[Row]:
    states = saved.array("states", "int64", None, model.width, low=0, high=2**31)
    bounds = saved.array("advantages", "float64", len(states), 2, len(model.arms))
    parts = zip(saved.pieces("sizes", states), saved.pieces("sizes", bounds), strict=True)
    rows = [Row(held, np.ascontiguousarray(found.swapaxes(0, 1))) for held, found in parts]
    require(not rows or len(rows[0].states), "the table must hold the first state")
    for n, row in enumerate(rows):
        order = keys(row.states)
        is_sound = (row.states.sum(axis=1) == n).all() and (order[:-1] < order[1:]).all()
        require(is_sound, f"row {n} must hold states of {n} draws, in order")
    return rows


def write_unseen(policy: UnseenPolicy) -> Tree:
    return write_urns(policy._choice)


def read_unseen(saved: Fields, problem: Any, settings: Settings) -> UnseenPolicy:
    policy, model = unsolved(UnseenPolicy, saved, problem, settings), problem.model
    options = Option.sure(model.outside, name="leave"), Option(model.belief, name="take")
    choice = read_urns(saved, Choice(options, problem.schedule, risk=model.risk), settings)
    policy._set(standard_error=choice.standard_error, _belief=model.belief, _choice=choice)
    return policy
