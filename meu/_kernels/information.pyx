"""KL(Be(a1, b1) || Be(a2, b2)) = G(a1, a2) + G(b1, b2) - G(a1 + b1, a2 + b2), where G(x, y) is
the height of log gamma at y over its tangent at x. The x log x in log gamma, whose heights are
large and cancel, comes to two deviances. R, g and phi are as in gamma_remainder.pxd.
"""

from libc.math cimport NAN, fabs, floor, isfinite

from meu._kernels.betabinom_sums cimport Weight, weighted_sum
from meu._kernels.gamma_remainder cimport (
    digamma_drop,
    phi,
    remainder_gap,
    remainder_rise,
    remainder_slope,
)
from meu._kernels.saddle_point cimport probability, surplus_of
from meu._kernels.stirling cimport cross_difference, deviance

# One shape in both distributions. The change is kept because the shapes may be rounded.
cdef struct Shape:
    double first
    double second
    double change


cdef inline bint are_shapes(double a, double b) noexcept nogil:
    return a > 0 and b > 0 and isfinite(a + b)


cdef inline bint is_experiment(double n, double a, double b) noexcept nogil:
    return n >= 0 and n == floor(n) and isfinite(n) and are_shapes(a, b)


cdef double divergence(Shape a, Shape b, double shift) noexcept nogil:
    """The KL divergence, given shift = (a.second b.first - b.second a.first) / s1."""
    cdef double s1 = a.first + b.first, s2 = a.second + b.second
    cdef double result, whole, rise1, rise2, tilt, lean
    if a.first > b.first:
        a, b, shift = b, a, -shift
    result = (
        deviance(a.second, s2 * (a.first / s1), shift)
        + deviance(b.second, s2 * (b.first / s1), -shift)
        + remainder_gap(a.first, a.second, a.change)
    )
    whole = remainder_gap(s1, s2, a.change + b.change)
    if whole > 16 * result:
        # The gaps at b and at a + b may all but cancel. Regrouped, each term is of the order of a.
        rise1 = remainder_rise(b.first, a.first)
        rise2 = remainder_rise(b.second, a.second)
        tilt = b.change * (a.first / s1 / b.first - digamma_drop(b.first, a.first))
        lean = a.change * remainder_slope(s1)
        if fabs(rise1) + fabs(rise2) + fabs(tilt) + fabs(lean) <= whole:
            return result + ((rise1 - rise2) + tilt + lean)
    if not isfinite(result):
        return result
    return result + (remainder_gap(b.first, b.second, b.change) - whole)


cdef double beta_kl(double a1, double b1, double a2, double b2) noexcept nogil:
    cdef double result
    if not (are_shapes(a1, b1) and are_shapes(a2, b2)):
        return NAN
    result = divergence(
        Shape(a1, a2, a2 - a1), Shape(b1, b2, b2 - b1), cross_difference(a2, b1, b2, a1, a1 + b1)
    )
    return 0 if result < 0 else result


cdef double learned(double k, double m, double a, double b, double surplus) noexcept nogil:
    """KL(posterior || prior) after k successes and m failures."""
    return divergence(Shape(a + k, a, -k), Shape(b + m, b, -m), -surplus)


cdef double learned_dot(
    double k, double m, double a, double b, const double* p, int count
) noexcept nogil:
    cdef double value = learned(k, m, a, b, surplus_of(k, m, a, b)), total = p[0] * value
    cdef int i
    for i in range(1, count):
        m -= 1
        value += (phi(a + k) + k) / (a + k) - (phi(b + m) + m) / (b + m)
        k += 1
        total += p[i] * value
    return total


cdef double next_draw(double k, double m, double a, double b, double surplus) noexcept nogil:
    """phi(a) + phi(b) - phi(a + b) at the posterior, regrouped where it would cancel."""
    a += k
    b += m
    if a < 1 or b < 1:
        return a * digamma_drop(a, b) + b * digamma_drop(b, a)
    return phi(a) + phi(b) - phi(a + b)


cdef double next_draw_dot(
    double k, double m, double a, double b, const double* p, int count
) noexcept nogil:
    cdef double whole = phi((a + b) + (k + m)), total = 0
    cdef int i
    for i in range(count):
        total += p[i] * (phi(a + (k + i)) + phi(b + (m - i)) - whole)
    return total


cdef Weight LEARNED, NEXT_DRAW
LEARNED.at, LEARNED.dot = learned, learned_dot
NEXT_DRAW.at, NEXT_DRAW.dot = next_draw, next_draw_dot


cdef double expectation(double n, double a, double b, const Weight* weight) noexcept nogil:
    """For n >= 1. The ends go apart: beside a tiny shape, their weights are unlike the rest."""
    return (
        probability(0, n, a, b) * weight.at(0, n, a, b, surplus_of(0, n, a, b))
        + probability(n, 0, a, b) * weight.at(n, 0, a, b, surplus_of(n, 0, a, b))
        + weighted_sum(1, n - 1, n, a, b, weight)
    )


cdef double expected_information(double n, double a, double b) noexcept nogil:
    if not is_experiment(n, a, b):
        return NAN
    if n == 0:
        return 0
    return expectation(n, a, b, &LEARNED)


cdef double information_increment(double n, double a, double b) noexcept nogil:
    if not is_experiment(n, a, b):
        return NAN
    if n == 0:
        return next_draw(0, 0, a, b, 0) / (a + b)
    return expectation(n, a, b, &NEXT_DRAW) / (a + b + n)


cdef double information_term(double x) noexcept nogil:
    return phi(x) if x >= 0 else NAN
