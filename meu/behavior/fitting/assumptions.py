"""What a fit rests on, in words."""

from collections.abc import Mapping, Sequence

from meu._support.frozen import brief
from meu.behavior.fitting.sizes import Trials
from meu.behavior.gains import Rule
from meu.behavior.log import Log
from meu.behavior.plans import Plan
from meu.behavior.tasks import Task

_MOST_NAMED = 3
_UNITS = {
    "cost": "cost is in the payoffs' units, and is the same in all of a group's trials; "
    "cost_share is that over the payoffs' spread",
    "cost_share": "cost_share is a share of each problem's spread of payoffs, and is the same in "
    "all of a group's trials; cost is that in the payoffs' units",
}


def of_trials(log: Log, trials: Trials, held: Mapping[str, float]) -> dict[str, str]:
    tasks, unknown = log_tasks(log), int((log.trials["task"] < 0).sum())
    horizons = _some(["none" if x.horizon is None else f"{x.horizon} draws" for x in tasks])
    if unknown:
        horizons += "; " * bool(tasks) + f"none in the {unknown:,} trials with no known problem"
    found = {"min_size": f"{trials.min_size}, the fewest draws allowed", "horizon": horizons}
    if held:
        found["fixed"] = ", ".join(f"{name} = {value:g}" for name, value in held.items())
    return found


def of_plan(log: Log, plan: Plan, options: int) -> dict[str, str]:
    found = {
        "payoffs": "those of the problems play no part",
        "prior": brief(plan.prior),
        "utility": brief(plan.utility),
        "units": "cost is in the utility's units",
    }
    if (log.trials["task"] < 0).any():
        found["options"] = f"{options} share the draws of a trial with no known problem"
    return found


def of_rule(log: Log, rule: Rule, name: str, grows: bool) -> dict[str, str]:
    found = {
        "payoffs": "known to participants, who draw only to learn what the prior leaves open",
        "prior": _some([task.describe_prior(rule.prior) for task in log_tasks(log)]),
        "utility": "the expected payoff of the choice, with no attitude to risk or to switching",
        "units": _UNITS[name],
        "growth": "the cost may grow from draw to draw" if grows else "every draw costs the same",
    }
    if rule.lookahead is not None:
        found["lookahead"] = f"{rule.lookahead} draw" + "s" * (rule.lookahead > 1)
    return found


def log_tasks(log: Log) -> list[Task]:
    """Those that some trial poses."""
    return [log.tasks[place] for place in log.trials["task"].unique().tolist() if place >= 0]


def _some(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    more = len(distinct) - _MOST_NAMED
    return " or ".join(distinct[:_MOST_NAMED]) + f" or {more:,} more" * (more > 0)
