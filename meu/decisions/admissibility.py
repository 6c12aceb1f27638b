"""Whether a rule is admissible, by linear programming.

A move shifts weight from one act to another after one outcome, and changes the rule's utility in
each state. Every other rule is reached by moves. So either some blend of moves loses in no state
and gains in one, or (the dual) there is a positive prior under which no move gains. Neither claim
changes when a state or a move is rescaled, so the program is rescaled until its answer checks out.
If it never does, it is solved in fractions.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu._support.frozen import brief
from meu.decisions import exact, ties
from meu.result import Result

TOLERANCE = 1e-9  # relative to the terms of each sum that is checked
_ATTEMPTS = 20


class Admissibility(Result):
    """A verdict, true if admissible, with its evidence.

    Attributes
    ----------
    admissible : bool
        Whether no mixture dominates the candidate.
    acts : tuple
    prior : array or None
        If admissible: a prior, positive in every state, under which the candidate is Bayes.
    dominated_by, gains : array or None
        If not: weights on `acts` (for a rule, a row for each outcome), and how much more they earn
        in each state.
    """

    admissible: bool
    acts: tuple[Hashable, ...]
    prior: Floats | None
    dominated_by: Floats | None
    gains: Floats | None

    def __init__(
        self, u: Floats, likelihood: Floats, candidate: Floats, acts: Sequence[Hashable]
    ) -> None:
        """`u` is outcomes x acts x states; `candidate` is weights on acts, or a row an outcome."""
        rule = np.atleast_2d(candidate)
        limits.require_memory("the test of admissibility", 400.0 * u.size)
        outcome, source, target = _moves(rule)
        changes = ties.difference(u[outcome, target], u[outcome, source]).T * likelihood[:, outcome]
        prior, blend = _prior_or_blend(changes)
        better = gains = None
        if blend is not None:
            shift = np.zeros_like(rule)
            np.add.at(shift, (outcome, target), blend)
            np.subtract.at(shift, (outcome, source), blend)
            step = 1 / (-shift[shift < 0] / rule[shift < 0]).max()
            better = np.clip(rule + step * shift, 0, 1).reshape(candidate.shape)
            gains = np.maximum(step * (changes @ blend), 0)
        self._set(
            admissible=blend is None,
            acts=tuple(acts),
            prior=prior,
            dominated_by=better,
            gains=gains,
        )

    def __bool__(self) -> bool:
        return self.admissible

    def _title(self) -> str:
        return "Admissible" if self.admissible else "Inadmissible"

    def _rows(self) -> list[tuple[str, object]]:
        if self.admissible:
            return [("Bayes under the prior", _short(self.prior))]
        return [("dominated by", _short(self.dominated_by)), ("which gains", _short(self.gains))]


def _short(values: Floats | None) -> str:
    return brief(np.vectorize(lambda x: float(f"{x:.6g}"))(values))


def _moves(rule: Floats) -> Ints:
    """Rows of outcome, source and target: from the heaviest act to any, and from used acts back."""
    heaviest = rule.argmax(axis=1)
    outcome, act = np.indices(rule.shape).reshape(2, -1)
    away = np.array([outcome, heaviest[outcome], act])
    return np.hstack([away, away[[0, 2, 1]][:, rule.ravel() > 0]])


def _prior_or_blend(changes: Floats) -> tuple[Floats | None, Floats | None]:
    """For states x moves: a positive prior under which no move gains, or a blend that dominates."""
    from scipy.optimize import linprog

    states = len(changes)
    weights = 1 / _or_one(np.abs(changes).max(axis=1))
    for _ in range(_ATTEMPTS):
        scaled = changes * weights[:, None]
        units = _or_one(np.abs(scaled).max(axis=0))
        scaled /= units
        sizes = np.abs(scaled)
        solution = linprog(
            -scaled.sum(axis=0),
            A_ub=np.vstack([-scaled, np.ones(scaled.shape[1])]),
            b_ub=np.append(np.zeros(states), 1),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if not solution.success:
            break
        dual = 1 + np.maximum(-solution.ineqlin.marginals[:states], 0)
        blend = np.maximum(solution.x, 0)
        gains, terms = scaled @ blend, sizes @ blend
        losing = gains < -TOLERANCE * terms
        if not losing.any() and (gains > TOLERANCE * terms).any():
            return None, blend * (units[blend > 0].min() / units.clip(units[blend > 0].min()))
        weights *= dual
        if (dual @ scaled <= TOLERANCE * (dual @ sizes)).all():
            return weights / weights.sum(), None
        weights[losing] *= 1e6  # the solver took these states' losses for zero
        weights /= weights.max()
    return exact.prior_or_blend(changes)


def _or_one(scales: Floats) -> Floats:
    return np.where(scales > 1e-300, scales, 1.0)
