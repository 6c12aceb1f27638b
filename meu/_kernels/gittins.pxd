# An arm that pays 1 or 0 against a sure payoff, for ever and with a discount d:
#
#     V = max(0, chance of an up - sure + d E V')
#
# At each level V is 0 up to some number of ups, and a little further on it is within `drop` of
# the value of never giving up. Only the states between are visited. The result is the value of a
# rule that could be followed, so it is a line in the sure payoff that lies below the true V.

from libc.stdint cimport int64_t

from meu._kernels.bandit_blocks cimport BanditArm


cdef struct Retirement:
    BanditArm arm
    double discount
    int depth        # here the choice is made for good
    int top          # the deepest level that is asked about
    double drop      # up to `top`; beyond, it grows as the discount lets it
    double* values   # scratch, for depth + 2 entries
    double* times


# For states (pulls, ups), by falling pulls: the value of pulling once and going on as is best, and
# the discounted number of those pulls, which is minus the value's slope in the sure payoff.
# Returns the number of states visited.
cdef int64_t pull_against(
    const Retirement* problem, double sure, const int64_t* states, int64_t count, double* gains,
    double* times,
) noexcept nogil
