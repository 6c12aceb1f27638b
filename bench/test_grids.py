"""Beliefs over many rates with arbitrary utilities, and sweeps over priors."""

import numba
import numpy as np
from scipy.special import gammaln

import meu


def grid_problem(rates, acts, cost):
    rng = np.random.default_rng(0)
    belief = meu.Grid((np.arange(rates) + 0.5) / rates, rng.uniform(0.5, 1, rates))
    aims = (np.arange(acts) + 0.5) / acts
    u = rng.uniform(0, 0.01, (acts, rates)) - np.abs(aims[:, None] - belief.rates)
    return belief, u, meu.Problem(belief, meu.UtilityMatrix(u), cost)


def blas_curve(belief, u, limit, cost):
    """One matrix product for each n."""
    weighted, values = (u * belief.weights).T.copy(), np.empty(limit + 1)
    logs = np.array([np.log(belief.rates), np.log1p(-belief.rates), np.ones(len(belief.rates))])
    for n in range(limit + 1):
        s = np.arange(n + 1)
        orders = gammaln(n + 1) - gammaln(s + 1) - gammaln(n - s + 1)
        exponents = np.column_stack((s, n - s, orders)) @ logs
        chances = np.exp(exponents.clip(-200, out=exponents), out=exponents)  # no slow subnormals
        values[n] = (chances @ weighted).max(axis=1).sum() - cost * n
    return values


def test_curve(race):
    belief, u, _ = grid_problem(1000, 100, 1e-4)

    def ours():
        problem = meu.Problem(belief, meu.UtilityMatrix(u), 1e-4)
        return meu.FixedSampleSolver(horizon=500).solve(problem).curve(range(501))

    race(
        "1,000 rates and 100 acts, the curve to n = 500; NumPy with BLAS",
        ours,
        lambda: blas_curve(belief, u, 500, 1e-4),
        lambda ours, theirs: np.allclose(ours, theirs, atol=1e-11, rtol=0),
        target=3,
        rounds=5,
    )


@numba.njit(error_model="numpy")
def full_sweep(rates, weights, u, horizon, cost):
    """The same recurrences, with a byte for each decision."""
    p, q = np.empty(horizon + 1), np.empty(horizon + 1)
    means = np.empty((len(u), horizon + 1))
    log_rates, log_misses, log_weights = np.log(rates), np.log1p(-rates), np.log(weights)
    for s in range(horizon + 1):
        logs = log_weights + s * log_rates + (horizon - s) * log_misses
        posterior = np.exp(logs - logs.max())
        posterior /= posterior.sum()
        p[s], q[s] = (posterior * rates).sum(), (posterior * (1 - rates)).sum()
        for act in range(len(u)):
            means[act, s] = (posterior * u[act]).sum()
    value = np.array([means[:, s].max() for s in range(horizon + 1)])
    stop, draws = np.empty(horizon + 1), np.empty(horizon + 1, np.bool_)
    for n in range(horizon - 1, -1, -1):
        for s in range(n + 1):
            inverse = 1 / (p[s] + q[s + 1])
            p[s], q[s], stop[s] = p[s] * inverse, q[s + 1] * inverse, -np.inf
        for mean in means:
            for s in range(n + 1):
                mean[s] = p[s] * mean[s + 1] + q[s] * mean[s]
                stop[s] = max(stop[s], mean[s])
        for s in range(n + 1):
            draw = p[s] * value[s + 1] + q[s] * value[s] - cost
            draws[s], value[s] = draw > stop[s], max(draw, stop[s])
    return value[0], draws[0]


def test_full_sweep(race):
    # With this many rates and so low a cost, no state is skipped.
    belief, u, problem = grid_problem(300, 8, 1e-12)
    race(
        "A full sweep for 8 arbitrary acts to horizon 1,000; the same in numba",
        lambda: meu.SequentialSolver(horizon=1000).solve(problem).value,
        lambda: full_sweep(belief.rates, belief.weights, u, 1000, 1e-12)[0],
        lambda ours, theirs: abs(ours - theirs) < 1e-11,
        target=1,
    )


def test_threads_over_priors(race):
    a = np.linspace(0.5, 100, 150)

    def sweep(threads):
        solver = meu.FixedSampleSolver(threads=threads)
        return solver.solve_grid(meu.LogScore(), a[:, None], a, 1e-3).value

    race(
        "Log-score optimal n for 22,500 priors, on two threads; one thread",
        lambda: sweep(2),
        lambda: sweep(1),
        np.array_equal,
        target=1.6,
        rounds=5,
    )
