"""A fitted model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from meu._support.arrays import Floats
from meu.behavior.fitting.search import Axis, Estimates
from meu.behavior.fitting.sizes import Trials
from meu.behavior.models import PARAMETERS
from meu.result import Result

_PARAMETERS = {name for own in PARAMETERS.values() for name in own}
# A column of the log with one of these names would collide with one of the results'.
RESERVED = {name + end for name in _PARAMETERS for end in ("", "_low", "_high")} | {
    *("model", "identified", "log_likelihood", "parameters", "aic", "bic", "delta_aic"),
    *("delta_bic", "trials", "decisions"),
}


class Fit(Result):
    """`table` has a row for each group: each parameter with its interval, `log_likelihood`, `aic`,
    `bic` and counts. A parameter that the data do not pin down is NaN, and so is the open end of
    its interval. `identified` speaks of `cost`, or of `stop` in the geometric model.

    `profile` has the greatest log-likelihood at each cost of the grid, at the maximum and at the
    interval's ends. `maximum` has the point at which the search ended, pinned down or not: it
    reproduces the likelihood, and is no estimate.
    """

    model: str
    by: tuple[str, ...]
    level: float
    table: pd.DataFrame
    profile: pd.DataFrame
    maximum: pd.DataFrame
    log_likelihood: float
    _events: bytes

    def __init__(
        self,
        model: str,
        keys: pd.DataFrame,
        trials: Trials,
        axes: tuple[Axis, ...],
        fixed: Mapping[str, float],
        level: float,
        drops: Floats,
        found: Estimates,
    ) -> None:
        table, maximum, main = keys.copy(), keys.copy(), axes[0]
        table["model"], table["cost"], table["identified"] = model, np.nan, False
        for i, axis in enumerate(axes):
            ends = axis.outward(found.intervals[:, i])
            low, high = (ends[:, ::-1] if axis.name == "noise" else ends).T
            maximum[axis.name] = fixed.get(axis.name, axis.outward(found.points[:, i]))
            pinned = np.isfinite(low) & np.isfinite(high)
            table[axis.name] = maximum[axis.name].where(pinned | (axis.name in fixed))
            table[f"{axis.name}_low"], table[f"{axis.name}_high"] = low, high
            if axis is main:
                table["identified"] = pinned
        free = len(axes) - len(fixed)
        decisions = np.bincount(trials.group, trials.decisions).astype(np.int64)
        table = table.assign(
            log_likelihood=found.log_likelihood,
            parameters=free,
            aic=2 * free - 2 * found.log_likelihood,
            bic=free * np.log(decisions.clip(1)) - 2 * found.log_likelihood,
            trials=np.bincount(trials.group),
            decisions=decisions,
        )
        searched = np.array([fixed[main.name]] if main.name in fixed else main.outward(main.grid))
        # With many trials the whole peak lies between two points of the grid.
        ends = table[[f"{main.name}_low", f"{main.name}_high"]]
        values = np.column_stack((maximum[main.name], ends, np.tile(searched, (len(keys), 1))))
        top = found.log_likelihood
        heights = np.column_stack((top, top - drops, top - drops, found.profile))
        profile = _profile(keys, main.name, values, heights)
        self._set(
            model=model,
            by=tuple(keys.columns),
            level=level,
            table=table,
            profile=profile,
            maximum=maximum,
            log_likelihood=float(found.log_likelihood.sum()),
            _events=np.array([trials.group, trials.size, trials.decisions]).tobytes(),
        )

    def _title(self) -> str:
        return f"Fit of the {self.model} model" + (f", by {', '.join(self.by)}" if self.by else "")

    def _rows(self) -> list[tuple[str, object]]:
        table, rows = self.table, list[tuple[str, object]]()
        if len(table) > 1:
            rows += [("groups", len(table)), ("identified", int(table["identified"].sum()))]
        for name in self.maximum.columns[len(self.by) :]:
            known = table[name].dropna()
            label = name if len(table) == 1 else f"median {name}"
            shown = f"{known.median():.3g}" if len(known) else "not identified"
            if 0 < len(known) < len(table):
                label += f", of {len(known)} known"
            low, high = table[f"{name}_low"][0], table[f"{name}_high"][0]
            if len(table) == 1 and low <= high:
                shown += f" ({self.level * 100:g}%: {low:.3g} to {high:.3g})"
            rows.append((label, shown))
        return [
            *rows,
            ("trials", int(table["trials"].sum())),
            ("log-likelihood", self.log_likelihood),
        ]


def _profile(keys: pd.DataFrame, name: str, values: Floats, heights: Floats) -> pd.DataFrame:
    """From groups x points: in rising order, without NaN, and with the first of equal values."""
    order = np.argsort(values, axis=1, kind="stable")
    values, heights = (np.take_along_axis(x, order, 1) for x in (values, heights))
    kept = np.diff(values, prepend=-np.inf) > 0
    rows = keys.loc[keys.index.repeat(kept.sum(axis=1))].reset_index(drop=True)
    return rows.assign(**{name: values[kept], "log_likelihood": heights[kept]})
