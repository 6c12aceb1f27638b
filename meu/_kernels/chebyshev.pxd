# Polynomials through a smooth function's values at the Chebyshev points of [-1, 1].

cdef enum:
    NODES = 32


cdef double node(int i) noexcept nogil

# Sets the NODES coefficients, and returns how many matter. That is 0 unless the last few are
# negligible, which shows that the polynomial is about that close to the function.
cdef int fit(const double* values, double negligible, double* terms) noexcept nogil

# The polynomial times `scale`, and not below 0, at `points` even steps from -1 to 1.
cdef void tabulate(
    const double* terms, int count, double scale, double* out, int points
) noexcept nogil
