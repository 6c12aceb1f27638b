"""A `StoppingProblem`, on its graph of states."""

from meu.engines.stopping.curves import GraphCurve
from meu.engines.stopping.rules import GraphRule

KINDS = ("stopping",)
rule, restore, curve = GraphRule.solve, GraphRule.restore, GraphCurve
