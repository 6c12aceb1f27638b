"""A row for each pull of an arm."""

from dataclasses import replace

import numpy as np

from meu.behavior.reading.context import Context
from meu.behavior.reading.names import require
from meu.behavior.reading.paradigms.base import Meaning, Trials
from meu.behavior.reading.paradigms.sampling import SamplingParadigm
from meu.behavior.reading.paradigms.settings import find_columns, with_settings
from meu.behavior.reading.table import Table
from meu.behavior.tasks import Bandit

_HEADERS = {"arms": "n_arms", "pulls": "n_pulls", "rates": "arm_rates", "reward": "reward_size"}
_NEEDED = {"arms", "pulls"}


class BanditParadigm(SamplingParadigm):
    layout = Bandit.layout

    def shows(self, table: Table) -> bool:
        return find_columns(table, _HEADERS).keys() >= _NEEDED

    def prepare(self, table: Table, context: Context) -> Table:
        """Nothing is chosen at the end, so a choice is that of an arm."""
        if "choice" in table:
            return table.renaming(
                "choice", table.free_name("choice") if "option" in table else "option"
            )
        return table

    def read(self, trials: Trials, context: Context) -> Meaning:
        heads, columns = trials.heads, find_columns(trials.heads, _HEADERS)
        if trials.rows is None or trials.sizes is None:
            require(heads, "outcome")
        tasks, task = with_settings(heads, trials.given, columns, _NEEDED, Bandit, context)
        pulls = np.array([*(each.fewest for each in tasks), 0])[task]
        if short := np.count_nonzero(trials.sizes < pulls):
            context.notes.append(f"{short:,} of {len(heads):,} trials end before their last pull")
        found = super().read(replace(trials, given=(tasks, task)), context)
        return replace(found, columns=tuple(columns.values()))
