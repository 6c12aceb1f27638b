# Best estimates of a rate under a Beta belief, and that belief's tails and quantiles.
# Each takes float64 arrays of one size and returns flat arrays, with NaN for a bad parameter.

from libc.math cimport INFINITY, NAN

cimport meu._kernels.estimates as estimates
cimport meu._kernels.incomplete_beta as incomplete_beta


cdef Py_ssize_t size_with_shapes(cnp.ndarray array, cnp.ndarray a, cnp.ndarray b) except -1:
    for other in (a, b):
        if size_of(other) != size_of(array):
            raise ValueError(
                f"expected arrays of equal size, got {size_of(array)} and {size_of(other)}"
            )
    return size_of(array)


cdef inline bint are_beta_shapes(double a, double b) noexcept nogil:
    return a > 0 and b > 0 and a + b < INFINITY


def beta_absolute_estimates(cnp.ndarray a, cnp.ndarray b):
    """The median of each Be(a, b), and the mean absolute deviation from it."""
    cdef Py_ssize_t i, size = size_with_shapes(a, a, b)
    cdef cnp.ndarray acts = zeros(size), losses = zeros(size)
    cdef const double* first = doubles(a, size)
    cdef const double* second = doubles(b, size)
    cdef double* act = doubles(acts, size)
    cdef double* loss = doubles(losses, size)
    cdef estimates.Estimate best
    with nogil:
        for i in range(size):
            best.act = best.loss = NAN
            if are_beta_shapes(first[i], second[i]):
                best = estimates.absolute_estimate(first[i], second[i])
            act[i], loss[i] = best.act, best.loss
    return acts, losses


def beta_window_estimates(cnp.ndarray a, cnp.ndarray b, double radius):
    """The centre of the likeliest window under each Be(a, b), and the mass outside it."""
    if not radius > 0:
        raise ValueError(f"radius must be positive, got {radius}")
    cdef Py_ssize_t i, size = size_with_shapes(a, a, b)
    cdef cnp.ndarray acts = zeros(size), losses = zeros(size)
    cdef const double* first = doubles(a, size)
    cdef const double* second = doubles(b, size)
    cdef double* act = doubles(acts, size)
    cdef double* loss = doubles(losses, size)
    cdef estimates.Estimate best
    with nogil:
        for i in range(size):
            best.act = best.loss = NAN
            if are_beta_shapes(first[i], second[i]):
                best = estimates.window_estimate(first[i], second[i], radius)
            act[i], loss[i] = best.act, best.loss
    return acts, losses


def beta_tails(cnp.ndarray x, cnp.ndarray a, cnp.ndarray b):
    """The mass of each Be(a, b) below x and above it, and x (1 - x) times its density there."""
    cdef Py_ssize_t i, size = size_with_shapes(x, a, b)
    cdef cnp.ndarray lowers = zeros(size), uppers = zeros(size), slopes = zeros(size)
    cdef const double* point = doubles(x, size)
    cdef const double* first = doubles(a, size)
    cdef const double* second = doubles(b, size)
    cdef double* lower = doubles(lowers, size)
    cdef double* upper = doubles(uppers, size)
    cdef double* slope = doubles(slopes, size)
    cdef incomplete_beta.BetaShape shape
    cdef incomplete_beta.Tails tails
    with nogil:
        for i in range(size):
            tails.lower = tails.upper = tails.slope = NAN
            if are_beta_shapes(first[i], second[i]):
                shape = incomplete_beta.beta_shape(first[i], second[i])
                tails = incomplete_beta.beta_tails(&shape, point[i])
            lower[i], upper[i], slope[i] = tails.lower, tails.upper, tails.slope
    return lowers, uppers, slopes


def beta_quantiles(cnp.ndarray p, cnp.ndarray a, cnp.ndarray b):
    """The point below which each Be(a, b) has mass p."""
    cdef Py_ssize_t i, size = size_with_shapes(p, a, b)
    cdef cnp.ndarray points = zeros(size)
    cdef const double* mass = doubles(p, size)
    cdef const double* first = doubles(a, size)
    cdef const double* second = doubles(b, size)
    cdef double* point = doubles(points, size)
    cdef incomplete_beta.BetaShape shape
    with nogil:
        for i in range(size):
            point[i] = NAN
            if are_beta_shapes(first[i], second[i]) and 0 <= mass[i] <= 1:
                shape = incomplete_beta.beta_shape(first[i], second[i])
                point[i] = incomplete_beta.beta_quantile(&shape, mass[i])
    return points
