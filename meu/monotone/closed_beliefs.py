"""Problems in which only finitely many beliefs can arise.

That is so when every outcome has the same chance in all the states that can show it. A draw then
leaves the belief as it is, or rules out some states for good.
"""

from typing import NamedTuple

import numpy as np

from meu._support.arrays import EPSILON, Floats
from meu._support.tolerances import COST_TIE
from meu.beliefs import Finite, Grid
from meu.processes.process import Process
from meu.processes.terms import PLAIN

_MOST_BELIEFS = 5000


class Node(NamedTuple):
    """A belief. `changes` has the chance of each other one that a draw can lead to."""

    gain: float
    tie: float
    changes: list[tuple[float, int]]


Beliefs = dict[int, Node]  # by the bits of the states still possible; a subset comes first


def _likelihood(belief: object) -> Floats | None:
    """Hidden states x outcomes, if they are finite."""
    if isinstance(belief, Grid):
        rates = belief.rates[belief.log_weights > -np.inf]
        return np.column_stack((rates, 1 - rates))
    return belief.likelihood[belief.allowed] if isinstance(belief, Finite) else None


def closed_beliefs(process: Process) -> Beliefs | None:
    """Every belief that can arise, the prior last; None if they are endless or very many."""
    if len(process.sources) != 1 or process.terms != PLAIN:
        return None
    if (likelihood := _likelihood(process.sources[0].belief)) is None:
        return None
    if ((likelihood > 0) & (likelihood < likelihood.max(axis=0) * (1 - 8 * EPSILON))).any():
        return None
    steps = np.eye(len(process.root))
    showing = [sum(1 << int(i) for i in np.flatnonzero(column)) for column in likelihood.T]
    waiting = {(1 << len(likelihood)) - 1: process.roots}
    nodes: Beliefs = {}
    while waiting:
        if len(nodes) > _MOST_BELIEFS:
            return None
        support, state = waiting.popitem()
        chances = process.outlook(state, 0, 1).chances
        changes = []
        for outcome, shown_by in enumerate(showing):
            rest = support & shown_by
            if rest not in (0, support):
                changes.append((float(chances[0, outcome]), rest))
                if rest not in nodes:
                    waiting.setdefault(rest, state + steps[outcome])
        gain = float(process.gains(state, 0, 1)[0]) if changes else 0.0
        tie = float(process.model.rounding(int(state.sum()))) + COST_TIE * abs(gain)
        nodes[support] = Node(gain, tie, changes)
    return dict(sorted(nodes.items()))


def stay_nested(beliefs: Beliefs, cost: float) -> bool:
    """Whether the sets are nested once draws cost this much, if the cost never falls."""
    return all(
        beliefs[later].gain <= max(node.gain, cost) + beliefs[later].tie
        for node in beliefs.values()
        for _, later in node.changes
    )


def net_gains(beliefs: Beliefs, cost: float) -> tuple[float, float, bool]:
    """What the intuitive and the optimal rule add to deciding now, and whether they are alike."""
    myopic: dict[int, float] = {}
    optimal: dict[int, float] = {}
    alike: dict[int, bool] = {}
    for support, (gain, tie, changes) in beliefs.items():
        advantage = gain - cost if abs(gain - cost) > tie else 0.0
        leaving = sum(chance for chance, _ in changes)
        best = advantage + sum(chance * optimal[later] for chance, later in changes)
        optimal[support] = best / leaving if best > tie or advantage > 0 else 0.0
        if advantage > 0:
            earned = advantage + sum(chance * myopic[later] for chance, later in changes)
            myopic[support] = earned / leaving
            alike[support] = all(alike[later] for _, later in changes)
        else:
            myopic[support], alike[support] = 0.0, not optimal[support]
    prior = max(beliefs)
    return myopic[prior], optimal[prior], alike[prior]
