# The beta-binomial and binomial distributions. Scalars follow SciPy: NaN for a bad
# parameter, probability 0 outside the support.

from libc.stdint cimport int64_t


cdef double logpmf(double k, double n, double a, double b) noexcept nogil
cdef double pmf(double k, double n, double a, double b) noexcept nogil
cdef double cdf(double k, double n, double a, double b) noexcept nogil
cdef double sf(double k, double n, double a, double b) noexcept nogil

# out[k] = pmf(k, n, a, b) for k in 0..n.
cdef void pmf_row(int64_t n, double a, double b, double* out) noexcept nogil

# Rates of exactly 0 and 1 are valid.
cdef double binomial_logpmf(double k, double n, double rate) noexcept nogil

# out[k] += weight * P(k successes in n draws at this rate) for k in 0..n.
cdef void add_binomial_row(int64_t n, double rate, double weight, double* out) noexcept nogil
