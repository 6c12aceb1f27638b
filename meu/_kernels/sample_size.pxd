# The best sample size on any curve EVSI(n) that never falls and never exceeds EVPI.

from libc.stdint cimport int64_t

from meu._kernels.watch cimport Watch


cdef struct Curve:
    # Sets evsi[n], and perhaps other entries. Entries not yet known are NaN; evsi[0] is 0.
    void (*fill)(Curve*, int64_t n) noexcept nogil
    double* evsi
    double evpi
    double noise  # net gains that differ by less are tied
    Watch* watch


cdef struct Search:
    # The question. The first n draws cost totals[n], or n * cost if `totals` is NULL.
    const double* totals  # limit + 2 entries, the last unused if `capped`
    double cost
    int64_t limit
    bint capped           # no larger n is allowed, or can be better
    double slack          # how far short of the best a near-optimal n may fall

    # The answer.
    double best           # the greatest EVSI less cost
    int64_t n             # the smallest n that earns it, up to rounding
    int64_t first         # the smallest and the largest near-optimal n
    int64_t last


# False, at little cost, if an n past `limit` cannot be ruled out.
cdef bint search(Curve* curve, Search* job) noexcept nogil
