"""Which trials share parameters, and which are in one condition."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from meu._support.arrays import Flags, Ints
from meu._support.frozen import brief
from meu.behavior.fitting.batches import Layout
from meu.behavior.grouping import By, by_columns
from meu.behavior.log import Log

_MOST_CONDITIONS = 40


class Groups(NamedTuple):
    by: list[str]
    condition: list[str]
    keys: pd.DataFrame  # a row for each cell, with the log's names
    renamed: dict[str, str]  # those that would collide with a result's columns
    layout: Layout

    @property
    def shown(self) -> pd.DataFrame:
        return self.keys.rename(columns=self.renamed)

    @property
    def conditions(self) -> pd.DataFrame:
        """A row for each."""
        first = np.unique(self.layout.condition, return_index=True)[1]
        return self.keys[self.condition].iloc[first].reset_index(drop=True)

    def cells_like(self, log: Log, names: list[str]) -> Ints:
        """For each trial of another log, the first cell that agrees in these columns, or -1."""
        if lacking := [name for name in names if name not in log.trials]:
            raise ValueError(
                f"the log must have the columns of the fit, and lacks {brief(lacking)}"
            )
        both = pd.concat([self.keys[names].astype(object), log.trials[names].astype(object)])
        labels = _labels(both, names, sort=False)
        first = np.full(len(both), -1)
        known, cells = np.unique(labels[: len(self.keys)], return_index=True)
        first[known] = cells
        return np.asarray(first[labels[len(self.keys) :]])


def _labels(table: pd.DataFrame, names: list[str], sort: bool = True) -> Ints:
    if not names:
        return np.zeros(len(table), np.int64)
    groups = table.groupby(names, dropna=False, observed=True, sort=sort).ngroup()
    return np.unique(groups.to_numpy(np.int64), return_inverse=True)[1]


def read_groups(log: Log, by: By, condition: By, reserved: Collection[str]) -> Groups:
    people, conditions = by_columns(log, by), by_columns(log, condition)
    unit, own = _labels(log.trials, people), _labels(log.trials, conditions)
    if own.max() >= _MOST_CONDITIONS:
        raise ValueError(
            f"condition must have at most {_MOST_CONDITIONS} values, and {brief(condition)} has "
            f"{own.max() + 1:,}; a model can read a numeric column instead"
        )
    _, first, cell = np.unique(
        unit * _MOST_CONDITIONS + own, return_index=True, return_inverse=True
    )
    names = list(dict.fromkeys(people + conditions))
    keys = log.trials[names].iloc[first].reset_index(drop=True)
    renamed = {name: f"{name}_group" for name in names if name in reserved}
    return Groups(people, conditions, keys, renamed, Layout(cell, unit[first], own[first]))


def every(log: Log, groups: Sequence[Groups], count: int) -> Flags:
    """Every `count`-th trial of each person in each cell, so that no cell loses them all."""
    owners = [_labels(log.trials, list(log.person)), *(own.layout.cell for own in groups)]
    return np.asarray(pd.Series(owners[0]).groupby(owners).cumcount() % count == count - 1)
