# The decisions that the two-option induction leaves. pair_block.pxd explains rows and groups.
#
# Blocks are numbered by block_index. One that was solved, with r + 1 rows, has r + 2 entries in
# `starts` and `lows`, from first_row[block] on; the others have none.
# Row i covers the groups from starts[i] to starts[i + 1],
# counted from first_group[block], and begins at column lows[i]. The rule stops at every other
# state. If lows[i] also has the bit UNSURE, the row is too near the cut-off to be trusted.
#
# A group has one byte of code for each option last drawn, as the planes do. Bit j says that
# drawing from the row option is best in its j-th column, and bit 4 + j says so of the other.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from meu._kernels.pair_block cimport UNSURE

cdef enum:
    STOP = -1
    NEITHER = -1  # as the option last drawn


cdef struct PairTable:
    int64_t depth    # levels 0 to depth - 1 may draw
    bint symmetric   # the options are alike, so only blocks with draws[0] <= draws[1] are stored
    int lasts        # 2 if switching costs, otherwise 1
    const int64_t* first_row
    const int64_t* first_group
    const uint32_t* starts
    const uint16_t* lows
    const uint8_t* codes


cdef struct PairState:
    int64_t draws[2]
    int64_t ups[2]


cdef struct Place:
    int64_t group  # -1 outside the stored rows
    int lane
    int row_option
    bint unsure


cdef inline int64_t block_index(int64_t first, int64_t second, bint symmetric) noexcept nogil:
    cdef int64_t n = first + second
    return n * (n + 1) // 2 + (min(first, second) if symmetric else first)


cdef inline Place locate(const PairTable* table, const PairState* state) noexcept nogil:
    """The state must have fewer draws than the table's depth."""
    cdef int row_option = state.draws[0] > state.draws[1]
    cdef int64_t block = block_index(state.draws[0], state.draws[1], table.symmetric)
    if table.first_row[block] == table.first_row[block + 1]:
        return Place(-1, 0, row_option, True)
    cdef int64_t row = table.first_row[block] + state.ups[row_option]
    cdef int64_t column = state.ups[1 - row_option] - (table.lows[row] & (UNSURE - 1))
    cdef int64_t group = table.starts[row] + (column >> 2)
    if column < 0 or group >= table.starts[row + 1]:
        return Place(-1, 0, row_option, False)
    return Place(
        table.first_group[block] + group, column & 3, row_option, table.lows[row] >= UNSURE
    )


cdef inline int64_t code_index(const PairTable* table, Place place, int last) noexcept nogil:
    return place.group * table.lasts + (table.lasts == 2 and last != place.row_option)


cdef inline int next_draw(const PairTable* table, Place place, int last) noexcept nogil:
    """The option to draw from, or STOP. If switching costs, `last` must be an option."""
    if place.group < 0:
        return STOP
    cdef int code = (table.codes[code_index(table, place, last)] >> place.lane) & 0x11
    if code == 0x11:
        return max(last, 0)
    if code == 0:
        return STOP
    return place.row_option if code == 1 else 1 - place.row_option
