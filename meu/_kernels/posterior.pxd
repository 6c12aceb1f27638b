# Bayes' rule over finitely many states, in log space so that no amount of data underflows.

from libc.stdint cimport int64_t


# log_likelihood is outcomes x states, with -inf where a state rules an outcome out.
# Writes the normalised log posterior and returns the log probability of one sequence with
# these counts. That is -inf for data that the prior rules out, and `out` then means nothing.
cdef double update(
    int64_t states,
    int64_t outcomes,
    const double* log_prior,
    const double* log_likelihood,
    const double* counts,
    double* out,
) noexcept nogil
