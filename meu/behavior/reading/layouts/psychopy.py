"""Output of PsychoPy."""

import re

import numpy as np
import pandas as pd

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import how_to_name
from meu.behavior.reading.options import spells_options
from meu.behavior.reading.table import MISSING, Column, Floats, Mask, Table, firsts
from meu.behavior.reading.trials import NO_CHOICE, with_draw_numbers

_LOOP = re.compile(r".+[._]thisN", re.IGNORECASE)
_KEYS = re.compile(r".+[._](keys|clicked_name)", re.IGNORECASE)


class PsychoPy(Layout):
    """Each loop counts its passes in `LOOP.thisN`, and each keyboard writes `NAME.keys`."""

    name = "PsychoPy"

    def tidy(self, table: Table, context: Context) -> Table | None:
        loops = [name for name in context.spare(table) if _LOOP.fullmatch(name)]
        role = next((x for x in ("outcome", "sample_size", "sequence") if x in table), None)
        if role is None or not any(_LOOP.fullmatch(c.header) for c in table.columns.values()):
            return None
        data = ~table[role].among(MISSING)
        loops = [name for name in loops if not table[name].among(MISSING)[data].all()]
        per_draw = role == "outcome" and ("sample_size" not in table or len(loops) > 1)
        if per_draw:
            loops = _outer_loops(table, loops, data)
        in_task = np.full(len(table), not loops)
        for name in loops:
            in_task |= ~table[name].among(MISSING)
        key = [*context.blocks(table), *(["subject"] if "subject" in table else [])]
        if loops and context.lacks(table, "trial"):
            table = table.adding({"trial": _passes(table, loops, key, in_task)})
            if per_draw:
                table = with_draw_numbers(table, [*key, "trial"])
        for name, column in table.columns.items():
            if _KEYS.fullmatch(column.header):  # one key may be stored as a list
                table = table.adding({name: column.rewritten(lambda text: text.strip("[]'\""))})
        if per_draw:
            table = _with_keys(table, "option", data, context)
        if per_draw and "option" in table:  # the key that ends the draws is no option
            option = table["option"]
            table = table.adding({"option": option.only(option.among(option.take(data).used()))})
        return _with_keys(table, "choice", in_task & ~data if per_draw else data, context)


def _outer_loops(table: Table, loops: list[str], drawn: Mask) -> list[str]:
    """Without those that count draws. Where either of two could, PsychoPy lists the inner last."""
    passes = {name: table[name].numbers() for name in loops}
    outer, free = [], drawn.copy()
    for name in reversed(loops):
        own, others = passes[name], [passes[other] for other in loops if other != name]
        rows = drawn & ~np.isnan(own)
        if free[rows].all() and _counts_draws(own, others, rows):
            free[rows] = False
        else:
            outer.append(name)
    return outer[::-1]


def _counts_draws(own: Floats, others: list[Floats], rows: Mask) -> bool:
    """An inner loop moves on with each draw, and starts again when another loop moves on."""
    moved = np.zeros(rows.sum() - 1, bool)
    for other in others:
        moved |= np.diff(np.nan_to_num(other[rows], nan=-1)) != 0
    waits = (np.diff(own, prepend=np.nan) == 0) & ~rows & np.roll(rows, 1)  # for the choice
    restarts = own[rows][1:] == 0
    return bool(np.where(moved, restarts, np.diff(own[rows]) != 0).all() and not waits.any())


def _passes(table: Table, loops: list[str], key: list[str], in_task: Mask) -> Column:
    """The trials' numbers: one loop's own, or a count of the passes of several."""
    if len(loops) == 1:
        return table[loops[0]]
    trial, person = table.groups([*key, *loops]), table.groups(key)
    first = firsts(trial)
    number = pd.Series(in_task[first]).groupby(person[first]).cumsum().to_numpy()[trial]
    header = " and ".join(table[name].header for name in loops)
    return Column.counting(header, number).only(in_task)


def _with_keys(table: Table, role: str, rows: Mask, context: Context) -> Table:
    """Give the role to the keyboard that answers on these rows."""
    if not context.lacks(table, role):
        return table
    drawn = set(table["option"].used()) if "option" in table else set()
    found = []
    for name in filter(_KEYS.fullmatch, context.spare(table)):
        keys = set(table[name].take(rows).used()) - NO_CHOICE
        if role == "option":
            fits = len(keys) > 1
        else:
            fits = keys <= drawn if drawn else spells_options(keys, context.options)
        if keys and fits:
            found.append(name)
    if len(found) > 1:
        raise ValueError(
            f"{table.name}: any of {found} could hold the {role}. Name one with {how_to_name(role)}"
        )
    if not found:
        return table
    if role == "option" and np.isnan(table["outcome"].numbers()).all():
        if not context.lacks(table, "choice"):
            return table
        role = "choice"  # beads have no options to draw from
    return table.adding({role: table[found[0]].only(rows)})
