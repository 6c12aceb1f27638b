from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t, uint8_t

from meu.cython_api cimport backward_step, betabinom_sf, posterior_update

import numpy as np


def chance_of_a_majority(int n, double a, double b):
    """The chance that more than half of n draws are red, at a Be(a, b) share of red."""
    cdef double chance
    with nogil:
        chance = betabinom_sf(n // 2, n, a, b)
    return chance


def chance_mostly_red(int red, int blue):
    """The urn is three quarters red or three quarters blue, at even odds."""
    cdef double[2] prior = [log(0.5), log(0.5)]
    cdef double[4] likelihood = [log(0.75), log(0.25), log(0.25), log(0.75)]
    cdef double[2] counts = [red, blue]
    cdef double[2] posterior
    with nogil:
        posterior_update(2, 2, prior, likelihood, counts, posterior)
    return exp(posterior[0])


def value_of_redrawing(const double[::1] prizes, int redraws):
    """Draw a prize, and keep it or put it back and draw again, at most so many times."""
    cdef int64_t size = len(prizes)
    cdef int64_t[::1] starts = size * np.arange(size + 1, dtype=np.int64)
    cdef int32_t[::1] targets = np.tile(np.arange(size, dtype=np.int32), size)
    cdef double[::1] chances = np.full(size * size, 1.0 / size)
    cdef double[::1] costs = np.zeros(size)
    cdef double[::1] values = np.array(prizes)
    cdef double[::1] later = np.empty(size)
    cdef uint8_t[::1] draws = np.empty(size, np.uint8)
    with nogil:
        for _ in range(redraws):
            later[:] = values
            if backward_step(
                size, size, &starts[0], &targets[0], &chances[0], &costs[0], 1.0, &prizes[0],
                &later[0], &values[0], &draws[0],
            ):
                raise ValueError("the transitions are out of range")
    return float(np.mean(values))
