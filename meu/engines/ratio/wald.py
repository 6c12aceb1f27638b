"""Wald's sequential probability ratio test. This module is its engine."""

import math

import numpy as np

from meu._support.limits import require_memory
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.beliefs.source import State
from meu.engines.ratio.cut_offs import METHOD, WIDEST, CutOffRule, NarrowingRule
from meu.engines.ratio.members import MEASURES, Measured
from meu.problems import SamplingProblem
from meu.problems.hypothesis_test import ErrorRates
from meu.processes.ratio import RatioProcess
from meu.ratios import walk
from meu.ratios.optimum import probability
from meu.ratios.truncation import ROUNDING, holding_alpha
from meu.ratios.walk import CutOffs, Estimate
from meu.settings import Settings
from meu.storage import problems
from meu.storage.container import Tree
from meu.storage.fields import Fields, require

_NO_VALUES = "a test with error rates has no losses or cost, and so no {}"


class RatesRule(CutOffRule):
    """`alpha` and `beta` are the error rates asked for. With no losses, it has no values."""

    members = (*CutOffRule.members, "alpha", "beta", "final_ratio")

    def __init__(self, problem: ErrorRates, process: RatioProcess, settings: Settings) -> None:
        super().__init__(process, settings)
        self.alpha, self.beta = problem.alpha, problem.beta

    @property
    def final_ratio(self) -> float | None:
        """At the horizon, H1 is accepted at this ratio or below. None with no horizon."""
        return None if self.process.horizon is None else self.ratio(self.process.model.middle)

    @property
    def value_now(self) -> float:
        raise AttributeError(_NO_VALUES.format("value"))

    def best_actions(self, state: State, last: int) -> list[int]:
        raise TypeError(_NO_VALUES.format("best_actions"))

    def describe(self, problem: SamplingProblem, table: Tree) -> Tree:
        return dict(problems.describe(problem))

    def summary(self) -> list[tuple[str, object]]:
        rows, middle = super().summary(), self.process.model.middle
        rows.insert(4, ("power", self.member("power")))
        if self.process.horizon is not None:
            rows.append(("there, accept H1 at P(H0) up to", probability(middle)))
        return rows

    def notes(self) -> list[str]:
        """A sentence for each rate that is surely worse than was asked for."""
        (values, errors), power, notes = self.measured, self.member("power"), []
        type1, type2 = (values[name] - errors.get(name, 0) for name in MEASURES[:2])
        if type1 > self.alpha * (1 + ROUNDING):
            notes.append(f"The type 1 error is above alpha={self.alpha:g}.")
        if type2 > self.beta * (1 + ROUNDING):
            notes.append(f"The power is {power:.4g}, short of the {1 - self.beta:g} asked for.")
        if notes and self.process.horizon is None:
            notes.append("Wald's cut-offs promise only alpha/(1 - beta) and beta/(1 - alpha).")
        return notes


class WaldRule(RatesRule, NarrowingRule):
    """With a horizon its type 1 error is at most `alpha`. `approximation` has the larger error of
    the two rates."""

    kind = "wald-test"

    def solve(self) -> None:
        law, start, horizon = self.law(), self.process.root[1], self.process.horizon
        if not law.scale and horizon is None:
            h0, h1 = self.process.model.hypotheses
            raise ValueError(f"h0 and h1 must differ, or the test never ends, got {h0} and {h1}")
        self.process = self.process.deciding_at(start, walk.tie_of(law))
        self.cut = CutOffs.constant(
            start + math.log(self.alpha) - math.log1p(-self.beta),
            start + math.log1p(-self.alpha) - math.log(self.beta),
        )

        if horizon is None:
            found = self.estimate(self.cut)
        elif horizon:
            require_memory(f"a horizon of {horizon:,}", 32.0 * horizon)
            rates = self.alpha, self.beta
            self.cut, found = holding_alpha(law, self.cut, horizon, start, *rates, self.estimate)
        else:  # with no draw, only accepting H0 holds alpha
            self.cut = CutOffs(self.cut.lower, self.cut.lower)
            found = Estimate(np.array([0.0, 1.0, 0.0, 0.0]), None, 0)
        if horizon is not None:
            self.process = self.process.deciding_at(float(self.cut.lower[-1]), walk.tie_of(law))
        self.measured = Measured.of(found)
        if found.errors is not None:
            self.approximation = Approximation(METHOD, float(found.errors[:2].max()))

    @property
    def format(self) -> int:  # type: ignore[override]
        """Format 1 has `middle` at the prior, so a cut that has moved has its own key."""
        start, middle = self.process.root[1], self.process.model.middle
        return 1 if math.isclose(middle, start, rel_tol=1e-14, abs_tol=1e-14) else 2

    def to_tree(self) -> Tree:
        moved = {"middle": self.process.root[1], "final": self.process.model.middle}
        return super().to_tree() | (moved if self.format == 2 else {})

    def read(self, saved: Fields, widest: float = WIDEST) -> None:
        super().read(saved, widest)
        model, start = self.process.model, self.process.root[1]
        require(math.isclose(model.middle, start, abs_tol=1e-9), "middle is not prior")
        if saved.has("final"):
            final = saved.number("final", -WIDEST, WIDEST)
            require(self.cut.lower[-1] == final == self.cut.upper[-1], "final is not the last cut")
            self.process = self.process.deciding_at(final, model.tie)

    def title(self, problem: SamplingProblem) -> str:
        h0, h1 = self.process.model.hypotheses
        return f"Wald's test of {h0} against {h1}, alpha={self.alpha:g}, beta={self.beta:g}"


KINDS = (WaldRule.kind,)


def rule(
    problem: ErrorRates, process: RatioProcess, settings: Settings, report: Report | None
) -> WaldRule:
    found = WaldRule(problem, process, settings)
    found.solve()
    return found


def restore(
    saved: Fields, problem: ErrorRates, process: RatioProcess, settings: Settings
) -> WaldRule:
    found = WaldRule(problem, process, settings)
    found.read(saved)
    return found
