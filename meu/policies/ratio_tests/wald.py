"""Wald's sequential probability ratio test."""

import math
from functools import partial
from typing import Any

import numpy as np

from meu._support import checks
from meu._support.limits import require_memory
from meu.approximation import Approximation
from meu.policies.ratio_tests.base import METHOD, RatioTest
from meu.ratios import walk
from meu.ratios.hypothesis import pair
from meu.ratios.law import Law
from meu.ratios.optimum import log_odds, probability
from meu.ratios.truncation import ROUNDING, holding_alpha
from meu.ratios.walk import CutOffs, Estimate


class WaldTest(RatioTest):
    """`alpha` and `beta` are the error rates asked for; `type1_error` and `type2_error` are those
    realised. `approximation` has the larger error of these two.

    With a horizon `type1_error` is at most `alpha`, and `power` is what that leaves.
    """

    alpha: float
    beta: float

    def __init__(
        self, h0: Any, h1: Any, alpha: float, beta: float, horizon: Any, prior: float, tol: float
    ) -> None:
        alpha = checks.number("alpha", alpha, high=1, above=0)
        beta = checks.number("beta", beta, high=1, above=0)
        if alpha + beta >= 1 - 1e-6:
            raise ValueError(f"alpha + beta must be below 1, got {alpha:g} + {beta:g}")
        prior = checks.number("prior", prior, 0, 1)
        if prior in (0, 1):
            raise ValueError(f"prior must be above 0 and below 1, got {prior:g}")
        self._set(
            hypotheses=pair(h0, h1),
            alpha=alpha,
            beta=beta,
            prior=prior,
            horizon=None if horizon is None else checks.count("horizon", horizon),
            _middle=log_odds(prior),
            _tol=checks.number("tol", tol, high=1, above=0),
        )
        law = self._law()
        if not law.scale and self.horizon is None:
            raise ValueError(
                "h0 and h1 must differ, or the test never ends, got {} and {}".format(
                    *self.hypotheses
                )
            )
        self._set(_tie=walk.tie_of(law))
        cut = CutOffs.constant(
            self._middle + math.log(alpha) - math.log1p(-beta),
            self._middle + math.log1p(-alpha) - math.log(beta),
        )
        if self.horizon is None:
            values, errors, _ = self._estimate(law, cut)
        else:
            cut, (values, errors, _) = self._capped(law, cut, self.horizon)
        self._record(cut, values)
        self._set(_errors={})
        if errors is not None:
            self._set(
                _errors=dict(zip(self.MEASURES, errors.tolist(), strict=True)),
                approximation=Approximation(METHOD, float(errors[:2].max())),
            )

    @property
    def power(self) -> float:
        """The chance of accepting H1 when it holds."""
        return 1 - self.type2_error

    @property
    def final_ratio(self) -> float | None:
        """At the horizon, H1 is accepted at this ratio or below. None with no horizon."""
        if self.horizon is None:
            return None
        cut = self._middle - log_odds(self.prior)
        return math.exp(cut) if cut < 709 else math.inf

    def _estimate(self, law: Law, cut: CutOffs) -> Estimate:
        return walk.refine(law, cut, lambda x: self._measure(x, cut), slice(2, 4), self._tol)

    def _capped(self, law: Law, wald: CutOffs, horizon: int) -> tuple[CutOffs, Estimate]:
        require_memory(f"a horizon of {horizon:,}", 32.0 * horizon)
        if not horizon:  # with no draw, only accepting H0 holds alpha
            self._set(_middle=float(wald.lower[0]))
            cut = CutOffs.constant(self._middle, self._middle)
            return cut, Estimate(np.array([0.0, 1.0, 0.0, 0.0]), None, 0)
        cut, estimate = holding_alpha(
            law, wald, horizon, self._middle, self.alpha, self.beta, partial(self._estimate, law)
        )
        self._set(_middle=float(cut.lower[-1]))
        return cut, estimate

    def _title(self) -> str:
        h0, h1 = self.hypotheses
        return f"Wald's test of {h0} against {h1}, alpha={self.alpha:g}, beta={self.beta:g}"

    def _rows(self) -> list[tuple[str, object]]:
        rows = super()._rows()
        rows.insert(4, ("power", self.power))
        if self.horizon is not None:
            rows.append(("there, accept H1 at P(H0) up to", probability(self._middle)))
        return rows

    def _shortfalls(self) -> list[str]:
        """A sentence for each rate that is surely worse than was asked for."""
        missed = [
            getattr(self, name) - self._errors.get(name, 0) > asked * (1 + ROUNDING)
            for name, asked in (("type1_error", self.alpha), ("type2_error", self.beta))
        ]
        notes = []
        if missed[0]:
            notes.append(f"The type 1 error is above alpha={self.alpha:g}.")
        if missed[1]:
            notes.append(
                f"The power is {self.power:.4g}, short of the {1 - self.beta:g} asked for."
            )
        if notes and self.horizon is None:
            notes.append("Wald's cut-offs promise only alpha/(1 - beta) and beta/(1 - alpha).")
        return notes

    def _printed_notes(self) -> list[str]:
        return [*self._shortfalls(), *super()._printed_notes()]
