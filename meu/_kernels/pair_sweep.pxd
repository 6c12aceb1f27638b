# Backward induction for two options, a level at a time. A level's blocks are independent, so
# threads can share them out.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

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
    bint symmetric
    bint open_ended
    bint vectors            # whether to use AVX2
    Bound bound
    double sure
    double switch_cost
    const double* costs     # of the draw from each level
    const double* ties      # for each level, the advantages that count as equal
    double tolerance        # the gap at which a row is trusted
    double loose_tolerance  # the same, if both bounds give the same decisions

    Slot* slots             # 2 (depth + 1) + 1, zeroed: two levels, and a transposed block
    const int64_t* first_row
    uint32_t* starts        # these two start zeroed
    uint16_t* lows


cdef inline int64_t level_blocks(const Sweep* sweep, int64_t n) noexcept nogil:
    return (n // 2 if sweep.symmetric else n) + 1


cdef inline Slot* slot_of(const Sweep* sweep, int64_t n, int64_t first) noexcept nogil:
    return sweep.slots + (n & 1) * (sweep.depth + 1) + first


# Solves one block of level n, whose first option has `first` draws. Level n + 1 must be solved,
# unless n is the depth. False if out of memory.
cdef bint solve_block(Sweep* sweep, int64_t n, int64_t first) noexcept nogil

# The lower (0) or upper (1) bound on W at a state of the level just solved.
cdef double level_value(
    const Sweep* sweep, const PairState* state, int last, int bound
) noexcept nogil

# Copies a solved block's codes, and if `values` is not NULL, four lower bounds for each code.
cdef void copy_block(
    const Sweep* sweep, int64_t n, int64_t first, uint8_t* codes, double* values
) noexcept nogil
