"""Forward passes over a one-option lattice."""

import math
from typing import NamedTuple

import numpy as np

from meu._support import limits
from meu._support.arrays import Flags, Floats
from meu.monotone.findings import Witness
from meu.monotone.lattices import Lattice, as_tuples, expand
from meu.monotone.rival import Rival

STAGE_WORK = 1e5  # what a stage takes however few its states
_FORESEE_AFTER = 1e8  # steps; most problems that have a witness show it sooner


class Course(NamedTuple):
    """Where a rule has got to by the horizon."""

    tail: Floats
    value: float  # with a stop forced there
    headroom: float  # the most that going on can add


def _require(lattice: Lattice, job: str, width: float, work: float) -> None:
    memory = lattice.memory(width)
    if not limits.fits(memory, work, lattice.max_memory):
        raise limits.too_large(job, memory, work, lattice.max_memory, "lower the horizon")


def find_witness(lattice: Lattice, depth: int) -> Witness | None:
    """The first exit from the sets A_0 to A_depth, among all states that can be reached."""
    job = f"checking the sets up to n={depth:,}"
    states, work = lattice.root, 0.0
    outlook = lattice.outlook(0, states)
    for n in range(depth):
        _require(lattice, job, len(states), work)
        moves, children = expand(states, outlook.chances)
        later = lattice.outlook(n + 1, children)
        leaving = np.repeat(~outlook.draws, np.diff(moves.starts)) & later.draws[moves.targets]
        if leaving.any():
            move = int(leaving.argmax())
            parent = np.searchsorted(moves.starts, move, side="right") - 1
            pair = lattice.shown(np.array([states[parent], children[moves.targets[move]]]))
            chances = lattice.shown_chances(n, pair[:1])[0]
            state, child = as_tuples(pair)
            return Witness(n, state, child, float(chances @ (pair[1] - pair[0])))
        work += STAGE_WORK + lattice.state_work * len(children)
        if work > _FORESEE_AFTER:
            # Stage n is taken to hold states in proportion to C(n + power, power).
            power = min(max((n + 1) * (len(children) / len(states) - 1), 0), lattice.outcomes - 1)
            growth = _log_width(depth, power) - _log_width(n + 1, power)
            width = len(children) * math.exp(min(growth, 600))
            _require(lattice, job, width, lattice.state_work * width * (depth / (power + 1) + 1))
        states, outlook = children, later
    return None


def _log_width(n: int, power: float) -> float:
    return math.lgamma(n + power + 1) - math.lgamma(n + 1)


def follow(lattice: Lattice, horizon: int, rival: Rival | None = None) -> Course:
    """The intuitive rule's course and E[Y+; s > n], or a rival's and E[Y-; t > n].

    A rival may tell apart outcomes that the lattice pools, so it moves on the user's counts.
    """
    states = lattice.root if rival is None else lattice.shown(lattice.root)
    masses, tail = np.ones(1), np.zeros(horizon + 1)
    totals = lattice.schedule.totals(horizon)
    value = work = 0.0
    for n in range(horizon + 1):
        work += STAGE_WORK + lattice.state_work * len(states)
        _require(lattice, f"following the rule to n={n:,}", len(states), work)
        pooled = states if rival is None else lattice.pooled(states)
        rewards = lattice.stop_values(pooled) - totals[n]
        draws: Flags
        if rival is None or n == lattice.cap:
            outlook = lattice.outlook(n, pooled)
            chances, draws = outlook.chances, outlook.draws
        else:
            chances = lattice.shown_chances(n, states)
            draws = ~rival.stops(n, as_tuples(states), horizon - n)
        draws &= masses > 0
        tail[n] = masses[draws] @ (rewards if rival is None else -rewards)[draws].clip(0)
        if n == horizon or not draws.any():
            break
        value += masses[~draws] @ rewards[~draws]
        moves, states = expand(states[draws], chances[draws])
        masses = moves.advance(masses[draws])[1]
    headroom = masses[draws] @ lattice.headroom(n, pooled[draws]) if draws.any() else 0.0
    return Course(tail, float(value + masses @ rewards), float(headroom))
