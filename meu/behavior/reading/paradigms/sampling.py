"""Draws from options, and then a choice: the layout of any problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from meu.behavior.reading import evidence, problems
from meu.behavior.reading.context import Context
from meu.behavior.reading.names import parameters, require
from meu.behavior.reading.options import number_by_name, number_options, spelling_used
from meu.behavior.reading.paradigms import outcomes, sequences
from meu.behavior.reading.paradigms.base import Meaning, Paradigm, Trials, draws_frame
from meu.behavior.reading.paradigms.inference import inferred
from meu.behavior.reading.table import Ints, Table, combine, count, firsts
from meu.behavior.tasks import Task


class SamplingParadigm(Paradigm):
    def read(self, trials: Trials, context: Context) -> Meaning:
        if context.jars:
            raise ValueError(f"jars is for beads, and {trials.heads.name} has none")
        if parameters(trials.heads):
            if trials.given is None:
                trials = replace(trials, given=problems.stated(trials.heads))
            else:
                problems.check_agree(trials.heads, trials.given)
        has_sizes, trials = trials.sizes is not None, sequences.unrolled(trials)
        if not has_sizes and trials.sizes is not None and np.ptp(trials.sizes) == 0:
            sign = "every sequence is as long as the others"
            evidence.check_no_sample_size(trials.heads, trials.sizes[0], sign, context)
        heads, rows, trial = trials.heads, trials.rows, trials.trial
        tasks, task = trials.given or ([], np.full(len(heads), -1))
        numbers, options = _numbered(trials, tasks, task, context)
        draws = None
        if rows is not None and trial is not None:
            if any(each.options > 1 for each in tasks):
                require(rows, "option")
            option: Ints = np.zeros(len(rows), np.int64)
            if "option" in rows:
                option = _among_drawn(rows, numbers["option"], tasks, task[trial])
            found = outcomes.read(rows, option, tasks, task[trial], context)
            draws = draws_frame(trial, option, found)
            if trials.given is None:
                scope = _studies_of_several(heads, trials.person)
                tasks, task = inferred(heads, scope, draws, context)
        guessed, choice = trials.given is None and bool(tasks), numbers.get("choice")
        drawn_from = 2 if rows is None else max(len(options), 2) if "option" in rows else 1
        return Meaning(tasks, task, trials.sizes, draws, choice, options, guessed, (), drawn_from)


def _numbered(
    trials: Trials, tasks: Sequence[Task], task: Ints, context: Context
) -> tuple[dict[str, Ints], Sequence[str]]:
    """The numbers of each "option" and "choice", and how the log spells them."""
    spelt = {"option": trials.rows, "choice": trials.heads}
    if tasks and not any(each.choice_names for each in tasks):
        del spelt["choice"]
    present = {role: x for role, x in spelt.items() if x is not None and role in x}
    names: dict[str, Callable[[Task], Sequence[str]]] = {
        "option": lambda each: each.option_names,
        "choice": lambda each: each.choice_names,
    }
    numbers, unnamed = {}, dict(present)
    for role, table in present.items() if context.options is None else ():
        place = task if role == "choice" else task[trials.trial]
        if (found := number_by_name(table, role, list(map(names[role], tasks)), place)) is not None:
            numbers[role] = found
            del unnamed[role]
    most = max((max(each.choices, each.options) for each in tasks), default=None)
    drawn_from = max((each.places[-1] + 1 for each in tasks), default=None)
    numbers |= number_options(unnamed, context.options, most, drawn_from)
    options = context.options or spelling_used(present, numbers)
    if "choice" in unnamed and len(own := {each.choice_names for each in tasks}) == 1:
        pairs = zip(options, own.pop(), strict=False)
        if meant := [f"{x} is {y}" for x, y in pairs if x not in ("?", y) and len(y) > 1]:
            context.notes.append(f"the choice {', '.join(meant)}")
    return numbers, options


def _among_drawn(rows: Table, option: Ints, tasks: Sequence[Task], task: Ints) -> Ints:
    """A log counts sure options too, and a task only those that can be drawn from."""
    kind, found = combine(task + 1, option), []
    for row in firsts(kind).tolist():
        places = range(option[row] + 1) if task[row] < 0 else tasks[task[row]].places
        if option[row] not in places:
            rows.fail(row, "option", f"the problem has only {len(places)} to draw from, not this")
        found.append(places.index(option[row]))
    return np.array(found, np.int64)[kind]


def _studies_of_several(heads: Table, person: list[str]) -> list[str]:
    """A file that holds one participant is no study: its problems are everyone's."""
    studies = person[:-1]
    return studies if count(heads.groups(studies)) < count(heads.groups(person)) else []
