# What the one-option solvers need to know of a belief and a utility.
#
# A state is (n, s): s successes in n draws. Its gain is what one more draw adds to the value
# of stopping, before cost. Its regret is what perfect information would add.
#
# A lattice keeps scratch rows, so it serves one thread. Rows may be asked for in any order,
# and come cheapest with n falling by one.

from libc.stdint cimport int64_t

from meu._kernels.watch cimport Watch


cdef struct Span:
    int64_t low
    int64_t high  # inclusive; the span is empty if high < low


cdef struct Lattice:
    # The states of row n outside which the gain is at most `cost`.
    Span (*support)(Lattice*, int64_t n, double cost) noexcept nogil
    # Points the three arrays below at the states of `span`: entry 0 is span.low.
    void (*row)(Lattice*, int64_t n, Span span) noexcept nogil
    double* success
    double* failure
    double* gain

    # Lattices without a closed form: regrets indexed by s, and the prior chances of row n.
    const double* (*regrets)(Lattice*, int64_t n, Span span) noexcept nogil
    void (*chances)(Lattice*, int64_t n, double* out) noexcept nogil
    int64_t warm_rows  # how many further rows cost about as much as the first

    # Lattices with one: EVSI(n + 1) - EVSI(n), and, only where it is concave, EVSI(n).
    double (*increment)(Lattice*, int64_t n) noexcept nogil
    double (*evsi)(Lattice*, int64_t n) noexcept nogil

    # Values in row n that differ by less than noise + n * drift are tied.
    double noise
    double drift
    Watch* watch


cdef inline double rounding(const Lattice* lattice, int64_t n) noexcept nogil:
    return lattice.noise + lattice.drift * min(n, 100000)
