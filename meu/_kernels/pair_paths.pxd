# Where the two-option rule ends: a forward pass over the states that it reaches.

from libc.stdint cimport int32_t, int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.pair_table cimport PairTable
from meu._kernels.watch cimport Watch


cdef struct Walk:
    # For each option, tables laid out as an Arm's. The chances may be those of a true rate.
    const double* up[2]
    const double* down[2]
    const double* mean[2]
    double sure
    int ranks[3]         # the places of the two options and the sure one, for ties
    const double* ties   # for each level, the means that count as equal
    const int64_t* edges  # as in pair_sweep.pxd
    int opening          # the first option to draw from, or STOP
    int32_t* seen        # zeroed scratch: 8 entries for each group of the largest level
    Buffer frontiers[2]

    # The answer, which starts zeroed.
    double* stops        # the chance of stopping after 0 to depth draws
    double choices[3]
    double draws[2]
    double switches
    double unsure        # the chance of each untrusted state, summed


# False if a frontier outgrew its buffer.
cdef bint follow(const PairTable* table, Walk* walk, Watch* watch) noexcept nogil
