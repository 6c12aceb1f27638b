# Backward induction for two options, a level at a time. A level's blocks are independent, so
# threads can share them out.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from meu._kernels.lattice cimport Span
from meu._kernels.pair_block cimport Arm, Block, Store
from meu._kernels.pair_bound cimport Bound
from meu._kernels.pair_table cimport PairState


cdef struct Slot:
    Block block
    Store rows
    Store values
    Store codes


cdef struct Sweep:
    Arm arms[2]
    int64_t depth
    # Level n solves the blocks whose first option has from edges[2 n] to edges[2 n + 1] draws.
    # Their children outside that range, and those at the depth, are cut off.
    const int64_t* edges
    bint symmetric
    bint open_ended
    Bound bound
    double sure
    double switch_cost
    const double* costs     # of the draw from each level, before an arm's surcharge
    const double* ties      # for each level, the advantages that count as equal
    double tolerance        # the gap at which a row is trusted
    double loose_tolerance  # the same, if both bounds give the same decisions

    Slot* slots             # 2 (depth + 1) + 1, zeroed: two levels, and a transposed block
    const int64_t* first_row
    uint32_t* starts        # these two start zeroed
    uint16_t* lows


cdef inline bint is_solved(const Sweep* sweep, int64_t n, int64_t first) noexcept nogil:
    return n < sweep.depth and sweep.edges[2 * n] <= first <= sweep.edges[2 * n + 1]


cdef inline Span needed_blocks(const Sweep* sweep, int64_t n) noexcept nogil:
    """Those of level n that are solved or cut off."""
    if n == 0:
        return Span(0, 0)
    cdef int64_t high = sweep.edges[2 * n - 1] + 1
    return Span(sweep.edges[2 * n - 2], min(high, n // 2) if sweep.symmetric else high)


cdef inline Slot* slot_of(const Sweep* sweep, int64_t n, int64_t first) noexcept nogil:
    """Counted from the nearer edge. Blocks are largest there, so only a few slots ever grow."""
    cdef Span blocks = needed_blocks(sweep, n)
    cdef int64_t place = first - blocks.low
    if not sweep.symmetric and blocks.high - first < place:
        place = sweep.depth - (blocks.high - first)
    return sweep.slots + (n & 1) * (sweep.depth + 1) + place


# Solves, or cuts off, the block of level n whose first option has `first` draws. Level n + 1 must
# be done, unless n is the depth. False if out of memory.
cdef bint solve_block(Sweep* sweep, int64_t n, int64_t first) noexcept nogil

# The lower (0) or upper (1) bound on W at a state of the level just solved.
cdef double level_value(
    const Sweep* sweep, const PairState* state, int last, int bound
) noexcept nogil

# Copies a solved block's codes, and if `values` is not NULL, four lower bounds for each code.
cdef void copy_block(
    const Sweep* sweep, int64_t n, int64_t first, uint8_t* codes, double* values
) noexcept nogil
