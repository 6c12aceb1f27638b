"""One option whose draws show one of several outcomes."""

from meu.engines.counts.curves import curve as curve
from meu.engines.counts.rules import CountRule
from meu.policy.tuned import restoring, solving

KINDS = ("counts", "urns")
rule, restore = solving(CountRule), restoring(CountRule)
