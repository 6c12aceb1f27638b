"""Options with normal payoffs, and sure ones."""

from typing import NamedTuple

from meu.beliefs import Normal


class NormalArm(NamedTuple):
    """An option that can be drawn from."""

    option: int  # its place among the options
    belief: Normal


class NormalChoiceModel:
    """Both mappings are keyed by the options' places."""

    def __init__(self, beliefs: dict[int, Normal], sure: dict[int, float]) -> None:
        self.beliefs = beliefs
        self.arms = tuple(NormalArm(*entry) for entry in beliefs.items())
        self.sure = sure
        self.size = len(beliefs) + len(sure)
        if len(beliefs) > 1 and self.size > 2:
            raise ValueError(
                "options must be two with Normal beliefs, or one with any number of sure ones, "
                f"got {len(beliefs)} Normal and {len(sure)} sure"
            )
        self.family = "normal pair" if len(beliefs) == 2 else "single normal choice"
