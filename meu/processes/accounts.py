"""What a rule earns under a known truth and a study's terms."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats
from meu.models.known import Known
from meu.processes.process import Process


class Ends(NamedTuple):
    """The states in which a rule stops, each with its act and its chance."""

    states: Floats
    acts: Sequence[Hashable]
    chances: Floats

    @classmethod
    def of_choices(cls, process: Process, choices: Mapping[Hashable, float]) -> "Ends":
        """Where only the acts are known, which is enough unless their weights or worths vary."""
        states = process.roots.repeat(len(choices), axis=0)
        return cls(states, list(choices), np.array(list(choices.values())))

    def choices(self) -> dict[Hashable, float]:
        totals: dict[Hashable, float] = {}
        for act, chance in zip(self.acts, self.chances.tolist(), strict=True):
            totals[act] = totals.get(act, 0.0) + chance
        return totals


class Accounts:
    def __init__(self, process: Process, known: Known) -> None:
        self._process, self._known = process, known
        self.best = known.best * float(process.terms.act_weight(np.zeros(1))[0])

    def of_draws(self, states: Floats, arm: int, size: int) -> Floats:
        """`Process.rewards`, with true payoffs in place of those believed."""
        process, payoffs = self._process, self._known.payoffs
        rewards = process.rewards(states, arm, size)
        if payoffs is not None and process.terms.pays:
            believed = process.model.draw_payoffs(states, arm) + process.model.offset
            rewards = rewards + process.terms.span(size) * (payoffs(states, arm) - believed)
        return rewards

    def of_sample(self, sizes: Sequence[int]) -> float:
        """Of drawing so many from each arm in turn, as one batch."""
        process, n = self._process, 0
        schedule, discount = process.schedule, process.terms.discount
        earned = -process.batch_fees[0] * any(sizes)
        for arm, size in enumerate(sizes):
            if not size:
                continue
            each = self.of_draws(process.roots, arm, size)[0] - process.switch_cost * (n > 0)
            if schedule.constant is None:
                later = schedule.between(n, n + size) - schedule.between(0, size)
                each -= later @ discount ** np.arange(size)
            earned, n = earned + discount**n * float(each), n + size
        return earned

    def of_acts(self, ends: Ends, n: int | None = None) -> float:
        """`n` is the number of draws at every end, if the states do not tell it."""
        terms, states = self._process.terms, ends.states
        draws = self._process.draws(states) if n is None else np.full(len(states), float(n))
        weights = ends.chances * terms.discount**draws * terms.act_weight(draws)
        return float(weights @ self._known.utilities(states, ends.acts))

    @property
    def need_paths(self) -> bool:
        """If not, `of_totals` tells what the draws earn, and no act's worth turns on its state."""
        process, terms = self._process, self._process.terms
        if process.chooses_batches and process.batch_fees[1]:
            return True
        if not terms.has_weights:
            return False
        moves = any(x.most_draws is not None or not x.is_exchangeable for x in process.sources)
        return moves or process.options is None or bool(terms.discount < 1 and process.switch_cost)

    def of_totals(self, sample_sizes: Floats, draws: Sequence[float], switches: float) -> float:
        """From the chance of each n, each arm's mean discounted draws, and the mean switches."""
        process, n = self._process, np.arange(len(sample_sizes) - 1)
        going = (1 - np.cumsum(sample_sizes[:-1])) * process.terms.discount**n
        first, later = process.batch_fees
        fees = np.where(n > 0, later, first)
        if process.looks is not None:
            shares = n[1:] / max(len(process.sources), 1)
            fees[1:] *= process.looks.after(np.ceil(shares) - 1) == shares
        earned = -going @ (process.schedule.between(0, len(n)) + fees)
        for arm, drawn in enumerate(draws):
            earned += drawn * (self._payoff(arm) - process.surcharges[arm])
        return float(earned) - process.switch_cost * switches

    def _payoff(self, arm: int) -> float:
        process, payoffs = self._process, self._known.payoffs
        return float(payoffs(process.roots, arm)[0]) if payoffs and process.terms.pays else 0.0

    def of_choices(self, chances: Floats) -> float:
        """From the chance of ending with each option, by the draws made: draws x options."""
        process, n = self._process, np.arange(len(chances), dtype=np.float64)
        weights = (process.terms.discount**n * process.terms.act_weight(n)) @ chances
        states = process.roots.repeat(len(weights), axis=0)
        return float(weights @ self._known.utilities(states, process.model.acts))
