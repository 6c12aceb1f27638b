"""How much evidence should I buy before I decide?

State a belief, a utility and a cost, and get the best sample size fixed in advance, the best rule
for stopping as you go, and what each is worth.
"""

from meu import special
from meu._support.limits import ProblemTooLarge
from meu.approximation import Approximation
from meu.beliefs import Beta, Dirichlet, Finite, Grid, Normal
from meu.costs import LinearCost, RisingCost
from meu.decisions import (
    Admissibility,
    DecisionTable,
    Experiment,
    ExperimentChoice,
    ExperimentValue,
    Lottery,
)
from meu.design import Design
from meu.designs.choice_surface import ChoiceSurface
from meu.designs.surface import DesignSurface
from meu.files import load
from meu.monotone import MonotoneReport, check_monotone
from meu.policy import Policy
from meu.problems import HypothesisTest, Problem
from meu.problems.choice import Choice, Option
from meu.problems.stopping import StoppingProblem
from meu.risk import ExponentialUtility, LossAverse, PowerUtility
from meu.solvers import FixedSampleSolver, MyopicSolver, SequentialSolver
from meu.solvers.bounded import BoundedValues, bounded_values
from meu.solvers.sprt import SPRTSolver, wald_sprt
from meu.utilities import (
    AbsoluteLoss,
    CustomUtility,
    LogScore,
    MeanPayoff,
    QuadraticLoss,
    TakeOrLeave,
    Utility,
    UtilityMatrix,
    Window,
)

__version__ = "0.1.0"

__all__ = [
    "AbsoluteLoss",
    "Admissibility",
    "Approximation",
    "Beta",
    "BoundedValues",
    "Choice",
    "ChoiceSurface",
    "CustomUtility",
    "DecisionTable",
    "Design",
    "DesignSurface",
    "Dirichlet",
    "Experiment",
    "ExperimentChoice",
    "ExperimentValue",
    "ExponentialUtility",
    "Finite",
    "FixedSampleSolver",
    "Grid",
    "HypothesisTest",
    "LinearCost",
    "LogScore",
    "LossAverse",
    "Lottery",
    "MeanPayoff",
    "MonotoneReport",
    "MyopicSolver",
    "Normal",
    "Option",
    "Policy",
    "PowerUtility",
    "Problem",
    "ProblemTooLarge",
    "QuadraticLoss",
    "RisingCost",
    "SPRTSolver",
    "SequentialSolver",
    "StoppingProblem",
    "TakeOrLeave",
    "Utility",
    "UtilityMatrix",
    "Window",
    "bounded_values",
    "check_monotone",
    "load",
    "special",
    "wald_sprt",
]
