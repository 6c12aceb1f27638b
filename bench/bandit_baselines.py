"""Compiled sweeps of every state of a bandit, and a compiled root search for a Gittins index."""

import numba
import numpy as np


@numba.njit(fastmath=True)
def _back_up_row(out, along, up, down, chances, chance):
    for s in range(len(out)):
        first = chances[s] * (1 + along[s + 1] - along[s]) + along[s]
        out[s] = max(first, chance * (1 + up[s] - down[s]) + down[s])


@numba.njit
def two_arms(pulls, a, b):
    """Level by level, with each row a vector."""
    size = (pulls + 1) * (pulls + 2) * (pulls + 3) // 6
    later, now = np.zeros(size), np.zeros(size)
    for n in range(pulls - 1, -1, -1):
        out, across = 0, 0
        for n0 in range(n + 1):
            n1, width = n - n0, n0 + 1
            along = across + width * (n1 + 2)
            chances = (a[0] + np.arange(width)) / (a[0] + b[0] + n0)
            for s1 in range(n1 + 1):
                down = across + s1 * width
                _back_up_row(
                    now[out : out + width],
                    later[along + s1 * (width + 1) :],
                    later[down + width :],
                    later[down:],
                    chances,
                    (a[1] + s1) / (a[1] + b[1] + n1),
                )
                out += width
            across = along
        later, now = now, later
    return later[0]


@numba.njit
def _starts(n):
    starts, size = np.zeros((n + 1, n + 1), np.int64), 0
    for n0 in range(n + 1):
        for n1 in range(n - n0 + 1):
            starts[n0, n1] = size
            size += (n0 + 1) * (n1 + 1) * (n - n0 - n1 + 1)
    return starts, size


@numba.njit(fastmath=True)
def three_arms(pulls):
    """Of uniform priors."""
    after, size = _starts(pulls)
    later, now = np.zeros(size), np.zeros(size)
    for n in range(pulls - 1, -1, -1):
        starts, out = _starts(n)[0], 0
        for n0 in range(n + 1):
            for n1 in range(n - n0 + 1):
                n2 = n - n0 - n1
                width, chances = n2 + 1, (1 + np.arange(n2 + 1)) / (2 + n2)
                for s0 in range(n0 + 1):
                    for s1 in range(n1 + 1):
                        p0, p1, row = (1 + s0) / (2 + n0), (1 + s1) / (2 + n1), s0 * (n1 + 1) + s1
                        i = np.uint64(after[n0 + 1, n1] + row * width)
                        j = np.uint64(after[n0, n1 + 1] + (row + s0) * width)
                        k = np.uint64(after[n0, n1] + row * (width + 1))
                        i_up, j_up = i + np.uint64((n1 + 1) * width), j + np.uint64(width)
                        k_up, to = k + np.uint64(1), np.uint64(out)
                        for s in range(np.uint64(width)):
                            now[to + s] = max(
                                p0 * (1 + later[i_up + s] - later[i + s]) + later[i + s],
                                p1 * (1 + later[j_up + s] - later[j + s]) + later[j + s],
                                chances[s] * (1 + later[k_up + s] - later[k + s]) + later[k + s],
                            )
                        out += width
        later, now, after = now, later, starts
    return later[0]


@numba.njit(fastmath=True)
def _gain(a, b, discount, sure, value):
    depth = len(value) - 1
    for s in range(depth + 1):
        value[s] = max((a + s) / (a + b + depth) - sure, 0) / (1 - discount)
    for n in range(depth - 1, 0, -1):
        scale = 1 / (a + b + n)
        for s in range(n + 1):
            p = (a + s) * scale
            value[s] = max(p - sure + discount * (value[s] + p * (value[s + 1] - value[s])), 0)
    p = a / (a + b)
    return p - sure + discount * (value[0] + p * (value[1] - value[0]))


@numba.njit
def index_by_search(a, b, discount, depth, tol):
    """The secant method, which nears the root of this convex function from below."""
    value = np.zeros(depth + 1)
    x = a / (a + b)
    f = _gain(a, b, discount, x, value)
    step = f * (1 - discount)
    while step > tol:
        x, before = x + step, f
        f = _gain(a, b, discount, x, value)
        step *= f / (before - f)
    return x + step
