"""Output of jsPsych."""

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.layouts.base import Layout
from meu.behavior.reading.names import plain
from meu.behavior.reading.table import MISSING, Table


class JsPsych(Layout):
    """A row for each screen. `trial_index` counts screens, and any screen has a `response`."""

    name = "jsPsych"

    def tidy(self, table: Table, context: Context) -> Table | None:
        headers = {plain(column.header) for column in table.columns.values()}
        if len(headers & {"trialtype", "trialindex", "timeelapsed", "internalnodeid"}) < 3:
            return None

        def by_default(role: str, header: str) -> bool:
            found = role in table and plain(table[role].header) == header
            return found and role not in context.names.stated

        if by_default("trial", "trialindex"):
            table = context.names.without_role(table, "trial")
        if not ("outcome" in table and by_default("choice", "response")):
            return table
        response, drawn = table["choice"], ~table["outcome"].among(MISSING)
        in_task = np.ones(len(table), bool)
        for role in ("problem", "trial"):
            if role in table:
                in_task &= ~table[role].among(MISSING)
        if "problem" not in table and "trial" not in table:
            in_task = drawn | np.roll(drawn, 1)
        answers = in_task & ~drawn & ~response.among(MISSING)
        if not answers.any():
            return table.adding({"choice": response.only(drawn)})
        pressed = response.take(drawn)
        if context.lacks(table, "option") and len(pressed.used()) > 1:
            table = table.adding({"option": response.only(drawn)})
        return table.adding({"choice": response.only(answers)})
