"""The check of a belief, a utility and a cost.

Where one more draw pays, drawing is optimal. So the intuitive rule is optimal if it ends, and
stopping is optimal at each state where it stops.
"""

import math

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import EPSILON, Flags, Floats
from meu.graphs.base import pack
from meu.monotone import closed_beliefs, walks
from meu.monotone.findings import Findings, Values, Verdict, solved_bounds
from meu.monotone.lattices import BinaryLattice, CountLattice, Lattice, expand
from meu.monotone.rival import Rival
from meu.policies.binary.tables import Tabulator
from meu.problems import Problem
from meu.settings import Settings
from meu.solvers.sequential import MyopicSolver, SequentialSolver

_PROOF_WORK = 1e9  # the steps that a search for a proof may take


def check_binary(
    problem: Problem, horizon: int, rival: Rival | None, max_memory: float
) -> Findings:
    lattice = BinaryLattice(problem, max_memory)
    last_draw = math.inf
    cap = None if lattice.cap == math.inf else int(lattice.cap)
    if lattice.model.closed_form and (cap is not None or lattice.least_cost(min(horizon, 200)) > 0):
        last_draw = lattice.model.last_useful_draw(problem.schedule, cap)
    return _check(lattice, horizon, rival, last_draw)


def check_counts(
    problem: Problem, horizon: int, rival: Rival | None, max_memory: float
) -> Findings:
    return _check(CountLattice(problem, max_memory), horizon, rival, math.inf)


def _check(lattice: Lattice, horizon: int, rival: Rival | None, last_draw: float) -> Findings:
    """From `last_draw` on, every state is proved to be in the sets."""
    problem, memory = lattice.problem, lattice.max_memory
    horizon = int(min(horizon, lattice.cap))
    size = 40.0 * horizon, walks.STAGE_WORK * horizon
    if not limits.fits(*size, memory):
        raise limits.too_large(f"checking {horizon:,} stages", *size, memory, "lower the horizon")
    witness = walks.find_witness(lattice, int(min(horizon, last_draw)))
    course = walks.follow(lattice, horizon)
    rival_tail = None if rival is None else walks.follow(lattice, horizon, rival).tail
    bounded = solved_bounds(SequentialSolver(horizon, max_memory=memory), problem)

    beliefs = closed_beliefs.closed_beliefs(lattice) if lattice.cap == math.inf else None
    now, cost = lattice.model.value_now, problem.schedule.constant
    proof = None
    if beliefs is not None and cost is not None:
        earned, best, is_proved = closed_beliefs.net_gains(beliefs, cost)
        myopic, optimal = (now + earned,) * 2, (now + best,) * 2
    else:
        is_proved = (
            beliefs is not None
            and lattice.knows_costs
            and witness is None
            and closed_beliefs.stay_nested(beliefs, lattice.least_cost(horizon))
        )
        myopic = solved_bounds(MyopicSolver(max_memory=memory), problem) or (
            course.value,
            course.value + course.headroom,
        )
        optimal = solved_bounds(SequentialSolver(max_memory=memory), problem) or (
            max(myopic[0], bounded[0] if bounded else now),
            now + float(lattice.headroom(0, lattice.root)[0]),
        )
    if beliefs is not None and is_proved:
        proof = (
            f"the beliefs form a closed set of {len(beliefs):,} with bounded utility, and stopping "
            "is optimal at each one where the intuitive rule stops"
        )
    rounding = 16 * float(lattice.model.rounding(horizon)) + 1e-12 * abs(optimal[0] - now)
    values = Values(myopic, optimal, rounding + 64 * EPSILON * max(abs(now), abs(optimal[0])))
    verdict = _judge(lattice, values, proof, last_draw)
    return Findings(
        horizon,
        witness,
        lattice,
        verdict,
        values,
        course.value,
        None if bounded is None else bounded[0],
        course.tail,
        rival_tail,
        # A positive cost in the end outweighs any utility.
        bool(verdict.is_optimal) or lattice.least_cost(horizon) > 0,
        lattice.model.approximation,
    )


def _judge(lattice: Lattice, values: Values, proof: str | None, last_draw: float) -> Verdict:
    if lattice.model.approximation is not None:
        return Verdict(
            None,
            "Not proved either way: the values are approximate. By them the optimum is "
            f"{max(values.optimal[0] - values.myopic[0], 0):.3g} above the intuitive rule.",
        )
    if refutation := values.refutation():
        return refutation
    if proof is None and last_draw < math.inf:
        proof = _proof_by_last_draw(lattice)
    if proof := proof or _proof_by_headroom(lattice):
        return Verdict(True, f"Proved: {proof}.")
    gap = max(values.optimal[1] - values.myopic[0], values.rounding)
    closeness = f" No rule gains more than {gap:.2g} on it." if gap < math.inf else ""
    return Verdict(
        None,
        "Not proved either way: no rule was found that beats the intuitive one beyond rounding, "
        f"and no proof covers every stage.{closeness}",
    )


def _proof_by_last_draw(lattice: Lattice) -> str | None:
    """The problem is finite, so both rules are known in full."""
    assert isinstance(lattice, BinaryLattice)
    exits = []
    try:
        for lookahead in (1, None):
            settings = Settings(None, 1e-9, lattice.max_memory, lookahead)
            tabulator = Tabulator(lattice.model, lattice.schedule, settings)
            rule = tabulator.solve().boundaries
            exits.append(rule.exits(rule.rows, int(lattice.max_memory))[:, :2])
    except (limits.ProblemTooLarge, MemoryError):
        return None
    if not np.array_equal(exits[0], exits[1]):
        return None
    return (
        f"no draw can pay from n={int(tabulator.last_draw):,} on, and up to that provable horizon "
        "the intuitive rule stops exactly where the optimal rule does"
    )


def _proof_by_headroom(lattice: Lattice) -> str | None:
    """Bound what drawing on can add, by induction from ever deeper cuts."""
    stages: list[tuple[_core.Moves, Flags, Floats, float, Flags]] = []
    states, reached = lattice.root, np.ones(1, bool)
    n, next_try, work, memory = 0, 0, 0.0, 0.0
    while True:
        headroom, outlook = lattice.headroom(n, states), lattice.outlook(n, states)
        is_open = (headroom > 0) | (reached & outlook.draws)
        exits = reached & ~outlook.draws
        work += 2 * walks.STAGE_WORK + 2 * lattice.state_work * len(states)
        memory += 32.0 * states.size
        is_last = not is_open.any() or work > _PROOF_WORK
        is_last |= memory + lattice.memory(len(states)) > lattice.max_memory
        if (is_last or n >= next_try) and (exits == reached).all():
            next_try, bound = 2 * n + 1, headroom
            holds = not bound[exits].any()
            for moves, opened, advantages, tie, earlier_exits in reversed(stages):
                if not holds:
                    break
                drawing = pack(np.ones(len(advantages), bool))
                added = advantages + moves.follow(bound, advantages, drawing)
                bound = np.zeros(len(opened))
                bound[opened] = np.where(added > tie, added, 0.0)
                holds = not bound[earlier_exits].any()
            if holds:
                why = "the costs end" if n == lattice.cap else "perfect information bounds the rest"
                return (
                    "the intuitive rule ends, and wherever it stops no rule gains by drawing on "
                    f"(by induction from n={n:,}, where {why})"
                )
        if is_last:
            return None
        moves, states = expand(states[is_open], outlook.chances[is_open])
        stages.append((moves, is_open, outlook.advantages[is_open], outlook.tie, exits))
        reached = moves.advance((reached & outlook.draws)[is_open].astype(np.float64))[1] > 0
        n += 1
