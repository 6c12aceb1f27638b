"""Everything that a spec can name. A new belief, utility, cost or problem is one entry here."""

from collections.abc import Callable
from typing import Any

import meu
from meu._support import checks
from meu._support.frozen import brief
from meu.cli import hypotheses
from meu.cli.parts import Part, Parts

BELIEFS = Parts(
    "belief",
    {
        "beta": Part(meu.Beta, ("a", "b")),
        "grid": Part(meu.Grid, ("rates", "weights"), gathers=True),
    },
)


def _list_of(name: str, build: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    def read(items: Any) -> list[Any]:
        if not isinstance(items, list):
            raise TypeError(f"{name} must be a list, got {brief(items)}")
        return [build(item) for item in items]

    return read


def _act_name(name: Any) -> Any:
    if isinstance(name, str | int):
        return name
    return checks.number("an act that is not text", name)


UTILITIES = Parts(
    "utility",
    {
        "quadratic": Part(meu.QuadraticLoss),
        "absolute": Part(meu.AbsoluteLoss),
        "log-score": Part(
            meu.LogScore, aliases=("log",), readers={"acts": _list_of("acts", BELIEFS.build)}
        ),
        "window": Part(meu.Window, ("radius",)),
        "take-or-leave": Part(meu.TakeOrLeave, ("success", "failure", "outside")),
        "matrix": Part(meu.UtilityMatrix, ("u",), readers={"acts": _list_of("acts", _act_name)}),
    },
)

COSTS = Parts("cost", {"linear": Part(meu.LinearCost, ("first", "increase"))})


def _cost(cost: Any) -> Any:
    """Numbers and lists go to the problem as they are."""
    named = isinstance(cost, dict) or (isinstance(cost, str) and cost[:1].isalpha())
    return COSTS.build(cost) if named else cost


DEFAULT_PROBLEM = "one-option"
PROBLEMS = {
    DEFAULT_PROBLEM: Part(
        meu.Problem, readers={"belief": BELIEFS.build, "utility": UTILITIES.build, "cost": _cost}
    ),
    hypotheses.OPTIMAL: Part(meu.HypothesisTest, readers=hypotheses.READERS),
    hypotheses.WALD: Part(hypotheses.WaldRequest, readers=hypotheses.READERS),
}
