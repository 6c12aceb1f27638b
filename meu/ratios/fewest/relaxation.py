"""The prices of the two errors at which the cheapest test has the rates that were asked for.

Were a lottery over tests allowed, the best would solve a linear program with three rows: the two
rates, and chances that sum to 1. Its dual variables are the prices, and backward induction at those
gives the test that would improve it most (column generation).
"""

import math
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Floats
from meu.ratios.fewest.lattice import Induction, Plan

_MOST_TESTS = 200
_MOST_PIVOTS = 200
_ORACLE = 1e4  # times the horizon: the draws of a test without errors, with which to begin


class Relaxed(NamedTuple):
    draws: float  # of the best lottery, and so at most those of any test. Infinite if there is none
    prices: Floats
    plan: Plan  # has the mean cut-offs of the lottery's tests


class Relaxation:
    def __init__(self, induction: Induction, prices: Floats | None = None) -> None:
        """`prices` are a guess."""
        lattice = induction.lattice
        factors = [[1, 1], [1.15, 1.15], [0.9, 1.1], [1.1, 0.9]]
        if prices is None:
            prices, factors = lattice.least_size / lattice.rates, [[0.05] * 2, [0.3] * 2, [2, 2]]
        self._induction = induction
        self._plans = [induction.at(x)[0] for x in prices * np.array(factors)]

    def solve(self, rates: Floats, tol: float) -> Relaxed:
        scales, horizon = np.append(rates, 1.0), float(self._induction.looks[-1])
        basis = [0, 1, 2]  # the slack in each rate, and the oracle
        for _ in range(_MOST_TESTS):
            totals = np.array([plan.totals for plan in self._plans]).T
            costs = np.append([0, 0, _ORACLE * horizon], totals[2])
            totals[2] = 1
            weights, duals = _simplex(
                np.hstack((np.eye(3), totals / scales[:, None])), costs, basis
            )
            prices = np.maximum(-duals[:2], 1e-9) / rates
            plan = self._induction.at(prices)[0]
            bound = plan.draws + float(prices @ (plan.totals[:2] - rates))
            if bound > horizon * (1 + tol):
                return Relaxed(math.inf, prices, plan)
            if bound >= (1 - tol) * duals.sum():
                break
            self._plans.append(plan)
        parts = [(x, self._plans[i - 3]) for x, i in zip(weights, basis, strict=True) if i > 2]
        if share := sum(x for x, _ in parts):
            means = (np.sum([x / share * own[i] for x, own in parts], axis=0) for i in (1, 2))
            plan = Plan(plan.looks, *means)
        return Relaxed(bound, prices, plan)


def _simplex(columns: Floats, costs: Floats, basis: list[int]) -> tuple[Floats, Floats]:
    """The weights and duals of the cheapest mix whose rows all come to 1. It updates `basis`."""
    for pivots_left in range(_MOST_PIVOTS, -1, -1):
        inverse = np.linalg.inv(columns[:, basis])
        weights, duals = inverse.sum(axis=1).clip(0), costs[basis] @ inverse
        reduced = costs - duals @ columns
        reduced[basis] = 0
        entering = int(reduced.argmin())
        change = inverse @ columns[:, entering]
        falling = np.flatnonzero(change > 1e-9)
        if reduced[entering] > -1e-10 * np.abs(duals).sum() or not (len(falling) and pivots_left):
            break
        basis[falling[(weights[falling] / change[falling]).argmin()]] = entering
    return weights, duals
