"""Which rows make up a trial, and in what order."""

from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd

from meu.behavior.reading.names import USUAL, Names, how_to_name, parameters, plain
from meu.behavior.reading.table import (
    MISSING,
    Column,
    Ints,
    Mask,
    Table,
    combine,
    count,
    firsts,
    repeat,
)

NO_CHOICE = MISSING | {"-1", "-1.0", "-1,0"}
_SEPARATE = (
    f"If these are different trials, name the column that tells them apart: {how_to_name('study')}"
    " for different people, or 'problem' or 'block' for one person's trials"
)
_OR_OPTION = f". If this is the option drawn, say so: {how_to_name('option')}"


def identify(table: Table, names: Names) -> tuple[list[str], list[str]]:
    """The columns that identify a person, and those that may also tell their trials apart."""
    studies: list[str] = []
    blocks = names.separating(table, "block")
    people = table.groups(["subject"])
    for name in names.separating(table, "study"):
        codes = table[name].codes
        finer = combine(people, codes)
        if count(finer) == count(people):
            continue
        # An `id` that no two subjects share numbers rows or trials, not studies.
        doubtful = plain(name) == "id" and names.stated.get("study") != name
        if doubtful and count(finer) == count(combine(codes)):
            blocks += [name] * (count(finer) < len(table))
        else:
            studies.append(name)
            people = finer
    return [*studies, "subject"], blocks


def outcome_is_payment(table: Table) -> bool:
    """Is this a row for each trial, with what it paid? Then n draws do not come as n rows."""
    if "outcome" not in table or "sample_size" not in table or "draw" in table:
        return False
    sizes = table["sample_size"].numbers()
    several = sizes > 1
    if not several.any():
        return False
    group = table.groups(["subject", "sample_size"])
    rows = np.bincount(group)[group][several]
    too_few = np.mean(rows < sizes[several]) > 0.5
    # A running count of draws also has few rows for each value, but it starts at 1 and goes up.
    counts_up = np.mean(np.diff(sizes) == 1) > 0.5 if len(sizes) > 2 else False
    return bool(too_few and not counts_up)


def with_draw_numbers(table: Table, key: list[str]) -> Table:
    """For a layout that knows this key to be a trial's. The count has no header in the file."""
    if "draw" in table:
        return table
    trial = table.groups(key)
    run = np.cumsum(np.diff(trial, prepend=-1) != 0)  # a trial that comes back is then refused
    number = pd.Series(run).groupby(run).cumcount().to_numpy() + 1
    return table.adding({"draw": Column.counting("", number)})


def group_draws(
    table: Table, drawn: Mask, person: list[str], blocks: list[str], names: Names
) -> tuple[Table, list[str], Ints, Ints]:
    """The table with its counter named `draw`, the key, each row's trial, and the rows in order."""
    key = [*person, *blocks, *(["problem"] if "problem" in table else parameters(table).values())]
    if "trial" in table:
        stated = "trial" in names.stated and not _renames_counter(table, drawn, key)
        if stated or _numbers_trials(table, drawn, key, person):
            table.refuse(table["trial"].among(MISSING), "trial", "the trial's number")
            key.append("trial")
        elif "draw" not in table:
            columns = {"draw" if name == "trial" else name: c for name, c in table.columns.items()}
            table = replace(table, columns=columns)
    trial = table.groups(key)
    if "trial" not in key and (again := _repeats(table, drawn, trial, person)) is not None:
        name = "repeat"
        while name in table:
            name += "_"
        table = table.adding({name: Column(name, again, [str(i + 1) for i in range(count(again))])})
        key.insert(len(person), name)
        trial = table.groups(key)
    rows = np.flatnonzero(drawn)
    people = table.groups([*person, *blocks])
    position = np.arange(len(table), dtype=float)
    if "draw" in table:
        position = table.numbers("draw", drawn)
        step = np.unique(position[rows], return_inverse=True)[1]
        if twice := repeat(combine(trial[rows], step)):
            refuse_repeat(table, rows[twice[0]], rows[twice[1]], "draw", [*key, "draw"])
        running = repeat(combine(people[rows], step)) is None
    else:
        running = True
    if running and "trial" not in key:
        # Nothing restarts with each trial, so only an unbroken run of rows is surely one trial.
        timeline = rows[np.lexsort((position[rows], people[rows]))]
        starts = timeline[np.diff(trial[timeline], prepend=-1) != 0]
        if twice := repeat(combine(trial[starts])):
            refuse_repeat(table, starts[twice[0]], starts[twice[1]], key[-1], key)
    order = np.lexsort((np.where(drawn, position, np.inf), trial))
    if "trial" not in key and ("draw" not in table or (running and "problem" not in key)):
        _check_no_unnamed_problem(table, trial, order[drawn[order]])
    if "draw" not in table:
        _check_no_unnamed_counter(table, trial, order[drawn[order]])
    if "choice" in table:
        _check_choices_end_trials(table, trial, order, drawn, person)
    return table, key, trial, order


def _renames_counter(table: Table, drawn: Mask, key: list[str]) -> bool:
    """The field calls the draw's number "trial", so `columns` may name it that way too."""
    if "draw" in table:
        return False
    base = table.groups(key)[drawn]
    order = np.argsort(base, kind="stable")
    changes = (np.diff(table["trial"].codes[drawn][order]) != 0)[np.diff(base[order]) == 0]
    if 4 * changes.sum() <= 3 * len(changes):
        return False
    if plain(table["trial"].header) not in ("trial", "game", "gameind", "round"):
        return True
    # These names were given to settle it, and stand unless most trials would then have no choice.
    undecided = table["choice"].among(NO_CHOICE) if "choice" in table else np.zeros(1, bool)
    return bool(0.5 < undecided.mean() < 1 and changes.all())


def _final(table: Table, drawn: Mask, trial: Ints, order: Ints, person: list[str]) -> Mask:
    """Rows whose choice ends a trial: on its own row, or in a study that waits for the last."""
    if "choice" not in table:
        return np.zeros(len(table), bool)
    chosen, study = ~table["choice"].among(NO_CHOICE), table.groups(person[:-1])
    inner = order[:-1][np.diff(trial[order]) == 0]
    inner = inner[drawn[inner] & (np.bincount(trial, chosen) > 0)[trial[inner]]]
    waiting, stated = (
        np.bincount(study[inner[rows]], minlength=count(study))
        for rows in (~chosen[inner], chosen[inner])
    )
    return np.asarray(chosen & (~drawn | ((waiting > 0) & (waiting >= stated))[study]))


def _repeats(table: Table, drawn: Mask, trial: Ints, person: list[str]) -> Ints | None:
    """How often each row's problem has come before, where the file shows that beyond doubt."""
    people = table.groups(person)
    if count(people) != np.count_nonzero(np.diff(people, prepend=-1)):
        return None  # a subject who comes back may be another study's
    order = np.argsort(trial, kind="stable")
    same = np.diff(trial[order], prepend=-1) == 0
    final = _final(table, drawn, trial, order, person)
    restart = same & np.roll(final[order], 1)
    if "draw" in table:
        number = table["draw"].numbers()[order]
        counted = drawn[order]
        first = number == number[counted].min(initial=np.inf)
        follows = np.diff(number, prepend=np.nan) == 1
        # A first draw twice over may be a row pasted twice, unless a choice lies between.
        doubled = same & first & np.roll(first & counted, 1) & ~restart
        if (counted & (doubled | ~(first | (same & follows)))).any():
            return None
        restart = np.zeros(len(table), bool)
        restart[counted] = (np.diff(trial[order][counted], prepend=-1) == 0) & first[counted]
    if not restart.any():
        return None
    total = np.cumsum(restart)
    again = np.empty(len(table), np.int64)
    again[order] = total - np.maximum.accumulate(np.where(same, 0, total))
    split = combine(trial, again)
    return again if count(split) == np.count_nonzero(np.diff(split, prepend=-1)) else None


def _check_no_unnamed_counter(table: Table, trial: Ints, order: Ints) -> None:
    """A column of any name that counts the draws, and starts again, shows a new trial."""
    same = np.diff(trial[order], prepend=-1) == 0
    for name, column in table.columns.items():
        if name in USUAL or not same.any():
            continue
        number = column.numbers()[order]
        first, follows = number == number[0], same & (np.diff(number, prepend=np.nan) == 1)
        restart = same & first
        if "option" in table:  # it may count draws since the last switch
            switched = same & (np.diff(table["option"].codes[order], prepend=-1) != 0)
            if (restart == switched).all():
                continue
        if (first | follows).all() and 0 < restart.sum() < follows.sum():
            message = f"this count starts again. If it numbers the draws: {how_to_name('draw')}"
            table.fail(order[restart.argmax()], name, message)


def _check_no_unnamed_problem(table: Table, trial: Ints, order: Ints) -> None:
    """With nothing to part a person's rows, a column that does so in long runs may be meant to."""
    for name, column in table.columns.items():
        if name in USUAL or column.among(MISSING)[order].any():
            continue
        parts = combine(trial[order], column.codes[order])
        if "option" in table:  # such as the key that was pressed for it
            sides = combine(trial[order], table["option"].codes[order])
            if np.array_equal(parts, sides):
                continue
        changes = np.diff(parts, prepend=-1) != 0
        if count(combine(trial[order])) < changes.sum() == count(parts) <= len(parts) / 2:
            row = order[np.argmax(changes & (np.diff(trial[order], prepend=-1) == 0))]
            advice = _SEPARATE + _OR_OPTION * ("option" not in table)
            table.fail(row, name, f"this changes within what would be one trial. {advice}")


def _numbers_trials(table: Table, drawn: Mask, key: list[str], person: list[str]) -> bool:
    """Does `trial` number trials? A number of draws would not stay the same from row to row."""
    base, number = table.groups(key)[drawn], table["trial"].codes[drawn]
    cells = combine(base, number)
    unique = count(cells) == len(cells)
    if "draw" in table:
        return not unique or repeat(combine(base, table["draw"].codes[drawn])) is not None
    if unique:
        return False
    numbers = count(combine(table.groups(person)[drawn], number))
    one_problem_each = numbers == count(cells)
    if count(cells) == count(combine(base)):
        return True
    runs = np.count_nonzero(np.diff(cells[np.argsort(base, kind="stable")], prepend=-1))
    repeated = np.mean(np.bincount(cells)[cells] > 1)
    long_runs = len(cells) > 2 * runs or (one_problem_each and repeated > 0.5)
    return bool(runs == count(cells) and long_runs)


def refuse_repeat(
    table: Table, row: int, earlier: int, name: str, key: list[str], hint: str = ""
) -> NoReturn:
    advice = _SEPARATE + hint
    if not table[name].header:
        name, key = "trial", [other for other in key if other != name]
    if name == "draw" and plain(table[name].header).startswith(("trial", "game", "round")):
        advice += f". If this column numbers trials, not draws, say so: {how_to_name('trial')}"
    table.fail(
        row, name, f"{table.describe(row, key)} is already at {table.place(earlier)}. {advice}"
    )


def summarise(table: Table, trial: Ints) -> Table:
    """A row for each trial, with the columns that do not change within one."""
    heads = table.take(firsts(trial))
    fixed = {"choice", *parameters(table).values()}
    columns: dict[str, Column] = {}
    for name, column in table.columns.items():
        if name in ("draw", "option", "outcome"):
            continue
        codes = heads[name].codes
        if (codes[trial] != column.codes).any():
            stated = ~column.among(NO_CHOICE if name == "choice" else MISSING)
            rows = np.flatnonzero(stated)
            source = np.full(len(heads), len(table))
            np.minimum.at(source, trial[rows], rows)
            codes = column.codes[np.where(source < len(table), source, firsts(trial))]
            changed = stated & (codes[trial] != column.codes)
            if changed.any():
                if name not in fixed:
                    continue
                row = int(changed.argmax())
                earlier = source[trial[row]]
                advice = _SEPARATE + _OR_OPTION * (name == "choice" and "option" not in table)
                table.fail(
                    row,
                    name,
                    f"{column.text(row)!r} contradicts {column.text(earlier)!r} at "
                    f"{table.place(earlier)}, in the same trial. {advice}",
                )
        columns[name] = replace(column, codes=codes)
    return replace(heads, columns=columns)


def _check_choices_end_trials(
    table: Table, trial: Ints, order: Ints, drawn: Mask, person: list[str]
) -> None:
    chosen = ~table["choice"].among(NO_CHOICE)
    if "draw" not in table:
        order = np.argsort(trial, kind="stable")
    before, after = order[:-1], order[1:]
    resumed = chosen[before] & (trial[before] == trial[after])
    final = _final(table, drawn, trial, order, person)
    resumed &= ~drawn[before] | (drawn[after] & (final[before] | ~chosen[after]))
    if resumed.any():
        at = resumed.argmax()
        choice = f"{table['choice'].text(before[at])!r} at {table.place(before[at])}"
        message = f"the trial goes on after its choice, {choice}. {_SEPARATE}"
        table.fail(after[at], "choice", message)
