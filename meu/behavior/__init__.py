"""Participants' logs: read them, score them against the optimum, and fit what people act on."""

try:
    import pandas  # noqa: F401
except ImportError as error:
    raise ImportError(
        'meu.behavior needs pandas: install the extra "data", as in pip install ".[data]"'
    ) from error

from meu.behavior.fitting.compare import compare
from meu.behavior.fitting.fit import fit
from meu.behavior.fitting.result import Fit
from meu.behavior.log import Log
from meu.behavior.reading import read_log
from meu.behavior.tasks import Beads, Gambles, NormalOptions, Task

__all__ = [
    "Beads",
    "Fit",
    "Gambles",
    "Log",
    "NormalOptions",
    "Task",
    "compare",
    "fit",
    "read_log",
]
