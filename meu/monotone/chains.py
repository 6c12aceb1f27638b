"""The proof for a chain whose rewards are the same at every stage."""

from typing import Any

import numpy as np

from meu._support.arrays import Flags
from meu.graphs.base import pack, unpack
from meu.graphs.chain import ChainGraph
from meu.monotone.findings import Values, Verdict
from meu.problems.stages import Stage
from meu.processes.process import NO_ARM

_PROOF_WORK = 1e9
_AGREEMENT = 1e-5  # the share of the rewards' spread to which a slow chain's values are known


def _closure(matrix: Any, starts: Flags, through: Flags) -> Flags:
    """The states that can be reached by drawing only at some."""
    from scipy import sparse
    from scipy.sparse import csgraph

    paths = sparse.diags(through.astype(np.float64)) @ matrix
    paths.eliminate_zeros()
    steps = csgraph.dijkstra(paths, indices=np.flatnonzero(starts), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(steps))


def judge(stage: Stage, graph: ChainGraph, values: Values) -> Verdict:
    while stage.n < graph.min_samples:
        stage = stage.step(stage.possible)[1]
    moves, matrix, everywhere = graph.step, graph.matrix(), np.ones(graph.size, bool)
    rewards, draws = graph.rewards(stage.n), stage.arms != NO_ARM
    visited = _closure(matrix, stage.reached, draws)
    if draws.all() or not _closure(matrix.T, ~draws, everywhere)[visited].all():
        return Verdict(
            None, "Not proved either way: the intuitive rule may never stop, so no theorem applies."
        )
    exits = visited & ~draws
    beyond = _closure(matrix, exits, everywhere)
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
        upper, sweeps, row = graph.ceilings(stage.n), 16, pack(everywhere)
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
    return values.doubt("the bounds do not show that stopping is optimal wherever it stops")
