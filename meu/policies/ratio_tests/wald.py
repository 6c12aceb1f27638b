"""Wald's sequential probability ratio test."""

import math
from typing import Any

import numpy as np

from meu._support import checks
from meu._support.limits import require_memory
from meu.approximation import Approximation
from meu.policies.ratio_tests.base import METHOD, RatioTest
from meu.ratios import walk
from meu.ratios.hypothesis import pair
from meu.ratios.optimum import log_odds
from meu.ratios.walk import CutOffs


class WaldTest(RatioTest):
    """`alpha` and `beta` are the error rates asked for; `type1_error` and `type2_error` are those
    realised. `approximation` has the larger error of these two."""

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
        cut = self._thresholds()
        values, errors, _ = walk.refine(
            law, cut, lambda solver: self._measure(solver, cut), slice(2, 4), self._tol
        )
        self._record(cut, values)
        self._set(_errors={})
        if errors is not None:
            self._set(
                _errors=dict(zip(self.MEASURES, errors.tolist(), strict=True)),
                approximation=Approximation(METHOD, float(errors[:2].max())),
            )

    def _thresholds(self) -> CutOffs:
        lower = self._middle + math.log(self.alpha) - math.log1p(-self.beta)
        upper = self._middle + math.log1p(-self.alpha) - math.log(self.beta)
        if self.horizon is None:
            return CutOffs.constant(lower, upper)
        require_memory(f"a horizon of {self.horizon:,}", 32.0 * self.horizon)
        cut = CutOffs(np.full(self.horizon + 1, lower), np.full(self.horizon + 1, upper))
        cut.lower[-1] = cut.upper[-1] = self._middle
        return cut

    def _title(self) -> str:
        h0, h1 = self.hypotheses
        return f"Wald's test of {h0} against {h1}, alpha={self.alpha:g}, beta={self.beta:g}"
