# Backward induction for one option with two outcomes.

from libc.stdint cimport int32_t, int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.lattice cimport Lattice


cdef struct Induction:
    # The question.
    int64_t depth          # rows 0 to depth - 1 may draw
    int64_t lookahead      # 0 for the optimal rule
    const double* costs    # costs[n * cost_stride] is the cost of the draw from row n
    int64_t cost_stride
    double cost_tie        # advantages within this share of the cost count as none
    bint open_ended        # draws go on past `depth`, so both bounds are computed
    double later_cost      # the least that any of those draws costs
    double tolerance       # the gap between the bounds at which a row is trusted
    double* scratch        # induction_rows(lookahead) zeroed rows of depth + 2

    # The answer. Row n draws on in the runs [edges[i], edges[i + 1]] for even i from
    # ends[n + 1] to ends[n].
    int64_t* ends          # depth + 1 entries
    Buffer edges           # of int32_t
    int64_t kept_rows
    double* advantages     # of drawing over stopping, at n (n + 1) / 2 + s for n < kept_rows
    double lower           # bounds on the root's value, less the value of stopping there
    double upper
    int64_t trusted_rows   # the rows before this one answer the problem as posed


cdef inline int64_t induction_rows(int64_t lookahead) noexcept nogil:
    return lookahead + 4


# False if the edges outgrew their buffer.
cdef bint induce(Lattice* lattice, Induction* job) noexcept nogil


cdef inline bint draws_on(
    const int64_t* ends, const int32_t* edges, int64_t n, int64_t s
) noexcept nogil:
    cdef int64_t i = ends[n + 1]
    while i < ends[n] and edges[i + 1] < s:
        i += 2
    return i < ends[n] and edges[i] <= s
