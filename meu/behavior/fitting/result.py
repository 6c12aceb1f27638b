"""A fitted model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from meu._support.arrays import Floats
from meu.behavior.fitting.likelihood import Axis
from meu.behavior.fitting.search import Estimates
from meu.behavior.fitting.sizes import Trials
from meu.behavior.models import PARAMETERS
from meu.result import Result

_PARAMETERS = {name for own in PARAMETERS.values() for name in own}
# A column of the log with one of these names would collide with one of the results'.
RESERVED = {name + end for name in _PARAMETERS for end in ("", "_low", "_high", "_gaps")} | {
    *("model", "identified", "log_likelihood", "parameters", "aic", "bic", "delta_aic"),
    *("delta_bic", "trials", "decisions", "parameter", "low", "high", "cutoff"),
}
_OTHER_UNIT = {"cost": "cost_share", "cost_share": "cost"}

Gaps = tuple[tuple[float, float], ...]


class Fit(Result):
    """The estimates of one model, for each group.

    Attributes
    ----------
    table
        A row for each group: each parameter, `log_likelihood`, `aic`, `bic` and counts. A
        parameter's confidence set runs from `_low` to `_high`, less the ranges in `_gaps`. A
        parameter that the data do not pin down is NaN, and so is the open end of its set.
        `identified` speaks of the parameter `searched`.
    intervals
        A row for each piece of each confidence set: `parameter`, `low`, `high`, and the `cutoff`
        that the log-likelihood is above within it.
    searched
        The parameter of interest: "cost", "cost_share" or "stop".
    profile
        The greatest log-likelihood at each value of it that was tried. Those include the grid, the
        peaks and the pieces' ends.
    maximum
        The point at which the search ended, pinned down or not. It reproduces the likelihood, and
        is no estimate.
    assumptions
        What the fit rests on, in words, by name.
    """

    model: str
    by: tuple[str, ...]
    level: float
    searched: str
    table: pd.DataFrame
    intervals: pd.DataFrame
    profile: pd.DataFrame
    maximum: pd.DataFrame
    assumptions: Mapping[str, str]
    log_likelihood: float
    _events: bytes
    _unconverted: int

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
        spreads: Floats | None,
    ) -> None:
        table, maximum, main = keys.copy(), keys.copy(), axes[0]
        table["model"], table["cost"], table["identified"] = model, np.nan, False
        # Each column, with its axis and each group's factor from the axis's units to its own.
        columns = [(axis.name, i, np.ones(len(keys))) for i, axis in enumerate(axes)]
        if spreads is not None:
            columns.insert(
                1, (_OTHER_UNIT[main.name], 0, spreads ** (-1 if main.name == "cost" else 1))
            )
        owners = found.profile[:, 0].astype(np.int64)
        values = fixed.get(main.name, main.outward(found.profile[:, 1]))
        profile, sets = keys.iloc[owners].reset_index(drop=True), []
        for name, i, factors in columns:
            axis, is_held = axes[i], axes[i].name in fixed
            maximum[name] = fixed.get(axis.name, axis.outward(found.points[:, i])) * factors
            pieces = _pieces(found.pieces[found.pieces[:, 1] == i], axis, factors)
            low, high, gaps = _outline(pieces, len(keys))
            pinned = np.isfinite(low) & np.isfinite(high)
            table[name] = maximum[name].where(pinned | is_held)
            table[f"{name}_low"], table[f"{name}_high"], table[f"{name}_gaps"] = low, high, gaps
            sets.append(pieces.assign(parameter=name))
            if name == main.name:
                table["identified"] = pinned
            if i == 0:
                profile[name] = values * factors[owners]
        profile["log_likelihood"] = found.profile[:, 2]
        pieces = pd.concat(sets).sort_values("group", kind="stable", ignore_index=True)
        intervals = keys.iloc[pieces["group"]].reset_index(drop=True)
        intervals = intervals.join(pieces[["parameter", "low", "high"]])
        intervals["cutoff"] = (found.log_likelihood - drops)[pieces["group"]]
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
        self._set(
            model=model,
            by=tuple(keys.columns),
            level=level,
            searched=main.name,
            table=table,
            intervals=intervals,
            profile=profile,
            maximum=maximum,
            log_likelihood=float(found.log_likelihood.sum()),
            _events=np.array([trials.group, trials.size, trials.decisions]).tobytes(),
            _unconverted=0 if spreads is None else int(np.isnan(spreads).sum()),
        )

    @property
    def notes(self) -> list[str]:
        """Why a cost is missing, which sets have gaps, and the error of any approximation."""
        notes, groups = [], len(self.table)
        if self._unconverted:
            where = f" in {self._unconverted:,} of {groups:,} groups" * (groups > 1)
            notes.append(
                f"{_OTHER_UNIT[self.searched]} is NaN{where}, because the trials' payoffs differ "
                f"in spread, so that one {self.searched} is no one {_OTHER_UNIT[self.searched]}."
                + " Set costs to auto to fit one cost in the payoffs' units."
                * (self.searched != "cost")
            )
        for name in self.parameters:
            if groups > 1 and (split := int(self.table[f"{name}_gaps"].map(bool).sum())):
                notes.append(
                    f"The confidence set of {name} is in several pieces in {split:,} of {groups:,} "
                    f"groups: it leaves out the ranges in {name}_gaps."
                )
        return notes + super()._printed_notes()

    @property
    def parameters(self) -> list[str]:
        """Their names, with `searched` first."""
        return list(self.maximum.columns[len(self.by) :])

    def _title(self) -> str:
        return f"Fit of the {self.model} model" + (f", by {', '.join(self.by)}" if self.by else "")

    def _rows(self) -> list[tuple[str, object]]:
        table, rows = self.table, list[tuple[str, object]]()
        if len(table) > 1:
            rows += [("groups", len(table)), ("identified", int(table["identified"].sum()))]
        for name in self.parameters:
            known = table[name].dropna()
            label = name if len(table) == 1 else f"median {name}"
            shown = "not identified" if self.maximum[name].notna().any() else "NaN"
            if len(known):
                shown = f"{known.median():.3g}"
            if 0 < len(known) < len(table):
                label += f", of {len(known)} known"
            low, high, gaps = (table[f"{name}_{end}"].iloc[0] for end in ("low", "high", "gaps"))
            if len(table) == 1 and (gaps or not np.isnan([low, high]).all()):
                shown += f" ({self.level * 100:g}%: {_in_words(low, high, gaps)})"
            rows.append((label, shown))
        return [
            *rows,
            ("trials", int(table["trials"].sum())),
            ("log-likelihood", self.log_likelihood),
        ]

    def _printed_notes(self) -> list[str]:
        return [*(f"Assumed {name}: {x}" for name, x in self.assumptions.items()), *self.notes]


def _in_words(low: float, high: float, gaps: Gaps) -> str:
    """A confidence set in words, piece by piece."""
    ends = [low, *(end for gap in gaps for end in gap), high]
    return ", or ".join(map(_range, ends[::2], ends[1::2]))


def _range(low: float, high: float) -> str:
    if np.isnan(low):
        return f"up to {high:.3g}"
    return f"{low:.3g} or more" if np.isnan(high) else f"{low:.3g} to {high:.3g}"


def _pieces(rows: Floats, axis: Axis, factors: Floats) -> pd.DataFrame:
    """An axis's pieces on the user's scale, rising within each group that has a factor."""
    groups, ends = rows[:, 0].astype(np.int64), axis.outward(rows[:, 2:])
    if axis.outward(axis.grid[0]) > axis.outward(axis.grid[-1]):
        groups, ends = groups[::-1], ends[::-1, ::-1]
    low, high = ends.T * factors[groups]
    pieces = pd.DataFrame({"group": groups, "low": low, "high": high})
    return pieces[~np.isnan(factors[groups])]


def _outline(pieces: pd.DataFrame, groups: int) -> tuple[Floats, Floats, pd.Series]:
    """Each group's outermost ends, and the gaps between them."""
    low, high = np.full((2, groups), np.nan)
    gaps: dict[int, Gaps] = {}
    for group, start, end in pieces.itertuples(index=False):
        if group in gaps:
            gaps[group] += ((float(high[group]), float(start)),)
        else:
            low[group], gaps[group] = start, ()
        high[group] = end
    return low, high, pd.Series([gaps.get(group, ()) for group in range(groups)], dtype=object)
