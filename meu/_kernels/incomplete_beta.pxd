# The distribution function of Be(a, b) and its inverse, in time that does not grow with the shapes.

from libc.math cimport fma

# A Beta distribution, with the part of the work that does not depend on x already done.
cdef struct BetaShape:
    double a
    double b
    double h         # ab / (a + b)
    double stirling  # peak / sqrt(h / 2 pi), which tends to 1
    double peak      # the greatest value of Tails.slope

cdef struct Tails:
    double lower  # P(theta <= x)
    double upper  # P(theta > x)
    double slope  # x^a (1 - x)^b / B(a, b), the derivative of lower in logit x

# The shapes must be positive and finite.
cdef BetaShape beta_shape(double a, double b) noexcept nogil

# Both tails, each to its own relative accuracy. x may lie outside [0, 1].
cdef Tails beta_tails(const BetaShape* shape, double x) noexcept nogil

# The same at a point known more finely than one double can say: y = 1 - x, gap = a - (a + b) x.
cdef Tails beta_tails_at(const BetaShape* shape, double x, double y, double gap) noexcept nogil

# The x whose lower tail is p, for p in [0, 1]. A quantile below the least normal double is 0.
cdef double beta_quantile(const BetaShape* shape, double p) noexcept nogil


cdef inline double mean_gap(double a, double b, double x) noexcept nogil:
    # a - (a + b) x, without cancellation near the mean.
    cdef double total = a + b
    return fma(-total, x, a) - (min(a, b) - (total - max(a, b))) * x


cdef inline double polynomial(const double* coefficients, int degree, double x) noexcept nogil:
    cdef double value = coefficients[degree]
    cdef int k
    for k in range(degree - 1, -1, -1):
        value = value * x + coefficients[k]
    return value
