"""What the rules for Normal beliefs share."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from meu import _core
from meu._support.arrays import Floats
from meu._support.limits import require_memory
from meu._support.tolerances import COST_TIE
from meu.approximation import Approximation
from meu.policy.outcomes import Exits, Outcomes
from meu.policy.tuned import TunedRule
from meu.processes.process import NO_ARM, Truth

if TYPE_CHECKING:
    from meu.policy import Policy

QUADRATURE = "Gauss-Legendre quadrature"


class NormalRule(TunedRule):
    @abstractmethod
    def _lookup(self) -> _core.NormalLookup:
        """What an episode reads before it asks the policy."""

    def episode(self, policy: "Policy") -> _core.Episode:
        return _core.NormalEpisode(policy, self._lookup(), options=self.process.options)

    def tie(self, states: Floats) -> Floats:
        return COST_TIE * self.process.schedule.at(self.process.draws(states).astype(np.int64))

    def simulate(self, truth: Truth | None, runs: int | None, seed: int | None) -> Outcomes:
        """It draws real payoffs, where the general walk would keep to a lattice of means."""
        process, runs = self.process, runs or self.settings.runs
        require_memory(f"simulating runs={runs:,}", 300.0 * runs, self.settings.max_memory)
        rng = np.random.default_rng(self.settings.seed if seed is None else seed)
        priors = np.array(
            [(x.belief.mean, x.belief.sd, x.belief.noise_sd) for x in process.sources]
        )
        centres, sds = (priors[:, 0], priors[:, 1]) if truth is None else (truth, 0.0)
        means = rng.normal(centres, sds, (runs, len(priors)))
        states, last = process.roots.repeat(runs, axis=0), np.full(runs, NO_ARM)
        going, switches = np.arange(runs), 0
        while len(going):
            arms = self.next_draws(states[going], last[going])
            going, arms = going[arms != NO_ARM], arms[arms != NO_ARM]
            switches += int(np.count_nonzero(last[going] == 1 - arms))
            payoffs, last[going] = rng.normal(means[going, arms], priors[arms, 2]), arms
            states[going, 2 * arms] = n = states[going, 2 * arms] + 1
            states[going, 2 * arms + 1] += (payoffs - states[going, 2 * arms + 1]) / n
        return Outcomes(
            process,
            np.bincount(process.draws(states).astype(np.int64)) / runs,
            Exits(states, last, np.full(runs, 1 / runs)),
            process.draws_by_arm(states).mean(axis=0),
            switches / runs,
            Approximation(f"chances from {runs:,} simulated runs", 0.5 / runs**0.5),
        )
