# One block of the bandit induction. With M the best mean payoff, A(n) the weight of all the units
# left after n pulls and d the discount, W is what pulling on adds to giving them all to the best:
#
#     W = max(0, max over arms of mean - M - cost + d A(n + 1) (E M' - M) + d E W')
#
# E M' = M unless one pull can change the leader. So W is 0 at a state that is not that near a
# change and all of whose children have 0, and such states are never visited. A value of at most
# `drop` is also taken for 0. No value then exceeds the true one, or falls short of it by more than
# the discounted sum of the drops from its level on.
#
# Most other states need only one arm's sum. Let pulls be free, and let arm i lead before and after
# a pull of j. If the rule would follow that pull with i, or stop, whatever it showed, then i is as
# good now: i and then j reach the same states, and earn the greater mean first.

from libc.stdint cimport int64_t

from meu._kernels.bandit_blocks cimport MOST_ARMS, Arms, Axes, Block, View
from meu._kernels.bandit_codes cimport MOST_PLANES, Trail
from meu._kernels.buffer cimport Buffer


cdef struct Recursion:
    Arms arms
    double discount, switch_cost
    int depth
    bint is_free  # neither pulls nor switches cost anything
    # By the number of pulls so far:
    const double* weights  # A(n + 1)
    const double* costs    # on top of each arm's own
    const double* ties     # between arms, and above 0
    const double* drops


# One thread's scratch memory, which starts zeroed.
cdef struct Bench:
    View later[MOST_ARMS]  # the values after a pull from each axis, set by the caller
    Block* turned[MOST_ARMS]
    Buffer plans, others, marks
    double* along
    Trail trail[MOST_PLANES + 1]  # and one for the row in hand
    void* trail_memory


cdef inline int plane_count(const Recursion* recursion) noexcept nogil:
    return 1 + (recursion.arms.count if recursion.switch_cost and recursion.arms.count > 1 else 0)


cdef bint open_bench(Bench* bench, const Recursion* recursion) noexcept nogil
cdef void close_bench(Bench* bench) noexcept nogil

# Find the states to visit. Returns the size of a plane that can hold them, or -1 without memory.
cdef int64_t plan_block(Bench* bench, const Recursion* recursion, const Axes* axes) noexcept nogil

# Fill the block just planned, and add its codes. False means that memory ran out.
cdef bint back_up_block(
    Bench* bench, const Recursion* recursion, const Axes* axes, Block* block, Buffer* codes
) noexcept nogil
