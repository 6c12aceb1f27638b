"""Solves any process, on absolute values. Every feature works here, and tuned engines are tested
against it."""

import itertools
import math

from meu._support import limits
from meu._support.progress import Report
from meu.approximation import STANDARD_ERRORS, Approximation
from meu.engines.general import table
from meu.engines.general.curves import curve as curve
from meu.engines.general.rules import GeneralRule, LookAheadRule
from meu.policy.outcomes import Outcomes
from meu.policy.rule import Rule
from meu.problems import SamplingProblem
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields, require

KINDS = ("general", "urns", "unseen", "sure-choice")

_FINER_WORK = 3e9  # the most that a solve with finer outlooks may be foreseen to take
_POLISH_WORK = 5e8  # the same, once the value is known to within `_FAIR` of the scale
_FAIR = 1e-4
_FINEST = 12
_LEFT_OUT = 1e-12  # about the chance of the outcomes and paths that are too rare to follow


def _unsolved(process: Process, settings: Settings) -> GeneralRule:
    return (GeneralRule if settings.lookahead is None else LookAheadRule)(process, settings)


def _at_fineness(process: Process, fineness: list[int]) -> Process:
    pairs = zip(process.sources, fineness, strict=True)
    return process.with_sources([x if x.fineness == f else x.changed(fineness=f) for x, f in pairs])


def rule(
    problem: SamplingProblem, process: Process, settings: Settings, report: Report | None
) -> Rule:
    """Where outlooks stand for a continuum, it solves with ever finer ones, while that is quick."""
    # A look-ahead can afford all the bins of unseen payoffs.
    is_coarse = [bool(x.method) and not (x.is_open and settings.lookahead) for x in process.sources]
    enough = max(settings.tol, 1e-6) * process.model.scale
    enough = max([enough, *(x.enough for x in process.sources)])
    if (
        process.horizon is None
        and any(x.is_open and x.method for x in process.sources)
        and not settings.lookahead
    ):
        raise limits.NeedsHorizon(
            "every draw can show a new payoff, so the optimal rule needs a short horizon; "
            "meu.MyopicSolver() needs none"
        )
    values, works = list[float](), list[float]()
    for level in itertools.count():
        fineness = [
            level if flag else x.fineness
            for flag, x in zip(is_coarse, process.sources, strict=True)
        ]
        try:
            finer = _unsolved(_at_fineness(process, fineness), settings)
            works.append(finer.solve(report))
        except limits.ProblemTooLarge:
            if level < 2:
                raise
            break
        found = finer
        values.append(found.value)
        if not any(is_coarse) or level == _FINEST:
            break
        is_fair = level > 2 and _change(values) <= _FAIR * process.model.scale
        if level and (
            works[-1] * max(works[-1] / (works[-2] or 1), 2)
            > (_POLISH_WORK if is_fair else _FINER_WORK)
            or found.standard_error is not None
            or (level > 1 and _change(values) <= enough)
        ):
            break
    _state_errors(found, _change(values))
    return found


def _change(values: list[float]) -> float:
    """Changes may vanish by chance, so earlier ones count too, shrunk as errors are by a level."""
    changes = [abs(b - a) for a, b in itertools.pairwise(values)][::-1]
    return max((3 * x / 2.25**age for age, x in enumerate(changes[:4])), default=0.0)


def _state_errors(found: Rule, change: float) -> None:
    sources, own = found.process.sources, found.approximation
    methods = list(dict.fromkeys(x.method for x in sources if x.method))
    if not (methods or found.process.is_open):
        return
    weight = float(found.process.terms.act_weight(found.process.roots[:, 0] * 0)[0])
    error = change + weight * (
        sum(x.error for x in sources) + _LEFT_OUT * found.process.model.scale
    )
    first = "a sum over all but negligible paths" if own is None else own.method
    found.widen(
        Approximation("", error), 1 if found.settings.lookahead is None else STANDARD_ERRORS
    )
    method = ", with ".join([first, " and ".join(methods)] if methods else [first])
    found.approximation = Approximation(method, error + (0 if own is None else own.error))
    if found.settings.lookahead is not None:
        found.standard_error = found.standard_error or 0.0


def restore(saved: Fields, problem: SamplingProblem, process: Process, settings: Settings) -> Rule:
    is_format_1 = saved["kind"] != "general"
    if not is_format_1:
        fineness = saved.items("fineness")
        require(
            all(type(x) is int and 0 <= x <= _FINEST for x in fineness), "fineness is impossible"
        )
        process = _at_fineness(process, fineness)
    found = _unsolved(process, settings)
    held = saved.part("covered") if saved.has("covered") and not saved.has("states") else saved
    if held.has("states") and not (is_format_1 and process.is_open):
        found.tabulator.main = table.read(held, process, is_format_1)
    if saved.has("standard_error"):
        found.standard_error = saved.number("standard_error", 0, math.inf)
    if saved.has("outcomes"):
        found.keep(Outcomes.restore(saved.part("outcomes"), process))
    return found
