"""The sequential test with the least Bayes risk."""

import numpy as np

from meu._support.arrays import Floats
from meu._support.limits import MAX_WORK, require_memory, too_large
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.engines.ratio.cut_offs import METHOD, NarrowingRule
from meu.engines.ratio.members import MEASURES, Measured
from meu.problems import HypothesisTest, SamplingProblem
from meu.processes.ratio import RatioProcess
from meu.ratios import optimum, walk
from meu.ratios.law import Law
from meu.ratios.optimum import Stakes, probability
from meu.ratios.walk import CutOffs, Estimate, Walk
from meu.settings import Settings
from meu.storage.container import Tree
from meu.storage.fields import Fields

_NAMES = (*MEASURES, "lower", "upper", "risk")
_DRAWS = slice(2, 4)
_STAGE_WORK = 100  # for each node, in one stage of the backward induction
_MOST_NODES = 2**22


class BayesRule(NarrowingRule):
    """Where it is approximate, `bounds` are the value give or take its estimated error."""

    kind = "bayes-test"
    members = (*NarrowingRule.members, "risk")
    _nodes: int

    def __init__(self, problem: HypothesisTest, process: RatioProcess, settings: Settings) -> None:
        super().__init__(process, settings)
        cost = problem.schedule.least_after(0)
        self._stakes = Stakes(problem.type1_loss, problem.type2_loss, cost)

    @classmethod
    def solve(
        cls,
        problem: HypothesisTest,
        process: RatioProcess,
        settings: Settings,
        report: Report | None,
    ) -> "BayesRule":
        rule = cls(problem, process, settings)
        rule._solve(report)
        return rule

    @classmethod
    def restore(
        cls, saved: Fields, problem: HypothesisTest, process: RatioProcess, settings: Settings
    ) -> "BayesRule":
        rule = cls(problem, process, settings)
        rule.read(saved)
        rule._nodes = saved.count("nodes", 1, _MOST_NODES)
        return rule

    def to_tree(self) -> Tree:
        return super().to_tree() | {"nodes": self._nodes}

    def _solve(self, report: Report | None) -> None:
        law, stakes, horizon = self.law(), self._stakes, self.process.horizon
        self.process = self.process.deciding_at(stakes.indifference, walk.tie_of(law))
        cut = CutOffs.constant(stakes.indifference, stakes.indifference)
        if horizon != 0:
            cut = optimum.rough_cut_offs(law, stakes)
        if not cut.width:
            estimate = Estimate(self._assess(Walk(law, 16), cut), None, 16)
        elif horizon is None:
            cut, estimate = self._uncapped(law, cut, report)
        else:
            cut, estimate = self._capped(law, cut, horizon, report)
        self.cut, (values, errors, self._nodes) = cut, estimate
        self.value = -float(values[-1]) * stakes.cost
        self.bounds = self.value, self.value
        if errors is not None:
            errors[-1] *= stakes.cost
            self.widen(Approximation(METHOD, float(errors[-1])))
        self.measured = Measured.of(estimate, _NAMES)

    def _assess(self, solver: Walk, cut: CutOffs) -> Floats:
        """The values of _NAMES, with the risk in units of the cost."""
        type1, type2, draws0, draws1 = measures = self.measure(solver, cut).tolist()
        (loss1, loss2, cost), prior = self._stakes, self.process.sources[0].prior
        risk = prior * (loss1 * type1 / cost + draws0)
        risk += (1 - prior) * (loss2 * type2 / cost + draws1)
        return np.array([*measures, probability(cut.lower[0]), probability(cut.upper[0]), risk])

    def _uncapped(
        self, law: Law, rough: CutOffs, report: Report | None
    ) -> tuple[CutOffs, Estimate]:
        latest = rough

        def measure(solver: Walk) -> Floats:
            nonlocal latest
            cut = optimum.polished(
                solver, self._stakes, latest, max(self.settings.tol, walk.FINEST_TOL)
            )
            if solver.law is law:
                latest = cut
            if report is not None:
                report(min(solver.nodes / walk.USUAL_NODES, 1) / 2)
            return self._assess(solver, cut)

        estimate = walk.refine(law, rough, measure, _DRAWS, self.settings.tol)
        return latest, estimate

    def _capped(
        self, law: Law, rough: CutOffs, horizon: int, report: Report | None
    ) -> tuple[CutOffs, Estimate]:
        max_memory = self.settings.max_memory
        require_memory(f"a horizon of {horizon:,}", 80.0 * horizon, max_memory)
        stakes, least = self._stakes, walk.first_nodes(law, rough.width)
        widest = optimum.polished(Walk(law, 4 * least), stakes, rough, walk.FINEST_TOL)
        margin = 0.02 * widest.width
        widest = CutOffs.constant(widest.lower[0] - margin, widest.upper[0] + margin)
        stages = min(horizon, walk.longest(law, widest.width))
        if (work := _STAGE_WORK * stages * 8 * least) > MAX_WORK:
            raise too_large(f"a horizon of {horizon:,}", 0, work, max_memory, "lower the horizon")
        # Atoms put kinks in the gain, which only the finest grid places well.
        most = (
            2**16 if law.lumpy or self.settings.tol < walk.DEFAULT_TOL else max(2**12, 64 * least)
        )
        nodes = max(4 * least, int(min(5e8 / (_STAGE_WORK * stages), most, 2**16))) - 8
        # Cells and their halves can misplace a cut-off alike, so the finest cells place it.
        finest = law if law.all_atoms else self.law(is_finest=True)
        cut = optimum.by_stage(finest, stakes, widest, horizon, nodes)
        rougher = law.coarser[0] if law.coarser else law
        coarse = optimum.by_stage(rougher, stakes, widest, horizon, nodes // 3)
        if report is not None:
            report(0.5)
        values, errors, nodes = walk.refine(
            law, cut, lambda solver: self._assess(solver, cut), _DRAWS, self.settings.tol
        )
        # The cut-offs come from a grid even where the walk between them is exact.
        moved = np.abs(self._assess(Walk(law, nodes, errors is None), coarse) - values)
        # One stage's cut-offs may agree by chance, so the worst stage speaks for all.
        shift = float(np.abs(np.subtract(cut, coarse)).max())
        moved[4:6] = shift * values[4:6] * (1 - values[4:6])
        moved *= walk.STAGED_MARGIN
        return cut, Estimate(values, moved if errors is None else moved + errors, nodes)

    def advantages(self, states: Floats) -> Floats:
        values = np.array([self._drawing(int(n), odds) for n, odds in states.tolist()])
        return np.asarray(values - self.process.stop_values(states))[:, None]

    def _drawing(self, n: int, odds: float) -> float:
        if np.isinf(odds):
            return -self._stakes.cost
        law, cut = self.law(), self.cut.after(n)
        if cut.after(1).width:
            totals = Walk(law, self._nodes, law.countable).totals(cut, [odds])[:, 0]
        else:
            down = law.masses @ (odds + law.values <= self._stakes.indifference)
            totals = np.column_stack((down, 1 - down, np.ones(2)))
        risk0, risk1 = self._stakes.risks(totals)
        return -probability(odds) * risk0 - probability(-odds) * risk1

    def tie(self, states: Floats) -> Floats:
        return -1e-9 * self.process.stop_values(states)

    def title(self, problem: SamplingProblem) -> str:
        return f"Optimal test for {problem}"
