"""One option whose draws are successes or failures."""

from meu.engines.binary.curves import curve as curve
from meu.engines.binary.rules import BinaryRule

KINDS = ("binary", "two-payoffs", "single-choice")
rule, restore = BinaryRule.solve, BinaryRule.restore
