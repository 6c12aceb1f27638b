"""Best estimates of a rate believed to be Be(a, b), under absolute and window loss.

Both are worked out for a <= b, where the act is at most 1/2 and keeps its relative accuracy, and
mirrored otherwise. Write s = a + b, p = a / s, q = b / s and h = ab / s.

Absolute loss. At the median m the loss is 2 m^a (1 - m)^b / (s B(a, b)). For h >= 10 both come from
asymptotic series in 1 / h (tabulated in beta_series.h), with no root to find:

    m = p + (q - p) / s * (-1/3 + ...),    loss = sqrt(2 h / pi) / s * (1 + ...).

Window loss. If a <= 1 the density falls, is flat, or is U-shaped and heavier on the left, so the
best window starts at 0. Otherwise the density has one peak and is equal at the best window's edges:

    (a - 1) log(1 + width / left) = (b - 1) log(1 + width / right),

where left and right are the lengths that the window leaves uncovered. In g = log(1 + width / left)
the difference of the two sides is increasing and concave, so Newton's method converges. The loss is
the sum of the two tails. The edges are passed as gaps from the mean, because rounding them to
doubles would change the width of a narrow window.
"""

from libc.math cimport M_PI, expm1, fabs, log1p, sqrt

from meu._kernels.incomplete_beta cimport (
    BetaShape,
    beta_quantile,
    beta_shape,
    beta_tails,
    beta_tails_at,
    mean_gap,
    polynomial,
)


cdef extern from "beta_series.h":
    const double BETA_MEDIAN[14][14]
    const double BETA_LOSS[14][14]

cdef enum:
    SERIES_FROM = 10
    # Far more than Newton's method needs; it ends the loop on a NaN.
    MAX_STEPS = 100


cdef inline Estimate median_by_series(double a, double b, double h, int terms) noexcept nogil:
    cdef double total = a + b, inverse = 1 / h
    cdef double pq = h / total, shift = 0, factor = 0
    cdef int k
    for k in range(terms - 1, -1, -1):
        shift = shift * inverse + polynomial(BETA_MEDIAN[k], k, pq)
        factor = factor * inverse + polynomial(BETA_LOSS[k], k, pq)
    return Estimate((a + (b - a) / total * shift) / total, sqrt(2 / M_PI * h) / total * factor)


cdef inline Estimate median_by_search(double a, double b) noexcept nogil:
    cdef BetaShape shape = beta_shape(a, b)
    cdef double median = beta_quantile(&shape, 0.5)
    if median < 1e-17 * a / (a + b):
        # The loss is within the median of the mean, and the median may have underflowed.
        return Estimate(median, a / (a + b))
    return Estimate(median, 2 * beta_tails(&shape, median).slope / (a + b))


cdef Estimate absolute_estimate(double a, double b) noexcept nogil:
    cdef double small = min(a, b), large = max(a, b)
    cdef double h = small * (large / (a + b))
    cdef Estimate best
    if h >= 4000:
        best = median_by_series(small, large, h, 4)
    elif h >= 250:
        best = median_by_series(small, large, h, 6)
    elif h >= 50:
        best = median_by_series(small, large, h, 8)
    elif h >= 20:
        best = median_by_series(small, large, h, 10)
    elif h >= SERIES_FROM:
        best = median_by_series(small, large, h, 14)
    else:
        best = median_by_search(small, large)
    if a > b:
        best.act = 1 - best.act
    return best


cdef double left_edge(double ratio, double width, double guess) noexcept nogil:
    # Solves g = ratio log(1 + width / right), for ratio = (b - 1) / (a - 1) >= 1.
    cdef double spare = 1 - width
    cdef double left = min(guess, 0.5 * spare)
    cdef double g, right, step
    if left > 0:
        g = log1p(width / left)
    else:
        g = max(ratio * log1p(width / spare), log1p(2 * width / spare))
        left = width / expm1(g)
    for _ in range(MAX_STEPS):
        right = spare - left
        step = (ratio * log1p(width / right) - g) / (
            1 + ratio * (left / right) * ((left + width) / (right + width))
        )
        if not fabs(step) > 1e-8 * min(g, 1.0):
            return left - step * left * (left + width) / width
        g += step
        left = width / expm1(g)
        if left == 0:
            break
    return left


cdef inline Estimate window_from_left(double a, double b, double radius) noexcept nogil:
    # The best window for a <= b and radius < 1/2.
    cdef BetaShape shape = beta_shape(a, b)
    cdef double width = 2 * radius
    if a <= 1:
        return Estimate(radius, beta_tails(&shape, width).upper)

    cdef double total = a + b, excess = (a - 1) + (b - 1)
    cdef double mode = (a - 1) / excess, skew = (b - a) / excess
    # The centre is mode + shift, up to a term in radius^4 / mode^3.
    cdef double shift = radius * radius * skew / (3 * mode * (1 - mode))
    cdef double left = mode + shift - radius
    cdef double gap
    if radius < 1e-4 * mode:
        gap = skew + total * (radius - shift)
    else:
        left = left_edge((b - 1) / (a - 1), width, left if radius < mode else 0)
        gap = mean_gap(a, b, left)
    cdef double loss = (
        beta_tails_at(&shape, left, 1 - left, gap).lower
        + beta_tails_at(&shape, left + width, (1 - width) - left, gap - total * width).upper
    )
    return Estimate(0.5 if a == b else left + radius, min(loss, 1.0))


cdef Estimate window_estimate(double a, double b, double radius) noexcept nogil:
    if radius >= 0.5:
        return Estimate(0.5, 0)
    cdef Estimate best = window_from_left(min(a, b), max(a, b), radius)
    if a > b:
        best.act = 1 - best.act
    return best
