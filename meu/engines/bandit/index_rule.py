"""Pull the arm with the highest Gittins index: optimal for ever, where nothing costs anything."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from meu._support import limits
from meu._support.arrays import Flags, Floats, Ints
from meu._support.progress import Report
from meu.approximation import Approximation
from meu.beliefs.rate import RateSource
from meu.beliefs.source import State
from meu.engines.bandit.gittins import LEAST_TOL
from meu.engines.bandit.index_arms import IndexArm, NormalArm, RateArm
from meu.engines.bandit.rules import BanditRule, has_close_calls
from meu.engines.bandit.whittle import Offer, value_per_pull
from meu.models.choice import ChoiceModel
from meu.policy.earnings import Spending, spending_of
from meu.policy.outcomes import Outcomes
from meu.policy.rule import Rule
from meu.policy.walk import Earns, Walk
from meu.processes.choice import prefer
from meu.processes.process import NO_ARM, Process, Truth
from meu.settings import Settings
from meu.storage.container import Tree

Indices = Sequence[Callable[[Floats], Floats]]

_SIMULATED_TOL = 1e-5  # of indices, and of the weight left at which runs end
_EXACT_WORK = 2e10  # beyond this the rule is simulated, not tabulated and followed


class IndexRule(Rule):
    """It stops for a sure payoff that no index beats, or for an arm too far ahead to be caught."""

    kind = "index"
    format = 2

    def __init__(
        self, model: ChoiceModel, process: Process, settings: Settings, swept: BanditRule | None
    ) -> None:
        """`swept` is the same rule, unsolved, where a table of it can be made."""
        super().__init__(process, settings)
        self._model, self._swept, self._discount = model, swept, process.terms.discount
        self._tol = max(settings.tol / 10, LEAST_TOL)
        self._tie = 2 * self._tol * model.scale + model.noise
        made: dict[object, IndexArm] = {}
        self._arms = []
        for x in model.sources:
            is_rate = isinstance(x, RateSource)
            key = x.belief, tuple(x.worths) if isinstance(x, RateSource) else ()
            arm = (RateArm if is_rate else NormalArm)(x, self._discount, settings.threads)
            self._arms.append(made.setdefault(key, arm))

    def solve(self, report: Report | None) -> "IndexRule":
        tol = self.settings.tol * max(1 - self._discount, 0.1)  # of the total, where that is cheap
        lower, upper = self._bounds(self.process.roots[0], tol, report)
        self.conclude(max(lower - self.value_now, 0), max(upper - self.value_now, 0))
        if not all(isinstance(arm, RateArm) for arm in self._arms):
            self.approximation = Approximation("quadrature over normal means", upper - lower)
        if self.settings.cover is not None:
            for arm in dict.fromkeys(self._arms):
                arm.cover(self.settings.cover, self._tol)
        return self

    def _bounds(
        self, state: Floats, tol: float, report: Report | None = None
    ) -> tuple[float, float]:
        model, offers = self._model, []
        pairs = zip(self._arms, self.process.columns, strict=True)
        counted = Counter((arm, tuple(state[own])) for arm, own in pairs)
        error, bottom = tol / 4 / len(self._arms), model.best_sure
        for (arm, row), copies in counted.items():
            own = np.array(row)
            index = arm.indices(own[None], self._tol)[0] + self._tie
            offers.append(Offer(*arm.worth(own, error), index, copies))
            bottom = max(bottom, arm.floor(own))
        gap = max(tol / 2, LEAST_TOL) * model.scale + model.noise
        lower, upper = value_per_pull(offers, bottom, self._discount, gap, report)
        upper += tol / 4 * model.scale
        weight = 1 / (1 - self._discount)
        return (lower + model.offset) * weight, (upper + model.offset) * weight

    def advantages(self, states: Floats) -> Floats:
        process, found = self.process, np.empty((len(states), len(self._arms)))
        for arm in range(len(self._arms)):
            parents, chances, later = process.children(states, arm, 1)
            values = np.array([self._bounds(state, self.settings.tol)[0] for state in later])
            onward = np.bincount(
                parents, chances * np.maximum(values - process.stop_values(later), 0)
            )
            found[:, arm] = process.last_move_values(states, arm, 1) + self._discount * onward
        return found

    def _best(self, states: Floats, indices: Indices | None = None) -> Flags:
        """States x arms: those to pull, and none where the rule stops."""
        model, columns = self._model, self.process.columns
        exact: Indices = [partial(arm.indices, tol=self._tol) for arm in self._arms]
        finders = exact if indices is None else indices
        found = np.column_stack([finders[i](states[:, own]) for i, own in enumerate(columns)])
        ranked = np.sort(np.column_stack((found, np.full(len(found), model.best_sure))), axis=1)
        top, rivals, leaders = ranked[:, -1], ranked[:, -2], found.argmax(axis=1)
        goes_on = top > model.best_sure + self._tie
        for leader in np.unique(leaders[goes_on]).tolist():
            at = np.flatnonzero(goes_on & (leaders == leader))
            own = np.ascontiguousarray(states[at, columns[leader]])
            goes_on[at] = self._arms[leader].shortfall(own, rivals[at]) > model.noise
        return np.asarray((found >= (top - self._tie)[:, None]) & goes_on[:, None])

    def choose(
        self, states: Floats, last: Ints, mass: Floats | None, indices: Indices | None = None
    ) -> Ints:
        best = self._best(states, indices)
        return np.where(best.any(axis=1), prefer(best, last), NO_ARM)

    def best_actions(self, state: State, last: int) -> list[int]:
        arms = np.flatnonzero(self._best(np.array([state], np.float64))[0]).tolist()
        draws = [self._model.size + arm for arm in sorted(arms, key=lambda arm: arm != last)]
        return draws or self.process.best_acts(state, last)

    @property
    def _last_pull(self) -> int:
        return math.ceil(math.log(_SIMULATED_TOL) / math.log(self._discount))

    def walk(
        self, truth: Truth | None, finds_gain: bool = False, earns: Earns | None = None
    ) -> Walk:
        """It ends where the pulls left have next to no weight."""
        tables = {
            arm: arm.tabulated(self._last_pull, _SIMULATED_TOL) for arm in dict.fromkeys(self._arms)
        }

        def decide(states: Floats, last: Ints, mass: Floats) -> tuple[Ints, None]:
            if self.process.draws(states[:1])[0] >= self._last_pull:
                return np.full(len(states), NO_ARM), None
            return self.choose(states, last, mass, [tables[arm] for arm in self._arms]), None

        return Walk(self.process, decide, truth, self.settings.max_memory, float, finds_gain, earns)

    def _simulated(self, truth: Truth | None, runs: int | None, seed: int | None) -> Spending:
        settings = self.settings
        runs, seed = runs or settings.runs, settings.seed if seed is None else seed
        spent = spending_of(self.process, self.walk(truth).by_simulation(runs, seed))
        unsure = float(spent.outcomes.sample_sizes[self._last_pull :].sum())
        outcomes = spent.outcomes.cut_off(unsure, self._last_pull)
        return spent._replace(outcomes=outcomes, doubt=spent.doubt + _SIMULATED_TOL)

    def simulate(self, truth: Truth | None, runs: int | None, seed: int | None) -> Outcomes:
        return self._simulated(truth, runs, seed).outcomes

    def spending(self, truth: Truth | None) -> Spending:
        if self._swept is None or not self._swept.is_solved_within(_EXACT_WORK):
            return self._simulated(truth, None, None)
        return self._swept.spending(truth)

    def follow(self, truth: Truth | None) -> Outcomes:
        return self.spending(truth).outcomes

    def expected_samples(self) -> float:
        if self.next_draw(self.process.root, NO_ARM) == NO_ARM:
            return 0.0
        if has_close_calls(self._model):
            return math.inf
        if self.outcomes(None).approximation is not None:
            raise limits.ProblemTooLarge("the rule pulls on for too long to follow; set a horizon")
        return super().expected_samples()

    def summary(self) -> list[tuple[str, object]]:
        process, rows = self.process, [("value", self.value)]
        rows.append(("gap between bounds", self.bounds[1] - self.bounds[0]))
        for label, arm, own in zip(process.labels, self._arms, process.columns, strict=True):
            index = arm.indices(process.roots[:, own], self._tol)[0]
            rows.append((f"Gittins index of {label}", index + self._model.offset))
        return list(rows)

    def to_tree(self) -> Tree:
        return {}
