"""Draws of payoffs from options, and then a choice among them."""

import numpy as np

from meu.behavior.reading import problems
from meu.behavior.reading.context import Context
from meu.behavior.reading.names import parameters, require
from meu.behavior.reading.options import number_options, spelling_used
from meu.behavior.reading.paradigms.base import Meaning, Paradigm, Trials, draws_frame
from meu.behavior.reading.paradigms.inference import inferred
from meu.behavior.reading.table import Table, count


class SamplingParadigm(Paradigm):
    def fits(self, trials: Trials, context: Context) -> bool:
        return True

    def read(self, trials: Trials, context: Context) -> Meaning:
        heads, rows, found = trials.heads, trials.rows, trials.given
        if context.jars:
            raise ValueError(f"jars is for beads, and {heads.name} has none")
        if parameters(heads):
            if found is None:
                found = problems.stated(heads)
            else:
                problems.check_agree(heads, found)
        tasks, task = found or ([], np.full(len(heads), -1))
        spelt = {"option": rows, "choice": heads}
        present = {name: t for name, t in spelt.items() if t is not None and name in t}
        most = max((each.options for each in tasks), default=None)
        numbers = number_options(present, context.options, most)
        draws = None
        if rows is not None:
            if any(each.options > 1 for each in tasks):
                require(rows, "option")
            draws = draws_frame(trials.trial, numbers.get("option", 0), rows.numbers("outcome"))
            if found is None:
                scope = _studies_of_several(heads, trials.person)
                tasks, task = inferred(heads, scope, draws, context)
            else:
                problems.check_draws(rows, draws, tasks, task)
        options = context.options or spelling_used(present, numbers)
        guessed = found is None and bool(tasks)
        drawn_from = 2 if rows is None else max(len(options), 2) if "option" in rows else 1
        choice = numbers.get("choice")
        return Meaning(tasks, task, trials.sizes, draws, choice, options, guessed, (), drawn_from)


def _studies_of_several(heads: Table, person: list[str]) -> list[str]:
    """A file that holds one participant is no study: its problems are everyone's."""
    studies = person[:-1]
    return studies if count(heads.groups(studies)) < count(heads.groups(person)) else []
