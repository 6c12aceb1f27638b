"""The proof by ceilings: backward induction from ever deeper cuts.

It holds if the intuitive rule ends, and nowhere on its way does another action gain on its own.
"""

import math
from typing import NamedTuple

import numpy as np

from meu import _core
from meu._support.arrays import Flags, Floats
from meu._support.limits import ProblemTooLarge
from meu.problems.stages import Stage


class Level(NamedTuple):
    advantages: Floats
    ceilings: Floats
    tie: Floats
    floors: Floats  # what stopping adds to itself: 0, or minus infinity where it is not allowed
    on_path: Flags  # the states that the intuitive rule reaches
    taken: Flags  # the draws that it makes from them
    wanted: Flags  # the draws that may be of use
    moves: list[_core.Moves]  # none at the cut


class Induced(NamedTuple):
    """Values are gains over stopping at the start."""

    depth: int
    lower: float
    upper: float
    myopic: float | None  # if the rule has ended
    holds: bool
    is_whole: bool  # whether the process ends there


def _level(stage: Stage, on_path: Flags) -> Level:
    taken = stage.drawing(stage.arms) & on_path[:, None]
    is_open = (stage.ceilings > stage.tie[:, None]) | ~stage.may_stop[:, None]
    wanted, floors = stage.possible & is_open | taken, np.where(stage.may_stop, 0.0, -np.inf)
    return Level(stage.advantages, stage.ceilings, stage.tie, floors, on_path, taken, wanted, [])


def _induce(levels: list[Level], discount: float) -> tuple[Floats, bool]:
    """States x (lower bound, upper bound, the intuitive rule's), at the start; and the proof."""
    later, holds = np.zeros((0, 3)), not levels[-1].taken.any()
    for level in reversed(levels):
        adds = np.full((*level.ceilings.shape, 3), -np.inf)
        adds[..., 1] = level.ceilings
        for arm, moves in enumerate(level.moves):
            means = _core.expect(moves.starts, moves.targets, moves.chances, later)
            at = level.wanted[:, arm]
            adds[at, arm] = level.advantages[at, arm, None] + discount * means[at]
        later = np.maximum(adds.max(axis=1, initial=-np.inf), level.floors[:, None])
        own = level.floors.copy()
        if level.moves:
            own[level.taken.any(axis=1)] = adds[level.taken, 2]
        is_tied = later[:, 1] <= own + level.tie
        later[is_tied], later[:, 2] = own[is_tied, None], own
        holds = holds and bool(is_tied[level.on_path].all())
    return later, holds


def search(first: Stage, least: int, most_work: float, max_memory: float) -> Induced:
    """It goes as deep as `least` unless a proof comes sooner, and then so many steps further."""
    stage, levels = first, [_level(first, first.reached)]
    next_try, work, memory = 0, 0.0, 0.0
    while True:
        level, later = levels[-1], None
        work, memory = work + stage.work * (stage.n >= least), memory + stage.memory
        if level.wanted.any() and work <= most_work and memory + stage.memory <= max_memory:
            try:
                moves, ahead = stage.step(level.wanted, pools=True)
                taken = np.ascontiguousarray(level.taken.T, np.float64)
                flows = [own.advance(taken[arm])[1] for arm, own in enumerate(moves)]
                later = _level(ahead, np.sum(flows, axis=0) > 0)
            except (ArithmeticError, LookupError, ValueError) as error:
                # Nobody asked for the later stages, so functions that give out only end the search.
                if stage.n + 1 < least and not isinstance(error, ProblemTooLarge):
                    raise
        has_ended = not level.taken.any()
        if later is None or (has_ended and stage.n >= next_try):
            next_try, (values, holds) = 2 * stage.n + 1, _induce(levels, stage.discount)
            if holds or later is None:
                lower, upper, own = values[first.reached][0].tolist()
                is_whole = not (level.ceilings[stage.reached] > -math.inf).any()
                return Induced(stage.n, lower, upper, own if has_ended else None, holds, is_whole)
        level.moves.extend(moves)
        levels.append(later)
        stage = ahead
