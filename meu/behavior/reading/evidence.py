"""A column that is not recognised is not thereby absent.

Before a table is read without some role, these look for the spare column that plays it. Each takes
a column whose name and cells both fit, and otherwise refuses, naming what it suspects.
"""

import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.names import how_to_deny, how_to_name, plain
from meu.behavior.reading.options import spells_options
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
from meu.behavior.reading.trials import NO_CHOICE, refuse_repeat

# Names too vague to give a role by themselves.
_SUGGESTIVE = {
    "subject": re.compile(
        r"vpn?(nr|code)?|code|name|who|user(id|name)?|player|(sub|part|resp).*id"
        r"|.*(person|subject|participant|proband|teilnehmer|worker)(id|nr|no|num|code|name)?"
    ),
    "outcome": re.compile(r"points?|amount|result|feedback|payout|win|gain|colou?r"),
    "option": re.compile(r"side|box|urn|machine|alternative|position|location"),
}
_CLOCK = re.compile(r"rt|.*(time|timestamp|elapsed|latency|started|stopped)|onset|duration|.*rtms")
_MOST_OPTIONS = 8


def refuse(table: Table, role: str, suspects: Sequence[str], sign: str) -> NoReturn:
    """`sign` says what shows that the role is there."""
    headers = " or ".join(repr(table[name].header) for name in suspects[:6])
    raise ValueError(
        f"{table.name}: no column is known to hold the {role.replace('_', ' ')}, but {sign}. "
        f"{f'If {headers} holds it, name' if suspects else 'Name'} it with {how_to_name(role)}; "
        f"if there is none, {how_to_deny(role)}"
    )


def _spare(table: Table, context: Context) -> list[str]:
    clocks = (name for name in table.columns if name.endswith((".rt", "_rt", ".t")))
    timed = {*clocks, *(name for name in table.columns if _CLOCK.fullmatch(plain(name)))}
    return [name for name in context.spare(table) if name not in timed]


def _key(table: Table, context: Context, *roles: str) -> list[str]:
    return [*context.blocks(table), *(role for role in roles if role in table)]


def _varies(codes: Ints, groups: Ints) -> bool:
    return count(combine(groups, codes)) > count(combine(groups))


def _runs(codes: Ints) -> Ints:
    return np.cumsum(np.diff(codes, prepend=codes[:1]) != 0)


def _is_count(column: Column) -> bool:
    numbers = column.numbers()
    return bool(((numbers >= 0) & (numbers % 1 == 0)).all())


def check_one_person(table: Table, context: Context) -> None:
    """Without a subject, no column may part the rows as people would."""
    if not context.lacks(table, "subject"):
        return
    role = next(x for x in ("outcome", "sample_size", "sequence") if x in table)
    filled = ~table[role].among(MISSING)
    if not filled.any():
        return
    table = table.take(filled)
    numbered = any(role in table for role in ("problem", "trial", "draw"))
    key = table.groups(_key(table, context, "problem", "trial", "draw"))
    suspects = []
    for name in _spare(table, context):
        column = table[name]
        values = len(column.used())
        measured = np.isfinite(column.numbers()).all() and not _is_count(column)
        if _SUGGESTIVE["subject"].fullmatch(plain(name)):
            parts = values > 1 or not numbered
        elif measured or (role == "outcome" and values == len(table) and "draw" not in table):
            parts = False
        else:
            together = count(_runs(column.codes)) == values
            unique = count(combine(key, column.codes)) == len(table) and role != "outcome"
            counts = not numbered and (np.diff(column.numbers()) == 1).all() and values > 1
            parts = _varies(column.codes, key) and (together or unique or counts)
        if parts:
            suspects.append(name)
    if suspects:
        refuse(table, "subject", suspects, "the rows may be several people's")


def with_outcome(table: Table, context: Context) -> Table:
    """A table that states sample sizes may still have a row for each draw."""
    if not context.lacks(table, "outcome") or context.rows_are_trials:
        return table
    trial = table.groups(_key(table, context, "subject", "problem", "trial"))
    if count(trial) == len(table):
        return table
    stated = "draw" in table or "option" in table
    if "sample_size" in table:
        sizes = table["sample_size"].numbers()
        run = _runs(combine(trial, table["sample_size"].codes))
        several = sizes > 1
        as_many = (np.bincount(run)[run][several] % sizes[several] == 0).all()
        follows = (np.diff(sizes, prepend=np.nan) == 1) & (np.diff(trial, prepend=-1) == 0)
        running = (follows | ~several).all()
        enough = 1 if stated else 3 if "trial" in table else 5
        stated = bool((as_many or running) and several.sum() >= enough)
    if not stated:
        return table
    suspects = [name for name in _spare(table, context) if _varies(table[name].codes, trial)]
    named = [name for name in suspects if _SUGGESTIVE["outcome"].fullmatch(plain(name))]
    if len(named) != 1:
        refuse(table, "outcome", suspects, "the rows are draws, several to a trial")
    return table.renaming(named[0], "outcome")


def check_trials_once(table: Table, key: list[str], context: Context) -> None:
    """In a table of trials, a number may not come twice. A problem may, but not as a mere copy."""
    trial = table.groups(key)
    if (twice := repeat(trial)) is None:
        return
    if "trial" in key:
        parting = [
            repr(table[name].header)
            for name in _spare(table, context)
            if count(combine(trial, table[name].codes)) == len(table)
        ]
        hint = f", such as {' or '.join(parting[:4])}" if parting else ""
        refuse_repeat(table, *twice, "trial", key, hint)
    whole = table.groups(table.columns)
    if (twice := repeat(whole)) is None:
        return
    if "problem" in key and count(whole) == count(trial):
        refuse_repeat(table, *twice, "problem", key)
    originals = firsts(whole)
    order = originals[np.argsort(trial[originals], kind="stable")]
    same = np.diff(trial[order]) == 0
    for name in _spare(table, context):  # a count of trials under another name
        if same.sum() > 1 and (np.diff(table[name].numbers()[order])[same] == 1).all():
            refuse_repeat(table, *twice, name, [*key, name])


def with_option(table: Table, context: Context) -> Table:
    """Take for the option the one column that is named like one, and switches as options do."""
    drawn, key = ~table["outcome"].among(MISSING), _key(table, context, "subject", "problem")
    if "trial" in table and (
        "draw" in table or repeat(combine(table.groups([*key, "trial"])[drawn]))
    ):
        key.append("trial")
    suspects = _option_suspects(table, key, context)
    named = [name for name in suspects if _SUGGESTIVE["option"].fullmatch(plain(name))]
    if len(named) != 1:
        return table
    return table.renaming(named[0], "option").adding({"option": table[named[0]].only(drawn)})


def check_one_option(table: Table, key: list[str], context: Context) -> None:
    if suspects := _option_suspects(table, key, context):
        refuse(table, "option", suspects, "the draws seem to come from several")


def _option_suspects(table: Table, key: list[str], context: Context) -> list[str]:
    drawn = ~table["outcome"].among(MISSING)
    if not context.lacks(table, "option") or not drawn.any():
        return []
    draws = table.take(drawn)
    trial = draws.groups(key)
    return [name for name in _spare(draws, context) if _may_be_option(draws, name, trial, context)]


def _may_be_option(draws: Table, name: str, trial: Ints, context: Context) -> bool:
    column = draws[name]
    labels = column.used()
    if not 2 <= len(labels) <= _MOST_OPTIONS or MISSING.intersection(labels):
        return False
    chosen = "choice" in draws and not set(labels).isdisjoint(draws["choice"].used())
    named = bool(_SUGGESTIVE["option"].fullmatch(plain(name)))
    if not _varies(column.codes, trial):
        return named and chosen
    if named:
        return True
    # With two draws a trial, options drawn in turn look like a count.
    if _is_counter(column, trial) and (len(labels) > 2 or not (chosen or "draw" in draws)):
        return False
    spelt = spells_options(labels, context.options)
    worded = bool(np.isnan(column.numbers()).all())
    cells = combine(trial, column.codes)
    returns = count(_runs(cells)) > count(cells)
    if len(labels) > 2:
        return chosen or (spelt and worded) or (returns and (spelt or worded))
    # Two draws differ in every measurement, so other values must come again.
    words = all(map(str.isalpha, labels)) or (spelt and worded)
    return chosen or words or (len(draws) > 2 and (spelt or worded or returns))


def _is_counter(column: Column, trial: Ints) -> bool:
    """Does it go up by one with each draw, from the same start?"""
    order = np.argsort(trial, kind="stable")
    numbers = column.numbers()[order]
    follows = (np.diff(numbers, prepend=np.nan) == 1) & (np.diff(trial[order], prepend=-1) == 0)
    starts = np.diff(trial[order], prepend=-1) != 0
    restarts = (numbers == numbers[0]) & (len(column.used()) > 2)
    return bool((follows | starts | restarts).all() and follows.any())


def check_no_choice(table: Table, drawn: Mask, context: Context) -> None:
    """A column that names an option now and then, and is otherwise empty, holds the choices."""
    if not context.lacks(table, "choice") or "option" not in table:
        return
    options = set(table["option"].take(drawn).used())
    person = table.groups(_key(table, context, "subject", "problem"))
    last = (np.diff(person, append=-1) != 0) | ~drawn
    suspects = []
    for name in _spare(table, context):
        column = table[name]
        if len(column.labels) <= len(options) + 3:
            filled, words = ~column.among(NO_CHOICE), set(column.used()) - NO_CHOICE
            named = words <= options and not any(word.isdecimal() for word in words)
            if words and named and not last.all() and last[filled].all():
                suspects.append(name)
    if suspects:
        refuse(table, "choice", suspects, "a column names an option as each trial ends")


def check_no_sample_size(heads: Table, most: float, sign: str, context: Context) -> None:
    """Trials that are all as long as each other may have their real lengths in a spare column."""
    if not context.lacks(heads, "sample_size"):
        return
    people = heads.groups(["subject"])
    suspects = []
    for name in _spare(heads, context):
        column = heads[name]
        if _is_count(column) and 1 < column.numbers().max() <= most:
            personal = count(people) < len(heads) and not _varies(column.codes, people)
            setting = plain(name) in ("maxbeads", "right", "wrong", "beadcost", "repeat", "age")
            if not (personal or setting or (len(heads) > 2 and _is_counter(column, people))):
                suspects.append(name)
    if suspects:
        refuse(heads, "sample_size", suspects, sign)
