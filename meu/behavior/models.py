"""The models of when people stop, as fitting and simulation both read them.

Every model gives the chance of a trial's sample size. In all of them a person who would stop before
`min_size` draws goes on to it, and one who would pass the task's horizon stops there.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from meu._support.arrays import Floats
from meu._support.frozen import brief

# Each model's parameters, with typical values. `growth` is 0 unless the cost escalates.
PARAMETERS: Mapping[str, Mapping[str, float]] = {
    "planned": {"cost": 0.002, "sigma": 0.7, "lapse": 0.02},
    "sequential": {"cost_share": 0.005, "noise": 0.3, "baseline": -1.0, "growth": 0.0},
    "myopic": {"cost_share": 0.005, "noise": 0.3, "baseline": -1.0, "growth": 0.0},
    "geometric": {"stop": 0.1},
}
MODELS = tuple(PARAMETERS)
NEEDS_DRAWS = ("sequential", "myopic")
# The arguments of `fit` that only some models read, and those models.
USED_BY: Mapping[str, tuple[str, ...]] = {
    "prior": ("planned", *NEEDS_DRAWS),
    "utility": ("planned",),
    "options": ("planned",),
    "lookahead": ("myopic",),
    "escalating": NEEDS_DRAWS,
    "costs": ("planned", *NEEDS_DRAWS),
    "cost_shares": NEEDS_DRAWS,
}


def check_model(model: Any) -> str:
    if model not in MODELS:
        raise ValueError(f"model must be one of {', '.join(MODELS)}, got {brief(model)}")
    return str(model)


def parameter_names(typical: Mapping[str, float]) -> list[str]:
    """A model that has a `cost_share` takes a `cost`, in the payoffs' units, in its place."""
    return ["cost"] * ("cost_share" in typical) + list(typical)


def refuse_unused(models: Sequence[str], **settings: object) -> None:
    """Raise for a setting that is given, and that none of the models reads."""
    for name, value in settings.items():
        users = USED_BY.get(name, models)
        if value is not None and value is not False and not set(users) & set(models):
            raise ValueError(
                f"{name} has no effect on the {' or '.join(models)} model, so leave it out; "
                f"it is for {', '.join(users)}"
            )


def used_settings(model: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in settings.items() if model in USED_BY.get(name, (model,))}


def draw_cost(cost: Any, growth: Any, drawn: Any) -> Any:
    """The cost of the next draw after `drawn` draws."""
    return cost * (1 + growth * drawn)


def relative_advantage(gain: Any, price: Any) -> Floats:
    """A draw's advantage over stopping, gain - price, on a scale from -1 to 1.

    The plain difference is never below -price but may be thousands of prices above 0, and a
    baseline would absorb the price in it, which leaves nothing to tell the cost by.
    """
    return np.asarray((gain - price) / (gain + price))


def stop_probability(advantage: Any, noise: Any, baseline: Any) -> Floats:
    """For a relative advantage. As `noise` falls to 0 this becomes the solver's own rule."""
    return np.asarray(np.exp(-np.logaddexp(0, advantage / noise - baseline)))
