"""Finite problems against a memoised recursion in plain Python."""

import functools
import math
import operator

import meu
from meu.engines import general

PRIOR = [0.5, 0.3, 0.2]
LIKELIHOOD = [[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]]
PAYOFFS = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
COST, HORIZON = 1e-4, 200


def memoised():
    columns = list(zip(*LIKELIHOOD, strict=True))

    @functools.cache
    def value(a, b, c):
        joint = [p * x**a * y**b * z**c for p, (x, y, z) in zip(PRIOR, LIKELIHOOD, strict=True)]
        total = sum(joint)
        stop = max(sum(map(operator.mul, joint, row)) for row in PAYOFFS) / total
        if a + b + c == HORIZON:
            return stop
        x, y, z = (sum(map(operator.mul, joint, column)) / total for column in columns)
        later = x * value(a + 1, b, c) + y * value(a, b + 1, c) + z * value(a, b, c + 1)
        return max(stop, later - COST)

    return value(0, 0, 0)


PROBLEM = meu.Problem(meu.Finite(PRIOR, LIKELIHOOD), meu.UtilityMatrix(PAYOFFS), COST)
AGREE = functools.partial(math.isclose, rel_tol=1e-12)


def tuned():
    problem = meu.Problem(meu.Finite(PRIOR, LIKELIHOOD), meu.UtilityMatrix(PAYOFFS), COST)
    return meu.SequentialSolver(HORIZON).solve(problem).value


def by_general_engine():
    settings = meu.SequentialSolver(HORIZON)._settings()
    return general.rule(PROBLEM, PROBLEM.process(settings), settings, None).value


def test_three_states_and_three_outcomes(race):
    race("Finite, 3 states and 3 outcomes, horizon 200", tuned, memoised, AGREE, 50, rounds=3)


def test_the_general_engine_against_the_recursion(race):
    race("The same by the general engine", by_general_engine, memoised, AGREE, 10, rounds=3)


def test_the_general_engine_against_the_tuned_one(race):
    race("The general engine against the tuned", by_general_engine, tuned, AGREE, 1 / 20, rounds=5)
