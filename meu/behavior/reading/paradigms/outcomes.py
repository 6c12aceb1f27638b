"""Each draw's outcome, as the number that its task takes."""

from collections.abc import Sequence

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.names import how_to_name
from meu.behavior.reading.table import Floats, Ints, Table, combine, firsts
from meu.behavior.tasks import Task

_SWAPPED = (
    ". If the sides were swapped for some, name a column that identifies the options with "
    f"{how_to_name('option')}, or leave out problems"
)


def read(rows: Table, option: Ints, tasks: Sequence[Task], task: Ints, context: Context) -> Floats:
    """The log may use the tasks' synonyms, if it does so throughout. `task` is each draw's."""
    column, numbers = rows["outcome"], rows["outcome"].numbers()
    kind = combine(task + 1, option, column.codes)
    cases = [(row, tasks[task[row]]) for row in firsts(kind).tolist() if task[row] >= 0]
    faults = (_fault(faced, int(option[row]), float(numbers[row])) for row, faced in cases)
    first = next(((case, fault) for case, fault in zip(cases, faults, strict=True) if fault), None)
    if first is None:
        return rows.numbers("outcome")
    meant, lacking = numbers[firsts(kind)], []
    for row, faced in cases:
        synonyms = faced.synonyms(int(option[row]))
        if faced.options == 1 and not faced.sure and context.options is not None:
            synonyms = {word: i for i, word in enumerate(context.options)} | synonyms
        known = {str(word).casefold(): x for word, x in synonyms.items()} | synonyms
        found = known.get(column.text(row).casefold(), known.get(numbers[row]))
        if found is not None:
            meant[kind[row]] = found
        elif _fault(faced, int(option[row]), float(numbers[row])) or not np.isnan(numbers).any():
            lacking.append((row, faced))
    if not lacking:
        if np.isfinite(numbers).all():
            changes = {f"{numbers[row]:g} is {meant[kind[row]]:g}" for row, _ in cases}
            context.notes.append(f"the outcome {', '.join(sorted(changes)[:6])}")
        return meant[kind]
    (row, faced), fault = first
    if np.isnan(numbers[row]):
        row, faced = lacking[0]
        words = [x for x in faced.synonyms(int(option[row])) if isinstance(x, str)]
        if words or not faced.sure:
            advice = "a number (or the words for 0 and 1, in options=[...] or --options)"
            rows.refuse(np.arange(len(rows)) == row, "outcome", " or ".join(words) or advice)
        rows.numbers("outcome")
    is_another = any(numbers[row] in payoffs for payoffs in faced.possible)
    rows.fail(row, "outcome", f"{fault}, never {column.text(row)}" + _SWAPPED * is_another)


def _fault(task: Task, option: int, outcome: float) -> str | None:
    """Why the task cannot give this outcome, if it cannot."""
    try:
        task.check(option, outcome)
    except (TypeError, ValueError) as error:
        return str(error)
    return None if np.isfinite(outcome) else "an outcome is a number"
