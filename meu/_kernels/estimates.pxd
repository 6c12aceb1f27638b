# The best estimate of a rate believed to be Be(a, b), and what it loses on average.

cdef struct Estimate:
    double act
    double loss

# The median, and the mean absolute deviation from it.
cdef Estimate absolute_estimate(double a, double b) noexcept nogil

# The centre of the likeliest window [act - radius, act + radius], and the chance of missing it.
cdef Estimate window_estimate(double a, double b, double radius) noexcept nogil
