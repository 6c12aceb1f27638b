"""A trial's chance is a product over its steps, so it takes one logarithm and not one a step."""

from libc.math cimport INFINITY, isnan, log
from libc.stdint cimport int64_t

cdef double LARGE = 1e250  # the last odds over a greater product might underflow


cdef void trial_chances(
    const double* odds, int64_t stride, const double* factors, int64_t spacing, int64_t rows,
    bint stops, int columns, double* out,
) noexcept nogil:
    cdef const double* own
    cdef const double* later
    cdef double factor, later_factor, top, total
    cdef int64_t row
    cdef int i
    factor = factors[0] if rows % 2 else 0
    for i in range(columns):
        out[i] = 1 + odds[i] * factor if rows else 1
    for row in range(rows % 2, rows, 2):
        own, factor = odds + row * stride, factors[row * spacing]
        later, later_factor = own + stride, factors[(row + 1) * spacing]
        for i in range(columns):
            out[i] *= (1 + own[i] * factor) * (1 + later[i] * later_factor)
    for i in range(columns):
        top = odds[(rows - 1) * stride + i] * factors[(rows - 1) * spacing] if stops and rows else 1
        if out[i] < LARGE:
            out[i] = log(top / out[i])
            continue
        total, out[i] = log(top), 1
        for row in range(rows):
            out[i] *= 1 + odds[row * stride + i] * factors[row * spacing]
            if out[i] > LARGE:
                total, out[i] = total - log(out[i]), 1
        out[i] = total - log(out[i])


cdef void interpolate(
    const double* values, const int64_t* places, const double* weights, int corners, int columns,
    double* out,
) noexcept nogil:
    cdef int _corner, i
    for i in range(columns):
        out[i] = 0
    for _corner in range(corners):
        for i in range(columns):
            out[i] += weights[i] * values[places[i]]
        places += columns
        weights += columns


cdef void add_signals(
    const double* signals, const double* memory, int choices, int columns, double* sums,
    double* weights,
) noexcept nogil:
    cdef double signal, weight
    cdef int choice, i
    for choice in range(choices):
        weight = 0 if isnan(signals[choice]) else 1
        signal = signals[choice] if weight else 0
        for i in range(columns):
            sums[i] = sums[i] * memory[i] + signal
            weights[i] = weights[i] * memory[i] + weight
        sums += columns
        weights += columns


cdef void lead(
    const double* sums, const double* weights, int choices, int columns, double* out
) noexcept nogil:
    cdef double best, second, best_weight, second_weight, mean, weight
    cdef int choice, i
    for i in range(columns):
        best = second = -INFINITY
        best_weight = second_weight = 0
        for choice in range(choices):
            weight = weights[choice * columns + i]
            if weight > 0:
                mean = sums[choice * columns + i] / weight
                if mean > best:
                    second, second_weight, best, best_weight = best, best_weight, mean, weight
                elif mean > second:
                    second, second_weight = mean, weight
        out[i] = (best - second) * min(best_weight, second_weight) if second_weight else 0
