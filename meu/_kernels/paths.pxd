# Where a stopping rule ends, whatever the success rate.

from libc.stdint cimport int32_t, int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.watch cimport Watch


cdef struct Exit:
    double n
    double successes
    double share  # of the sequences with these counts, those that the rule lets get here


# Follows the rule of induction.pxd through rows 0 to rows - 1, and appends every state where
# it stops, then every state that it reaches in row `rows`. `share` is zeroed scratch of
# rows + 2. False if the exits outgrew their buffer.
cdef bint find_exits(
    const int64_t* ends, const int32_t* edges, int64_t rows, double* share, Buffer* exits,
    Watch* watch,
) noexcept nogil
