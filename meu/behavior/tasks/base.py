"""What a participant faced in a trial, and the decision problem that models it.

Scores and models ask a task for all that they need, and never which kind it is. A state is
hashable and otherwise the task's own affair: `meu.behavior.paths.trace` finds those of a log.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from meu._support.arrays import Floats, Ints
from meu._support.frozen import Frozen
from meu.costs import Cost
from meu.problems import SamplingProblem
from meu.risk import Risk, utilities
from meu.solvers import MyopicSolver

State = tuple[Any, ...]
Sampler = Callable[[Ints, Ints], Floats]  # from trials and their options to the next outcomes


class Task(Frozen):
    """Equal tasks are solved once. Options, and choices, are numbered from 0."""

    options: int  # how many can be drawn from
    horizon: int | None = None  # the most draws allowed
    cost: float | None = None  # of a draw, in the payoffs' units, where the experiment charged one
    possible: tuple[
        tuple[float, ...], ...
    ] = ()  # each option's payoffs, if they may be kept secret

    @property
    def choices(self) -> int:
        """How many there are to choose among on stopping."""
        return max(self.options, 2)

    @property
    def stakes(self) -> tuple[float, float]:
        """The least and the greatest payoff; for normal ones, means within two prior sd."""
        raise NotImplementedError

    @property
    def spread(self) -> float:
        """The width of the `stakes`, of which a `cost_share` is a share."""
        low, high = self.stakes
        return high - low or 1.0

    def problem(
        self,
        cost: Cost | None = None,
        prior: Any = None,
        switch_cost: float = 0.0,
        risk: Risk | None = None,
    ) -> SamplingProblem:
        """The task for someone who was told its payoffs. Solve it with the task's `horizon`.

        Parameters
        ----------
        cost
            Of a draw, in the payoffs' units. By default the task's own.
        prior
            Replaces the default belief. One that does not fit the task is an error.
        switch_cost, risk
            As for `meu.Choice`.
        """
        if cost is None and self.cost is None:
            raise TypeError(f"cost must be given, because {self} holds none")
        return self._problem(self.cost if cost is None else cost, prior, switch_cost, risk)

    def _problem(
        self, cost: Any, prior: Any, switch_cost: float, risk: Risk | None
    ) -> SamplingProblem:
        raise NotImplementedError

    def describe_prior(self, prior: Any = None) -> str:
        """In words, what `problem` takes the participant to know."""
        raise NotImplementedError

    @property
    def start(self) -> State:
        """The state before any draw."""
        raise NotImplementedError

    def add(self, state: State, option: int, outcome: float) -> State:
        """The state after one more draw. One that cannot occur raises ValueError."""
        raise NotImplementedError

    def action_values(self, policy: Any, states: Sequence[State]) -> tuple[Floats, Floats]:
        """States x choices and states x options, under a policy for `problem`.

        No draw counts as a switch. What is not allowed at a state is worth minus infinity.
        """
        values = self._values(policy, states)
        return values[:, : self.choices], values[:, self.choices :]

    def _values(self, policy: Any, states: Sequence[State]) -> Floats:
        if not states:
            return np.zeros((0, self.choices + self.options))
        return np.asarray(policy.batch_action_values(states))

    def choice_values(
        self, states: Sequence[State], prior: Any = None, risk: Risk | None = None
    ) -> Floats:
        """States x choices: the evidence, as what each choice is expected to pay."""
        # A choice's value is the same at any cost, so take one at which there is nothing to solve.
        cost = float(np.ptp(utilities(risk, self.stakes))) or 1.0
        policy = MyopicSolver(runs=2, progress=False).solve(self.problem(cost, prior, 0.0, risk))
        return self.action_values(policy, states)[0]

    def signals(self, options: Ints, outcomes: Floats) -> Floats:
        """Draws x choices: what each draw alone suggests that each choice pays, or NaN if nothing.

        They take no prior. A choice's mean over a trial's draws is its sample mean.
        """
        signals = np.full((len(options), self.choices), np.nan)
        signals[:, self.options :] = 0.0
        signals[np.arange(len(options)), options] = outcomes
        return signals

    def sampler(self, count: int, prior: Any, rng: np.random.Generator) -> Sampler:
        """The draws of so many new trials."""
        raise NotImplementedError
