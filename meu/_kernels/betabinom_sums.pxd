# Sums over a beta-binomial distribution, in time that grows only as log n.

# A function of k successes and m failures, which must be smooth for k, m >= 1 and unchanged
# when (k, a) is swapped with (m, b).
cdef struct Weight:
    # Its value at real k and m; surplus is as in saddle_point.pxd.
    double (*at)(double k, double m, double a, double b, double surplus) noexcept nogil
    # The sum over i < count of p[i] times its value at (k + i, m - i).
    double (*dot)(
        double k, double m, double a, double b, const double* p, int count
    ) noexcept nogil

# The sum of P(k) weight(k) over the integers first <= k <= last; a NULL weight counts as 1.
# NaN if n is above 2^53, where doubles skip integers.
cdef double weighted_sum(
    double first, double last, double n, double a, double b, const Weight* weight
) noexcept nogil
