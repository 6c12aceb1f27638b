# A walk down the lattice of counts that touches only the children of states it is told to open.

from libc.stdint cimport int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.count_lattice cimport Ranking, Rule, Source
from meu._kernels.watch cimport Watch


cdef enum:
    BATCH = 32  # states evaluated in one call of the source

cdef enum:
    OUT_OF_MEMORY = 1
    OUT_OF_RANKS = 2


cdef struct Entry:
    int64_t rank
    double mass  # the chance of coming here


cdef struct Walk:
    # The question. The ranking covers rows 0 to depth.
    Source* source
    Ranking ranking
    int64_t depth
    const double* truth  # the chances that carry the mass, or NULL for the source's
    int64_t whole_rows   # in so many rows, every state has the mass of a root
    size_t budget        # the bytes that buffers may still take
    Watch* watch
    # Whether to open a state, which is in this slot of the batch. Ignored in the last row.
    bint (*visit)(Walk*, int64_t n, Entry state, Py_ssize_t slot) noexcept nogil

    # Scratch. The batch has m entries a state in `sums`, `counts` and `chance`.
    int64_t* sums
    double* counts
    double* chance
    double* loss
    double* ceiling
    int64_t* children    # m entries
    int64_t* cursors     # m entries
    Buffer row           # of Entry
    Buffer flows         # of m Entry for each open state

    # The answer.
    int failure
    int64_t rows         # those that had a state
    int64_t states
    int64_t last_states  # in the last of them


cdef inline Py_ssize_t walk_scratch(Py_ssize_t outcomes) noexcept nogil:
    """In items of eight bytes."""
    return BATCH * (3 * outcomes + 2) + 2 * outcomes


# Lays out zeroed scratch. The rest of the walk starts as zeros.
cdef void open_walk(Walk* walk, double* scratch) noexcept nogil
# Frees the walk's own buffers.
cdef void close_walk(Walk* walk) noexcept nogil
# New bytes at a buffer's end, out of the budget; or NULL, with `failure` set.
cdef void* take(Walk* walk, Buffer* buffer, size_t size) noexcept nogil
# Evaluates the first states of these, at most a batch.
cdef void load_batch(Walk* walk, int64_t n, const Entry* states, Py_ssize_t size) noexcept nogil
# Sets `children` to the ranks after each outcome, or -1 where a rank would overflow.
cdef void find_children(Walk* walk, int64_t rank, Py_ssize_t slot) noexcept nogil
cdef void descend(Walk* walk) noexcept nogil


cdef struct Averaging:
    # The mean loss after each number of draws. A state whose mass times ceiling is negligible
    # is dropped, and counts from then on as if its ceiling were reached.
    Walk walk
    double negligible
    double* mean_loss  # depth + 1 zeros
    double* dropped    # the same; what row n drops counts in the later rows
    double lost        # the most that dropping can have changed a mean
    bint open_end      # whether a state of the last row is not negligible


cdef void average_losses(Averaging* job) noexcept nogil


cdef struct Following:
    # Where a rule stops.
    Walk walk
    const Rule* rule
    double* stopped     # depth + 1 zeros, for the chance of stopping in each row
    bint keep_exits
    Buffer exits        # m counts and a chance, for each state in which it stops
    double unfinished   # the chance of meeting a state that the rule does not settle


cdef void follow_rule(Following* job) noexcept nogil
