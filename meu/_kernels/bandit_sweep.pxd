# The order of the bandit induction, and its memory.
#
# Blocks are grouped in tiles, by their pulls divided by `tile`. Within one, a block's children were
# mostly just solved and are still in the cache. Tiles whose coordinates have the same sum make up
# a round, and do not depend on each other, so threads share them. Rounds are solved from the last.

from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t, uint32_t

from meu._kernels.bandit_backup cimport Bench, Recursion
from meu._kernels.bandit_blocks cimport MOST_ARMS, Block
from meu._kernels.buffer cimport Buffer

cdef enum:
    SPARE_BLOCKS = 4


cdef struct Worker:
    Bench bench
    Block* spare[SPARE_BLOCKS]  # lately freed, and so still in the cache


# The caller zeroes this, sets the fields above `blocks`, and calls `open_sweep`.
cdef struct Sweep:
    Recursion recursion
    int tile
    int keep               # the values of levels up to this one are never freed
    int worker_count
    double limit           # on the bytes of values and codes
    int64_t* tile_starts   # as in `Codes`
    uint32_t* starts
    Block** blocks         # by rank
    Worker* workers
    Buffer codes
    Buffer* tile_codes     # of this round
    int round              # -1 once all are solved
    int corner[MOST_ARMS]  # the next tile to hand out
    bint has_tiles, failed
    double held, peak
    PyThread_type_lock lock


cdef bint open_sweep(Sweep* sweep) noexcept nogil
cdef void close_sweep(Sweep* sweep) noexcept nogil

# Solve tiles of this round, until none is left or about so many states have been visited.
cdef void solve_tiles(Sweep* sweep, int worker, double states) noexcept nogil

# Between calls of `solve_tiles`: move to the next round, if this one is done.
cdef void finish_round(Sweep* sweep) noexcept nogil

# W at a state of a kept level: (pulls, ups) for each arm. `last` is an arm, or -1.
cdef double kept_value(const Sweep* sweep, const int64_t* state, int last) noexcept nogil
