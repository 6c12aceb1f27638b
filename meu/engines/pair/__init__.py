"""The optimal rule for two options with two payoffs each, which has kernels of its own."""

from meu.engines.pair.rules import PairRule

KINDS = ("pair",)
rule, restore = PairRule.solve, PairRule.restore
