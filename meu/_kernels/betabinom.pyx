"""P(k) = C(n, k) B(a + k, b + n - k) / B(a, b), and its binomial limit."""

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, M_PI, NAN, exp, floor, fma, isfinite, isnan, log, log1p
from libc.stdint cimport int64_t

from meu._kernels.betabinom_sums cimport weighted_sum
from meu._kernels.saddle_point cimport (
    is_u_shaped,
    log_probability,
    probability,
    step_ratio,
    surplus_of,
    turning_point,
)
from meu._kernels.stirling cimport deviance, stirling_error

cdef enum:
    RESTART = 256  # steps of recurrence between fresh starts, which bound its drift


cdef inline bint is_count(double x) noexcept nogil:
    return x >= 0 and x == floor(x)


cdef inline bint is_valid(double k, double n, double a, double b) noexcept nogil:
    return is_count(n) and a > 0 and b > 0 and not isnan(k)


cdef double logpmf(double k, double n, double a, double b) noexcept nogil:
    if not is_valid(k, n, a, b):
        return NAN
    if k > n or not is_count(k):
        return -INFINITY
    if not isfinite(n + a + b):
        return NAN
    if n == 0:
        return 0
    return min(log_probability(k, n - k, a, b, surplus_of(k, n - k, a, b)), 0.0)


cdef double pmf(double k, double n, double a, double b) noexcept nogil:
    return exp(logpmf(k, n, a, b))


cdef inline double side_sum(double k, double n, double a, double b, bint upper) noexcept nogil:
    if upper:
        return weighted_sum(k + 1, n, n, a, b, NULL)
    return weighted_sum(0, k, n, a, b, NULL)


cdef double tail(double k, double n, double a, double b, bint upper) noexcept nogil:
    """Only a small tail has an accurate complement, so that is the one to sum."""
    cdef bint summed_upper
    cdef double mass
    if not is_valid(k, n, a, b):
        return NAN
    if k < 0:
        return upper
    if k >= n:
        return not upper
    if not isfinite(n + a + b):
        return NAN
    k = floor(k)
    summed_upper = k + 0.5 > n * (a / (a + b))
    mass = side_sum(k, n, a, b, summed_upper)
    if mass > 0.75:  # the mean was a poor guess at the median
        summed_upper = not summed_upper
        mass = side_sum(k, n, a, b, summed_upper)
    return mass if summed_upper == upper else 1 - mass


cdef double cdf(double k, double n, double a, double b) noexcept nogil:
    return tail(k, n, a, b, False)


cdef double sf(double k, double n, double a, double b) noexcept nogil:
    return tail(k, n, a, b, True)


cdef void fill_falling(
    int64_t first, int64_t last, int64_t n, double a, double b, double* out, int64_t stride
) noexcept nogil:
    """out[k * stride] = P(k). Going downhill, an underflow spoils no larger entry."""
    cdef int64_t k
    cdef double p = 1
    for k in range(first, last + 1):
        if p == 0:
            pass
        elif (k - first) % RESTART == 0 or p < DBL_MIN:
            p = min(probability(<double> k, <double> (n - k), a, b), 1.0)
        else:
            p *= step_ratio(<double> (k - 1), <double> (n - k + 1), a, b)
        out[k * stride] = p


cdef void pmf_row(int64_t n, double a, double b, double* out) noexcept nogil:
    cdef int64_t k, turn
    if n <= 0 or not (a > 0 and b > 0 and isfinite(a + b)):
        for k in range(n + 1):
            out[k] = pmf(<double> k, <double> n, a, b)
        return
    turn = <int64_t> turning_point(<double> n, a, b)
    if is_u_shaped(a, b):
        turn = min(turn, n - 1)  # each end starts a run, however small its neighbour
        fill_falling(0, turn, n, a, b, out, 1)
        fill_falling(0, n - turn - 1, n, b, a, out + n, -1)
    else:
        fill_falling(turn, n, n, a, b, out, 1)
        fill_falling(n - turn + 1, n, n, b, a, out + n, -1)


cdef double binomial_logpmf(double k, double n, double rate) noexcept nogil:
    cdef double m = n - k, surplus
    if isnan(k) or not (is_count(n) and isfinite(n) and 0 <= rate <= 1):
        return NAN
    if k > n or not is_count(k):
        return -INFINITY
    if n == 0:
        return 0
    if k == 0:
        return n * log1p(-rate)
    if m == 0:
        return n * log(rate)
    if rate == 0 or rate == 1:
        return -INFINITY
    surplus = fma(-n, rate, k)
    return (
        stirling_error(n) - stirling_error(k) - stirling_error(m)
        - deviance(k, n * rate, surplus) - deviance(m, n * (1 - rate), -surplus)
        + 0.5 * log(n / k / (2 * M_PI * m))
    )


cdef void add_binomial_side(
    int64_t k, int64_t step, int64_t n, double rate, double weight, double* out
) noexcept nogil:
    """Adds the entries k, k + step, ..., which lead away from the mode, until they underflow."""
    cdef double odds = rate / (1 - rate) if step > 0 else (1 - rate) / rate
    cdef int64_t i, ahead = n - k if step > 0 else k
    cdef double p = 1
    for i in range(ahead + 1):
        if i % RESTART == 0 or p < DBL_MIN:
            p = exp(binomial_logpmf(<double> k, <double> n, rate))
        else:
            p *= odds * (<double> (ahead - i + 1) / <double> (n - ahead + i))
        if p == 0:
            return
        out[k] += weight * p
        k += step


cdef void add_binomial_row(int64_t n, double rate, double weight, double* out) noexcept nogil:
    cdef int64_t k, mode
    if not 0 <= rate <= 1:
        for k in range(n + 1):
            out[k] = NAN
        return
    mode = min(n, <int64_t> ((n + 1) * rate))
    add_binomial_side(mode, 1, n, rate, weight, out)
    add_binomial_side(mode - 1, -1, n, rate, weight, out)
