"""A row for each event, as in BIDS."""

import re

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import how_to_name, missing, plain
from meu.behavior.reading.table import MISSING, Column, Ints, Mask, Table, combine, count
from meu.behavior.reading.trials import NO_CHOICE, with_draw_numbers

_EVENT = re.compile(
    r"(?:(?P<draw>sampl(?:e|ed|ing)|draw|drawing|explore)"
    r"|(?P<choice>(?:final)?(?:choice|choose|chose|decision|decide)|final))"
    r"(?:phase|trial|response)?(?P<option>left|right|[a-h0-9])?"
)
_PRACTICE = re.compile("practi[cs]e|train|demo|example", re.IGNORECASE)
_ACTIONS = ("action", "response", "key", "keypress", "buttonpressed", "side", "box")


class Events(Layout):
    """A column says which rows are draws and which are choices.

    A draw's outcome is on its row or on a later one. An outcome of the choice is no draw.
    """

    name = "a row for each event"

    def tidy(self, table: Table, context: Context) -> Table | None:
        if "outcome" not in table:
            return None
        kind = next((x for x in context.spare(table) if _names_events(table, x)), None)
        if kind is None:
            _check_not_events(table, context)
            return None
        table = _without_resets(table, context)
        draw, choice = _events(table[kind], "draw"), _events(table[kind], "choice")
        table = _with_actions(table, kind, draw, choice, context)
        key = [*context.blocks(table), *(x for x in ("subject", "problem", "trial") if x in table)]
        # Each row belongs to the last draw or choice above it.
        owner = np.maximum.accumulate(np.where(draw | choice, np.arange(len(table)), 0))
        shown = ~table["outcome"].among(MISSING)
        person = table.groups(x for x in ("subject",) if x in table)
        rows = np.flatnonzero(shown & draw[owner] & (person == person[owner]))
        source = np.arange(len(table))
        owners, first = np.unique(owner[rows], return_index=True)
        source[owners] = rows[first]
        outcome = table["outcome"].take(source).only(draw)
        other = np.zeros(len(table), bool)
        other[rows] = table["outcome"].codes[rows] != table["outcome"].codes[source[owner[rows]]]
        table.refuse(other, "outcome", f"one outcome for each draw in {table[kind].header!r}")
        table.refuse(draw & outcome.among(MISSING), "outcome", "the outcome of the draw")
        _check_no_unmarked_draw(table, kind, draw | choice, table.groups(key))
        paid = shown & choice[owner] & ~choice
        idle = ~(draw | choice | paid)
        idle[source[owners]] = False
        context.left_out["what the choice paid"] += int(paid.sum())
        context.left_out["no draw and no choice"] += int(idle.sum())
        context.notes.append(
            f"{table[kind].header!r} marks draws and choices; what a choice paid is no draw"
        )
        table, ends = table.adding({"outcome": outcome}).take(draw | choice), choice[draw | choice]
        table = table.dropping(kind)
        if "trial" in table and _stays_until_choice(table.groups(key), ends):
            return with_draw_numbers(table, key)
        return table


def _check_no_unmarked_draw(table: Table, kind: str, marked: Mask, trial: Ints) -> None:
    """An outcome before its trial's first draw or choice cannot be what the choice paid."""
    if "trial" not in table and "problem" not in table:
        return
    start = np.full(count(trial), len(table))
    np.minimum.at(start, trial[marked], np.flatnonzero(marked))
    early = (np.arange(len(table)) < start[trial]) & (start[trial] < len(table))
    early &= ~table[kind].among(filter(_PRACTICE.search, table[kind].labels))
    expected = f"a draw, marked as sample in {table[kind].header!r}, before any outcome"
    table.refuse(early & ~table["outcome"].among(MISSING), "outcome", expected)


def _stays_until_choice(trial: Ints, ends: Mask) -> bool:
    """Does the number change only after a choice, or nearly so? Then it is no count of draws."""
    same = np.diff(trial) == 0
    return bool(not (same & ends[:-1]).any() and 4 * (~same & ~ends[:-1]).sum() <= same.sum())


def _events(column: Column, kind: str) -> Mask:
    matches = ((text, _EVENT.fullmatch(plain(text))) for text in column.labels)
    return column.among(text for text, match in matches if match and match[kind])


def _names_events(table: Table, name: str) -> bool:
    column, outcome = table[name], table["outcome"]
    if len(column.labels) > 50 or not any(_EVENT.match(plain(text)) for text in column.labels):
        return False
    draw, choice = _events(column, "draw"), _events(column, "choice")
    beads = "bead" in plain(outcome.header) or np.isnan(outcome.numbers()).all()
    if beads and not outcome.among(MISSING)[choice].all():
        return False  # this is the response to the bead on its row
    # As a condition, "choice" would fill long runs of rows.
    after_draws = np.diff(choice[draw | choice].astype(int)) == 1
    return bool(0 < choice.sum() <= 3 * after_draws.sum())


def _with_actions(table: Table, kind: str, draw: Mask, choice: Mask, context: Context) -> Table:
    """One column may hold both the options drawn and those chosen."""
    spare = {plain(name): name for name in context.spare(table) if name != kind}
    named = table[kind].rewritten(
        lambda text: (match["option"] or "") if (match := _EVENT.fullmatch(plain(text))) else ""
    )
    actions = [table[spare[word]] for word in _ACTIONS if word in spare] + [named]
    own = {role: [table[role]] if role in table else [] for role in ("option", "choice")}
    # A choice that is only repeated on its draws' rows says nothing of their options.
    pressed = [column for column in own["choice"] if _varies(column, draw, choice)]
    sources = {
        "option": (draw, own["option"] + actions + pressed),
        "choice": (choice, own["choice"] + own["option"] + actions),
    }
    for role, (rows, columns) in sources.items():
        filled = [column for column in columns if not column.among(NO_CHOICE)[rows].all()]
        if filled and role not in context.names.absent:
            if role in table or len(filled[0].take(rows).used()) > 1 or role == "choice":
                table = table.adding({role: filled[0].only(rows)})
        elif role == "choice" and role not in context.names.absent:
            raise missing(table, "choice")
    return table


def _varies(column: Column, draw: Mask, choice: Mask) -> bool:
    stretch: Ints = np.cumsum(choice) - choice
    rows = (draw | choice) & ~column.among(NO_CHOICE)
    return count(combine(stretch[rows], column.codes[rows])) > count(combine(stretch[rows]))


def _without_resets(table: Table, context: Context) -> Table:
    """A true `reset` says that its trial was begun again."""
    if "reset" not in table or "trial" not in table:
        return table
    trial = table.groups([*context.blocks(table), *(x for x in ("subject", "trial") if x in table)])
    rows = np.flatnonzero(table["reset"].among(["1", "1.0", "True", "TRUE", "true"]))
    start = np.zeros(count(trial), int)
    np.maximum.at(start, trial[rows], rows)
    return context.without(table, np.arange(len(table)) < start[trial], "a later reset")


def _check_not_events(table: Table, context: Context) -> None:
    """Among events of unknown kinds, nothing tells a draw from what a choice paid."""
    timed = {"onset", "duration"} <= {plain(name) for name in table.columns}
    unmarked = context.lacks(table, "choice") and context.lacks(table, "option")
    if timed and unmarked and "sample_size" not in table and table["outcome"].among(MISSING).any():
        raise ValueError(
            f"{table.name}: the rows are events, so some of {table['outcome'].header!r} may be "
            "what a choice paid. Mark them as sample and final_choice in a column such as "
            f"trial_type, or name the options drawn with {how_to_name('option')}"
        )
