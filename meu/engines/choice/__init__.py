"""Any number of options with two payoffs each."""

from meu._support.progress import Report
from meu.engines.choice.curves import curve as curve
from meu.engines.choice.myopic import LookAheadRule
from meu.engines.choice.wide import WideRule
from meu.policy.rule import Rule
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields

KINDS = ("wide-choice", "look-ahead-choice")


def rule(problem: Choice, process: Process, settings: Settings, report: Report | None) -> Rule:
    found = (LookAheadRule if settings.lookahead else WideRule)(problem, process, settings)
    found.solve(report)
    return found


def restore(saved: Fields, problem: Choice, process: Process, settings: Settings) -> Rule:
    found = (LookAheadRule if settings.lookahead else WideRule)(problem, process, settings)
    found.restore(saved)
    return found
