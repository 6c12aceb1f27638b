"""Participants' logs: read them, score them against the optimum, and fit what people act on."""

try:
    import pandas  # noqa: F401
except ImportError as error:
    raise ImportError(
        'meu.behavior needs pandas: install the extra "data", as in pip install ".[data]"'
    ) from error

from meu.behavior.log import Log
from meu.behavior.reading import read_log
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task

__all__ = [
    "Beads",
    "Gambles",
    "Log",
    "NormalOptions",
    "Task",
    "read_log",
]
