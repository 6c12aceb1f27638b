"""The optimal rule for two options with two payoffs each, which has kernels of its own."""

from meu.engines.pair.rules import PairRule
from meu.policy.tuned import restoring, solving

KINDS = ("pair",)
rule, restore = solving(PairRule), restoring(PairRule)
