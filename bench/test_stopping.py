"""Simulated chains of 100,000 states at horizon 1,000. meu's time includes reading the matrix and
keeping every decision; QuantEcon's is its Bellman operator alone."""

import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from scipy import sparse

import meu

SIZE, HORIZON = 100_000, 1000


def chain(kind):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(SIZE), 3)
    if kind == "banded":
        columns = (rows + np.tile([-1, 0, 1], SIZE)).clip(0, SIZE - 1)
    else:
        columns = rng.integers(SIZE, size=3 * SIZE)
    chances = rng.dirichlet(np.ones(3), SIZE).ravel()
    return sparse.csr_matrix((chances, (rows, columns)), (SIZE, SIZE)), rng.random(SIZE)


def as_discrete_dp(matrix, rewards, cost, discount):
    """Stopping leads to one more state, which pays nothing and is never left."""
    ends = sparse.csr_matrix(([1.0] * (SIZE + 1), (range(SIZE + 1), [SIZE] * (SIZE + 1))))
    moves = sparse.vstack([ends, sparse.hstack([matrix, sparse.csr_matrix((SIZE, 1))])]).tocsr()
    payoffs = np.concatenate([rewards, [0], np.full(SIZE, -cost)])
    states = np.concatenate([np.arange(SIZE + 1), np.arange(SIZE)])
    return DiscreteDP(payoffs, moves, discount, states, np.repeat([0, 1], [SIZE + 1, SIZE]))


# With free draws the values never settle, so no stage can be skipped.
@pytest.mark.parametrize(("cost", "discount"), [(0.001, 0.999), (0, 0.99999)])
@pytest.mark.parametrize("kind", ["banded", "scattered"])
def test_sparse_chain(race, kind, cost, discount):
    matrix, rewards = chain(kind)
    start = int(rewards.argmin())
    model = as_discrete_dp(matrix, rewards, cost, discount)

    def ours():
        problem = meu.StoppingProblem.from_arrays(matrix, rewards, cost, discount, start)
        return meu.SequentialSolver(HORIZON).solve(problem).value

    def bellman_loop():
        values, spare = np.append(rewards, 0), np.empty(SIZE + 1)
        for _ in range(HORIZON):
            values, spare = model.bellman_operator(values, Tv=spare), values
        return values[start]

    label = f"Stopping a {kind} chain, c = {cost:g}; QuantEcon"
    race(label, ours, bellman_loop, lambda a, b: abs(a - b) < 1e-10, target=3, rounds=3)
