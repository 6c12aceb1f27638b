"""The regularised incomplete beta function and its inverse.

Write p = a / (a + b), q = 1 - p, h = ab / (a + b) and gap = a - (a + b) x. The density of logit x
is peak * exp(-D), where the deviance D = a log(p / x) + b log(q / (1 - x)) is found from the gap
without cancellation. One tail is computed, and the other is its complement only where that is safe.

- Large h, near the mean: a uniform expansion of Temme's kind. Put D = h eta^2 / 2 and
  w = (x - p) / pq. The density of eta is a Gaussian times eta / w, whose power series (tabulated in
  beta_series.h) is integrated term by term.
- A shape below 1, near its own end of [0, 1]: the power series in x, summed as a logarithm so that
  both tails follow from it.
- Elsewhere: the even part of the classical continued fraction, written in terms of the gap.

Both tails are log-concave in logit x for all shapes, so the quantile is found by Halley's method on
the logarithm of the smaller one, within a bracket in case a tail underflows.
"""

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport M_PI, copysign, erfc, exp, expm1, fabs, log, log1p, sqrt

from meu._kernels.stirling cimport SERIES_FROM, deviance, stirling_error


cdef extern from "beta_series.h":
    const double BETA_DENSITY[32][16]

cdef enum:
    EXPANSION_FROM = 10
    # Far more than any of the loops needs; it ends them on a NaN.
    MAX_STEPS = 1000

cdef double[8] STIRLING = [
    1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
    1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400,
]


cdef BetaShape beta_shape(double a, double b) noexcept nogil:
    cdef double h = min(a, b) * (max(a, b) / (a + b))
    cdef double stirling = exp(stirling_error(a + b) - (stirling_error(a) + stirling_error(b)))
    return BetaShape(a, b, h, stirling, stirling * sqrt(h / (2 * M_PI)))


cdef double expanded_tail(
    const BetaShape* shape, double d, double drop, double height
) noexcept nogil:
    # The tail away from the mean. d is q - p for the upper tail and p - q for the lower.
    cdef double inverse = 1 / shape.h
    cdef double pq = shape.h / (shape.a + shape.b)
    cdef double eta_squared = 2 * drop * inverse
    cdef double reach = eta_squared + 12 * inverse
    cdef int k, pairs = (
        4 if reach < 0.003 else 6 if reach < 0.04 else 8 if reach < 0.17
        else 10 if reach < 0.39 else 12 if reach < 0.7 else 16
    )
    # Partial Gaussian moments of eta, of orders 2k and 2k + 1, go up by parts.
    cdef double leading = 0.5 * erfc(sqrt(drop))
    cdef double edge = height * sqrt(inverse / (2 * M_PI))
    cdef double eta = sqrt(eta_squared)
    cdef double even = leading, odd = edge
    cdef double even_sum = 0, odd_sum = BETA_DENSITY[1][0] * odd
    for k in range(1, pairs):
        even = edge * eta + (2 * k - 1) * inverse * even
        edge *= eta_squared
        odd = edge + 2 * k * inverse * odd
        even_sum += polynomial(BETA_DENSITY[2 * k], k, pq) * even
        odd_sum += polynomial(BETA_DENSITY[2 * k + 1], k, pq) * odd
    return shape.stirling * (leading + (even_sum + d * odd_sum))


cdef double lower_over_slope(double a, double b, double x, double y, double gap) noexcept nogil:
    # The continued fraction, for x up to about the mean, summed by Steed's method.
    cdef double total = a + b
    cdef double value = a * (gap + 1) / (a + 1)
    cdef double n, middle, part, numerator, denominator, ratio = 0, change = 0
    cdef int k
    for k in range(1, MAX_STEPS):
        n = k
        middle = 1 / (a + (2 * n - 1))
        part = n * ((b - n) * x) * middle
        numerator = part * ((a + (n - 1)) * middle) * ((total + (n - 1)) * x)
        denominator = n + part + (a + n) / (a + (2 * n + 1)) * (gap + 1 + n * (1 + y))
        if k == 1:
            ratio = 1 / denominator
            change = numerator * ratio
        else:
            part = numerator * ratio
            ratio = 1 / (denominator + part)
            change *= -part * ratio
        value += change
        if not fabs(change) > 0.25 * DBL_EPSILON * value:
            break
    return 1 / value


cdef double log_rising(double z, double a, double scale) noexcept nogil:
    # log(scale^a Gamma(z + a) / Gamma(z)) for a < 1, with an error in proportion to a.
    cdef double growth = 0, remainder = 0, power_sum = 1, power = 1, u, v
    cdef int k
    while z < SERIES_FROM:
        growth += (1 + growth) * (a / z)
        z += 1
    # The change in Stirling's remainder, from divided differences of the odd powers of 1 / z.
    u = 1 / z
    v = 1 / (z + a)
    for k in range(8):
        remainder += STIRLING[k] * power_sum
        power_sum = v * v * power_sum + power * u * (u + v)
        power *= u * u
    return (
        ((z + a - 0.5) * log1p(a * u) - a) - a * u * v * remainder
        + (a * log(z * scale) - log1p(growth))
    )


cdef double log_lower_by_series(double a, double b, double x) noexcept nogil:
    # For a < 1 and x < (a + 1) / (a + b + 2).
    cdef double term = 1, total = 0
    cdef int n
    for n in range(1, MAX_STEPS):
        term *= (n - b) * x / n
        total += term / (a + n)
        if not fabs(term) > 0.25 * DBL_EPSILON * n:
            break
    return log_rising(b, a, x) - log_rising(1, a, 1) + log1p(a * total)


cdef inline Tails near_zero(
    double a, double b, double x, double y, double gap, double slope
) noexcept nogil:
    cdef double lower = slope * lower_over_slope(a, b, x, y, gap)
    cdef double log_lower
    if a >= 1 or lower < 0.7:
        return Tails(lower, 1 - lower, slope)
    log_lower = log_lower_by_series(a, b, x)
    return Tails(exp(log_lower), -expm1(log_lower), slope)


cdef inline Tails mirrored(Tails tails) noexcept nogil:
    return Tails(tails.upper, tails.lower, tails.slope)


cdef Tails beta_tails_at(const BetaShape* shape, double x, double y, double gap) noexcept nogil:
    if x <= 0:
        return Tails(0, 1, 0)
    if y <= 0:
        return Tails(1, 0, 0)
    cdef double a = shape.a, b = shape.b, total = a + b
    cdef double drop = deviance(a, total * x, gap) + deviance(b, total * y, -gap)
    cdef double height = exp(-drop)
    cdef double slope = shape.peak * height
    cdef double tail
    if height == 0:
        return Tails(0, 1, 0) if gap > 0 else Tails(1, 0, 0)
    if shape.h >= EXPANSION_FROM and 2 * drop <= shape.h - 4:
        tail = expanded_tail(shape, (a - b if gap > 0 else b - a) / total, drop, height)
        return Tails(tail, 1 - tail, slope) if gap > 0 else Tails(1 - tail, tail, slope)
    if gap > x - y:  # x < (a + 1) / (a + b + 2)
        return near_zero(a, b, x, y, gap, slope)
    return mirrored(near_zero(b, a, y, x, -gap, slope))


cdef Tails beta_tails(const BetaShape* shape, double x) noexcept nogil:
    return beta_tails_at(shape, x, 1 - x, mean_gap(shape.a, shape.b, x))


cdef double quantile_guess(const BetaShape* shape, double lower, double upper) noexcept nogil:
    cdef double a = shape.a, b = shape.b, total = a + b
    cdef double z, t
    if shape.h < 1:
        # Invert the first term of the power series, x^a / (a B(a, b)).
        return a / total * exp((log(lower * a / shape.peak) - b * log1p(a / b)) / a)
    # Logit x is nearly normal, and z is roughly the normal quantile.
    z = copysign(sqrt(-1.7 * log(4 * lower * upper)), lower - upper)
    t = z / sqrt(shape.h) + (a - b) / total / (3 * shape.h)
    return a / (a + b * exp(-t))


cdef double quantile_below_half(const BetaShape* shape, double lower, double upper) noexcept nogil:
    cdef bint from_left = lower <= upper
    cdef double low = 0, high = 0.5
    cdef double x = min(max(quantile_guess(shape, lower, upper), DBL_MIN), high)
    cdef double gap, tail, excess, rate, bend, step, growth, proposal
    cdef Tails tails
    for _ in range(MAX_STEPS):
        gap = mean_gap(shape.a, shape.b, x)
        tails = beta_tails_at(shape, x, 1 - x, gap)
        tail = tails.lower if from_left else tails.upper
        excess = log(tail / min(lower, upper))
        if fabs(excess) <= DBL_EPSILON:
            break
        if (excess > 0) != from_left:
            low = x
        elif x <= DBL_MIN:
            return 0
        else:
            high = x
        # The first derivative of log tail in logit x, and the second over the first.
        rate = (tails.slope if from_left else -tails.slope) / tail
        bend = gap - rate
        step = -excess / rate
        if fabs(step * bend) < 1:
            step /= 1 + 0.5 * step * bend
        growth = exp(step)
        if fabs(step) < 0.1:
            proposal = x + x * (1 - x) * expm1(step) / (1 - x + x * growth)
        else:
            proposal = x * growth / (1 - x + x * growth)
        if proposal == x or fabs(step) * (1 + fabs(gap) + fabs(rate)) < 2e-6:
            return min(proposal, 0.5)
        if proposal < DBL_MIN:
            proposal = DBL_MIN
        if not low < proposal < high:
            proposal = sqrt(max(low, DBL_MIN)) * sqrt(high) if high > 2 * low else (low + high) / 2
            if not low < proposal < high:
                break
        x = proposal
    return x


cdef double beta_quantile(const BetaShape* shape, double p) noexcept nogil:
    if p <= 0 or p >= 1:
        return 0 if p <= 0 else 1
    cdef bint below_half
    cdef Tails half
    if p == 0.5 and shape.a == shape.b:
        return 0.5
    if shape.a <= shape.b and p <= 0.5:
        below_half = True
    elif shape.a >= shape.b and p >= 0.5:
        below_half = False
    else:
        half = beta_tails(shape, 0.5)
        below_half = p <= half.lower if p < 0.5 else 1 - p >= half.upper
    if below_half:
        return quantile_below_half(shape, p, 1 - p)
    cdef BetaShape mirror = BetaShape(shape.b, shape.a, shape.h, shape.stirling, shape.peak)
    return 1 - quantile_below_half(&mirror, 1 - p, p)
