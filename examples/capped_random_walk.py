"""A capped random walk: a monotone problem in which no bounded rule comes near the optimum.

Stopping after n fair steps of +1 or -1 pays min(1, position) - n/(n+1). At every horizon the
optimum is to stop after one step, for -1/2. Yet "stop on first reaching 1" earns 1 - ln 2.
"""

import meu


def step(n, position):
    return [(0.5, position + 1), (0.5, position - 1)]


def reward(n, position):
    return min(1, position) - n / (n + 1)


def first_reaches_one(n, position):
    return position == 1


problem = meu.StoppingProblem(0, step, reward, min_samples=1)

if __name__ == "__main__":
    print(meu.bounded_values(problem, [1, 2, 10, 100]))
    print()
    print(meu.check_monotone(problem, rival=first_reaches_one))
