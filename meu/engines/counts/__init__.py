"""One option whose draws show one of several outcomes."""

from meu.engines.counts.curves import curve as curve
from meu.engines.counts.rules import CountRule

KINDS = ("counts", "urns")
rule, restore = CountRule.solve, CountRule.restore
