"""The value of information, from a table of simulations of a decision model."""

from meu.voi.design import StudyDesign
from meu.voi.estimates import Estimate, Ranking
from meu.voi.psa import PSA, Thresholds
from meu.voi.studies import Binomial, Counts, Mean, Simulator

__all__ = [
    "PSA",
    "Binomial",
    "Counts",
    "Estimate",
    "Mean",
    "Ranking",
    "Simulator",
    "StudyDesign",
    "Thresholds",
]
