"""Bounded problems as Markov decision processes, in the arrays of QuantEcon's `DiscreteDP`."""

from meu.discrete_dp.arrays import DiscreteDPArrays, to_discrete_dp

__all__ = ["DiscreteDPArrays", "to_discrete_dp"]
