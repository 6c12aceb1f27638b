# The pieces of Stirling's formula. Written in these, the large terms of a ratio of gamma
# functions cancel on paper instead of in floating point.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport fabs, fma, frexp, ldexp, log

cdef enum:
    SERIES_FROM = 10  # the asymptotic series are good to rounding from here on


cdef inline double log_ratio(double x, double y) noexcept nogil:
    """log(x / y), also where the quotient is out of range or y has underflowed to 0."""
    cdef double ratio = x / y
    if DBL_MIN < ratio < DBL_MAX:
        return log(ratio)
    return log(x) - log(y if y > 0 else DBL_MIN)


cdef inline double fitted_stirling_error(double x) noexcept nogil:
    """Fitted for 1 <= x <= 10, by tests/support/fit_stirling_error.py."""
    cdef double top = (
        0.024597921376330954 + x * (0.40894097668420504 + x * (1.4294815871755657 + x * (
            2.4264713367043305 + x * (2.3259338520888377 + x * (1.3658067964549814 + x * (
                0.4577968845318173 + x * (0.08333333333333835))))))))
    cdef double bottom = (
        0.015365647570606102 + x * (0.6682774384357456 + x * (5.7465223478152465 + x * (
            18.037939051427276 + x * (29.65556589988209 + x * (28.094324987484068 + x * (
                16.423014890484666 + x * (5.493562614388337 + x))))))))
    return top / bottom


cdef inline double stirling_error(double x) noexcept nogil:
    """log x! - log(sqrt(2 pi x) (x / e)^x), for x > 0."""
    cdef double u, w
    if x < SERIES_FROM:
        if x >= 1:
            return fitted_stirling_error(x)
        return fitted_stirling_error(x + 1) + ((x + 0.5) * log_ratio(x + 1, x) - 1)
    u = 1 / x
    w = u * u
    return u * (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w * (
        1.0 / 1680 - w * (1.0 / 1188 - w * (691.0 / 360360 - w * (1.0 / 156)))))))


cdef inline double deviance(double x, double mean, double excess) noexcept nogil:
    """x log(x / mean) - excess, where the caller knows excess = x - mean accurately."""
    cdef double v, w
    if x == 0:
        return mean
    if fabs(excess) >= 0.1 * (x + mean):
        return x * log_ratio(x, mean) - excess
    v = excess / (x + mean)  # log(x / mean) = 2 atanh(v)
    w = v * v
    return v * (excess + x * w * (2.0 / 3 + w * (2.0 / 5 + w * (2.0 / 7 + w * (
        2.0 / 9 + w * (2.0 / 11 + w * (2.0 / 13 + w * (2.0 / 15))))))))


cdef inline double cross_difference(
    double p, double x, double q, double y, double total
) noexcept nogil:
    """(p x - q y) / total without cancellation, for 0 <= x, y <= total."""
    cdef int exponent
    cdef double rounded
    if not (1e-50 < total < 1e50 and p + q < 1e250):  # the products could leave the range
        total = frexp(total, &exponent)
        x = ldexp(x, -exponent)
        y = ldexp(y, -exponent)
    rounded = q * y
    return (fma(p, x, -rounded) - fma(q, y, -rounded)) / total
