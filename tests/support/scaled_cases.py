"""A problem of each family, at any scale."""

import numpy as np

import meu
from meu import Beta, Choice, Dirichlet, Normal, Option, Problem

BET = meu.TakeOrLeave(1, -1)
SIGNALS = [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]

# From a shape and a cost.
FAMILIES = {
    "take or leave": lambda s, c: Problem(Beta(s, s), BET, c),
    "quadratic": lambda s, c: Problem(Beta(s, 1), meu.QuadraticLoss(), c),
    "absolute": lambda s, c: Problem(Beta(s, 2), meu.AbsoluteLoss(), c),
    "log score": lambda s, c: Problem(Beta(s, s), meu.LogScore(), c),
    "grid": lambda s, c: Problem(meu.Grid([0.3, 0.5, 0.7], [1, s, 1]), BET, c),
    "finite": lambda s, c: Problem(
        meu.Finite([s / (1 + s), 1 / (1 + s)], SIGNALS), meu.UtilityMatrix(np.eye(2)), c
    ),
    "normal estimate": lambda s, c: Problem(Normal(0, s, 1), meu.QuadraticLoss(), c),
    "normal payoff": lambda s, c: Problem(Normal(0, s, 1), meu.MeanPayoff(), c),
    "single normal": lambda s, c: Choice([Option(Normal(0, 1, s)), Option.sure(0.1)], c),
    "normal pair": lambda s, c: Choice([Option(Normal(0, s, 1)), Option(Normal(0.1, 1, 2))], c),
    "two payoffs": lambda s, c: Problem(Dirichlet([1, -1], [s, s]), meu.MeanPayoff(), c),
    "three payoffs": lambda s, c: Problem(Dirichlet([1, 0, -1], [s, s, s]), meu.MeanPayoff(), c),
    "urns": lambda s, c: Choice([Option(Dirichlet([1, 0, -1], [s, 1, s])), Option.sure(0)], c),
    "sure": lambda s, c: Choice([Option.sure(1), Option.sure(s)], c),
    "single": lambda s, c: Choice([Option(Beta(s, s)), Option.sure(0.5)], c),
    "pair": lambda s, c: Choice([Option(Beta(s, s)), Option(Beta(1, 1))], c),
    "wide": lambda s, c: Choice([Option(Beta(s, x * s)) for x in (1, 2, 3)], c),
    "chain": lambda s, c: meu.StoppingProblem.from_arrays([[0.5, 0.5], [0.2, 0.8]], [0, s], c),
}
