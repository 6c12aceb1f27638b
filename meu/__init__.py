"""How much evidence should I buy before I decide?

State a belief, a utility and a cost, and get the best sample size fixed in advance, the best rule
for stopping as you go, and what each is worth.
"""

import importlib as _importlib
import typing as _typing

try:
    from meu._core import Episode
except ModuleNotFoundError as error:
    if error.name != "meu._core":
        raise
    # In a clone, the sources hide a copy that was installed without -e.
    raise ImportError(
        f"the copy of meu in {__path__[0]} is not compiled for this Python: run `pip install -e .` "
        "in the clone or, if meu is installed already, start Python in another folder"
    ) from None

from meu import special
from meu._support.limits import ProblemTooLarge
from meu._support.version import VERSION
from meu.beliefs import Belief, Beta, Dirichlet, Finite, Grid, Normal
from meu.costs import CostByDraw, LinearCost, RisingCost

# These load on first use, to keep `import meu` quick. List each under TYPE_CHECKING too.
_LAZY_MODULES = (
    "approximation",
    "behavior",
    "decisions",
    "design",
    "monotone",
    "plot",
    "policy",
    "problems",
    "risk",
    "solvers",
    "utilities",
    "voi",
)
_LAZY_NAMES = {
    "AbsoluteLoss": "meu.utilities",
    "Admissibility": "meu.decisions",
    "Approximation": "meu.approximation",
    "BoundaryTable": "meu.protocol",
    "BoundedValues": "meu.solvers.bounded",
    "Choice": "meu.problems.choice",
    "ChoiceSurface": "meu.design.choice_surface",
    "CustomUtility": "meu.utilities",
    "DecisionTable": "meu.decisions",
    "Design": "meu.design",
    "DesignSurface": "meu.design.surface",
    "DiscreteDPArrays": "meu.discrete_dp",
    "Experiment": "meu.decisions",
    "ExperimentChoice": "meu.decisions",
    "ExperimentValue": "meu.decisions",
    "ExponentialUtility": "meu.risk",
    "FixedSampleSolver": "meu.solvers",
    "Gamma": "meu.beliefs.gamma",
    "HypothesisTest": "meu.problems",
    "LogScore": "meu.utilities",
    "LossAverse": "meu.risk",
    "Lot": "meu.beliefs.lot",
    "Lottery": "meu.decisions",
    "MeanPayoff": "meu.utilities",
    "MonotoneReport": "meu.monotone",
    "MyopicSolver": "meu.solvers",
    "Option": "meu.problems.choice",
    "OperatingCharacteristics": "meu.protocol",
    "Outcomes": "meu.policy",
    "Policy": "meu.policy",
    "PowerUtility": "meu.risk",
    "Problem": "meu.problems",
    "QuadraticLoss": "meu.utilities",
    "SPRTSolver": "meu.solvers.sprt",
    "SequentialSolver": "meu.solvers",
    "StoppingProblem": "meu.problems.stopping",
    "TakeOrLeave": "meu.utilities",
    "Utility": "meu.utilities",
    "UtilityMatrix": "meu.utilities",
    "Window": "meu.utilities",
    "bounded_values": "meu.solvers.bounded",
    "check_monotone": "meu.monotone",
    "evaluate": "meu.solvers.evaluation",
    "gittins_index": "meu.engines.bandit.gittins",
    "gittins_table": "meu.engines.bandit.gittins",
    "load": "meu.solvers.loading",
    "to_discrete_dp": "meu.discrete_dp",
    "optimal_test": "meu.solvers.sprt",
    "wald_sprt": "meu.solvers.sprt",
}

if _typing.TYPE_CHECKING:
    from meu import approximation as approximation
    from meu import behavior as behavior
    from meu import decisions as decisions
    from meu import design as design
    from meu import monotone as monotone
    from meu import plot as plot
    from meu import policy as policy
    from meu import problems as problems
    from meu import risk as risk
    from meu import solvers as solvers
    from meu import utilities as utilities
    from meu import voi as voi
    from meu.approximation import Approximation
    from meu.beliefs.gamma import Gamma
    from meu.beliefs.lot import Lot
    from meu.decisions import (
        Admissibility,
        DecisionTable,
        Experiment,
        ExperimentChoice,
        ExperimentValue,
        Lottery,
    )
    from meu.design import Design
    from meu.design.choice_surface import ChoiceSurface
    from meu.design.surface import DesignSurface
    from meu.discrete_dp import DiscreteDPArrays, to_discrete_dp
    from meu.engines.bandit.gittins import gittins_index, gittins_table
    from meu.monotone import MonotoneReport, check_monotone
    from meu.policy import Outcomes, Policy
    from meu.problems import HypothesisTest, Problem
    from meu.problems.choice import Choice, Option
    from meu.problems.stopping import StoppingProblem
    from meu.protocol import BoundaryTable, OperatingCharacteristics
    from meu.risk import ExponentialUtility, LossAverse, PowerUtility
    from meu.solvers import FixedSampleSolver, MyopicSolver, SequentialSolver
    from meu.solvers.bounded import BoundedValues, bounded_values
    from meu.solvers.evaluation import evaluate
    from meu.solvers.loading import load
    from meu.solvers.sprt import SPRTSolver, optimal_test, wald_sprt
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
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return _importlib.import_module(f"meu.{name}")
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module 'meu' has no attribute {name!r}")
        value = globals()[name] = getattr(_importlib.import_module(_LAZY_NAMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})


__version__ = VERSION

__all__ = [
    "AbsoluteLoss",
    "Admissibility",
    "Approximation",
    "Belief",
    "Beta",
    "BoundaryTable",
    "BoundedValues",
    "Choice",
    "ChoiceSurface",
    "CostByDraw",
    "CustomUtility",
    "DecisionTable",
    "Design",
    "DesignSurface",
    "Dirichlet",
    "DiscreteDPArrays",
    "Episode",
    "Experiment",
    "ExperimentChoice",
    "ExperimentValue",
    "ExponentialUtility",
    "Finite",
    "FixedSampleSolver",
    "Gamma",
    "Grid",
    "HypothesisTest",
    "LinearCost",
    "LogScore",
    "LossAverse",
    "Lot",
    "Lottery",
    "MeanPayoff",
    "MonotoneReport",
    "MyopicSolver",
    "Normal",
    "OperatingCharacteristics",
    "Option",
    "Outcomes",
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
    "evaluate",
    "gittins_index",
    "gittins_table",
    "load",
    "optimal_test",
    "special",
    "to_discrete_dp",
    "wald_sprt",
]
