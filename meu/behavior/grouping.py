"""The columns of a log that the argument `by` names."""

from typing import Any

from meu._support.frozen import brief
from meu.behavior.log import Log


def by_columns(log: Log, by: Any) -> list[str]:
    """`by` is None, a column or a list, in which "subject" stands for all of `log.person`."""
    listed = [] if by is None else by if isinstance(by, list | tuple) else [by]
    names = [x for name in listed for x in (log.person if name == "subject" else [name])]
    for name in names:
        if name not in list(log.trials.columns):
            known = ", ".join(str(column) for column in log.trials if column != "task")
            raise ValueError(f"by must name columns of the log ({known}), got {brief(name)}")
    return list(dict.fromkeys(names))
