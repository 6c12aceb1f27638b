"""The rows of each kind of export; see docs/saving.md."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from meu._support.limits import ProblemTooLarge, largest
from meu.beliefs import Dirichlet, Normal
from meu.graphs.explored import ExploredGraph
from meu.policies.normal.pair_tables import NONE
from meu.policies.ratio_tests.base import RatioTest
from meu.ratios.optimum import probability

_MOST_ROWS = 2_000_000
_MOST_SCANNED = 200_000_000  # states, where a run of like ones shares a row

Row = tuple[Any, ...]


class Sheet(NamedTuple):
    layout: str
    columns: tuple[str, ...]
    rows: Iterable[Row]
    valid_to: int | None  # None if the last n stands for all later ones


def _last_draw(policy: Any, up_to: int | None, share: Callable[[int], float]) -> int:
    """`share(n)` is the size of an export to n draws, as a share of the most allowed."""
    last = len(policy.sample_size_distribution()) - 1 if up_to is None else up_to
    if share(last) > 1:
        most = largest(lambda n: share(n) <= 1, last)
        raise ProblemTooLarge(
            f"an export to {last:,} draws has too many states; set up_to to at most {most:,}"
        )
    return last


def _counts(total: int, width: int) -> Iterator[tuple[int, ...]]:
    """Every way to share `total` draws among `width` columns."""
    if not width:
        yield from [()] * (total == 0)
        return
    for bars in itertools.combinations(range(total + width - 1), width - 1):
        yield tuple(b - a - 1 for a, b in itertools.pairwise((-1, *bars, total + width - 1)))


def _states_share(width: int, copies: int = 1) -> Callable[[int], float]:
    return lambda n: min(copies * math.comb(n + width, width), 2 * _MOST_ROWS) / _MOST_ROWS


def _binary(policy: Any, up_to: int | None) -> Sheet:
    model = policy._model
    most = _MOST_SCANNED if model.listed_acts else _MOST_ROWS
    last = _last_draw(policy, up_to, lambda n: math.comb(n + 2, 2) / most)
    runs = policy.boundaries(last)
    ends = np.searchsorted(runs[:, 0], np.arange(last + 2))

    def rows() -> Iterator[Row]:
        for n in range(last + 1):
            stops = np.ones(n + 1, np.int64)
            for _, low, high in runs[ends[n] : ends[n + 1]]:
                stops[low : high + 1] = 0
            k = np.arange(n + 1)
            if not model.belief.allows(1, 1):
                k = np.array([x for x in {0: 0, n: n} if model.belief.allows(x, n - x)], np.int64)
            state = k.astype(np.float64), (n - k).astype(np.float64)
            acts = model.best_acts(*state).argmax(axis=1) if model.listed_acts else k
            changes = (np.diff(k) > 1) | (np.diff(stops[k]) != 0) | (np.diff(acts) != 0)
            firsts = np.flatnonzero(np.append(True, changes)[: len(k)])
            lasts = np.append(firsts, len(k))[1:] - 1
            names = model.decisions(state[0][firsts], state[1][firsts])
            for low, high, act in zip(k[firsts], k[lasts], names, strict=True):
                yield n, low, high, stops[low], act

    return Sheet("successes", ("n", "low", "high", "stop", "act"), rows(), last)


def _outcome_counts(policy: Any, up_to: int | None) -> Sheet:
    belief = policy.problem.belief
    names = belief.outcome_names
    last = _last_draw(policy, up_to, _states_share(len(names)))

    def is_possible(counts: tuple[int, ...]) -> bool:
        if isinstance(belief, Dirichlet):
            return True
        shown = belief.likelihood[belief.allowed][:, np.array(counts) > 0]
        return bool((shown > 0).all(axis=1).any())

    rows = (
        (n, *counts, int(policy.should_stop(counts)), policy.decision(counts))
        for n in range(last + 1)
        for counts in _counts(n, len(names))
        if is_possible(counts)
    )
    columns = (f"count_{j}" for j in range(len(names)))
    return Sheet("counts", ("n", *columns, "stop", "act"), rows, last)


def _choice(policy: Any, up_to: int | None) -> Sheet:
    problem = policy.problem
    arms, labels = problem.model.arms, problem.labels
    widths = [len(x.belief.payoffs) if isinstance(x.belief, Dirichlet) else 2 for x in arms]
    edges = list(itertools.pairwise(itertools.accumulate(widths, initial=0)))
    last = _last_draw(policy, up_to, _states_share(sum(widths), max(len(arms), 1)))

    def rows() -> Iterator[Row]:
        for n in range(last + 1):
            for counts in _counts(n, sum(widths)):
                state = [counts[start:stop] for start, stop in edges]
                held = list(zip(arms, state, strict=True))
                if not all(isinstance(x.belief, Dirichlet) or x.belief.allows(*y) for x, y in held):
                    continue
                for before in [labels[x.option] for x, y in held if any(y)] or [None]:
                    drawn = policy.next_option(*state, last=before)
                    act = policy.decision(*state, last=before)
                    yield n, *counts, before, int(drawn is None), drawn, act

    columns = (
        f"count_{x.option}_{j}" for x, size in zip(arms, widths, strict=True) for j in range(size)
    )
    return Sheet("choice", ("n", *columns, "last", "stop", "next", "act"), rows(), last)


def _posterior_line(belief: Normal, n: int) -> tuple[float, float]:
    """The posterior mean is the first plus the second times the mean of the payoffs."""
    return belief.mean * float(belief.left(n)), n / (belief.prior_draws + n)


def _normal(policy: Any, up_to: int | None) -> Sheet:
    last = _last_draw(policy, up_to, lambda n: n / _MOST_ROWS)
    own = getattr(policy, "_policy", policy)
    model = own._model
    acts: Row = (None, model.acts[0], model.acts[0])
    if own is not policy:
        best = max(policy._sure, key=policy._sure.get)
        acts = model.outside, policy.problem.labels[best], policy.problem.labels[policy._place]
    elif hasattr(model, "outside"):
        acts = model.outside, *model.acts
    drawing = {int(n): (low, high) for n, low, high in own.boundaries(last).tolist()}

    def rows() -> Iterator[Row]:
        for n in range(last + 1):
            shown = acts
            if n == 0 and acts[0] is not None:  # before any draw, a tie goes to the first option
                first = policy.decision(0) if own is policy else policy.decision((0, 0.0))
                shown = acts[0], first, first
            yield n, *drawing.get(n, (0.0, 0.0)), *_posterior_line(model.belief, n), *shown

    columns = "n", "low", "high", "intercept", "slope", "threshold", "act_below", "act_above"
    return Sheet("normal", columns, rows(), last)


def _normal_pair(policy: Any, up_to: int | None) -> Sheet:
    last = _last_draw(policy, up_to, _states_share(2, 6))
    tables, labels = policy._tables, policy.problem.labels

    def rows() -> Iterator[Row]:
        for n in range(last + 1):
            for a, b in _counts(n, 2):
                first, second = map(_posterior_line, tables.beliefs, (a, b))
                for before in [i for i in (0, 1) if (a, b)[i]] or [NONE]:
                    state = n, a, b, labels[before] if n else None
                    pieces = [(high, 0, labels[i]) for _, high, i in tables.rule(a, b, before)]
                    for piece in (*pieces, (math.inf, 1, None)):
                        yield *state, *first, *second, *piece, *labels

    lines = "intercept_0", "slope_0", "intercept_1", "slope_1"
    columns = "n", "n_0", "n_1", "last", *lines, "gap_below", "stop", "next", "act_0", "act_1"
    return Sheet("normal-pair", columns, rows(), last)


def _stopping(policy: Any, up_to: int | None) -> Sheet:
    table = policy._table
    graph = table.graph
    if table.rule.known is not None:
        last = _last_draw(policy, up_to, lambda n: n / _MOST_ROWS)
    else:
        last = table.depth if up_to is None else up_to
    if table.rule.known is None and not table.rule.repeats:
        last = min(last, table.depth)
    elif isinstance(graph, ExploredGraph):
        last = graph.reach(last)
    size = (
        sum(len(graph.states(n)) for n in range(last + 1))
        if isinstance(graph, ExploredGraph)
        else (last + 1) * len(graph.states(0))
    )
    if size > _MOST_ROWS:
        raise ProblemTooLarge(
            f"an export to {last:,} draws has {size:,} states, and the limit is {_MOST_ROWS:,}; "
            "lower up_to"
        )
    early = policy.problem.min_samples
    rows = (
        (n, state, int(n >= early and policy.should_stop(n, state)))
        for n in range(last + 1)
        for state in graph.states(n)
    )
    goes_on = table.rule.repeats and last >= table.depth
    return Sheet("stopping", ("n", "state", "stop"), rows, None if goes_on else last)


def _test(test: RatioTest, up_to: int | None) -> Sheet:
    last = test.horizon if up_to is None else up_to
    if (last or 0) > _MOST_ROWS:
        raise ProblemTooLarge(f"an export has too many rows; set up_to to at most {_MOST_ROWS:,}")

    def rows() -> Iterator[Row]:
        for n in range((last or 0) + 1):
            stage, tie = min(n, len(test._lower) - 1), test._tie
            odds = test._lower[stage] + tie, test._upper[stage] - tie, test._middle + tie
            yield n, *map(probability, odds), *odds

    names = "lower", "upper", "middle"
    return Sheet("test", ("n", *names, *(f"log_odds_{x}" for x in names)), rows(), last)


_LAYOUTS = {
    "binary": _binary,
    "counts": _outcome_counts,
    "two payoffs": _outcome_counts,
    "normal estimate": _normal,
    "normal payoff": _normal,
    "single normal choice": _normal,
    "normal pair": _normal_pair,
    "sure choice": _choice,
    "single choice": _choice,
    "pair": _choice,
    "wide choice": _choice,
    "urn choice": _choice,
    "stopping": _stopping,
}


def sheet_of(policy: Any, up_to: int | None) -> Sheet:
    if isinstance(policy, RatioTest):
        return _test(policy, up_to)
    if policy.problem.family not in _LAYOUTS:
        raise TypeError(
            "a rule for unseen payoffs cannot be exported, because its states cannot be listed; "
            "use save, or list the payoffs"
        )
    return _LAYOUTS[policy.problem.family](policy, up_to)
