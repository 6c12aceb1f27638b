"""Optimal rules that look only after batches, for options with two payoffs."""

from meu.engines.looks.chosen import ChosenBatchRule
from meu.engines.looks.pair import PairLookRule
from meu.policy.tuned import TunedRule, restoring, solving
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings

KINDS = ("chosen-batches", "pair-looks")


def _unsolved(problem: Problem | Choice, process: Process, settings: Settings) -> TunedRule:
    if isinstance(problem, Choice):
        return PairLookRule(problem, process, settings)
    return ChosenBatchRule(problem, process, settings)


rule, restore = solving(_unsolved), restoring(_unsolved)
