"""Single decisions among finitely many acts and states, with at most one experiment first."""

from meu.decisions.admissibility import Admissibility
from meu.decisions.experiment import Experiment, ExperimentChoice, ExperimentValue
from meu.decisions.lottery import Lottery
from meu.decisions.table import DecisionTable

__all__ = [
    "Admissibility",
    "DecisionTable",
    "Experiment",
    "ExperimentChoice",
    "ExperimentValue",
    "Lottery",
]
