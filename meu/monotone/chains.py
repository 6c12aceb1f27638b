"""The proof for a chain whose rewards are the same at every stage."""

from collections import deque

import numpy as np

from meu._support.arrays import Flags
from meu.graphs.base import pack, unpack
from meu.graphs.chain import ChainGraph
from meu.monotone.findings import Values, Verdict
from meu.monotone.stages import Stages
from meu.policies.stopping.tables import empty_row

_PROOF_WORK = 1e9
_AGREEMENT = 1e-5  # the share of the rewards' spread to which a slow chain's values are known


def _closure(graph: ChainGraph, starts: Flags, through: Flags) -> Flags:
    """The states that can be reached by drawing only at some."""
    from scipy import sparse
    from scipy.sparse import csgraph

    paths = sparse.diags(through.astype(np.float64)) @ graph.matrix()
    paths.eliminate_zeros()
    steps = csgraph.dijkstra(paths, indices=np.flatnonzero(starts), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(steps))


def judge(stages: Stages, graph: ChainGraph, values: Values) -> Verdict:
    from meu.policies.stopping.stationary import can_stop

    first, moves = graph.min_samples, graph.step
    rewards = graph.rewards(first)
    _, starts, _ = deque(stages.reach(first), maxlen=1).pop()
    draws = stages.draws(first, starts)
    visited = _closure(graph, starts, draws)
    if not can_stop(graph, pack(draws))[visited].all():
        return Verdict(
            None, "Not proved either way: the intuitive rule may never stop, so no theorem applies."
        )
    exits = visited & ~draws
    beyond = _closure(graph, exits, np.ones(graph.size, bool))
    # Gains small enough to pass for ties can add up over very many draws.
    gains = moves.follow(rewards, rewards, pack(beyond & ~draws & ~graph.is_terminal)) > rewards
    agree = values.optimal[1] - values.myopic[0] <= values.rounding + _AGREEMENT * np.ptp(rewards)
    if agree or not gains.any():
        if not draws[beyond].any():
            return Verdict(
                True,
                "Proved: the states are finite and the rewards bounded and the same at every "
                "stage, and where the intuitive rule stops, the chain stays in the sets for good.",
            )
        upper, sweeps, row = graph.ceilings(first), 16, empty_row(graph.size)
        while True:
            upper = moves.choose(moves.repeat(upper, rewards, sweeps), rewards, row)
            if not unpack(row, graph.size)[exits].any():
                return Verdict(
                    True,
                    "Proved: the states are finite, and an upper bound on their values shows that "
                    "stopping is optimal wherever the intuitive rule stops.",
                )
            sweeps *= 2
            if sweeps * (graph.size + len(moves.chances) + 500) > _PROOF_WORK:
                break
    return Verdict(
        None,
        "Not proved either way: no rule was found that beats the intuitive one beyond rounding, "
        "and the bounds do not show that stopping is optimal wherever it stops.",
    )
