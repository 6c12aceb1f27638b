"""A small problem for each row of the table of solvers, and the same problem for the oracle.

A new belief or utility is an entry in `BELIEFS` or `UTILITIES`, and a new choice one in `CHOICES`.
Which cells are dashes is read from the table itself.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import normal_oracle
import numpy as np
from recursion_oracle import Study
from scipy import stats
from source_oracle import Chain, Counts, Items, NormalMean, States, TwoMeans, Urn

import meu


class Case(NamedTuple):
    row: tuple  # the problem, belief and utility, as the table names them
    problem: Any
    study: Study
    spell: Callable  # from the oracle's node to the arguments of a policy's methods
    truth: tuple | None = None  # as a policy takes it, and as the oracle does
    worth: Callable | None = None  # of an estimate, at a state
    coarse: bool = False  # whether the oracle's lattice of draws shows in its answers
    fine_value: Callable | None = None  # then a finer oracle's value, given the look-ahead


class Belief(NamedTuple):
    belief: Any
    source: Any
    truth: tuple
    spell: Callable = tuple


def count_and_mean(state):
    return state[0], state[1] / max(state[0], 1)


def payoffs_drawn(state):
    return tuple(np.repeat(PAYOFFS, state).tolist())


def normal(*parameters, step):
    source = NormalMean(*parameters, step)
    return Belief(meu.Normal(*parameters), source, (0.7, 0.7), count_and_mean)


VALUES, PRIOR, ACTS, PAYOFFS = [0.2, 0.45, 0.8], [0.3, 0.45, 0.25], [0.25, 0.6], [0, 0.4, 1]
SIGNALS = [[0.6, 0.3, 0.1], [0.3, 0.45, 0.25], [0.1, 0.2, 0.7]]
MATRIX = [[1, 0.2, -0.5], [0, 0.3, 0.9]]
CHANCES = [0.2, 0.3, 0.5]
WEIGHTS = [3, 5, 2, 4, 1.5, 2.5, 1]
FIRST_NORMAL, SECOND_NORMAL = (0.3, 1, 1.2), (0.45, 0.7, 0.9)
OUTSIDE = 0.43

BELIEFS = {
    "Beta": Belief(meu.Beta(2, 3), Urn([2, 3]), (0.7, [0.7, 0.3])),
    "Grid": Belief(
        meu.Grid(VALUES, PRIOR),
        States(PRIOR, [[p, 1 - p] for p in VALUES], VALUES),
        (0.45, [0.45, 0.55]),
    ),
    "Finite": Belief(
        meu.Finite(PRIOR, SIGNALS, states=VALUES),
        States(PRIOR, SIGNALS, VALUES, range(3)),
        (0.8, SIGNALS[2]),
    ),
    "Lot": Belief(meu.Lot(6, WEIGHTS), Items(WEIGHTS), (4, 4)),
    "Gamma": Belief(meu.Gamma(3, 6), Counts(3, 6), (0.7, 0.7)),
    "Normal": normal(*FIRST_NORMAL, step=0.125),
    "Dirichlet": Belief(
        meu.Dirichlet(PAYOFFS, [1, 0.5, 1.2]), Urn([1, 0.5, 1.2], PAYOFFS), (CHANCES, CHANCES)
    ),
    "unseen=": Belief(
        meu.Dirichlet(unseen=1, unseen_payoffs=PAYOFFS),
        Urn([1 / 3] * 3, PAYOFFS),
        (dict(zip(PAYOFFS, CHANCES, strict=True)), CHANCES),
        payoffs_drawn,
    ),
}


def squared(source, state, act):
    if isinstance(source, Urn):
        return -source.variance(state) - (act - source.mean(state)) ** 2
    return source.expect(state, lambda x: -((act - x) ** 2))


def absolute(source, state, act):
    return source.expect(state, lambda x: -abs(act - x), [act])


def window(source, state, act):
    return source.expect(state, lambda x: abs(act - x) <= 0.15 + 1e-14, [act - 0.15, act + 0.15])


def distance(act, state):
    return -abs(act - state)


class Utility(NamedTuple):
    utility: Any
    acts: Callable  # from a source and its state to each act's value
    worth: Callable | None = None


def estimating(utility, worth):
    def acts(source, state):
        value = functools.partial(worth, source, state)
        return {"estimate": value(source.best_estimate(state, value))}

    return Utility(utility, acts, worth)


def listing(utility, worth):
    return Utility(utility, lambda source, state: {x: worth(source, state, x) for x in ACTS})


def taking(utility):
    return Utility(utility, lambda source, state: {"leave": OUTSIDE, "take": source.mean(state)})


UTILITIES = {
    "QuadraticLoss": estimating(meu.QuadraticLoss(), squared),
    "AbsoluteLoss": estimating(meu.AbsoluteLoss(), absolute),
    "Window": estimating(meu.Window(0.15), window),
    "LogScore": Utility(meu.LogScore(), lambda source, x: {"report": source.information(x)}),
    "TakeOrLeave": taking(meu.TakeOrLeave(1, 0, OUTSIDE)),
    "MeanPayoff": taking(meu.MeanPayoff(OUTSIDE)),
    "UtilityMatrix": Utility(
        meu.UtilityMatrix(MATRIX), lambda source, x: dict(enumerate(MATRIX @ source.posterior(x)))
    ),
    "CustomUtility": listing(meu.CustomUtility(distance, ACTS), absolute),
    "acts=": listing(meu.QuadraticLoss(acts=ACTS), squared),
}


def one_option(belief_name, utility_name):
    belief, (utility, acts, worth) = BELIEFS[belief_name], UTILITIES[utility_name]
    source, coarse = belief.source, belief_name == "Normal"
    acts = functools.cache(functools.partial(acts, source))
    horizon = 2 if coarse or belief_name == "Gamma" else 4
    # A rising cost on the scale of the first draw's gain makes rules both draw and stop.
    gain = sum(
        p * max(acts(source.add(source.empty, x)).values()) for x, p in source.chances(source.empty)
    )
    cost = round(max(gain - max(acts(source.empty).values()), 0.01) / 16, 5)

    def fine_value(lookahead):
        return normal_oracle.solve(*FIRST_NORMAL, OUTSIDE, [cost, 2 * cost], lookahead)[0]

    return Case(
        ("Problem", belief_name, utility_name),
        meu.Problem(belief.belief, utility, meu.LinearCost(cost, cost)),
        Study([source], acts, lambda n, option: n * cost, horizon),
        lambda node: belief.spell(node.states[0]),
        (belief.truth[0], [belief.truth[1]]),
        worth and functools.partial(worth, source),
        coarse,
        fine_value if coarse and utility_name == "MeanPayoff" else None,
    )


def choice(name, options, horizon=4, switch_cost=0.0, own_costs=None):
    """Options are beliefs, their names, or sure payoffs."""
    options = [BELIEFS.get(x) if isinstance(x, str) else x for x in options]
    beliefs = [x if isinstance(x, Belief) else None for x in options]
    costs = own_costs or [None] * len(options)
    posed = [
        meu.Option(belief.belief, cost=cost) if belief else meu.Option.sure(option)
        for option, belief, cost in zip(options, beliefs, costs, strict=True)
    ]

    @functools.cache
    def acts(*states):
        pairs = enumerate(zip(beliefs, states, strict=True))
        return {i: belief.source.mean(x) if belief else options[i] for i, (belief, x) in pairs}

    def spell(node):
        return tuple(x and x.spell(state) for x, state in zip(beliefs, node.states, strict=True))

    def fine_value(lookahead):
        draws = [0.004] * horizon
        if all(beliefs):
            pair = FIRST_NORMAL, SECOND_NORMAL
            return normal_oracle.solve_pair(*pair, draws, switch_cost, lookahead)[0]
        return normal_oracle.solve(*FIRST_NORMAL, OUTSIDE, draws, lookahead)[0]

    sources = [belief and belief.source for belief in beliefs]
    return Case(
        ("Choice", name, ""),
        meu.Choice(posed, 0.004, switch_cost=switch_cost),
        Study(sources, acts, lambda n, option: costs[option] or 0.004, horizon, switch_cost),
        spell,
        tuple([belief and belief.truth[i] for belief in beliefs] for i in (0, 1)),
        coarse=name == "Normal",
        fine_value=fine_value if name == "Normal" else None,
    )


CHOICES = {
    "Beta, sure": choice("Beta", ["Beta", OUTSIDE]),
    "Beta, Beta": choice("Beta", ["Beta", "Beta"]),
    "Beta, Grid, own cost": choice("Beta", ["Beta", "Grid"], 4, 0.002, [0.001, None]),
    "Beta, Grid, Beta": choice("Beta", ["Beta", "Grid", "Beta"], 3, 0.002),
    "sure, Grid": choice("Grid", [OUTSIDE, "Grid"]),
    "Grid, Grid, sure": choice("Grid", ["Grid", "Grid", 0.5], 4, 0.002),
    "Lot, Beta": choice("Lot", ["Lot", "Beta"], 4, 0.002),
    "Gamma, Beta": choice("Gamma", ["Gamma", "Beta"], 3, 0.002),
    "Normal, sure": choice("Normal", ["Normal", OUTSIDE], 2),
    "Normal, Normal": choice("Normal", ["Normal", normal(*SECOND_NORMAL, step=0.25)], 2, 0.02),
    "Dirichlet, sure": choice("Dirichlet", ["Dirichlet", OUTSIDE]),
    "Dirichlet, Beta": choice("Dirichlet", ["Dirichlet", "Beta"], 3, 0.002),
    "Dirichlet thrice": choice("Dirichlet", ["Dirichlet"] * 3, 3),
    "unseen, sure": choice("unseen=", ["unseen=", OUTSIDE]),
    "unseen, Dirichlet": choice("unseen=", ["unseen=", "Dirichlet"], 3, 0.002),
}


def chain(discount):
    steps, rewards = [[0.5, 0.5, 0], [0.3, 0.3, 0.4], [0, 0.6, 0.4]], [0, 1, 3]
    return Case(
        ("StoppingProblem", "", ""),
        meu.StoppingProblem.from_arrays(steps, rewards, costs=0.3, discount=discount),
        Study([Chain(steps)], lambda x: {"stop": rewards[x]}, 0.3, 4, discount=discount),
        lambda node: (node.n, node.states[0]),
    )


def hypotheses(name, h0, h1, source, truth, horizon):
    def acts(state):
        first, second = source.posterior(state)
        return {"H1": -20 * first, "H0": -25 * second}

    return Case(
        ("HypothesisTest", name, ""),
        meu.HypothesisTest(h0, h1, 0.55, type1_loss=20, type2_loss=25, cost=1),
        Study([source], acts, 1, horizon),
        lambda node: (source.posterior(node.states[0])[0], node.n),
        ("H1", [truth]),
        coarse=name == "continuous",
    )


COINS = States([0.55, 0.45], [[0.3, 0.7], [0.75, 0.25]], [0, 1])
OTHERS = {
    "chain": chain(1),
    "discounted chain": chain(0.9),
    "discrete test": hypotheses(
        "discrete", stats.bernoulli(0.3), stats.bernoulli(0.75), COINS, [0.75, 0.25], 5
    ),
    "continuous test": hypotheses(
        "continuous", stats.norm(0), stats.norm(1), TwoMeans(0.55, 1 / 8), 1, 2
    ),
}
