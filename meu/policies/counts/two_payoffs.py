"""A Dirichlet over two payoffs, solved as the Beta that it is."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from meu import _core
from meu._support.arrays import Floats, Ints
from meu._support.progress import Report
from meu.designs.two_payoffs import as_beta
from meu.policies.binary.policy import BinaryPolicy
from meu.policies.counts.policy import CountPolicy
from meu.problems import Problem
from meu.settings import Settings


class TwoPayoffPolicy(CountPolicy):
    _binary: BinaryPolicy

    def __init__(self, problem: Problem, settings: Settings, report: Report | None) -> None:
        binary = BinaryPolicy(as_beta(problem), settings, report)
        self._set(
            problem=problem,
            horizon=binary.horizon,
            lookahead=binary.lookahead,
            value=binary.value,
            bounds=binary.bounds,
            _model=problem.model,
            _binary=binary,
        )

    def _lookup(self) -> _core.Lookup:
        return self._binary._lookup()

    def _stops(self, state: Ints) -> bool:
        return self._binary.should_stop(*state.tolist())

    def _advantage(self, state: Ints) -> float:
        return self._binary._advantage(*state.tolist())

    def best_actions(self, *counts: Any) -> tuple[Hashable, ...]:
        return self._binary.best_actions(*self._state(counts).tolist())

    def _follow(self, truth: Any, keep_exits: bool) -> tuple[Floats, Floats]:
        rate = None if truth is None else float(self._model.true_chances(truth)[0])
        n, firsts, chances = self._binary._exits(rate)
        stopped = np.bincount(n.astype(np.intp), chances).astype(np.float64)
        return stopped, np.column_stack((firsts, n - firsts, chances))
