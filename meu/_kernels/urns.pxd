# Several Polya urns and sure options. A state is a row of counts, with the urns side by side.

from libc.stdint cimport int32_t, int64_t


cdef struct Urns:
    int64_t width  # of a state
    int64_t count  # of urns
    int64_t options
    const int64_t* starts  # each urn's first column, and then the width
    const int64_t* places  # each urn's place among the options
    const double* worths  # by column
    const double* shapes
    const double* lows  # each option's least payoff
    const double* highs
    const double* surcharges  # what each urn's draws cost beyond the cost that they share


# Each option's posterior mean at one state.
cdef void find_means(const Urns* urns, const int64_t* state, double* means) noexcept nogil

# The chance of each column at its urn's next draw, and what one draw from each urn gains.
cdef void find_steps(
    const Urns* urns, const int64_t* state, const double* means, double* chances, double* gains
) noexcept nogil

# The bound of docs/dirichlet.md for a choice. `scratch` holds two numbers for each option.
cdef double ceiling(
    const Urns* urns, const int64_t* state, const double* means, double least_cost, double* scratch
) noexcept nogil

# Adds to each urn's entry of `sums` the mean of `later`, children x urns, after a draw from it.
cdef void add_expected(
    const Urns* urns,
    const double* chances,
    const int32_t* targets,
    const double* later,
    double* sums,
) noexcept nogil
