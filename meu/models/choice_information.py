"""What fixed samples, and perfect information, add to a choice.

Both are the integral over x of P(leader <= x < the best of the others), for the option that leads
at the start and the means that the options will then have.
"""

import numpy as np

from meu import _core
from meu._support import limits
from meu._support.arrays import Floats, Ints
from meu.beliefs import Beta, Grid
from meu.models.choice import Arm, ChoiceModel

_ATOM_BYTES = 80  # with the copies made as the store grows
_WIDTHS = np.concatenate(([0.0], 2.0 ** np.arange(60)))  # standard deviations, at which to cut
_STEP = 1 / 8  # of the tanh-sinh rule, which is not upset by a density that is infinite at an end
_NODES = _STEP * np.arange(-26, 27)


def _atoms(means: Floats, chances: Floats) -> Floats:
    """The rows of `Atom` in choice_merge.pxd."""
    order = np.argsort(means, kind="stable")
    order = order[chances[order] > 0]
    atoms = np.zeros((len(order) + 1, 3))
    atoms[:-1, 0], atoms[-1, 0] = means[order], np.inf
    atoms[1:, 1], atoms[-2::-1, 2] = chances[order].cumsum(), chances[order[::-1]].cumsum()
    atoms[:, 1:] /= atoms[-1, 1]
    return atoms


def _leader(model: ChoiceModel) -> int:
    """Its place among the arms, after which comes the best sure option."""
    means = [arm.failure + (arm.success - arm.failure) * arm.belief.mean for arm in model.arms]
    return int(np.argmax([*means, model.best_sure]))


class SampleValues:
    """EVSI for tuples of sizes, one for each arm. It keeps the posterior means that it has met."""

    def __init__(self, model: ChoiceModel, max_memory: float) -> None:
        self._model, self._max_memory, self._leader = model, max_memory, _leader(model)
        self._atoms = _atoms(np.array([model.best_sure]), np.ones(1))
        self._starts: dict[tuple[int, int], int] = {}
        kinds = [arm[1:] for arm in model.arms]
        self.twins = [kinds.index(kind) for kind in kinds]  # the first arm just like each

    def __call__(self, sizes: Ints) -> Floats:
        starts = np.zeros((len(sizes), len(self.twins) + bool(self._model.sure)), dtype=np.int64)
        for arm, twin in enumerate(self.twins):
            distinct, places = np.unique(sizes[:, arm], return_inverse=True)
            starts[:, arm] = self._rows(twin, distinct.tolist())[places]
        return _core.choice_evsi(self._atoms, starts, self._leader)

    def _rows(self, arm: int, sizes: list[int]) -> Ints:
        if new := [n for n in sizes if (arm, n) not in self._starts]:
            used, parts = len(self._atoms), [self._atoms]
            memory = _ATOM_BYTES * float(used + sum(new))
            if memory > self._max_memory:
                job, advice = f"valuing samples of up to {new[-1]:,}", "raise the cost"
                raise limits.too_large(job, memory, 0, self._max_memory, advice)
            for n in new:
                successes = np.arange(n + 1)
                means = self._model.outlook(arm, np.column_stack((successes, successes[::-1])))[2]
                parts.append(_atoms(means, self._model.arms[arm].belief.predictive(n)))
                self._starts[arm, n], used = used, used + len(parts[-1])
            self._atoms = np.concatenate(parts)
        return np.array([self._starts[arm, n] for n in sizes], dtype=np.int64)


def _payoffs(arm: Arm, rates: Floats) -> Floats:
    return rates * arm.success + (1 - rates) * arm.failure


def _cuts(arm: Arm) -> Floats:
    belief = arm.belief
    if isinstance(belief, Grid):
        return _payoffs(arm, belief.rates)
    away = belief.variance**0.5 * _WIDTHS
    return _payoffs(arm, np.r_[0, 1, belief.mean - away, belief.mean + away].clip(0, 1))


def _tails(arm: Arm, x: Floats) -> tuple[Floats, Floats]:
    """The chances that the true mean payoff is at most x, and that it is more."""
    belief = arm.belief
    if isinstance(belief, Beta) and arm.spread:
        a, b = (belief.a, belief.b) if arm.success > arm.failure else (belief.b, belief.a)
        rate = (x - min(arm.success, arm.failure)).clip(0, arm.spread) / arm.spread
        return _core.beta_tails(rate, np.full_like(x, a), np.full_like(x, b))[:2]
    grid = belief if isinstance(belief, Grid) else Grid([0.0])
    atoms = _atoms(_payoffs(arm, grid.rates), grid.weights)
    places = np.searchsorted(atoms[:, 0], x, "right")
    return atoms[places, 1], atoms[places, 2]


def perfect_information(model: ChoiceModel) -> float:
    """EVPI. It is a finite sum for grids; with a Beta, quadrature gives it to rounding."""
    if model.contenders < 2 or not model.arms:
        return 0.0
    ranges = [arm.payoff_range() for arm in model.arms]
    leader = _leader(model)
    low = ranges[leader][0] if leader < len(ranges) else model.best_sure
    high = max(model.best_sure, *(top for _, top in ranges))
    cuts = np.unique(np.concatenate([[model.best_sure], *map(_cuts, model.arms)]).clip(low, high))
    shares, weights = np.array([0.5]), np.ones(1)
    if any(isinstance(arm.belief, Beta) for arm in model.arms):
        angles = np.pi / 2 * np.sinh(_NODES)
        shares = 1 / (1 + np.exp(-2 * angles))
        weights = _STEP * np.pi / 4 * np.cosh(_NODES) / np.cosh(angles) ** 2
    widths = np.diff(cuts)[:, None]
    x = np.minimum(cuts[:-1, None] + widths * shares, np.nextafter(cuts[1:, None], -np.inf)).ravel()
    tails = [_tails(arm, x) for arm in model.arms]
    tails.append((1.0 * (x >= model.best_sure), 1.0 * (x < model.best_sure)))
    trailing = tails.pop(leader)[0]
    below, above = np.ones_like(x), np.zeros_like(x)
    for lower, upper in tails:
        below, above = below * lower, above + below * upper
    return float((trailing * above * (widths * weights).ravel()).sum())
