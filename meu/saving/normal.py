"""The tables of policies for normal beliefs."""

from typing import Any

import numpy as np

from meu.designs.normal_choice import against_sure
from meu.policies.normal.base import NormalPolicy
from meu.policies.normal.estimate import EstimatePolicy
from meu.policies.normal.pair import NormalPairPolicy
from meu.policies.normal.pair_tables import PairTables, Table
from meu.policies.normal.payoff import PayoffPolicy
from meu.policies.normal.single import SingleNormalPolicy
from meu.policies.normal.strips import Strips
from meu.saving.container import Tree
from meu.saving.fields import Fields, joined, lengths, require
from meu.saving.summary import require_within, unsolved
from meu.settings import Settings

_FINITE = 1e300


def write_estimate(policy: EstimatePolicy) -> Tree:
    return {"depth": policy._size}


def read_estimate(saved: Fields, problem: Any, settings: Settings) -> EstimatePolicy:
    policy, size = unsolved(EstimatePolicy, saved, problem, settings), saved.count("depth")
    NormalPolicy.__init__(policy, problem, settings)
    require_within(policy.horizon, size)
    policy._set(_size=size, expected_samples=float(size))
    return policy


def write_payoff(policy: PayoffPolicy) -> Tree:
    covered = {"sizes": lengths(policy._covered), "strips": joined(policy._covered)}
    return {"depth": len(policy._bounds), "half_widths": policy._bounds, "covered": covered}


def read_payoff(saved: Fields, problem: Any, settings: Settings) -> PayoffPolicy:
    policy = unsolved(PayoffPolicy, saved, problem, settings)
    NormalPolicy.__init__(policy, problem, settings)
    # In the prior's sds: beyond 40 of them, nothing that a double can hold is left to learn.
    bounds = saved.array("half_widths", "float64", saved.count("depth"), low=0, high=100)
    require_within(policy.horizon, len(bounds))
    strips = Strips(problem.model, policy._schedule, settings)
    policy._set(_strips=strips, _bounds=bounds, _later_bounds={}, _sweeps={})
    if saved.has("covered"):
        policy._set(_covered=tuple(_strips(saved.part("covered"), None)))
    return policy


def write_single(policy: SingleNormalPolicy) -> Tree:
    return write_payoff(policy._policy)


def read_single(saved: Fields, problem: Any, settings: Settings) -> SingleNormalPolicy:
    policy = unsolved(SingleNormalPolicy, saved, problem, settings)
    (place,) = problem.model.beliefs
    policy._set(
        actions=(*(f"choose {x}" for x in problem.labels), f"draw {problem.labels[place]}"),
        _policy=read_payoff(saved, against_sure(problem), settings),
        _place=place,
        _sure=problem.model.sure,
    )
    return policy


def _rows(rows: Any, width: int, dtype: str = "int64") -> Any:
    return np.array(list(rows), dtype).reshape(-1, width)


def _write_strips(table: Table) -> Tree:
    table = dict(table)
    strips = list(table.values())
    return {"states": _rows(table, 3), "sizes": lengths(strips), "strips": joined(strips)}


def write_pair(policy: NormalPairPolicy) -> Tree:
    tables = policy._tables
    solved = sorted(tables._solved)  # first, since another thread may be solving further states
    rules = dict(tables._rules)
    pieces = _rows((piece for rule in rules.values() for piece in rule), 3, "float64")
    return {
        "solved": _rows(solved, 2),
        "states": _rows(rules, 3),
        "sizes": lengths(list(rules.values())),
        "gaps": pieces[:, :2],
        "options": pieces[:, 2].astype(np.uint8),
        "levels": [_write_strips(level) for level in tables._levels],
    }


def _read_states(saved: Fields) -> list[Any]:
    states = saved.array("states", "int64", None, 3, low=0)
    require((states[:, 2] <= 1).all(), "the option last drawn must be 0 or 1")
    return list(map(tuple, states.tolist()))


def _strips(saved: Fields, count: int | None) -> list[Any]:
    whole = saved.array("strips", "float64", None, low=-_FINITE, high=_FINITE)
    strips = saved.pieces("sizes", whole, count)
    for strip in strips:
        is_sound = len(strip) % 2 == 0 and (np.diff(strip[: len(strip) // 2]) >= 0).all()
        require(is_sound, "a strip must be rising nodes, and then a mass for each")
    return strips


def _read_strips(saved: Fields) -> Table:
    states = _read_states(saved)
    return dict(zip(states, _strips(saved, len(states)), strict=True))


def read_pair(saved: Fields, problem: Any, settings: Settings) -> NormalPairPolicy:
    policy, levels = unsolved(NormalPairPolicy, saved, problem, settings), saved.items("levels")
    # A look-ahead that reaches the end has the optimal rule's one level.
    tables = PairTables(problem, settings._replace(lookahead=None))
    ahead = settings.lookahead
    tables.ahead = ahead if ahead and ahead < min(sum(tables.ends), tables.cap) else None
    require(len(levels) == (tables.ahead or 2) - 1, "levels must match the look-ahead")
    tables._levels = [_read_strips(Fields(level)) for level in levels]
    gaps = saved.array("gaps", "float64", None, 2, low=0, high=100 * _spread(tables))
    options = saved.array("options", "uint8", len(gaps), high=1)
    require((gaps[:, 0] <= gaps[:, 1]).all(), "gaps must be ranges")
    pieces = tuple(zip(*gaps.T.tolist(), options.tolist(), strict=True))
    states = _read_states(saved)
    tables._rules = dict(zip(states, saved.pieces("sizes", pieces, len(states)), strict=True))
    tables._solved = set(map(tuple, saved.array("solved", "int64", None, 2, low=0).tolist()))
    actions = tuple(f"{verb} {x}" for verb in ("choose", "draw") for x in problem.labels)
    policy._set(actions=actions, _tables=tables, _settings=settings)
    return policy


def _spread(tables: PairTables) -> float:
    return float(sum(belief.sd for belief in tables.beliefs))
