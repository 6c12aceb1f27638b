"""The check of any problem whose states can be listed a stage at a time.

Where one more draw pays, drawing is optimal. So the intuitive rule is optimal if it ends, stopping
is optimal at each state where it stops, and no other option is better where it draws.
"""

import math

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import EPSILON
from meu.approximation import Approximation
from meu.engines.binary.tables import Tabulator
from meu.graphs.chain import ChainGraph
from meu.models.binary import BinaryModel
from meu.monotone import chains, closed_beliefs, induction, walks
from meu.monotone.findings import Bounds, Findings, Values, Verdict, solved
from meu.monotone.rival import Rival
from meu.problems import SamplingProblem
from meu.problems.stages import GraphStage, ProcessStage, Stage
from meu.processes.process import Process
from meu.processes.terms import PLAIN
from meu.settings import Settings
from meu.solvers.sequential import MyopicSolver, SequentialSolver

_PROOF_WORK = 1e9  # the steps that a search for a proof may take
_BOUND_WORK = 3e7  # and one that can only narrow the bounds


def findings(
    problem: SamplingProblem, first: Stage, horizon: int, rival: Rival | None, max_memory: float
) -> Findings:
    walks.require_stages(horizon, max_memory)
    process = first.process if isinstance(first, ProcessStage) else None
    depth = horizon if process is None else _last_draw(process, horizon)
    witness = walks.find_witness(first, depth, max_memory)
    course = walks.follow(first, horizon, max_memory)
    rival_tail = None if rival is None else walks.follow(first, horizon, max_memory, rival).tail
    bounded = solved(SequentialSolver(horizon, max_memory=max_memory), problem)

    # Where draws only inform, each that pays adds to what the rule earns, however long it goes on.
    is_sure = process is not None and all(source.is_exchangeable for source in process.sources)
    now = first.offset + float(first.stop[first.reached][0])
    lowest = course.value if is_sure or course.headroom is None else -math.inf
    myopic = lowest, course.value + (course.headroom or 0)
    most = now + float(first.ceilings[first.reached].max(initial=0)) if is_sure else math.inf
    optimal = max(course.value, -math.inf if bounded is None else bounded.bounds[0]), most
    rounding = 0.0 if process is None else 16 * float(process.model.rounding(horizon))
    rounding += 16 * _core.STOPPING_TIE * (course.size + abs(optimal[0] - first.offset))
    values = Values(myopic, optimal, rounding + 64 * EPSILON * abs(optimal[0]))

    approximation = None if process is None else process.model.approximation
    if first.method is not None:
        earned = MyopicSolver(horizon=horizon, max_memory=max_memory).solve(problem)
        course = course._replace(value=earned.value)
        approximation = Approximation(first.method, earned.bounds[1] - earned.bounds[0])
        least = (bounded or earned).bounds[0]
        values = Values((earned.bounds[0], most), (least, most), values.rounding)
    values, verdict = _judge(problem, first, horizon, witness is None, values, max_memory)
    vanishes = bool(verdict.is_optimal) or math.isfinite(values.myopic[0])
    if process is not None and is_sure and not verdict.is_optimal:
        # A positive cost in the end outweighs any utility.
        has_end = first.cap is not None or first.discount < 1
        vanishes = has_end or process.schedule.least_after(horizon) > 0
    return Findings(
        horizon,
        witness,
        walks.StageSets(first, max_memory),
        verdict,
        values,
        course.value,
        None if bounded is None else bounded.value,
        course.tail,
        rival_tail,
        vanishes,
        approximation,
    )


def _last_draw(process: Process, most: int) -> int:
    """From this stage on, every state is proved to be in the sets; or else `most`."""
    if process.terms.has_weights:
        return most
    useful, least = process.model.useful_draws, process.schedule.least_after
    return limits.largest(lambda n: useful(least(n - 1)) > n - 1, most)


def _solved(problem: SamplingProblem, first: Stage, values: Values, max_memory: float) -> Values:
    """With the solvers' bounds, where they give any that are as good as the stages."""
    myopic = solved(MyopicSolver(max_memory=max_memory), problem)
    if myopic is not None and not (myopic.standard_error and first.method is None):
        values = values._replace(myopic=myopic.bounds)
    # With several options, bounds that meet can take minutes, and a verdict seldom needs them.
    solver = SequentialSolver(max_memory=max_memory)
    if len(first.labels) == 1 and (best := solved(solver, problem)) is not None:
        return values._replace(optimal=best.bounds)
    return values._replace(optimal=_narrowed(values.optimal, values.myopic[0], math.inf))


def _judge(
    problem: SamplingProblem,
    first: Stage,
    horizon: int,
    is_nested: bool,
    values: Values,
    max_memory: float,
) -> tuple[Values, Verdict]:
    if isinstance(first, GraphStage):
        if isinstance(first.graph, ChainGraph) and first.graph.has_fixed_rewards:
            values = _solved(problem, first, values, max_memory)
            return values, values.refutation() or chains.judge(first, first.graph, values)
        # Nothing foretells what a solve with no cap would take.
        return _by_ceilings(first, first.cap or horizon + 1, values, max_memory)
    assert isinstance(first, ProcessStage)
    process = first.process
    beliefs = closed_beliefs.closed_beliefs(process) if first.cap is None else None
    if beliefs is not None and process.schedule.constant is not None:
        earned, best, is_proved = closed_beliefs.net_gains(beliefs, process.schedule.constant)
        now = process.model.value_now
        values = Values((now + earned,) * 2, (now + best,) * 2, values.rounding)
    else:
        values, cost = _solved(problem, first, values, max_memory), process.schedule
        is_proved = (
            beliefs is not None
            and is_nested
            and cost.never_falls
            and closed_beliefs.stay_nested(beliefs, cost.least_after(horizon))
        )
    if process.model.approximation is not None:
        return values, Verdict(
            None,
            "Not proved either way: the values are approximate. By them the optimum is "
            f"{max(values.optimal[0] - values.myopic[0], 0):.3g} above the intuitive rule.",
        )
    if first.method is not None:
        return values, values.refutation() or values.doubt("the values are approximate")
    if len(first.labels) == 1 and (refutation := values.refutation()):
        return values, refutation
    if beliefs is not None and is_proved:
        return values, Verdict(
            True,
            f"Proved: the beliefs form a closed set of {len(beliefs):,} with bounded utility, and "
            "stopping is optimal at each one where the intuitive rule stops.",
        )
    if verdict := _by_last_draw(first, max_memory):
        return values, verdict
    return _by_ceilings(first, 0, values, max_memory)


def _by_last_draw(first: ProcessStage, max_memory: float) -> Verdict | None:
    """The problem is finite, so both rules are known in full, however deep they go."""
    model, schedule, exits = first.process.model, first.process.schedule, []
    if not (isinstance(model, BinaryModel) and model.closed_form and first.process.terms == PLAIN):
        return None
    if first.cap is None and not schedule.least_after(200) > 0:
        return None
    try:
        for lookahead in (1, None):
            settings = Settings(first.cap, 1e-9, max_memory, lookahead)
            tabulator = Tabulator(model, schedule, first.cap, settings)
            rule = tabulator.solve().boundaries
            exits.append(rule.exits(rule.rows, int(max_memory))[:, :2])
    except (limits.ProblemTooLarge, MemoryError):
        return None
    if not np.array_equal(exits[0], exits[1]):
        return None
    return Verdict(
        True,
        f"Proved: no draw can pay from n={int(tabulator.last_draw):,} on, and up to that provable "
        "horizon the intuitive rule stops exactly where the optimal rule does.",
    )


def _narrowed(known: Bounds, lower: float, upper: float) -> Bounds:
    lower = max(known[0], lower)
    return lower, max(min(known[1], upper), lower)


def _by_ceilings(
    first: Stage, least: int, values: Values, max_memory: float
) -> tuple[Values, Verdict]:
    work = _BOUND_WORK if values.refutation() else _PROOF_WORK
    found = induction.search(first, least, work, max_memory)
    now, myopic = first.offset + float(first.stop[first.reached][0]), values.myopic
    if found.myopic is not None and myopic[0] < myopic[1]:
        myopic = (now + found.myopic,) * 2
    optimal = _narrowed(values.optimal, now + found.lower, now + found.upper)
    values = Values(myopic, optimal, values.rounding)
    if refutation := values.refutation():
        return values, refutation
    if found.holds:
        bound = "upper_bound" if isinstance(first, GraphStage) else "perfect information"
        why = "the process ends" if found.is_whole else f"{bound} bounds the rest"
        return values, Verdict(
            True,
            "Proved: the intuitive rule ends, and nowhere on its way does another action gain "
            f"(by induction from n={found.depth:,}, where {why}).",
        )
    if optimal[1] == math.inf:
        return values, values.doubt(f"nothing is known of the rewards beyond n={found.depth:,}")
    return values, values.doubt("no proof covers every stage")
