"""Slow, obvious versions of the sequential tests."""

import functools
from collections import defaultdict
from fractions import Fraction

import numpy as np
from scipy.signal import fftconvolve
from scipy.special import roots_legendre
from scipy.stats import norm


def best_risk(f0, f1, prior, loss1, loss2, cost, horizon):
    """The least risk with listed outcomes, and the risk of drawing first, by recursion."""

    @functools.cache
    def risks(counts):
        h0 = prior * np.prod(np.power(f0, counts))
        h1 = (1 - prior) * np.prod(np.power(f1, counts))
        stop = min(h0 * loss1, h1 * loss2)
        if sum(counts) == horizon or (any(counts) and stop <= cost * (h0 + h1)):
            return stop, np.inf
        children = (tuple(c + (i == j) for j, c in enumerate(counts)) for i in range(len(f0)))
        draw = cost * (h0 + h1) + sum(risks(child)[0] for child in children)
        return min(stop, draw), draw

    return risks((0,) * len(f0))


def wald_run(f0, f1, truth, low, high, final, horizon):
    """The chance of accepting H1, and of each sample size. Ratios are exact fractions."""
    alive, accept_h1, sizes = {Fraction(1): 1.0}, 0.0, np.zeros(horizon + 1)
    for n in range(1, horizon + 1):
        reached = defaultdict(float)
        for ratio, mass in alive.items():
            for a, b, chance in zip(f0, f1, truth, strict=True):
                reached[ratio * a / b] += mass * float(chance)
        alive = {}
        for ratio, mass in reached.items():
            if low < ratio < high and n < horizon:
                alive[ratio] = mass
            else:
                sizes[n] += mass
                accept_h1 += mass * (ratio <= final)
    return accept_h1, sizes


def normal_run(mean, sd, low, high, nodes=300):
    """For normal steps from 0: the chance of leaving (low, high) below, and the mean steps."""
    x, weights = roots_legendre(nodes)
    x, weights = low + (x + 1) * (high - low) / 2, weights * (high - low) / 2
    starts = np.append(x, 0.0)
    moves = norm.pdf(x - starts[:, None], mean, sd) * weights
    now = np.column_stack((norm.cdf(low - starts, mean, sd), np.ones(nodes + 1)))
    return now[-1] + moves[-1] @ np.linalg.solve(np.eye(nodes) - moves[:-1], now[:-1])


def simulate(h0, h1, truth, lows, highs, runs, rng):
    """Whether each run accepts H1, and its draws. Cut-offs are log ratios by stage."""
    name = "logpmf" if hasattr(h0.dist, "logpmf") else "logpdf"
    total, draws, live = np.zeros(runs), np.zeros(runs), np.arange(runs)
    accepts, n = np.zeros(runs, bool), 0
    while len(live):
        n += 1
        x = truth.rvs(size=len(live), random_state=rng)
        with np.errstate(all="ignore"):
            total[live] += getattr(h0, name)(x) - getattr(h1, name)(x)
        low, high = lows[min(n, len(lows) - 1)], highs[min(n, len(lows) - 1)]
        draws[live], accepts[live] = n, total[live] <= low
        live = live[(total[live] > low) & (total[live] < high)]
    return accepts, draws


def normal_steps(mean, sd, row):
    """The distribution function of the log ratio of N(0, 1) to N(mean, sd), under H0 or H1."""
    truth = norm(mean, sd) if row else norm()
    a, b, c = (sd**-2 - 1) / 2, -mean / sd**2, mean**2 / sd**2 / 2 + np.log(sd)
    if sd == 1:
        return norm(b * truth.mean() + c, abs(b)).cdf

    def cdf(z):
        half = np.sqrt(np.maximum(b * b - 4 * a * (c - z), 0)) / abs(2 * a)
        between = truth.cdf(-b / (2 * a) + half) - truth.cdf(-b / (2 * a) - half)
        return between if a > 0 else 1 - between

    return cdf


def exponential_steps(scale, row):
    """Likewise for exponentials with means 1 and `scale`."""

    def cdf(z):
        x = np.maximum((z - np.log(scale)) / (1 / scale - 1), 0)
        beyond = np.exp(-x / (scale if row else 1))
        return beyond if scale > 1 else 1 - beyond

    return cdf


def staged_run(cdf, lows, highs, cells=2**15):
    """The chance of accepting H1 and the mean draws, by brute force on very many equal cells.

    Steps have the distribution function `cdf`, and entry n of the cut-offs holds after n draws.
    """
    edges, width = np.linspace(min(lows), max(highs), cells + 1, retstep=True)
    middles = edges[:-1] + width / 2
    moves = np.diff(cdf((np.arange(-cells, cells) + 0.5) * width))
    accept_h1, draws = cdf(lows[1]), 1.0
    alive = np.diff(cdf(edges.clip(lows[1], highs[1])))
    for low, high in zip(lows[2:], highs[2:], strict=True):
        draws += alive.sum()
        accept_h1 += alive @ cdf(low - middles)
        alive = fftconvolve(moves, alive, "valid") * np.diff(edges.clip(low, high)) / width
    return accept_h1, draws


def counted_run(p0, p1, truth, lows, highs):
    """As `staged_run`, for Bernoulli draws."""
    alive, accept_h1, draws = np.ones(1), 0.0, 0.0
    for n in range(1, len(lows)):
        draws += alive.sum()
        alive, ones = np.convolve(alive, [1 - truth, truth]), np.arange(n + 1)
        ratio = ones * np.log(p0 / p1) + (n - ones) * np.log((1 - p0) / (1 - p1))
        accept_h1 += alive[ratio <= lows[n]].sum()
        alive[(ratio <= lows[n]) | (ratio >= highs[n])] = 0
    return accept_h1, draws
