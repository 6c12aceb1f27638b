"""The sequential test with the least Bayes risk."""

from collections.abc import Hashable

import numpy as np

from meu._support.arrays import Floats
from meu._support.limits import MAX_WORK, require_memory, too_large
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.models.base import DRAW
from meu.policies.ratio_tests.base import H0, H1, METHOD, RatioTest
from meu.policy import Policy
from meu.problems import HypothesisTest
from meu.ratios import optimum, walk
from meu.ratios.law import Law
from meu.ratios.optimum import Stakes, probability
from meu.ratios.walk import CutOffs, Estimate, Walk
from meu.settings import Settings

_NAMES = (*RatioTest.MEASURES, "lower", "upper", "risk")
_DRAWS = slice(2, 4)
_STAGE_WORK = 100  # for each node, in one stage of the backward induction


class BayesTest(RatioTest, Policy):
    """`risk` is the expected loss plus the expected cost, and `value` is its negative.

    Where the result is approximate, `bounds` are the value give or take its estimated error.
    """

    problem: HypothesisTest
    risk: float
    _nodes: int

    def __init__(self, problem: HypothesisTest, settings: Settings, report: Report | None) -> None:
        self._set(
            problem=problem,
            hypotheses=problem.hypotheses,
            prior=problem.prior,
            horizon=settings.horizon,
            lookahead=None,
            _tol=settings.tol,
        )
        law, stakes = self._law(), self._stakes
        self._set(_middle=stakes.indifference, _tie=walk.tie_of(law))
        cut = CutOffs.constant(self._middle, self._middle)
        if self.horizon != 0:
            cut = optimum.rough_cut_offs(law, stakes)
        if not cut.width:
            estimate = Estimate(self._assess(Walk(law, 16), cut), None, 16)
        elif self.horizon is None:
            cut, estimate = self._uncapped(law, cut, report)
        else:
            cut, estimate = self._capped(law, cut, self.horizon, settings.max_memory, report)

        values, errors, nodes = estimate
        self._record(cut, values)
        risk = float(values[-1]) * problem.cost
        named = {} if errors is None else dict(zip(_NAMES, errors.tolist(), strict=True))
        if named:
            named["risk"] *= problem.cost
        error = named.get("risk", 0.0)
        self._set(
            risk=risk,
            value=-risk,
            bounds=(-risk - error, -risk + error),
            approximation=Approximation(METHOD, error) if named else None,
            _errors=named,
            _nodes=nodes,
        )

    @property
    def _stakes(self) -> Stakes:
        return Stakes(self.problem.type1_loss, self.problem.type2_loss, self.problem.cost)

    def _assess(self, solver: Walk, cut: CutOffs) -> Floats:
        """The values of _NAMES, with the risk in units of the cost."""
        type1, type2, draws0, draws1 = measures = self._measure(solver, cut).tolist()
        loss1, loss2, cost = self._stakes
        risk = self.prior * (loss1 * type1 / cost + draws0)
        risk += (1 - self.prior) * (loss2 * type2 / cost + draws1)
        return np.array([*measures, probability(cut.lower[0]), probability(cut.upper[0]), risk])

    def _uncapped(
        self, law: Law, rough: CutOffs, report: Report | None
    ) -> tuple[CutOffs, Estimate]:
        latest = rough

        def measure(solver: Walk) -> Floats:
            nonlocal latest
            cut = optimum.polished(solver, self._stakes, latest, max(self._tol, walk.FINEST_TOL))
            if solver.law is law:
                latest = cut
            if report is not None:
                report(min(solver.nodes / walk.USUAL_NODES, 1) / 2)
            return self._assess(solver, cut)

        estimate = walk.refine(law, rough, measure, _DRAWS, self._tol)
        return latest, estimate

    def _capped(
        self, law: Law, rough: CutOffs, horizon: int, max_memory: float, report: Report | None
    ) -> tuple[CutOffs, Estimate]:
        require_memory(f"a horizon of {horizon:,}", 80.0 * horizon, max_memory)
        stakes, least = self._stakes, walk.first_nodes(law, rough.width)
        widest = optimum.polished(Walk(law, 4 * least), stakes, rough, walk.FINEST_TOL)
        margin = 0.02 * widest.width
        widest = CutOffs.constant(widest.lower[0] - margin, widest.upper[0] + margin)
        stages = min(horizon, walk.longest(law, widest.width))
        if (work := _STAGE_WORK * stages * 8 * least) > MAX_WORK:
            raise too_large(f"a horizon of {horizon:,}", 0, work, max_memory, "lower the horizon")
        # Atoms put kinks in the gain, which only the finest grid places well.
        most = 2**16 if law.lumpy or self._tol < walk.DEFAULT_TOL else max(2**12, 64 * least)
        nodes = max(4 * least, int(min(5e8 / (_STAGE_WORK * stages), most, 2**16))) - 8
        # Cells and their halves can misplace a cut-off alike, so the finest cells place it.
        finest = law if law.all_atoms else self._law(tol=0)
        cut = optimum.by_stage(finest, stakes, widest, horizon, nodes)
        rougher = law.coarser[0] if law.coarser else law
        coarse = optimum.by_stage(rougher, stakes, widest, horizon, nodes // 3)
        if report is not None:
            report(0.5)
        values, errors, nodes = walk.refine(
            law, cut, lambda solver: self._assess(solver, cut), _DRAWS, self._tol
        )
        # The cut-offs come from a grid even where the walk between them is exact.
        moved = np.abs(self._assess(Walk(law, nodes, errors is None), coarse) - values)
        # One stage's cut-offs may agree by chance, so the worst stage speaks for all.
        shift = float(np.abs(np.subtract(cut, coarse)).max())
        moved[4:6] = shift * values[4:6] * (1 - values[4:6])
        moved *= walk.STAGED_MARGIN
        return cut, Estimate(values, moved if errors is None else moved + errors, nodes)

    def action_values(self, posterior: float, n: int = 0) -> dict[Hashable, float]:
        """Of accepting "H0", accepting "H1" and, before the horizon, "draw"."""
        odds, n = self._state(posterior, n)
        h0, h1, stakes = float(posterior), 1 - float(posterior), self._stakes
        values: dict[Hashable, float] = {H1: -h0 * stakes.type1_loss, H0: -h1 * stakes.type2_loss}
        if n == self.horizon:
            return values
        if not h0 * h1:
            return values | {DRAW: -stakes.cost}
        law, cut = self._law(), self._cut.after(n)
        if cut.after(1).width:
            totals = Walk(law, self._nodes, law.countable).totals(cut, [odds])[:, 0]
        else:
            down = law.masses @ (odds + law.values <= self._middle)
            totals = np.column_stack((down, 1 - down, np.ones(2)))
        risk0, risk1 = stakes.risks(totals)
        return values | {DRAW: -h0 * risk0 - h1 * risk1}

    def best_actions(self, posterior: float, n: int = 0) -> tuple[Hashable, ...]:
        if not self.should_stop(posterior, n):
            return (DRAW,)
        values, first = self.action_values(posterior, n), self.decision(posterior, n)
        least = values.pop(first) * (1 + 1e-9)
        return (first, *(action for action, value in values.items() if value >= least))

    def _title(self) -> str:
        return f"Optimal test for {self.problem}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("risk", self.risk), *super()._rows()]
