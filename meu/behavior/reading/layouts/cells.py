"""Cells that hold something other than their column's name says."""

import re

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import plain
from meu.behavior.reading.table import MISSING, Table, combine, count
from meu.behavior.reading.trials import NO_CHOICE

# A digit and a colon before two digits is a time, which is what a spreadsheet makes of "1:4".
_JOINED = re.compile(r"([^\W\d_]\w*?|\d(?=:(?!0\d)))\s*[:=|/_ ]\s*([+−-]?[\d.,]+)")
_AGAIN = re.compile(r"(draw|sample|see)?(again|another|more|next)?(bead)?|continue|undecided")


class OptionInOutcome(Layout):
    """Outcomes such as "A:4"."""

    name = "the option in the outcome's cell"

    def tidy(self, table: Table, context: Context) -> Table | None:
        if "outcome" not in table:
            return None
        column = table["outcome"]
        joined = {text: match for text in column.labels if (match := _JOINED.fullmatch(text))}
        drawn = ~column.among(MISSING)
        if not joined or 2 * column.among(joined).sum() <= drawn.sum():
            return None
        table.refuse(drawn & ~column.among(joined), "outcome", "an option and a number, as in A:4")
        option = column.rewritten(lambda text: joined[text][1] if text in joined else "")
        outcome = column.rewritten(lambda text: joined[text][2] if text in joined else "")
        if "option" in table:
            same = len(set(zip(option.codes[drawn], table["option"].codes[drawn], strict=True)))
            if same == len(option.take(drawn).used()):
                return table.adding({"outcome": outcome})
            table.refuse(drawn & ~option.same(table["option"]), "option", "the outcome's option")
        if "choice" in table and option.same(table["choice"])[drawn].all():
            trial = table.groups(x for x in ("subject", "problem") if x in table)[drawn]
            if count(combine(trial, option.codes[drawn])) > count(combine(trial)):
                context.notes.append(f"on a draw's row, {table['choice'].header!r} is the option")
                table = table.adding({"choice": table["choice"].only(~drawn)})
                if table["choice"].among(NO_CHOICE).all():
                    table = table.dropping("choice")
        return table.adding({"option": option, "outcome": outcome})


class DrawAgain(Layout):
    """A response on every row, which until the last is a request for another draw."""

    name = "a response after each draw"

    def tidy(self, table: Table, context: Context) -> Table | None:
        if "choice" not in table or "outcome" not in table:
            return None
        column = table["choice"]
        answers = {*(context.options or ()), *(context.jars or ())}
        words = {text for text in column.labels if plain(text) and _AGAIN.fullmatch(plain(text))}
        if "draw" in table:  # any word will do that is on all rows but a trial's last
            trial = table.groups(x for x in ("subject", "problem", "trial") if x in table)
            inner = np.diff(table["draw"].numbers(), append=np.nan) == 1
            inner &= np.diff(trial, append=-1) == 0
            before, last = column.take(inner).used(), column.take(~inner).used()
            if inner.sum() > 2 and len(before) == 1 and len({*last} - {*before}) == len(last) > 1:
                words.update(before)
        again = column.among(words - answers - NO_CHOICE)
        if not again.any():
            return None
        said = " or ".join(map(repr, column.take(again).used()))
        context.notes.append(f"{said} in {column.header!r} asks for another draw")
        return table.adding({"choice": column.only(~again)})
