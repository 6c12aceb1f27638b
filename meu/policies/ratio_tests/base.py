"""What every test with cut-offs on the likelihood ratio can tell."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from meu import _core
from meu._support import checks
from meu._support.arrays import Floats
from meu._support.display import Display, Table
from meu._support.frozen import brief
from meu._support.limits import require_memory
from meu.approximation import Approximation
from meu.files import Savable
from meu.policies.episodes import shared
from meu.ratios import walk
from meu.ratios.formulas import LogRatio, log_ratio_formula
from meu.ratios.hypothesis import Hypothesis, log_ratio
from meu.ratios.law import Law, law_of
from meu.ratios.optimum import log_odds, probability
from meu.ratios.walk import CutOffs, Walk
from meu.result import Result

H0, H1 = "H0", "H1"
METHOD = "quadrature"


class Characteristic(NamedTuple):
    """How a test behaves under one true distribution. The approximation is that of the chances."""

    accept_h0: float
    accept_h1: float
    expected_samples: float
    approximation: Approximation | None

    def _display(self) -> Display:
        rows = list(zip(("accepts H0", "accepts H1", "expected samples"), self[:3], strict=True))
        notes = [] if self.approximation is None else [str(self.approximation)]
        return Display("Operating characteristic", [Table(rows)], notes)

    def __repr__(self) -> str:
        return self._display().as_text()

    def _repr_html_(self) -> str:
        return self._display().as_html()


class RatioTest(Result, Savable):
    """A state is `(posterior, n)`: P(H0), and the draws so far, which matter only with a horizon.

    The test accepts H1 when P(H0) is at most `lower`, and H0 when it is at least `upper`.
    `lower_ratio` and `upper_ratio` are the same cut-offs on P(draws | H0) / P(draws | H1).
    `errors` estimates the absolute error of each number by name, and is empty if all are exact.
    """

    hypotheses: tuple[Hypothesis, Hypothesis]
    prior: float
    horizon: int | None
    lower: float
    upper: float
    lower_ratio: float
    upper_ratio: float
    type1_error: float
    type2_error: float
    expected_samples_h0: float
    expected_samples_h1: float
    expected_samples: float
    _errors: dict[str, float]
    _lower: Floats  # log odds by stage, as in CutOffs
    _upper: Floats
    _middle: float  # on stopping, H1 is accepted at these log odds or below
    _tie: float
    _tol: float

    MEASURES = ("type1_error", "type2_error", "expected_samples_h0", "expected_samples_h1")

    @property
    def errors(self) -> dict[str, float]:
        return dict(self._errors)

    @property
    def _cut(self) -> CutOffs:
        return CutOffs(self._lower, self._upper)

    def _measure(self, solver: Walk, cut: CutOffs) -> Floats:
        """The values of MEASURES."""
        (type1, _, draws0), (_, type2, draws1) = self._totals(solver, cut).tolist()
        return np.array([type1, type2, draws0, draws1])

    def _totals(self, solver: Walk, cut: CutOffs) -> Floats:
        start = log_odds(self.prior)
        if cut.lower[0] + self._tie < start < cut.upper[0] - self._tie:
            return np.clip(solver.totals(cut, [start])[:, 0], 0, (1, 1, math.inf))
        accepts_h0 = float(self._decide(start) == H0)
        return np.array([[1 - accepts_h0, accepts_h0, 0.0]] * len(solver.law.steps))

    def _record(self, cut: CutOffs, measures: Floats) -> None:
        lower, upper, start = float(cut.lower[0]), float(cut.upper[0]), log_odds(self.prior)
        self._set(
            **dict(zip(self.MEASURES, measures.tolist(), strict=False)),
            expected_samples=float(self.prior * measures[2] + (1 - self.prior) * measures[3]),
            lower=probability(lower),
            upper=probability(upper),
            lower_ratio=math.exp(lower - start) if lower - start < 709 else math.inf,
            upper_ratio=math.exp(upper - start) if upper - start < 709 else math.inf,
            _lower=cut.lower,
            _upper=cut.upper,
        )

    def _law(self, truth: Hypothesis | None = None, tol: float | None = None) -> Law:
        tol = self._tol if tol is None else tol
        return law_of(*self.hypotheses, max(tol, walk.FINEST_TOL / 10), truth)

    def _state(self, posterior: float, n: int) -> tuple[float, int]:
        odds = log_odds(checks.number("posterior", posterior, 0, 1))
        n = checks.count("n", n)
        if self.horizon is not None and n > self.horizon:
            raise ValueError(f"n must be at most the horizon of {self.horizon}, got {n}")
        return odds, n

    def _stops(self, odds: float, n: int) -> bool:
        n = min(n, len(self._lower) - 1)
        return not self._lower[n] + self._tie < odds < self._upper[n] - self._tie

    def _decide(self, odds: float) -> str:
        return H1 if odds <= self._middle + self._tie else H0

    def should_stop(self, posterior: float, n: int = 0) -> bool:
        odds, n = self._state(posterior, n)
        # Near 1, a probability is too coarse to hold the log odds of its own cut-off.
        upper = probability(self._upper[min(n, len(self._upper) - 1)])
        return self._stops(odds, n) or float(posterior) >= upper

    def decision(self, posterior: float, n: int = 0) -> str:
        """The hypothesis to accept on stopping: "H0" or "H1"."""
        return self._decide(self._state(posterior, n)[0])

    def posterior(self, observations: Iterable[float]) -> float:
        """P(H0) after these draws."""
        run = self.start()
        for observation in observations:
            run.observe(observation)
        return float(run.posterior)

    def boundaries(self) -> Floats:
        """Row n holds the cut-offs on P(H0) after n draws. With no horizon there is one row."""
        return np.asarray(np.exp(-np.logaddexp(0, -np.column_stack(self._cut))))

    @shared
    def _formula(self) -> LogRatio:
        return log_ratio_formula(*self.hypotheses)

    def _log_ratio(self, observation: float, draw: int) -> float:
        """For the draws that the formula leaves out."""
        return log_ratio(*self.hypotheses, observation, draw)

    def start(self) -> _core.Episode:
        """Run the test on observations, one at a time."""
        lower, upper = (np.ascontiguousarray(x, np.float64) for x in self._cut)
        start = log_odds(self.prior)
        return _core.RatioEpisode(self, self._formula(), lower, upper, self._tie, start)

    def _true_law(self, truth: Any, tol: float | None = None) -> Law:
        source = Hypothesis("truth", truth)
        law = self._law(source, tol)
        if not law.scale and self.horizon is None and not self._stops(log_odds(self.prior), 0):
            raise ValueError(f"truth must give draws that end the test, got {source}")
        return law

    def operating_characteristic(self, truth: Any) -> Characteristic:
        """The chance of each decision, and the mean draws, if they really come from `truth`."""
        law, cut = self._true_law(truth), self._cut
        if not law.scale and self._stops(log_odds(self.prior), 0):
            values, errors = self._totals(Walk(law, 1), cut)[0], None
        else:
            values, errors, _ = walk.refine(
                law, cut, lambda solver: self._totals(solver, cut)[0], slice(2, 3), self._tol
            )
        accept_h1, accept_h0, draws = values.tolist()
        approximation = None if errors is None else Approximation(METHOD, float(errors[:2].max()))
        return Characteristic(accept_h0, accept_h1, draws, approximation)

    def _weights(self, truth: str | None) -> tuple[float, float]:
        if truth is None:
            return self.prior, 1 - self.prior
        if truth.upper() not in (H0, H1):
            raise ValueError(f"truth must be 'H0', 'H1' or a distribution, got {brief(truth)}")
        return (1.0, 0.0) if truth.upper() == H0 else (0.0, 1.0)

    def act_probabilities(self, truth: Any = None) -> dict[Hashable, float]:
        """The chance of accepting each hypothesis: under the prior, "H0", "H1" or any truth."""
        if not isinstance(truth, str | None):
            found = self.operating_characteristic(truth)
            return {H0: found.accept_h0, H1: found.accept_h1}
        h0, h1 = self._weights(truth)
        return {
            H0: h0 * (1 - self.type1_error) + h1 * self.type2_error,
            H1: h0 * self.type1_error + h1 * (1 - self.type2_error),
        }

    def sample_size_distribution(self, truth: Any = None) -> Floats:
        """Entry n is the chance of n draws: under the prior, "H0", "H1" or any truth."""
        named = isinstance(truth, str | None)
        weights = self._weights(truth) if named else (1.0,)
        # This answer states no error, so it takes the finest cells.
        law = self._law(tol=0) if named else self._true_law(truth, tol=0)
        start, cut = log_odds(self.prior), self._cut
        if self._stops(start, 0):
            return np.ones(1)
        draws = min(walk.longest(law, cut.width), self.horizon or math.inf)
        require_memory("the sample size distribution", 32 * draws)
        nodes = walk.staged_nodes(law, cut.width, 3 * draws)
        solver = Walk(law, nodes, counting=law.countable)
        parts = [w * solver.sizes(cut, start, row) for row, w in enumerate(weights) if w]
        chances = np.zeros(max(map(len, parts)))
        for part in parts:
            chances[: len(part)] += part
        return np.asarray(chances / chances.sum())

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("accept H1 at P(H0) up to", self.lower),
            ("accept H0 at P(H0) from", self.upper),
            ("type 1 error", self.type1_error),
            ("type 2 error", self.type2_error),
            ("expected samples under H0", self.expected_samples_h0),
            ("expected samples under H1", self.expected_samples_h1),
            ("horizon", "none" if self.horizon is None else self.horizon),
        ]
