"""A small policy of each kind that needs format 2, with states to ask it at."""

import math

from saved_cases import BINARY, MEANS, PAIRS, POSTERIORS, TAKE, TRIPLES, URN
from scipy import stats

import meu
from meu import Beta, Choice, Option, Problem

FLAT = Beta(1, 1)
ARMS = [Option(FLAT), Option(Beta(2, 2), 1.2, 0)]
COINS = stats.bernoulli(0.3), stats.bernoulli(0.7)
BATCHES = [((0, 0), (0, 0)), ((1, 1), (2, 0)), ((2, 2), (1, 3))]


class Coin(meu.Belief):
    empty = (0, 0)

    def add(self, state, outcome):
        return state[0] + outcome, state[1] + 1 - outcome

    def posterior_nodes(self, state):
        return [0.3, 0.8], [p ** state[0] * (1 - p) ** state[1] for p in (0.3, 0.8)]

    def predictive_nodes(self, state):
        low, high = self.posterior_nodes(state)[1]
        chance = (0.3 * low + 0.8 * high) / (low + high)
        return [1, 0], [chance, 1 - chance]


def best(problem, horizon=8, **settings):
    return lambda: meu.SequentialSolver(horizon, **settings).solve(problem)


STUDIES = {
    "population": (best(Problem(FLAT, TAKE, 0.01, population=9, draws_pay=False)), BINARY),
    "set-up": (best(Problem(FLAT, TAKE, 0.01, setup_cost=0.01)), BINARY),
    "chosen-batches": (best(Problem(FLAT, TAKE, 0.005, look_cost=0.005), looks="best"), BINARY),
    "urn-looks": (best(Problem(URN, meu.MeanPayoff(1.2), 0.01), 6, looks=[1, 3, 6]), TRIPLES),
    "normal-looks": (best(Problem(meu.Normal(0, 1, 1), meu.MeanPayoff(), 0.02), 4, looks=4), MEANS),
    "pair-looks": (best(Choice(ARMS, 0.002), 12, looks=2), BATCHES),
    "own-costs": (best(Choice([Option(FLAT, cost=0.02), Option(FLAT)], 0.01)), PAIRS),
    "bandit": (best(Choice(ARMS, 0, population=10), None), PAIRS),
    "index": (best(Choice(ARMS, 0, population=math.inf, discount=0.5), None), PAIRS),
    "lot": (best(Problem(meu.Lot(6, [3, 1, 2, 2, 1, 1, 2]), meu.AbsoluteLoss(), 0.1)), BINARY),
    "gamma": (best(Problem(meu.Gamma(3, 1), meu.MeanPayoff(3), 0.05), 3), [(0, 0), (2, 6)]),
    "own-belief": (best(Problem(Coin(), meu.MeanPayoff(0.5), 0.005), 6), BINARY),
    "general-test": (
        best(meu.HypothesisTest(*COINS, type1_loss=20, type2_loss=30, cost=1), looks=2),
        POSTERIORS,
    ),
    "optimal-test": (lambda: meu.optimal_test(*COINS, 0.2, 0.2, stages=2), POSTERIORS),
}
