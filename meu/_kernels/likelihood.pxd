# The inner loops of models of people. A row is one step of a trial, a column is one setting of the
# parameters, and a row's `owner` is the person whose settings it takes. Arrays are in C order.

from libc.stdint cimport int64_t


# The log chance of going on at each of `rows` steps, or if `stops` at all but the last, under the
# odds of stopping odds[row * stride + column] * factors[row * spacing]. Each such product is from
# 1e-50 to 1e50.
cdef void trial_chances(
    const double* odds, int64_t stride, const double* factors, int64_t spacing, int64_t rows,
    bint stops, int columns, double* out,
) noexcept nogil

# One row's values, between the knots at which they are known. `places` and `weights` are
# corners x columns.
cdef void interpolate(
    const double* values, const int64_t* places, const double* weights, int corners, int columns,
    double* out,
) noexcept nogil

# Fades the sums and the weights, each choices x columns, and adds one draw's signals but for NaN.
cdef void add_signals(
    const double* signals, const double* memory, int choices, int columns, double* sums,
    double* weights,
) noexcept nogil

# The lead of the best mean signal over the next, times the lesser of their weights. It is 0 until
# two choices have had a signal.
cdef void lead(
    const double* sums, const double* weights, int choices, int columns, double* out
) noexcept nogil
