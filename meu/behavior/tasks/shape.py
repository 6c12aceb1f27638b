"""What any `Problem` or `Choice` implies about its trials, and the same problem on other terms."""

import math
from collections.abc import Hashable, Sized
from numbers import Real
from string import ascii_uppercase
from typing import Any

import numpy as np

from meu._support.frozen import brief
from meu.beliefs import Belief, as_belief

RATES = ("beta", "grid")  # the kinds of belief about a rate
Entry = tuple[Any, ...]  # one option's state, as a policy takes it


def letters(count: int) -> tuple[str, ...]:
    """The names of options that have none."""
    fits = count <= len(ascii_uppercase)
    return tuple(ascii_uppercase[:count] if fits else map(str, range(1, count + 1)))


def kind_of(prior: object) -> str | None:
    """For checking an argument that must be a certain belief. None if it is no belief."""
    return getattr(prior, "kind", None)


class Feed:
    """The draws from one option. A log holds each as its payoff, number, or place among words."""

    def __init__(self, belief: Belief, success: float | None, failure: float | None) -> None:
        self.source = belief.source()
        self.words: tuple[str, ...] = ()
        self._outcomes: dict[float, Hashable] = {}
        if success is not None and failure is not None:
            self._outcomes = {failure: 0, success: 1}
        elif not all(isinstance(outcome, Real) for outcome in self.source.outcomes):
            self.words = tuple(map(str, self.source.outcomes))
            self._outcomes = {float(i): x for i, x in enumerate(self.source.outcomes)}

    def add(self, entry: Entry, number: float) -> Entry:
        outcome: Hashable = int(number) if float(number).is_integer() else number
        if self._outcomes:
            nearest = min(self._outcomes, key=lambda known: abs(known - number))
            if not math.isclose(nearest, number, rel_tol=1e-6):
                raise ValueError(
                    f"the option gives {' or '.join(self.words or map(brief, self._outcomes))}"
                )
            outcome = self._outcomes[nearest]
        return self.source.observe(entry, outcome, 1)

    def sample(self, entry: Entry, rng: np.random.Generator) -> float:
        outcome = self.source.sample(entry, rng)
        numbers = [number for number, known in self._outcomes.items() if known == outcome]
        return float([*numbers, *self._outcomes, outcome][0])


class Shape:
    """The members are as in `Task`."""

    def __init__(self, problem: Any) -> None:
        if not hasattr(problem, "model"):
            raise TypeError(f"a task's problem must be a Problem or a Choice, got {brief(problem)}")
        self.problem, model, acts = problem, problem.model, problem.model.acts
        listed = getattr(problem, "options", ())
        drawn = {place: x for place, x in enumerate(listed) if x.belief is not None}
        if listed and not drawn:
            raise ValueError(f"a task needs an option to draw from, got {brief(problem)}")
        self.feeds = [Feed(x.belief, x.success, x.failure) for x in drawn.values()]
        self.feeds = self.feeds or [Feed(problem.belief, None, None)]
        self.places = tuple(drawn) or (0,)
        self.sure = tuple(x.success if x.belief is None else math.nan for x in listed)
        self.choices = len(acts)
        names = letters(len(acts)) if acts == tuple(range(len(acts))) else tuple(map(str, acts))
        self.choice_names = names if model.listed_acts else ()
        weight = float(problem.terms.act_weight(np.zeros(1))[0])
        low, high = (weight * (model.value_now + side * model.scale) for side in (-0.5, 0.5))
        self.stakes = low, high

    @property
    def horizon(self) -> int | None:
        cost, stocks = self.problem.cost, [feed.source.most_draws for feed in self.feeds]
        caps = [
            self.problem.population or math.inf,
            len(self.problem.schedule.costs) if isinstance(cost, Sized) else math.inf,
            sum(math.inf if stock is None else stock for stock in stocks),
        ]
        return None if min(caps) == math.inf else int(min(caps))

    def synonyms(self, option: int) -> dict[str | float, float]:
        words = self.feeds[option].words
        if words:
            return {word: place for place, word in enumerate(words)}
        payer = self.problem.options[self.places[option]] if self.sure else self.problem.utility
        if getattr(payer, "success", None) is None:
            return {}
        pairs = (0.0, payer.failure), (1.0, payer.success)
        return dict(pairs) if self.sure else {payoff: outcome for outcome, payoff in pairs}


def changed(problem: Any, **terms: Any) -> Any:
    """With another `cost`, `prior`, `switch_cost` or `risk`, each unless it is None."""
    terms = {name: x for name, x in terms.items() if x is not None}
    if not terms:
        return problem
    shape = Shape(problem)
    own: dict[str, Belief | None] = {"cost": None} if "cost" in terms else {}
    if "prior" in terms:
        own["belief"] = prior = as_belief(terms.pop("prior"))
        new = prior.source()
        for old in (feed.source for feed in shape.feeds):
            if (new.names, new.start, new.outcomes) != (old.names, old.start, old.outcomes):
                raise TypeError(
                    f"prior must be about the same draws as {old.belief}, got {brief(prior)}"
                )
    if shape.sure:
        options = [x if x.belief is None else x.with_changes(**own) for x in problem.options]
        return problem.with_changes(options=options, **terms)
    if terms.pop("switch_cost", 0) or "risk" in terms:
        raise TypeError(
            "switch_cost and risk are for a Choice; a Problem has one option, and its utility "
            f"states any attitude to risk, got {brief(problem)}"
        )
    return problem.with_changes(**own | terms)
