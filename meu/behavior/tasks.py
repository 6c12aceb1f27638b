"""What a participant faced in a trial, and the decision problem that models it."""

from collections.abc import Sequence
from typing import Any

from meu._support import checks
from meu._support.frozen import Frozen
from meu.beliefs import Beta, Dirichlet, Grid, Normal, as_belief
from meu.costs import Cost
from meu.problems import Problem, SamplingProblem
from meu.problems.choice import Choice, Option
from meu.utilities import UtilityMatrix


class Task(Frozen):
    """Equal tasks are solved once. Options, and choices, are numbered from 0."""

    options: int  # how many can be drawn from
    horizon: int | None = None  # the most draws allowed

    @property
    def spread(self) -> float:
        """The size of the stakes, to which grids of costs are relative."""
        raise NotImplementedError

    def problem(self, cost: Cost, prior: Any = None) -> SamplingProblem:
        """The task as the participant knew it. `prior` replaces the default for each option."""
        raise NotImplementedError


class Gambles(Task):
    """Options that pay one of a few amounts. `probabilities` are the true ones, where known.

    Participants are not told that an option is sure, so "x for sure" is modelled as "x or 0, at an
    unknown rate". Each option's payoffs are ordered by falling size, and the first is its success.
    """

    _fields = ("payoffs", "probabilities")
    payoffs: tuple[tuple[float, ...], ...]
    probabilities: tuple[tuple[float, ...], ...] | None

    def __init__(
        self,
        payoffs: Sequence[Sequence[float]],
        probabilities: Sequence[Sequence[float]] | None = None,
    ) -> None:
        if probabilities is not None and list(map(len, probabilities)) != list(map(len, payoffs)):
            raise ValueError("probabilities must have one entry for each payoff of each option")
        options = []
        for i, listed in enumerate(payoffs):
            amounts = checks.array(f"payoffs[{i}]", listed).tolist()
            weights = [1.0] * len(amounts)
            if probabilities is not None:
                weights = checks.probabilities(f"probabilities[{i}]", probabilities[i], 1).tolist()
            chances: dict[float, float] = {}
            for amount, weight in zip(amounts, weights, strict=True):
                if weight:
                    chances[amount + 0.0] = chances.get(amount, 0.0) + weight
            pairs = sorted(chances.items(), key=lambda pair: (-abs(pair[0]), -pair[0]))
            options.append(pairs if len(pairs) > 1 else [*pairs, (0.0, 0.0)])
        self._set(
            options=len(options),
            payoffs=tuple(tuple(amount for amount, _ in pairs) for pairs in options),
            probabilities=None
            if probabilities is None
            else tuple(tuple(chance for _, chance in pairs) for pairs in options),
        )

    @property
    def spread(self) -> float:
        amounts = [amount for option in self.payoffs for amount in option] + [0.0] * (
            self.options == 1
        )
        return max(amounts) - min(amounts) or 1.0

    def problem(self, cost: Cost, prior: Any = None) -> Choice:
        """A lone option is set against a sure 0, as in the simplified sampling problem."""
        belief = Beta(1, 1) if prior is None else as_belief(prior)
        options = [
            Option(belief, *amounts)
            if len(amounts) == 2
            else Option(Dirichlet(amounts, [1.0] * len(amounts)))
            for amounts in self.payoffs
        ]
        return Choice(options + [Option.sure(0)] * (self.options == 1), cost)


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
    def spread(self) -> float:
        return 4 * self.prior_sd

    def problem(self, cost: Cost, prior: Any = None) -> Choice:
        """Of a `Normal` prior, the mean and the sd are taken."""
        own = isinstance(prior, Normal)
        mean, sd = (prior.mean, prior.sd) if own else (self.prior_mean, self.prior_sd)
        return Choice([Option(Normal(mean, sd, noise)) for noise in self.sds], cost)


class Beads(Task):
    """Two urns, each with a share `majority` of its own colour. Name the urn that beads come from.

    A bead of `colours[1]` is the outcome 1, and naming that urn is the choice 1.
    """

    _fields = ("majority", "right", "wrong", "horizon", "colours")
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
    ) -> None:
        wrong = checks.number("wrong", wrong)
        self._set(
            majority=checks.number("majority", majority, high=1, above=0.5),
            right=checks.number("right", right, above=wrong),
            wrong=wrong,
            horizon=None if horizon is None else checks.count("horizon", horizon),
            colours=checks.names("colours", colours, 2),
        )

    @property
    def spread(self) -> float:
        return self.right - self.wrong

    def problem(self, cost: Cost, prior: Any = None) -> Problem:
        """The urns are equally likely, whatever `prior` is. Solve with the task's `horizon`."""
        payoffs = [[self.right, self.wrong], [self.wrong, self.right]]
        return Problem(Grid([1 - self.majority, self.majority]), UtilityMatrix(payoffs), cost)
