"""Reads the states and the truths that users give for options with Dirichlet beliefs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from meu._support import checks, labels
from meu._support.arrays import Floats, Ints
from meu._support.distributions import Distribution, is_distribution
from meu._support.frozen import brief
from meu.beliefs import Dirichlet
from meu.beliefs.beta import MIN_SHAPE
from meu.beliefs.unseen import as_points
from meu.models.urns import UrnModel


def by_urn(model: UrnModel, name: str, given: Any) -> list[Any]:
    """One entry for each urn, from one for each option or for each urn."""
    if isinstance(given, Sequence | np.ndarray):
        if len(given) == model.size:
            return [given[urn.option] for urn in model.arms]
        if len(given) == len(model.arms):
            return list(given)
    raise ValueError(
        f"{name} must have an entry for each of the {model.size} options, got {brief(given)}"
    )


def read_state(model: UrnModel, entries: Sequence[Any]) -> tuple[UrnModel, Ints]:
    """The state, as one row, in a model that has a column for every payoff seen."""
    seen = []
    for urn, entry in zip(model.arms, entries, strict=True):
        belief = urn.belief
        if entry is None or (isinstance(entry, Sequence) and not entry):
            entry = {}
        if belief.unseen:
            seen.append(belief.read_payoffs(entry))
        else:
            seen.append((belief.payoffs, belief.read_counts(entry)))
    model, row = _spread(model, seen)
    return model, row.astype(np.int64)[None]


def read_truth(model: UrnModel, entries: Sequence[Any]) -> tuple[UrnModel, Floats]:
    """The true chance of each column, in a model that has one for every true payoff."""
    truths = []
    for urn, entry in zip(model.arms, entries, strict=True):
        belief = urn.belief
        if belief.unseen and is_distribution(entry):
            truths.append(_listed(Distribution("the truth", entry)))
            continue
        if belief.unseen and (by_payoff := labels.keyed("the true chances", entry)) is not None:
            payoffs = checks.array("the true payoffs", list(by_payoff))
            given = checks.array("the true chances", list(by_payoff.values()), 1, 0)
            chances = checks.normalised("the true chances", given)
            truths.append((payoffs, chances))
            continue
        if len(belief.payoffs) == 2 and np.isscalar(entry):
            rate = checks.number("a rate", entry, 0, 1)
            entry = rate, 1 - rate
        truths.append((belief.payoffs, belief.read_chances(entry)))
    return _spread(model, truths)


def _listed(truth: Distribution) -> tuple[Floats, Floats]:
    points = as_points(truth, np.asarray) if truth.discrete else None
    if points is None or points.error:
        raise ValueError(
            "the truth must be a mapping from payoffs to chances, or a discrete distribution "
            f"with at most a few hundred likely values, got {truth}"
        )
    return points.values, points.chances


def _spread(model: UrnModel, amounts: Sequence[tuple[Floats, Any]]) -> tuple[UrnModel, Floats]:
    """Lay each urn's amounts by payoff along a row. A new payoff gets a negligible prior count."""
    beliefs, sure, risk = model.given
    widened = {}
    for urn, (payoffs, _) in zip(model.arms, amounts, strict=True):
        old, new = urn.belief, np.setdiff1d(payoffs, urn.belief.payoffs)
        if new.size:
            counts = np.append(old.counts, np.full(new.size, MIN_SHAPE))
            widened[urn.option] = Dirichlet(
                np.append(old.payoffs, new), counts, old.unseen, old.unseen_payoffs
            )
    if widened:
        model = UrnModel(beliefs | widened, sure, risk, model.surcharges, points=model.points)
    row = np.zeros(model.width)
    for urn, (payoffs, sizes) in zip(model.arms, amounts, strict=True):
        places = {payoff: j for j, payoff in enumerate(urn.belief.outcome_names)}
        columns = np.array([places[payoff] for payoff in payoffs.tolist()], dtype=np.intp)
        np.add.at(row, urn.columns.start + columns, sizes)
    return model, row
