"""Tables and logs as CSV."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from meu._support.files import FilePath, as_path, replacing
from meu._support.spreadsheet import as_cell
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task

if TYPE_CHECKING:
    from meu.behavior.log import Log

_LETTERS = "ABCDEFGH"


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    """Text that a spreadsheet would run gets an apostrophe first, which `read_log` drops."""
    safe = table.copy()
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            safe[name] = column.astype(object).map(as_cell)
    packing: Any = "gzip" if as_path(path).suffix.lower() == ".gz" else None
    with replacing(path) as file:
        safe.rename(columns=as_cell).to_csv(
            file, index=False, lineterminator="\r\n", compression=packing
        )


def log_table(log: "Log") -> pd.DataFrame:
    """A row for each draw, with its trial's problem. A trial with no draws has a row of its own."""
    places = log.trials["task"].to_numpy()
    used = {place: log.tasks[place] for place in np.unique(places[places >= 0]).tolist()}
    if len({type(task) for task in used.values()}) > 1:
        raise ValueError("a file holds one kind of task; write each kind to its own, with where()")
    if any(task.options > len(_LETTERS) for task in used.values()):
        raise ValueError(f"a file holds tasks of at most {len(_LETTERS)} options")
    beads = any(isinstance(task, Beads) for task in used.values())
    problems = pd.DataFrame([_describe(task) for task in used.values()], index=list(used))
    table = log.trials.drop(columns=["task", *problems], errors="ignore")
    spellings = [getattr(used.get(place), "colours", _LETTERS) for place in places.tolist()]
    table["choice"] = [
        None if pd.isna(choice) else spelling[choice]
        for choice, spelling in zip(table["choice"], spellings, strict=True)
    ]
    repeats = table.groupby([*log.person, "problem"], dropna=False, observed=True).cumcount()
    if repeats.any() and "repetition" not in table:
        table["repetition"] = repeats + 1
    table = table.join(problems.reindex(places).reset_index(drop=True))
    if log.draws is None:
        return table
    draws = log.draws.set_index("trial")
    draws.insert(0, "draw", (draws.groupby(level=0).cumcount() + 1).astype("Int64"))
    draws["option"] = draws["option"].map(dict(enumerate(_LETTERS)))
    if beads:
        draws = draws.drop(columns="option")
        draws["outcome"] = [
            spellings[i][int(bead)] for i, bead in zip(draws.index, draws["outcome"], strict=True)
        ]
    rows = table.rename(columns={name: f"{name}_of_trial" for name in draws}).join(draws)
    first = [*log.person, "problem", *draws, "choice"]
    return rows[[*first, *(name for name in rows if name not in first)]]


def _describe(task: Task) -> dict[str, Any]:
    if isinstance(task, Beads):
        pay = {"right": task.right, "wrong": task.wrong}
        cost = {} if task.cost is None else {"bead_cost": task.cost}
        colours = {"colour_0": task.colours[0], "colour_1": task.colours[1]}
        return {"majority": task.majority, **pay, "max_beads": task.horizon, **cost, **colours}
    columns: dict[str, Any] = {}
    if isinstance(task, NormalOptions):
        for letter, mean, sd in zip(_LETTERS, task.means, task.sds, strict=False):
            columns |= {f"mean{letter}": mean, f"sd{letter}": sd}
        return columns | {"prior_mean": task.prior_mean, "prior_sd": task.prior_sd}
    assert isinstance(task, Gambles)
    for option, payoffs in enumerate(task.possible):
        for i, payoff in enumerate(payoffs):
            columns[f"out{_LETTERS[option]}{i + 1}"] = payoff
            if task.probabilities is not None:
                columns[f"prob{_LETTERS[option]}{i + 1}"] = task.probabilities[option][i]
    return columns
