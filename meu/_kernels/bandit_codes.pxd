# A bandit's rule, packed. A state's code has a bit for each axis whose pull is among the best,
# and is 0 where the rule stops.
#
# A block is its rows in order, each with its planes: one for no last pull and, if switches cost,
# one for each axis. A row is the edges at which its code changes. Edges drift steadily from row to
# row, so where a row has the codes of the one before, a byte holds three edges: each is a digit
# in base 6, which is 2 more than the change in its drift. Any other row is the byte 255, the
# number of edges, and for each the distance from the one before and its code. Those numbers take
# 7 bits a byte, low bits first, with the top bit set on all bytes but the last.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from meu._kernels.bandit_blocks cimport Arms, Axes, Edges

cdef enum:
    MOST_PLANES = 5
    SPELLED_OUT = 255


# The last row written or read.
cdef struct Trail:
    Edges edges
    int32_t* drift


cdef struct Codes:
    const uint8_t* data
    int64_t size
    const int64_t* tile_starts  # by the rank of a block's pulls, each divided by `tile`
    const uint32_t* starts      # of each block within its tile, by rank
    int tile, planes
    int depth                   # the rule stops after so many pulls


cdef struct Reader:
    const Codes* codes
    const uint8_t* next
    Axes axes      # of the open block
    int64_t rows   # how many of them have been read
    Trail trail[MOST_PLANES]


cdef inline uint8_t* write_number(uint8_t* out, uint32_t number) noexcept nogil:
    while number > 127:
        out[0] = number & 127 | 128
        out, number = out + 1, number >> 7
    out[0] = number
    return out + 1


cdef inline void follow_edges(Trail* trail, const Edges* edges) noexcept nogil:
    cdef int i
    for i in range(edges.count):
        if edges.count == trail.edges.count:
            trail.drift[i] = edges.at[i] - trail.edges.at[i]
        elif i >= trail.edges.count:
            trail.drift[i] = trail.drift[i - 1] if i else 0
        trail.edges.at[i], trail.edges.code[i] = edges.at[i], edges.code[i]
    trail.edges.count = edges.count


cdef inline uint8_t* write_row(uint8_t* out, Trail* trail, const Edges* edges) noexcept nogil:
    """Writes at most 6 bytes for each edge, and 6 more."""
    cdef int i, count = edges.count, unlike = count != trail.edges.count
    cdef uint32_t digit, digits = 0
    cdef uint8_t* end = out
    cdef int in_byte = 0
    if not unlike:
        for i in range(count):
            digit = edges.at[i] - trail.edges.at[i] - trail.drift[i] + 2
            unlike |= (digit > 5) | (edges.code[i] != trail.edges.code[i])
            if in_byte == 3:
                end[0] = digits
                end, digits, in_byte = end + 1, 0, 0
            digits, in_byte = 6 * digits + digit, in_byte + 1
        end[0] = digits
        end += 1
    if unlike:
        out[0] = SPELLED_OUT
        end = write_number(out + 1, count)
        for i in range(count):
            end = write_number(end, edges.at[i] - (edges.at[i - 1] if i else 0))
            end[0] = edges.code[i]
            end += 1
    follow_edges(trail, edges)
    return end


# Room for the trails of rows up to this deep, to be freed by the caller; NULL without memory.
cdef void* make_trails(Trail* trails, int count, int depth) noexcept nogil

# Reading never leaves the data or a row, whatever the data hold.
cdef void open_block(Reader* reader, const Axes* axes, const Arms* arms) noexcept nogil
cdef void read_row(Reader* reader) noexcept nogil

# The code at a state, which is (pulls, ups) for each arm, with its bits by arm. `last` may be -1.
cdef int best_arms(Reader* reader, const Arms* arms, const int64_t* state, int last) noexcept nogil
