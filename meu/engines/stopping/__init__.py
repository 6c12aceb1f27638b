"""A `StoppingProblem`, on its graph of states."""

from meu.engines.stopping.curves import GraphCurve
from meu.engines.stopping.rules import GraphRule
from meu.policy.tuned import restoring, solving

KINDS = ("stopping",)
rule, restore, curve = solving(GraphRule), restoring(GraphRule), GraphCurve
