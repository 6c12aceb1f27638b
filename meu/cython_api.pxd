# The kernels that other libraries may call, from Cython or numba. See docs/embedding.md.
#
# These names and signatures are stable. No function allocates, raises, keeps state or needs the
# GIL. Arrays are the caller's and C-contiguous, and an output must overlap no other argument.

from libc.stdint cimport int32_t, int64_t, uint8_t


# As in meu.special: NaN for a bad parameter, probability 0 outside the support.
cdef double betabinom_pmf(double k, double n, double a, double b) noexcept nogil
cdef double betabinom_logpmf(double k, double n, double a, double b) noexcept nogil
cdef double betabinom_cdf(double k, double n, double a, double b) noexcept nogil
cdef double betabinom_sf(double k, double n, double a, double b) noexcept nogil
cdef double beta_kl(double a1, double b1, double a2, double b2) noexcept nogil
cdef double expected_information(double n, double a, double b) noexcept nogil

# out[k] = betabinom_pmf(k, n, a, b) for k in 0..n. Writes nothing if n is negative.
cdef void betabinom_row(int64_t n, double a, double b, double* out) noexcept nogil

# Bayes' rule over finitely many states. Returns the log probability of one sequence with these
# counts. log_posterior means nothing if that is -inf, for data that the prior rules out, or NaN,
# for no states or a count that is negative or not finite.
cdef double posterior_update(
    int64_t states,
    int64_t outcomes,
    const double* log_prior,       # states
    const double* log_likelihood,  # outcomes x states; -inf where a state rules an outcome out
    const double* counts,          # outcomes
    double* log_posterior,         # out: states
) noexcept nogil

# One stage of optimal stopping: values = max(rewards, discount * E[later] - costs). Ties, up to
# rounding, go to stopping. The transitions are a CSR matrix, states x later_states, in which an
# empty row must stop. Returns 0, or -1 with nothing written if a size or an index is out of range.
cdef int backward_step(
    int64_t states,
    int64_t later_states,
    const int64_t* starts,   # states + 1: state i moves to targets[j] with chances[j],
    const int32_t* targets,  # for starts[i] <= j < starts[i + 1]
    const double* chances,
    const double* costs,     # states: of a draw, not negative
    double discount,
    const double* rewards,   # states: of stopping; -inf where that is not allowed
    const double* later,     # later_states: the next stage's values, finite
    double* values,          # out: states
    uint8_t* draws,          # out: states; 1 where drawing is better, and otherwise 0
) noexcept nogil

# The same through every stage of a Markov chain, which must stop after `horizon` draws.
cdef int backward_induction(
    int64_t horizon,
    int64_t states,
    const int64_t* starts,
    const int32_t* targets,
    const double* chances,
    const double* costs,
    double discount,
    const double* rewards,  # (horizon + 1) x states; the last row finite
    double* values,         # out: (horizon + 1) x states
    uint8_t* draws,         # out: (horizon + 1) x states
) noexcept nogil
