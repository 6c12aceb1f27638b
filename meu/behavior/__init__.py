"""Participants' logs: read them, score them against the optimum, and fit what people act on."""

try:
    import pandas  # noqa: F401
except ImportError as error:
    raise ImportError(
        'meu.behavior needs pandas: install the extra "data", as in pip install -e ".[data]"'
    ) from error

from meu.behavior.fitting.compare import compare
from meu.behavior.fitting.fit import fit
from meu.behavior.fitting.result import Fit
from meu.behavior.inverse import implied_costs, implied_priors, implied_radii
from meu.behavior.log import Log
from meu.behavior.models import Combined, Model, SizeModel
from meu.behavior.parameters import Fitted, Parameter
from meu.behavior.reading import read_log
from meu.behavior.recovery import recover_models, recover_parameters
from meu.behavior.scoring import Scores, score
from meu.behavior.sensitivity import cost_sensitivity
from meu.behavior.simulation import HERTWIG_PROBLEMS, simulate
from meu.behavior.steps import Steps
from meu.behavior.strategies import compare_strategies
from meu.behavior.tasks import Bandit, Beads, BestChoice, Boxes, Gambles, NormalOptions, Task
from meu.behavior.writing import write_csv

__all__ = [
    "HERTWIG_PROBLEMS",
    "Bandit",
    "Beads",
    "BestChoice",
    "Boxes",
    "Combined",
    "Fit",
    "Fitted",
    "Gambles",
    "Log",
    "Model",
    "NormalOptions",
    "Parameter",
    "Scores",
    "SizeModel",
    "Steps",
    "Task",
    "compare",
    "compare_strategies",
    "cost_sensitivity",
    "fit",
    "implied_costs",
    "implied_priors",
    "implied_radii",
    "read_log",
    "recover_models",
    "recover_parameters",
    "score",
    "simulate",
    "write_csv",
]
