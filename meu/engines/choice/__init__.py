"""Any number of options with two payoffs each."""

from meu.engines.choice.curves import curve as curve
from meu.engines.choice.myopic import LookAheadRule
from meu.engines.choice.wide import WideRule
from meu.policy.tuned import TunedRule, restoring, solving
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings

KINDS = ("wide-choice", "look-ahead-choice")


def _unsolved(problem: Choice, process: Process, settings: Settings) -> TunedRule:
    return (LookAheadRule if settings.lookahead else WideRule)(problem, process, settings)


rule, restore = solving(_unsolved), restoring(_unsolved)
