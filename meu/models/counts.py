"""One option whose draws show one of several outcomes."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from meu import _core
from meu._support.arrays import Flags, Floats, Ints, standard_error
from meu.costs import Schedule
from meu.models.base import Model

MAX_DRIFT_ROWS = 100_000  # as in count_induction.pyx


class CountModel(Model):
    """A state is the counts of `outcomes` classes of outcome; `merge` finds it from the user's.

    Several states come as an array of states x classes.
    """

    family = "counts"
    belief: Any  # has `read_counts` and `update`
    outcomes: int  # two or more
    listed_acts = False  # if not, `acts` has one name, for the best of a continuum
    scale: float  # what `tol` is relative to
    noise: float  # values that differ by less than this at the root are tied
    drift = 0.0  # what each draw adds to that
    evpi: float
    proof_work = 5e6  # the steps of a solve above which lower ceilings repay their proof

    def rounding(self, n: Any) -> Any:
        return self.noise + self.drift * np.minimum(n, MAX_DRIFT_ROWS)

    @property
    def root(self) -> Ints:
        return np.zeros(self.outcomes, dtype=np.int64)

    @cached_property
    def value_now(self) -> float:
        return float(self.act_values(self.root[None]).max())

    def merge(self, counts: Ints) -> Ints:
        """The state at the user's counts, which lie along the last axis."""
        raise NotImplementedError

    def classes(self) -> Ints:
        """The class of each of the user's outcomes. One that cannot be drawn may have any."""
        return np.arange(self.outcomes, dtype=np.int64)

    def possible_counts(self, n: int, max_memory: float) -> Ints:
        """All the user's counts that n draws can give."""
        raise NotImplementedError

    def source(self, root: Ints, least_cost: float = 0.0) -> _core.CountSource:
        """A new source whose counts are the draws beyond this state. Told that no draw costs less
        than `least_cost`, it may take some time to prove lower ceilings."""
        raise NotImplementedError

    def proof_cost(self, schedule: Schedule, start: int) -> float:
        """The `least_cost` for a source whose root is so many draws in."""
        return schedule.least_after(start)

    def evsi_limit(self) -> float:
        """No sample is worth more."""
        return self.ceiling(self.root)

    def true_chances(self, truth: Any) -> Floats:
        """The chance of each class under a truth that the user names."""
        raise NotImplementedError

    def simulate(self, root: Ints, n: int, size: int, rng: "np.random.Generator") -> Ints:
        """The counts of n draws beyond the root, `size` times over."""
        raise NotImplementedError

    def act_values(self, states: Ints) -> Floats:
        """States x acts. Continuous acts have one column, for the best of them."""
        raise NotImplementedError

    def best_acts(self, states: Ints) -> Flags:
        """States x acts: whether the act is best, up to rounding."""
        return np.ones((len(states), 1), dtype=bool)

    def decisions(self, states: Ints) -> list[Hashable]:
        """The act to take at each state: the first of the best."""
        return [self.acts[i] for i in self.best_acts(states).argmax(axis=1).tolist()]

    def ceiling(self, state: Ints) -> float:
        """The most that free draws could add at this state."""
        return float(self.source(state).losses(np.zeros(self.outcomes))[1][0])

    def ceiling_left(self, root: Ints, n: int, paid: float = 0.0, size: int = 20_000) -> float:
        """A low estimate of E max(ceiling - paid, 0) after n more draws. It only foresees
        refusals, so a simulation with a fixed seed will do."""
        counts = self.simulate(root, n, size, np.random.default_rng(0))
        excess = np.maximum(self.source(root).losses(counts.astype(np.float64))[1] - paid, 0)
        return max(float(excess.mean() - 3 * standard_error(excess)), 0.0)


class ConcaveCountModel(CountModel):
    """Its EVSI is known without a walk, and on average each draw adds less than the last."""

    def evsi(self, n: int) -> float:
        raise NotImplementedError

    def mean_gain(self, n: int) -> float:
        """evsi(n + 1) - evsi(n), to full relative accuracy."""
        raise NotImplementedError

    def evsi_memory(self, n: int) -> float:
        """The bytes that either takes."""
        return 0.0

    def least_gain(self, n: int) -> float:
        """A quick, low estimate of `mean_gain`."""
        return self.mean_gain(n)
