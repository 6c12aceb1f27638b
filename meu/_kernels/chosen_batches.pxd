# One option whose rule chooses each batch's size, a row of states at a time from the last.
#
# For each number of draws e at which a batch may end, an End holds what being bound to go on until
# e adds to stopping, before the draws' costs. That is 0 but near the states that gain or draw on.

from libc.stdint cimport int64_t

from meu._kernels.lattice cimport Span


cdef struct End:
    double* adds  # by successes; 0 outside the span
    Span span


# Moves an end back to the row whose arrays, indexed by successes, are given, and trims what is
# below `negligible` from its span. `gains` is 0 outside `gaining`.
cdef void step_back(
    End* end,
    int64_t n,
    const double* success,
    const double* failure,
    const double* gains,
    Span gaining,
    double negligible,
) noexcept nogil

# Where a batch to this end, at this cost, beats `best` by more than `tie`, records it and its size.
cdef void compare(
    const End* end, double cost, double size, double tie, double* best, double* sizes
) noexcept nogil
