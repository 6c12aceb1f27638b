"""Where a rule for one option, or for a stopping problem, draws on."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from meu._support import checks, text
from meu._support.arrays import Ints
from meu._support.frozen import brief
from meu._support.limits import ProblemTooLarge
from meu.graphs.chain import ChainGraph
from meu.plot import canvas, regions
from meu.plot.regions import BLANK, DRAWS, STOPS, Cells, Points
from meu.policies.binary.policy import BinaryPolicy
from meu.policies.counts.policy import CountPolicy
from meu.policies.counts.two_payoffs import TwoPayoffPolicy
from meu.policies.normal.estimate import EstimatePolicy
from meu.policies.normal.payoff import PayoffPolicy
from meu.policies.stopping.policy import StoppingPolicy
from meu.policy import Policy
from meu.saving.tabled import TabledPolicy

_MOST_CELLS = 301  # along each axis
_DRAW = "draw again"
_WANTED = (
    "a rule for one option with two outcomes or a normal belief, or for a stopping problem whose "
    f"states are numbers or at most {regions.MOST_NAMES} names (see also choice_slice, cut_offs "
    "and sample_sizes)"
)


def can_map(policy: object) -> bool:
    if isinstance(policy, CountPolicy):
        return regions.outcome_count(policy.problem.belief) == 2
    if isinstance(policy, StoppingPolicy):
        return _stopping_points(policy, reach(policy), ()).fits
    return isinstance(policy, BinaryPolicy | EstimatePolicy | PayoffPolicy)


def reach(rule: Any) -> int:
    """A number of draws that nearly all runs end well within."""
    try:
        ended = np.cumsum(rule.sample_size_distribution())
        last = max(10, int(1.2 * np.searchsorted(ended, 0.995 * ended[-1])) + 1)
    except ProblemTooLarge:
        last = 50
    if isinstance(rule, TabledPolicy):
        last = min(last, len(rule._utility.ties) - 1)
    return last


def last_stage(rule: Any, up_to: int | None, drawn: int) -> int:
    last = max(reach(rule), drawn) if up_to is None else checks.count("up_to", up_to)
    return last if rule.horizon is None else min(last, int(rule.horizon))


def follow(rule: Any, path: Iterable[Any] | None) -> list[tuple[Any, ...]]:
    """The states that these observations pass through, from the start."""
    if path is None:
        return []
    if isinstance(path, str) or not isinstance(path, Iterable):
        raise TypeError(f"path must be a list of observations, got {brief(path)}")
    episode = rule.start()
    states = [episode.state]
    for observation in path:
        episode.observe(observation)
        states.append(episode.state)
    return states


def policy_map(
    policy: Policy,
    ax: Axes | None = None,
    *,
    path: Iterable[Any] | None = None,
    up_to: int | None = None,
) -> Axes:
    """The action at each state, against the number of draws.

    `path` lists observations, as `Episode.observe` takes them. The map reaches `up_to` draws, by
    default as far as the path and nearly all runs go.
    """
    if not (isinstance(policy, StoppingPolicy) or can_map(policy)):
        raise canvas.wrong_kind("policy", _WANTED, policy)
    states = follow(policy, path)
    last = last_stage(policy, up_to, len(states) - 1)
    states = states[: last + 1]
    n = np.arange(len(states))
    heights: Any
    if isinstance(policy, StoppingPolicy):
        visited = [state for _, state in states]
        points = _stopping_points(policy, last, visited)
        if not points.fits:
            raise canvas.wrong_kind("policy", _WANTED, policy)
        ax, heights = canvas.axes(ax, "draws", "state"), points.heights(visited)
        entries = points.paint(ax, (_DRAW, "stop"))
    elif isinstance(policy, EstimatePolicy | PayoffPolicy):
        n, heights = n[1:], [mean for _, mean in states[1:]]  # no draws have no mean
        cells = _normal_cells(policy, last, heights)
        ax = canvas.axes(ax, "draws", "mean of the payoffs seen")
        entries = cells.paint(ax)
    else:
        heights = [state[0] for state in states]
        cells = _count_cells(policy, last)
        ax = canvas.axes(ax, "draws", regions.count_label(policy.problem.belief))
        entries = cells.paint(ax)
    if len(n):
        entries.append(regions.trace(ax, n, heights))
    is_normal = isinstance(policy, EstimatePolicy | PayoffPolicy)
    canvas.legend(ax, entries, "upper right" if is_normal else "upper left")
    return ax


def _stop_codes(acts: Sequence[Hashable], listed: Sequence[Hashable]) -> tuple[Ints, list[str]]:
    """A colour for each act that is taken, unless they are too many to tell apart."""
    taken = set(acts)
    places = {act: i for i, act in enumerate(act for act in listed if act in taken)}
    if len(places) < len(taken) or len(places) > len(regions.STOP_COLOURS):
        return np.full(len(acts), STOPS), [_DRAW, "stop"]
    codes = np.array([STOPS + places[act] for act in acts], np.int64)
    return codes, [_DRAW, *(f"stop: {text.cell(act)}" for act in places)]


def _count_cells(policy: Any, last: int) -> Cells:
    if isinstance(policy, TwoPayoffPolicy):
        policy = policy._binary
    model, is_binary = policy._model, isinstance(policy, BinaryPolicy)
    x = canvas.spaced(0, last, _MOST_CELLS if is_binary else regions.MOST_POINTS)
    firsts, n = np.meshgrid(x, x, indexing="ij")
    possible = firsts <= n
    counts = np.column_stack((firsts[possible], (n - firsts)[possible]))
    allowed = np.array([[_allows(policy, s, f) for f in (0, 1)] for s in (0, 1)])
    kept = allowed[counts[:, 0].clip(0, 1), counts[:, 1].clip(0, 1)]
    possible[possible.copy()], counts = kept, counts[kept]
    if not model.listed_acts:
        acts = [None] * len(counts)
    elif is_binary:
        acts = model.decisions(*np.ascontiguousarray(counts.T, np.float64))
    else:
        acts = model.decisions(model.merge(counts))
    found, names = _stop_codes(acts, model.acts)
    if not is_binary:
        found[[not policy.should_stop(state) for state in counts.tolist()]] = DRAWS
    codes = np.full(n.shape, BLANK)
    codes[possible] = found
    if is_binary:
        regions.mark_counts(codes, x, x, policy.boundaries(last))
    return Cells(x, x, codes, names)


def _allows(policy: Any, firsts: int, seconds: int) -> bool:
    try:
        policy.problem.belief.update(firsts, seconds)
    except ValueError:
        return False
    return True


def _normal_cells(policy: EstimatePolicy | PayoffPolicy, last: int, means: list[float]) -> Cells:
    x, ranges = canvas.spaced(0, last, _MOST_CELLS), np.zeros((0, 3))
    if isinstance(policy, EstimatePolicy):
        y = regions.mean_heights(policy.problem, ranges, last, means)
        stops = [STOPS if policy.should_stop(n, 0.0) else DRAWS for n in x.tolist()]
        return Cells(x, y, np.tile(stops, (len(y), 1)), (_DRAW, "stop"))
    model, ranges = policy._model, policy.boundaries(last)
    y = regions.mean_heights(policy.problem, ranges, last, [*means, model.outside])
    takes = np.empty((len(y), len(x)), bool)
    takes[:, 0] = model.prior_lead > 0
    takes[:, 1:] = y[:, None] > model.mean_at(x[1:], np.zeros(len(x) - 1))
    codes = STOPS + takes.astype(np.int64)
    regions.mark_ranges(codes, x, y, ranges)
    return Cells(x, y, codes, (_DRAW, *(f"stop: {act}" for act in model.acts)))


def _stopping_points(policy: StoppingPolicy, last: int, others: Iterable[Any]) -> Points:
    """The states that the solve has settled. Any other could take a solve of its own."""
    table = policy._table
    graph, rows = table.graph, []
    if not (isinstance(graph, ChainGraph) and table.rule.repeats):
        last = min(last, table.depth)
    for n in canvas.spaced(0, last, regions.MOST_POINTS).tolist():
        states = graph.states(n)
        for i in canvas.spaced(0, len(states) - 1, regions.MOST_POINTS).tolist():
            if (draws := table.rule.draws_on(n, i)) is not None:
                rows.append((n, states[i], bool(draws)))
    return Points(rows, others)
