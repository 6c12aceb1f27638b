# A belief over finitely many rates.

from libc.stdint cimport int64_t

from meu._kernels.regret_lattice cimport RegretLattice


cdef enum GridLoss:
    MATRIX     # `table` holds each act's regret in each state
    VARIANCE
    ENTROPY    # `table` holds the entropy of one draw in each state
    DEVIATION  # from the median
    MISS       # by the likeliest window of width `window`


cdef struct GridLattice:
    RegretLattice rows
    # Set by the caller. Rates ascend, and a log of zero is a huge finite negative number.
    GridLoss loss
    int64_t states
    int64_t columns
    const double* log_weight
    const double* rate
    const double* miss
    const double* log_rate
    const double* log_miss
    const double* table  # states x columns
    double scale
    double window
    double cutoff        # states this many nats below the likeliest cannot matter
    # Scratch.
    int64_t width
    double* means        # the posterior mean of each column, columns x width
    double* weight
    double* sums
    bint fragile         # some rate is so near 0 or 1 that a chance may underflow
    # In row `tracked`, left_act is best before `first_change` and right_act after `last_change`.
    int64_t tracked
    int64_t left_act
    int64_t right_act
    int64_t first_change
    int64_t last_change


# The doubles of scratch that rows up to n = width - 2 need.
cdef int64_t grid_scratch(int64_t states, int64_t columns, int64_t width) noexcept nogil
cdef void open_grid(GridLattice* lattice, double* scratch, int64_t width) noexcept nogil
