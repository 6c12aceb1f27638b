"""Optimal rules that look only after batches, for options with two payoffs."""

from meu._support.progress import Report
from meu.engines.looks.chosen import ChosenBatchRule
from meu.engines.looks.pair import PairLookRule
from meu.policy.rule import Rule
from meu.problems import Problem
from meu.problems.choice import Choice
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields

KINDS = ("chosen-batches", "pair-looks")


def _unsolved(
    problem: Problem | Choice, process: Process, settings: Settings
) -> ChosenBatchRule | PairLookRule:
    if isinstance(problem, Choice):
        return PairLookRule(problem, process, settings)
    return ChosenBatchRule(problem, process, settings)


def rule(
    problem: Problem | Choice, process: Process, settings: Settings, report: Report | None
) -> Rule:
    found = _unsolved(problem, process, settings)
    found.solve(report)
    return found


def restore(saved: Fields, problem: Problem | Choice, process: Process, settings: Settings) -> Rule:
    found = _unsolved(problem, process, settings)
    found.restore(saved)
    return found
