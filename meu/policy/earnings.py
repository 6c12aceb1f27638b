"""What a rule earns under true parameters, where each unit of a population gets one option."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats
from meu.approximation import Approximation
from meu.policy.outcomes import Outcomes
from meu.policy.walk import Ending
from meu.processes.process import Process, Truth
from meu.result import Result


class Spending(NamedTuple):
    """Where the units go."""

    outcomes: Outcomes
    weighted_draws: Floats  # from each arm, with the discount
    ends: Floats  # draws x options: the chance of stopping then, for that one
    doubt: float  # about the share of the units' weight that may be misplaced


def spending_of(process: Process, ending: Ending) -> Spending:
    states, last, chances = ending.exits
    places = {act: place for place, act in enumerate(process.model.acts)}
    chosen = np.array([places[act] for act in process.decisions(states, last)], np.intp)
    n = process.draws(states).astype(np.intp)
    ends = np.zeros((n.max() + 1, len(places)))
    np.add.at(ends, (n, chosen), chances)
    own = ending.outcomes.approximation
    return Spending(ending.outcomes, ending.weighted_draws, ends, own.error if own else 0.0)


def require_population(process: Process) -> None:
    if process.options is None or process.terms.population is None:
        raise TypeError("earnings are for a Choice with a population; see outcomes")
    for source in process.sources:
        if source.most_draws is not None or not source.is_exchangeable:
            raise TypeError(f"earnings need true means that draws do not move, got {source.belief}")


class Earnings(Result):
    """What `Policy.earnings` returns. Payoffs are discounted, and costs are left out.

    Attributes
    ----------
    reward : float
        The mean of the total payoff.
    regret : float
        What giving every unit to the best option would add to that.
    pulls : dict
        The mean number of units that get each option, before and after the rule stops. Of an
        infinite population, each counts with its discount.
    chance_of_best : float
        The chance of ending on an option with the highest true mean.
    approximation : Approximation or None
        Its error is that of `reward`.
    """

    reward: float
    regret: float
    pulls: dict[Hashable, float]
    chance_of_best: float

    def __init__(self, process: Process, truth: Truth, spent: Spending) -> None:
        model, terms, ends = process.model, process.terms, spent.ends
        assert process.options is not None and terms.population is not None
        places, n = list(process.options[1]), np.arange(len(ends), dtype=np.float64)
        means = model.act_values(process.roots)[0]
        means[places] = [x.true_mean(own) for x, own in zip(process.sources, truth, strict=True)]
        weights = (terms.discount**n * terms.act_weight(n)) @ ends
        weights[places] += spent.weighted_draws * terms.draws_pay
        pulls = weights
        if terms.population < np.inf:
            pulls = (terms.population - n) @ ends + list(spent.outcomes.draws.values())
        unpaid = spent.weighted_draws.sum() * (not terms.draws_pay)
        best = means.max()
        own, error = spent.outcomes.approximation, spent.doubt * weights.sum() * np.ptp(means)
        self._set(
            reward=float(weights @ (means + model.offset)),
            regret=float(weights @ (best - means) + unpaid * (best + model.offset)),
            pulls=dict(zip(model.acts, pulls.tolist(), strict=True)),
            chance_of_best=float(ends[:, means >= best - model.noise].sum()),
            approximation=own and Approximation(own.method, float(error)),
        )

    def _title(self) -> str:
        return "What the rule earns"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("mean reward", self.reward),
            ("regret", self.regret),
            *((f"mean pulls of {label}", x) for label, x in self.pulls.items()),
            ("chance of ending on the best", self.chance_of_best),
        ]
