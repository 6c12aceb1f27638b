"""One option whose draws are successes or failures."""

from meu.engines.binary.curves import curve as curve
from meu.engines.binary.rules import BinaryRule
from meu.policy.tuned import restoring, solving

KINDS = ("binary", "two-payoffs", "single-choice")
rule, restore = solving(BinaryRule), restoring(BinaryRule)
