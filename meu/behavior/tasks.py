"""What a participant faced in a trial, and the decision problem that models it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from meu._support import checks, labels
from meu._support.frozen import Frozen, brief
from meu.beliefs import Beta, Dirichlet, Grid, Normal, RateBelief, as_belief
from meu.costs import Cost
from meu.problems import Problem, SamplingProblem
from meu.problems.choice import Choice, Option
from meu.risk import Risk, utilities
from meu.utilities import UtilityMatrix


class Task(Frozen):
    """Equal tasks are solved once. Options, and choices, are numbered from 0."""

    options: int  # how many can be drawn from
    horizon: int | None = None  # the most draws allowed
    cost: float | None = None  # of a draw, in the payoffs' units, where the experiment charged one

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


class Gambles(Task):
    """Options that pay one of a few amounts. `probabilities` are the true ones, where known.

    Participants are not told that an option is sure, so `problem` models "x for sure" as "x or 0,
    at an unknown rate". Each option's `payoffs` are ordered by falling size, and the first is its
    success. `possible` leaves out such a 0. A lone option is set against a sure 0.
    """

    _fields = ("payoffs", "probabilities")
    payoffs: tuple[tuple[float, ...], ...]
    probabilities: tuple[tuple[float, ...], ...] | None
    possible: tuple[tuple[float, ...], ...]

    def __init__(
        self,
        payoffs: Sequence[Sequence[float]],
        probabilities: Sequence[Sequence[float]] | None = None,
    ) -> None:
        if probabilities is not None and list(map(len, probabilities)) != list(map(len, payoffs)):
            raise ValueError("probabilities must have one entry for each payoff of each option")
        options, possible = [], []
        for i, listed in enumerate(payoffs):
            amounts = checks.array(f"payoffs[{i}]", listed).tolist()
            weights = [1.0] * len(amounts)
            if probabilities is not None:
                name = f"probabilities[{i}]"
                paired = labels.weighted(f"payoffs[{i}]", listed, name, probabilities[i])[1]
                weights = checks.probabilities(name, paired, 1).tolist()
            chances: dict[float, float] = {}
            for amount, weight in zip(amounts, weights, strict=True):
                if weight:
                    chances[amount + 0.0] = chances.get(amount, 0.0) + weight
            pairs = sorted(chances.items(), key=lambda pair: (-abs(pair[0]), -pair[0]))
            possible.append(tuple(amount for amount, _ in pairs))
            options.append(pairs if len(pairs) > 1 else [*pairs, (0.0, 0.0)])
        self._set(
            options=len(options),
            possible=tuple(possible),
            payoffs=tuple(tuple(amount for amount, _ in pairs) for pairs in options),
            probabilities=None
            if probabilities is None
            else tuple(tuple(chance for _, chance in pairs) for pairs in options),
        )

    @property
    def stakes(self) -> tuple[float, float]:
        amounts = [x for option in self.payoffs for x in option] + [0.0] * (self.options == 1)
        return min(amounts), max(amounts)

    def _problem(self, cost: Any, prior: Any, switch_cost: float, risk: Risk | None) -> Choice:
        belief = Beta(1, 1) if prior is None else as_belief(prior)
        if not isinstance(belief, RateBelief):
            raise TypeError(
                f"prior must be a Beta or a Grid for gambles with known payoffs, got {brief(prior)}"
            )
        options = [
            Option(belief, *amounts)
            if len(amounts) == 2
            else Option(Dirichlet(amounts, [1.0] * len(amounts)))
            for amounts in self.payoffs
        ]
        return Choice(options + [Option.sure(0)] * (self.options == 1), cost, switch_cost, risk)

    def describe_prior(self, prior: Any = None) -> str:
        return (
            f"payoffs known; {brief(Beta(1, 1) if prior is None else prior)} for the rate of the "
            "larger of two, and a flat Dirichlet for more"
        )


class NormalOptions(Task):
    """Options with normal payoffs. `prior_mean` and `prior_sd` describe means across the study."""

    _fields = ("means", "sds", "prior_mean", "prior_sd")
    means: tuple[float, ...]
    sds: tuple[float, ...]
    prior_mean: float
    prior_sd: float

    def __init__(
        self, means: Sequence[float], sds: Sequence[float], prior_mean: float, prior_sd: float
    ) -> None:
        means, sds = labels.aligned(means=means, sds=sds)
        if len(means) != len(sds):
            raise ValueError(f"sds must have one entry for each of {len(means)} means")
        self._set(
            options=len(means),
            means=tuple(checks.array("means", means).tolist()),
            sds=tuple(checks.array("sds", sds, above=0).tolist()),
            prior_mean=checks.number("prior_mean", prior_mean),
            prior_sd=checks.number("prior_sd", prior_sd, above=0),
        )

    @property
    def stakes(self) -> tuple[float, float]:
        return self.prior_mean - 2 * self.prior_sd, self.prior_mean + 2 * self.prior_sd

    def _problem(self, cost: Any, prior: Any, switch_cost: float, risk: Risk | None) -> Choice:
        if not (prior is None or isinstance(prior, Normal)):
            raise TypeError(f"prior must be a Normal for normal payoffs, got {brief(prior)}")
        mean, sd = (self.prior_mean, self.prior_sd) if prior is None else (prior.mean, prior.sd)
        options = [Option(Normal(mean, sd, noise)) for noise in self.sds]
        return Choice(options, cost, switch_cost, risk)

    def describe_prior(self, prior: Any = None) -> str:
        mean, sd = (self.prior_mean, self.prior_sd) if prior is None else (prior.mean, prior.sd)
        return f"each option's mean is normal({mean:.4g}, sd {sd:.4g}); its noise is the task's"


class Beads(Task):
    """Two urns, each with a share `majority` of its own colour. Name the urn that beads come from.

    A bead of `colours[1]` is the outcome 1, and naming that urn is the choice 1. `cost` is that
    of a bead, in the units of `right` and `wrong`. The urns are equally likely, unless a prior
    gives their two chances, or is a `Grid` on their shares of the outcome 1.
    """

    _fields = ("majority", "right", "wrong", "horizon", "colours", "cost")
    options = 1
    majority: float
    right: float
    wrong: float
    colours: tuple[str, str]

    def __init__(
        self,
        majority: float,
        right: float = 1.0,
        wrong: float = 0.0,
        horizon: int | None = None,
        colours: tuple[str, str] = ("0", "1"),
        cost: float | None = None,
    ) -> None:
        wrong = checks.number("wrong", wrong)
        self._set(
            majority=checks.number("majority", majority, high=1, above=0.5),
            right=checks.number("right", right, above=wrong),
            wrong=wrong,
            horizon=None if horizon is None else checks.count("horizon", horizon),
            colours=checks.names("colours", colours, 2),
            cost=None if cost is None else checks.number("cost", cost, 0),
        )

    @property
    def stakes(self) -> tuple[float, float]:
        return self.wrong, self.right

    def _problem(self, cost: Any, prior: Any, switch_cost: float, risk: Risk | None) -> Problem:
        right, wrong = utilities(risk, [self.right, self.wrong]).tolist()
        return Problem(self.urns(prior), UtilityMatrix([[right, wrong], [wrong, right]]), cost)

    def urns(self, prior: Any = None) -> Grid:
        """The urns' shares of the outcome 1, weighted by their chances."""
        shares = [1 - self.majority, self.majority]
        if isinstance(prior, Grid) and len(prior.rates) == 2:
            order = np.argsort(prior.rates)
            if np.allclose(prior.rates[order], shares, rtol=0, atol=1e-9):
                return Grid(shares, prior.weights[order])
        if prior is None:
            return Grid(shares)
        if hasattr(prior, "keys") and set(prior.keys()) == set(self.colours):
            return Grid(shares, checks.probabilities("prior", [prior[x] for x in self.colours]))
        if isinstance(prior, list | tuple | np.ndarray) and np.shape(prior) == (2,):
            return Grid(shares, checks.probabilities("prior", prior))
        raise ValueError(
            f"prior must give the chances of the two urns {brief(self.colours)}, as [0.8, 0.2] or "
            f"Grid({brief(shares)}, [0.8, 0.2]), got {brief(prior)}"
        )

    def describe_prior(self, prior: Any = None) -> str:
        first, second = self.urns(prior).weights
        return f"the urns are known, and have the chances {first:.3g} and {second:.3g}"
