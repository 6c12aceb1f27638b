"""What is believed before, and after, the draws."""

from meu.beliefs.base import Belief
from meu.beliefs.beta import Beta
from meu.beliefs.convert import as_belief
from meu.beliefs.dirichlet import Dirichlet
from meu.beliefs.finite import Finite
from meu.beliefs.grid import Grid
from meu.beliefs.normal import Normal
from meu.beliefs.rate import RateBelief

__all__ = ["Belief", "Beta", "Dirichlet", "Finite", "Grid", "Normal", "RateBelief", "as_belief"]
