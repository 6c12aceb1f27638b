"""What is to be solved."""

from meu.problems.base import SamplingProblem
from meu.problems.hypothesis_test import HypothesisTest
from meu.problems.one_option import Problem

__all__ = ["HypothesisTest", "Problem", "SamplingProblem"]
