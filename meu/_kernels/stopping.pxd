# One stage of a stopping problem, backwards and forwards, and the look-up of a solved rule.
#
# A rule's row has one bit a state, lowest bit first, and is set where the rule draws on.

from libc.stdint cimport int32_t, int64_t, uint8_t


cdef enum:
    BLOCK = 256  # states whose sums stay in the nearest cache; a byte numbers them


cdef struct Stage:
    int64_t size             # states at this stage
    int64_t width            # states at the next
    const int64_t* starts    # state i moves to targets[j] with chances[j], for j from
    const int32_t* targets   # starts[i] to starts[i + 1]
    const double* chances
    const double* costs      # of a draw from each state; infinite where there is none to take
    double discount
    int64_t diagonals        # if not 0, the same chances again: state i moves to
    const int64_t* shifts    # i + shifts[d] with bands[d * size + i]
    const double* bands
    const uint8_t* order     # from plan_blocks
    const uint8_t* lengths


cdef struct Rule:
    int64_t rows
    bint repeats             # the last row holds for every later stage too
    const int64_t* sizes     # the states in each row
    const int64_t* offsets   # the byte at which each row begins
    const uint8_t* draws
    const uint8_t* known     # laid out alike, and set where `draws` is an answer; NULL for all


cdef enum Answer:
    UNKNOWN = -1
    STOP = 0
    DRAW = 1


# Drawing must beat stopping by this share of the magnitudes that were summed.
cdef inline double tie_share() noexcept nogil:
    return 5.684341886080802e-14  # 2 ** -44


# For each block, its states by rising number of moves, which makes loops over them predictable;
# and the number that all of them have, or 0. `order` has a byte a state, `lengths` one a block.
cdef void plan_blocks(const Stage* stage, uint8_t* order, uint8_t* lengths) noexcept nogil

# From the finite values `later` at the next stage, the value of each state and, unless `draws`
# is NULL, of drawing from it. The row is written if `choose`, and obeyed otherwise.
cdef void step_back(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws,
) noexcept nogil

# The same for one worker's share of the states.
cdef void step_share(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws, int64_t worker, int64_t workers,
) noexcept nogil

# Splits `chances` into those that stop here and those at the next stage, which start as zeros.
# A NULL row draws wherever it can.
cdef void step_forward(
    const Stage* stage, const double* chances, const uint8_t* row, double* stopped, double* later
) noexcept nogil


cdef inline bint bit(const uint8_t* row, int64_t state) noexcept nogil:
    return (row[state >> 3] >> (state & 7)) & 1


cdef inline Answer look_up(const Rule* rule, int64_t row, int64_t state) noexcept nogil:
    if rule.repeats and row >= rule.rows:
        row = rule.rows - 1
    if not (0 <= row < rule.rows and 0 <= state < rule.sizes[row]):
        return UNKNOWN
    if rule.known != NULL and not bit(rule.known + rule.offsets[row], state):
        return UNKNOWN
    return DRAW if bit(rule.draws + rule.offsets[row], state) else STOP
