"""A model set against a log, and the posterior that follows."""

import copy
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from meu._support.arrays import Flags, Floats, Ints
from meu.behavior.fitting import batches, hierarchy, separate
from meu.behavior.fitting.batches import Space
from meu.behavior.fitting.groups import Groups
from meu.behavior.fitting.importance import log_total
from meu.behavior.fitting.likelihood import Likelihood
from meu.behavior.log import Log
from meu.behavior.models import ACTIONS, Model, declared
from meu.behavior.pool import Pool
from meu.behavior.steps import Setting, Trials, missing, read_trials

USED = 1000  # draws, in a prediction or an export


class Posterior(NamedTuple):
    """In scores. A cell is a row of the fit's table."""

    own: Floats  # cells x parameters x draws
    shared: Floats  # parameters x draws
    separate: separate.Separate | None
    hierarchy: hierarchy.Hierarchy | None


class Posed(NamedTuple):
    model: Model
    log: Log
    trials: Trials
    setting: Setting
    scored: tuple[str, ...]
    options: int  # in a trial whose problem is unknown
    min_size: int
    groups: Groups
    space: Space
    likelihood: Likelihood
    is_hierarchical: bool
    seed: int

    @property
    def decisions(self) -> Ints:
        """Each trial's free actions, of the kinds that are scored."""
        others = (x.counts for name, x in self.likelihood.actions.items() if name in ACTIONS[1:])
        return np.asarray(sum(others, self.trials.decisions * ("stop" in self.scored)))

    def infer(self, pool: Pool, trials: Ints | None = None) -> Posterior:
        """From all the trials, or only these, which is for prediction and finds no maximum."""
        likelihood, layout = self.likelihood, self.groups.layout
        if trials is not None:
            likelihood, layout = likelihood.take(trials), layout._replace(cell=layout.cell[trials])
        parts = batches.split(likelihood, self.space, layout)
        if self.is_hierarchical:
            found = hierarchy.estimate(parts, layout, self.seed, pool)
            return Posterior(found.draws, found.shape.commons(found.tops).T, None, found)
        jobs = [(part, (self.seed, i), trials is None) for i, part in enumerate(parts)]
        each = pool.run(separate.estimate, jobs, 0.4, 1.0)
        own = separate.Separate(*map(np.concatenate, zip(*each, strict=True)))
        return Posterior(own.draws, np.zeros((0, separate.DRAWS)), own, None)

    def values(self, own: Floats, shared: Floats) -> dict[str, Floats]:
        """Owners x draws, or one row for everyone, from scores laid out as in a `Posterior`."""
        found = self.space.values(own.swapaxes(0, 1), shared[:, None])
        return {name: x.reshape(len(x), -1) for name, x in found.items()}

    def predicted_without(self, is_out: Flags, pool: Pool) -> Floats:
        """The log chances of some trials, under the posterior from the others."""
        rows = np.flatnonzero(is_out)
        if not rows.size:
            return np.zeros(0)
        own, shared, *_ = self.infer(pool, np.flatnonzero(~is_out))
        values = self.values(own[..., :USED], shared[:, :USED])
        return predicted(self.likelihood.take(rows), values, self.groups.layout.cell[rows])

    def likelihood_of(self, log: Log, pool: Pool) -> Likelihood:
        """Of other trials, under the same assumptions."""
        trials, setting = read_trials(log, self.options, self.min_size), copy.copy(self.setting)
        require(self.model, trials, self.scored)
        setting.may_shorten = False
        return Likelihood(self.model, trials, setting, self.scored, pool)


def require(model: Model, trials: Trials, scored: tuple[str, ...]) -> None:
    reads = declared(model, scored)[1] + ["is_last"] * ("option" in scored)
    if lacking := missing(trials, reads):
        raise ValueError(
            f"the model {model.name} needs {lacking}; planned, geometric, lognormal, "
            "negative_binomial and combined can explain sample sizes without that"
        )


def predicted(likelihood: Likelihood, values: Mapping[str, Floats], owner: Ints) -> Floats:
    """Each trial's log chance, averaged over the draws of its owner's parameters."""
    parts = batches.of_trials(likelihood, values, owner)
    return np.concatenate([log_total(x) - np.log(x.shape[1]) for x in parts])
