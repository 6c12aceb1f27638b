"""What the cells of a log mean, for each kind of task."""

from collections.abc import Sequence

from meu.behavior.reading.paradigms.bandit import BanditParadigm
from meu.behavior.reading.paradigms.base import Meaning, Paradigm, Trials
from meu.behavior.reading.paradigms.beads import BeadsParadigm, BoxesParadigm
from meu.behavior.reading.paradigms.best_choice import BestChoiceParadigm
from meu.behavior.reading.paradigms.sampling import SamplingParadigm
from meu.behavior.reading.table import Table
from meu.behavior.tasks import Task

__all__ = ["Meaning", "Trials", "paradigm_for"]

_SPECIAL = BoxesParadigm(), BanditParadigm(), BestChoiceParadigm(), BeadsParadigm()


def paradigm_for(table: Table, given: Sequence[Task] | None) -> Paradigm:
    """That of the given tasks or, with none, the one that the columns show."""
    layouts = {task.layout for task in given or ()}
    for paradigm in _SPECIAL:
        if paradigm.shows(table) if given is None else layouts == {paradigm.layout}:
            return paradigm
    return SamplingParadigm()
