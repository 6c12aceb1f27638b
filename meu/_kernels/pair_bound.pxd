# A proved upper bound on W for two options, from which an open-ended induction starts.

from libc.stdint cimport int64_t

from meu._kernels.pair_block cimport Arm, Block, Store


cdef struct Bound:
    double sure       # the payoff of the best sure option, hugely negative if there is none
    double cost       # the least that any later draw costs, before its arm's surcharge
    double curvature  # 1/3 if three options can be best, otherwise 1/4
    int lasts


# Fills arm.alone by induction from `depth` draws. `scratch` has RIVALS * (depth + 1) entries.
cdef void solve_alone(const Bound* bound, Arm* arm, int64_t depth, double* scratch) noexcept nogil

# Fills a block with 0 as its lower bound, and this upper bound. False if out of memory.
cdef bint fill_bound(
    const Bound* bound, const Arm* row_arm, int64_t rows, const Arm* column_arm, int64_t columns,
    Block* block, Store* values,
) noexcept nogil
