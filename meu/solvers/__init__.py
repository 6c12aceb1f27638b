"""Solvers hold settings, and hand each problem to the engine that suits it."""

from meu.solvers.fixed import FixedSampleSolver
from meu.solvers.sequential import MyopicSolver, SequentialSolver

__all__ = ["FixedSampleSolver", "MyopicSolver", "SequentialSolver"]
