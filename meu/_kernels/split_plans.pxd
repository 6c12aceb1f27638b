# A far look-ahead for options whose draws come from Polya urns with any number of payoffs.
#
# A plan draws from one option and notes only whether each payoff is above a cut. That is a Beta
# problem, whose best stopping rule is found exactly. Anyone can follow such a plan, so its value
# is a lower bound on that of drawing on.

from libc.stdint cimport int64_t


cdef struct Learner:
    int64_t options  # that can be drawn from
    const int64_t* starts  # each option's first payoff, and then the number of all payoffs
    const double* worths  # rising within an option
    const double* shapes  # prior counts, which may be 0
    const int64_t* columns  # where a state holds each payoff's count, or -1
    double outside  # a sure option's worth, or minus infinity
    double switch_cost
    double increase  # of the cost, from one draw to the next


cdef struct Split:
    double low  # the mean worth below the cut
    double high
    double below  # the counts, prior ones included
    double above


cdef struct Outlook:
    double total
    double mean
    double gain  # of one draw, over all its payoffs and before its cost
    double advantage  # of the best plan that starts with a draw from it, over stopping
    double alone  # the same among plans that keep to it
    Split best


# Fills `total`, `mean` and `gain` for each option.
cdef void look_one_draw(const Learner* learner, const double* state, Outlook* out) noexcept nogil

# Then fills the rest, for plans of up to `depth` >= 1 draws whose first costs `cost`. A plan may
# begin with a draw from another option, and one that it ignores. `row` has depth + 2 entries.
cdef void look_far(
    const Learner* learner, const double* state, double cost, int depth, Outlook* out, double* row
) noexcept nogil
