"""Bandits: choices whose draws earn their payoffs."""

import math

from meu import _core
from meu._support.progress import Report
from meu.beliefs import Beta, Grid, Normal
from meu.engines.bandit.index_rule import IndexRule
from meu.engines.bandit.rules import BanditRule
from meu.models.rate_choice import RateChoiceModel
from meu.policy.rule import Rule
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields, require

KINDS = ("bandit", "index")

# By the number of arms. Where pulls cost, a rule stops long before a larger population is used up,
# and an engine that deepens is the quicker.
_MOST_COSTLY_PULLS = (0, 100_000, 600, 80, 40)


def _is_free(problem: Choice) -> bool:
    return problem.schedule.constant == 0 and not any(problem.model.surcharges)


def _has_beliefs(problem: Choice, *kinds: type) -> bool:
    return all(isinstance(source.belief, kinds) for source in problem.model.sources)


def _is_indexed(problem: Choice, settings: Settings) -> bool:
    return (
        problem.terms.population == math.inf
        and settings.horizon is None
        and _is_free(problem)
        and not (problem.switch_cost and len(problem.model.sources) > 1)
        and _has_beliefs(problem, Beta, Grid, *[Normal] * (problem.risk is None))
    )


def _is_swept(problem: Choice, settings: Settings) -> bool:
    arms, population = len(problem.model.sources), problem.terms.population or 0
    if arms > _core.MOST_BANDIT_ARMS or not _has_beliefs(problem, Beta, Grid):
        return False
    pulls = population if settings.horizon is None else min(population, settings.horizon)
    return _is_free(problem) or pulls <= _MOST_COSTLY_PULLS[arms]


def accepts(problem: Choice, settings: Settings) -> bool:
    """Of choices whose draws pay."""
    terms = problem.terms
    return (
        not (terms.setup_cost or terms.look_cost or settings.looks or settings.lookahead)
        and settings.horizon != 0
        and bool(problem.model.sources)
        and (_is_indexed(problem, settings) or _is_swept(problem, settings))
    )


def _unsolved(problem: Choice, process: Process, settings: Settings) -> BanditRule | IndexRule:
    swept = None
    if _is_swept(problem, settings):
        assert isinstance(problem.model, RateChoiceModel)
        swept = BanditRule(problem.model, process, settings)
    if swept is None or _is_indexed(problem, settings):
        return IndexRule(problem.model, process, settings, swept)
    return swept


def rule(problem: Choice, process: Process, settings: Settings, report: Report | None) -> Rule:
    return _unsolved(problem, process, settings).solve(report)


def restore(saved: Fields, problem: Choice, process: Process, settings: Settings) -> Rule:
    found = _unsolved(problem, process, settings)
    require(saved["kind"] == found.kind, f"its problem has a table of the kind {found.kind!r}")
    return found.restore(saved) if isinstance(found, BanditRule) else found
