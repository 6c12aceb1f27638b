# Backward induction over outcome counts, for any source.

from libc.stdint cimport int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.count_walk cimport Walk


cdef struct CountInduction:
    # The question.
    Walk walk
    int64_t lookahead     # 0 for the optimal rule
    const double* costs   # costs[n] is the cost of the draw from row n
    bint open_ended       # draws go on past the last row, which then has a cost too
    double negligible     # a state with no more than this at stake, mass included, is cut off
    double tolerance      # bounds this close settle a decision
    # Advantages in row n up to noise + n * drift + cost * cost_tie count as none.
    double noise
    double drift
    double cost_tie

    # Scratch. Whoever made the job frees the buffers.
    double* spare         # count_scratch(m, lookahead) entries
    int64_t* seen_ends    # depth + 2 zeros; row n's runs in `seen` end at entry n + 1
    Buffer seen
    Buffer states[2]      # of Entry, for the even and the odd rows
    Buffer risks[2]

    # The answer. `ends` and `runs` are those of a Rule with walk.rows rows.
    int64_t* ends         # depth + 2 zeros
    Buffer runs
    double value[2]       # bounds on the root's value, less that of stopping there
    # The same for drawing from each state of the walk's whole rows, all of which are opened.
    # Row n's pairs go by rank, from pair firsts[n].
    double* advantages
    const int64_t* firsts
    double lost           # what was at stake in the negligible states
    bint open_end         # whether the last row cut off any other


cdef inline Py_ssize_t count_scratch(Py_ssize_t outcomes, int64_t lookahead) noexcept nogil:
    return 2 * outcomes + 2 * lookahead + 2


cdef void induce_counts(CountInduction* job) noexcept nogil
