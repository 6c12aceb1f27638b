"""What the rules of tuned engines share: one is made empty, and is then solved or read."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from meu._support.progress import Report
from meu.policy.rule import Rule
from meu.processes.process import Process
from meu.settings import Settings
from meu.storage.fields import Fields


class TunedRule(Rule):
    @abstractmethod
    def solve(self, report: Report | None) -> None:
        """Find its table and its value."""

    @abstractmethod
    def read(self, saved: Fields) -> None:
        """Take the table that `to_tree` gave."""


Unsolved = Callable[[Any, Process, Settings], TunedRule]


def solving(unsolved: Unsolved) -> Callable[[Any, Process, Settings, Report | None], Rule]:
    """An engine's `rule`."""

    def rule(problem: Any, process: Process, settings: Settings, report: Report | None) -> Rule:
        found = unsolved(problem, process, settings)
        found.solve(report)
        return found

    return rule


def restoring(unsolved: Unsolved) -> Callable[[Fields, Any, Process, Settings], Rule]:
    """An engine's `restore`."""

    def restore(saved: Fields, problem: Any, process: Process, settings: Settings) -> Rule:
        found = unsolved(problem, process, settings)
        found.read(saved)
        return found

    return restore
