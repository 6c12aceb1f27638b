"""What a fit rests on, in words."""

from collections.abc import Sequence

import numpy as np

from meu._support.frozen import brief
from meu.behavior.fitting.hierarchy import LOG_SD_SPREAD, TYPICAL_SD
from meu.behavior.fitting.posed import Posed
from meu.behavior.models.arguments import read_by
from meu.behavior.parameters import Fitted
from meu.behavior.steps import Setting, Trials

_MOST_NAMED = 3
_UNITS = {
    "cost": "cost is in the payoffs' units, and is the same in all of a group's trials; "
    "cost_share is that over the payoffs' spread",
    "cost_share": "cost_share is a share of each problem's spread of payoffs, and is the same in "
    "all of a group's trials; cost is that in the payoffs' units",
}
_PAYOFFS = {
    "known": "known to participants, who draw only to learn what the prior leaves open",
    "unknown": "those of gambles are learnt by drawing",
}
_SCORED = {"stop": "when people stop", "option": "which option they draw", "choice": "their choice"}


def assumed(posed: Posed) -> dict[str, str]:
    setting, trials, read = posed.setting, posed.trials, read_by(posed.model, posed.scored)
    found = {"scored": ", ".join(_SCORED[name] for name in posed.scored)}
    found |= posed.model.assumptions()
    if "utility" in read:
        found |= _of_plan(setting)
        if (trials.task < 0).any():
            found["options"] = f"{posed.options} share the draws of a trial with no known problem"
    elif "payoffs" in read:
        found |= _of_rule(setting, trials)
    horizons = _some([f"{x:g} draws".replace("inf draws", "none") for x in trials.horizon])
    found |= {"min_size": f"{posed.min_size}, the fewest draws allowed", "horizon": horizons}
    if trials.forced.any():
        found["min_size"] += ", or as many as forced_draws says"
    own, shared, held = posed.space
    if held:
        found["fixed"] = ", ".join(f"{name} = {value:g}" for name, value in held.items())
    if own:
        ranges: dict[str, list[str]] = {}
        for name, parameter in (own | shared).items():
            ranges.setdefault(str(parameter), []).append(name)
        found["95% priors"] = "; ".join(f"{', '.join(x)} {text}" for text, x in ranges.items())
    if posed.is_hierarchical:
        low, high = TYPICAL_SD * np.exp(LOG_SD_SPREAD * np.array([-1.96, 1.96]))
        found["population"] = (
            f"normal in each of {', '.join(own)}, independently, with {low:.2g} to {high:.2g} "
            "times the prior's sd"
        )
        if posed.groups.layout.is_within:
            found["population"] += "; a condition moves everyone alike"
    return found


def _of_plan(setting: Setting) -> dict[str, str]:
    plan = setting.plan()
    return {
        "payoffs": "those of the problems play no part",
        "prior": brief(setting.prior if setting.fitted else plan.prior),
        "utility": brief(plan.utility),
        "units": "cost is in the utility's units",
    }


def _of_rule(setting: Setting, trials: Trials) -> dict[str, str]:
    study = setting.study({name: x.default for name, x in setting.fitted.items()})
    found = {
        "payoffs": _PAYOFFS[setting.payoffs],
        "prior": _some([study.describe(task) for task in trials.posed]),
        "utility": "the expected payoff of the choice",
    }
    if isinstance(setting.prior, Fitted):
        found["prior"] = f"fitted, by {', '.join(setting.prior.parameters)}"
    if setting.risk is not None:
        found["utility"] = f"{brief(setting.risk)}, rescaled to the payoffs' spread"
    if trials.switch_cost.any():
        found["switching"] = f"costs {_some([f'{x:g}' for x in trials.switch_cost])}"
    if setting.unit is not None:
        grows = "growth" in setting.knots
        found["units"] = _UNITS[setting.unit]
        found["growth"] = (
            "the cost may grow with each draw" if grows else "every draw costs the same"
        )
    if setting.lookahead is not None:
        found["lookahead"] = f"{setting.lookahead} draw" + "s" * (setting.lookahead > 1)
    return found


def _some(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    more = len(distinct) - _MOST_NAMED
    return " or ".join(distinct[:_MOST_NAMED]) + f" or {more:,} more" * (more > 0)
