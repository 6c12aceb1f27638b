# The beta-binomial probability of k successes and m failures, with no checks of the arguments.

from libc.math cimport M_PI, exp, floor, log

from meu._kernels.stirling cimport cross_difference, deviance, stirling_error


cdef inline double surplus_of(double k, double m, double a, double b) noexcept nogil:
    """k less the successes that the posterior mean expects in k + m draws."""
    return cross_difference(k, b, m, a, (a + b) + (k + m))


cdef inline double log_probability(
    double k, double m, double a, double b, double surplus
) noexcept nogil:
    """Likelihood times prior over posterior, all at the posterior mean. Smooth in k and m > 0."""
    cdef double n = k + m, s = a + b, total = s + n
    cdef double hits = a + k, misses = b + m
    cdef double data_share = n / total, prior_share = s / total
    cdef double spread = 1, factor
    cdef double result = (
        (stirling_error(hits) - stirling_error(a))
        + (stirling_error(misses) - stirling_error(b))
        - (stirling_error(total) - stirling_error(s))
    )
    if k > 0 and m > 0:
        result += stirling_error(n) - stirling_error(k) - stirling_error(m)
        spread = (n * (1 / k)) * (1 / m) * (0.5 / M_PI)
    result -= (
        deviance(k, hits * data_share, surplus)
        + deviance(m, misses * data_share, -surplus)
        + deviance(a, hits * prior_share, -surplus)
        + deviance(b, misses * prior_share, surplus)
    )
    factor = (a / hits) * (b / misses) * spread
    if factor > 1e-290:
        return result + 0.5 * log(factor / prior_share)
    return result + 0.5 * (
        log(a) - log(hits) + log(b) - log(misses) + log(spread) + log(total) - log(s)
    )


cdef inline double probability(double k, double m, double a, double b) noexcept nogil:
    return exp(log_probability(k, m, a, b, surplus_of(k, m, a, b)))


cdef inline double step_ratio(double k, double m, double a, double b) noexcept nogil:
    """P(k + 1) / P(k), for m >= 1."""
    return m / (k + 1) * ((a + k) / (b + (m - 1)))


cdef inline bint is_u_shaped(double a, double b) noexcept nogil:
    return a < 1 and b < 1


cdef inline double turning_point(double n, double a, double b) noexcept nogil:
    """The least likely k of a U shape, otherwise the likeliest. P is monotone on each side."""
    if a <= 1 <= b:
        return 0
    if b <= 1 <= a:
        return n
    return min(n, floor((n + 1) * ((a - 1) / ((a - 1) + (b - 1)))))
