"""Tests of two hypotheses, as cut-offs on the likelihood ratio."""

from meu.engines.ratio.bayes import BayesRule
from meu.engines.ratio.wrapped import AsTests

__all__ = ["KINDS", "AsTests", "restore", "rule"]

KINDS = (BayesRule.kind,)
rule, restore = BayesRule.solve, BayesRule.restore
