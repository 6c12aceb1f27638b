# Lattices whose gain is a fall in regret: gain = R(n, s) - E[R(n + 1, .)].
#
# The last row computed is kept, indexed by s. A subtype says how to evaluate one state from
# nothing and, if it can do better, how to step a row back from its children.

from libc.stdint cimport int64_t

from meu._kernels.lattice cimport Lattice, Span


cdef struct RegretLattice:
    Lattice base
    void (*evaluate)(RegretLattice*, int64_t n, int64_t s) noexcept nogil
    void (*step)(RegretLattice*, int64_t n, Span span) noexcept nogil  # may be NULL
    void (*evaluate_many)(RegretLattice*, int64_t n, Span span) noexcept nogil  # so may this
    double state_work  # of `evaluate`, in rough nanoseconds
    double* success
    double* failure
    double* regret
    double* children  # the regrets of row n + 1, while row n is made
    int64_t level     # the row kept, or -1
    Span kept
    int64_t seed      # the row last evaluated from nothing


# A Beta belief and an estimate of its rate.
cdef struct EstimateLattice:
    RegretLattice rows
    double a
    double b
    double scale
    double radius  # of a window; negative for absolute loss


# `scratch` holds REGRET_ROWS rows of `width` doubles, for rows up to n = width - 2.
cdef enum:
    REGRET_ROWS = 5

cdef void open_regret(RegretLattice* lattice, double* scratch, int64_t width) noexcept nogil
cdef void open_estimate(EstimateLattice* lattice, double* scratch, int64_t width) noexcept nogil
