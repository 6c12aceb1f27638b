"""One option with a Normal belief, or a choice between two."""

from meu.engines.normal.base import NormalRule
from meu.engines.normal.curves import curve as curve
from meu.engines.normal.estimate import EstimateRule
from meu.engines.normal.pair import PairRule
from meu.engines.normal.payoff import PayoffRule
from meu.policy.rule import Rule
from meu.policy.tuned import solving
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields, require

KINDS = ("normal-estimate", "normal-payoff", "normal-single", "normal-pair")


def _unsolved(problem: Problem | Choice, process: Process, settings: Settings) -> NormalRule:
    if isinstance(problem, Choice):
        return PairRule(process, settings)
    return (PayoffRule if problem.model.listed_acts else EstimateRule)(problem, process, settings)


rule = solving(_unsolved)


def restore(saved: Fields, problem: Problem | Choice, process: Process, settings: Settings) -> Rule:
    found = _unsolved(problem, process, settings)
    require(saved["kind"] == found.kind, f"its problem has no table of the kind {saved['kind']!r}")
    found.read(saved)
    return found
