"""Accepts SciPy's distributions where a belief is wanted."""

from typing import Any

from meu._support.frozen import brief
from meu.beliefs.base import Belief
from meu.beliefs.beta import Beta


def as_belief(belief: Any) -> Belief:
    """The belief itself, or the `Beta` that a frozen `scipy.stats.beta` stands for."""
    if isinstance(belief, Belief):
        return belief
    family = getattr(getattr(belief, "dist", None), "name", None)
    if family is None:
        raise TypeError(f"belief must be one such as meu.Beta(1, 1), got {brief(belief)}")
    if family != "beta":
        raise TypeError(
            f"belief is scipy.stats.{family}, and only scipy.stats.beta is taken as it is; "
            "use meu.Grid.from_density(distribution)"
        )
    given = dict(zip(("a", "b", "loc", "scale"), belief.args, strict=False)) | belief.kwds
    if given.get("loc", 0) != 0 or given.get("scale", 1) != 1:
        raise ValueError(
            f"a rate lies in [0, 1], so belief must have loc=0 and scale=1, got {given}"
        )
    return Beta(given["a"], given["b"])
