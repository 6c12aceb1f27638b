# What is left of log gamma and digamma without their leading terms, for x > 0:
#     R(x) = log gamma(x) - x log x + x,    g(x) = digamma(x + 1) - log x = R'(x) + 1 / x.
# Differences keep their relative accuracy however small the step h is.

from libc.math cimport fabs, log1p

from meu._kernels.stirling cimport SERIES_FROM, deviance, log_ratio, stirling_error


cdef inline double phi_series(double u) noexcept nogil:
    """x g(x) at x = 1 / u >= SERIES_FROM."""
    cdef double w = u * u
    if u < 0.01:
        return 0.5 - u * (1.0 / 12 - w * (1.0 / 120 - w * (1.0 / 252)))
    return 0.5 - u * (1.0 / 12 - w * (1.0 / 120 - w * (1.0 / 252 - w * (
        1.0 / 240 - w * (1.0 / 132 - w * (691.0 / 32760 - w * (1.0 / 12)))))))


cdef inline double phi(double x) noexcept nogil:
    """x g(x), also at x = 0."""
    cdef double shifted = x, harmonic = 0
    if not 0 < x < SERIES_FROM:
        return phi_series(1 / x) if x != 0 else 0
    while shifted < SERIES_FROM:
        shifted += 1
        harmonic += 1 / shifted
    return x * (phi_series(1 / shifted) / shifted + (log_ratio(shifted, x) - harmonic))


cdef inline double remainder_slope(double x) noexcept nogil:
    """R'(x)."""
    return (phi(x) - 1) / x


cdef inline double digamma_drop(double x, double h) noexcept nogil:
    """g(x) - g(x + h), for h > 0."""
    cdef double[15] series = [
        0, 1.0 / 2, -1.0 / 12, 0, 1.0 / 120, 0, -1.0 / 252, 0, 1.0 / 240, 0, -1.0 / 132, 0,
        691.0 / 32760, 0, -1.0 / 12,
    ]
    cdef double shifted = x, steps = 0, result = 0, value = 0, divided = 0, u, w, growth
    cdef int i
    while shifted < SERIES_FROM:
        shifted += 1
        steps += 1
        result -= h / (shifted + h) / shifted
    u = 1 / shifted
    w = 1 / (shifted + h)
    if steps > 0:
        growth = steps * (h * w)
        result += log1p(growth / x) if growth < x else log_ratio(x + growth, x)
    for i in range(14, -1, -1):  # Horner's rule for the divided difference between u and w
        divided = divided * w + value
        value = value * u + series[i]
    return result + (h * w) * u * divided


cdef inline double log_gap(double x, double y, double h) noexcept nogil:
    """h / x - log(y / x), where y = x + h."""
    if fabs(h) < 0.25 * x:
        return deviance(1, y / x, -h / x)
    return h / x - log_ratio(y, x)


cdef inline double remainder_gap(double x, double y, double h) noexcept nogil:
    """R(y) - R(x) - h R'(x), where y = x + h: the height of R over its tangent at x."""
    cdef double[14] series = [
        0, 1.0 / 12, 0, -1.0 / 360, 0, 1.0 / 1260, 0, -1.0 / 1680, 0, 1.0 / 1188, 0,
        -691.0 / 360360, 0, 1.0 / 156,
    ]
    cdef double result = 0, value = 0, first = 0, second = 0, chord = 0, u, w
    cdef int i
    if fabs(h) >= 0.25 * x:
        return (
            stirling_error(y) - stirling_error(x) - 0.5 * log_ratio(y, x) + h / x * (1 - phi(x))
        )
    if min(x, y) < SERIES_FROM:
        result = -deviance(y, x, h)
        while min(x, y) < SERIES_FROM:
            result += log_gap(x, y, h)
            x += 1
            y += 1
        result += deviance(y, x, h)
    u = 1 / x
    w = 1 / y
    for i in range(13, -1, -1):  # divided differences at (u, u, w), (u, u) and (u, w)
        second = second * w + first
        first = first * u + value
        chord = chord * w + value
        value = value * u + series[i]
    return result + 0.5 * log_gap(x, y, h) + (h * u) * (h * u) * w * (chord + u * second)


cdef inline double remainder_rise(double x, double h) noexcept nogil:
    """R(x + h) - R(x), for h > 0."""
    if h < 0.25 * x:
        return remainder_gap(x, x + h, h) + h / x * (phi(x) - 1)
    return stirling_error(x + h) - stirling_error(x) - 0.5 * log_ratio(x + h, x)
