"""What each act is worth in each state of the world."""

from meu.utilities.base import Utility
from meu.utilities.estimation import AbsoluteLoss, QuadraticLoss, Window
from meu.utilities.listed import CustomUtility, UtilityMatrix
from meu.utilities.log_score import LogScore
from meu.utilities.mean_payoff import MeanPayoff
from meu.utilities.payoffs import TakeOrLeave

__all__ = [
    "AbsoluteLoss",
    "CustomUtility",
    "LogScore",
    "MeanPayoff",
    "QuadraticLoss",
    "TakeOrLeave",
    "Utility",
    "UtilityMatrix",
    "Window",
]
