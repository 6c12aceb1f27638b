"""Sequential probability ratio tests: the Bayes-optimal one, and Wald's."""

from typing import Any

from meu._support.frozen import brief
from meu._support.progress import ProgressSetting
from meu.policy import Policy
from meu.problems import HypothesisTest, SamplingProblem
from meu.problems.hypothesis_test import ErrorRates
from meu.ratios.walk import DEFAULT_TOL
from meu.solvers.sequential import RuleSolver, SequentialSolver


class SPRTSolver(RuleSolver):
    """The cut-offs with the least Bayes risk. With a `horizon` they narrow stage by stage.

    For continuous draws the grid is refined until it settles within `tol`, which is taken as at
    least 1e-6. The result states its errors. The other arguments are those of `SequentialSolver`.

    >>> from scipy.stats import bernoulli
    >>> h0, h1 = bernoulli(1 / 3), bernoulli(2 / 3)
    >>> test = HypothesisTest(h0, h1, type1_loss=20, type2_loss=20, cost=1)
    >>> round(SPRTSolver().solve(test).risk, 12)
    7.6
    """

    _method = "sequential"
    _fields = ("horizon", "tol", "max_memory")

    def __init__(
        self,
        horizon: int | None = None,
        tol: float = DEFAULT_TOL,
        max_memory: float | None = None,
        *,
        progress: ProgressSetting = None,
    ) -> None:
        super().__init__(horizon, tol, max_memory, progress)

    def solve(self, problem: SamplingProblem) -> Policy:
        if not isinstance(problem, HypothesisTest):
            raise TypeError(f"problem must be a meu.HypothesisTest, got {brief(problem)}")
        return super().solve(problem)


def wald_sprt(
    h0: Any,
    h1: Any,
    alpha: float,
    beta: float,
    *,
    horizon: int | None = None,
    prior: float = 0.5,
    tol: float = DEFAULT_TOL,
) -> Policy:
    """Wald's test for the error rates `alpha` and `beta`, with those that it really has.

    It accepts H1 when P(draws | H0) / P(draws | H1) is at most alpha / (1 - beta), and H0 when
    that is at least (1 - alpha) / beta.

    Parameters
    ----------
    h0, h1
        SciPy distributions, both discrete or both continuous.
    alpha, beta
        The type 1 and type 2 error rates to aim for. With no horizon, the realised ones are at
        most alpha / (1 - beta) and beta / (1 - alpha).
    horizon
        The most draws. At the last the likelier hypothesis wins, if that meets both rates.
        Otherwise the cut there gives the most power for a type 1 error of at most `alpha`, and
        if the earlier draws alone would exceed that, the lower cut-off falls too.
    prior
        P(H0). It changes no decision: it is for posteriors, and for averages over both hypotheses.
    tol
        As for `SPRTSolver`.

    Returns
    -------
    Policy
        The cut-offs, the realised error rates and `power`, and the mean draws. It has no `value`.

    Examples
    --------
    >>> from scipy.stats import bernoulli
    >>> round(wald_sprt(bernoulli(0.3), bernoulli(0.7), 0.05, 0.05).type1_error, 4)
    0.0326
    >>> capped = wald_sprt(bernoulli(0.04), bernoulli(0.10), 0.04, 0.2, horizon=75)
    >>> capped.type1_error <= 0.04
    True
    """
    return SequentialSolver(horizon, tol, progress=False).solve(
        ErrorRates(h0, h1, alpha, beta, prior)
    )
