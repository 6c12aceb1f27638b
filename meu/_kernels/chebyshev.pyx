from libc.math cimport M_PI, cos, fabs

from meu._kernels.cpu cimport avx2_void, uses_vectors

cdef enum:
    CHECKED = 4  # the last terms that must be negligible
    BLOCK = 64

cdef double[NODES][NODES] COSINES  # of each degree, at each node


cdef void fill_cosines() noexcept nogil:
    cdef int degree, i, turn
    for degree in range(NODES):
        for i in range(NODES):
            turn = degree * (2 * i + 1) % (4 * NODES)  # a small angle rounds less
            COSINES[degree][i] = cos(M_PI * min(turn, 4 * NODES - turn) / (2 * NODES))


fill_cosines()


cdef double node(int i) noexcept nogil:
    return COSINES[1][i]


cdef int fit(const double* values, double negligible, double* terms) noexcept nogil:
    # Sums of differences from one value round less than those of the values.
    cdef double total, middle = values[NODES // 2]
    cdef int degree, i, count = 1
    for degree in range(NODES):
        total = 0
        for i in range(NODES):
            total += (values[i] - middle) * COSINES[degree][i]
        terms[degree] = 2 * total / NODES if degree else middle + total / NODES
        if not fabs(terms[degree]) <= negligible:
            count = degree + 1
    return min(count + 2, NODES) if count <= NODES - CHECKED else 0


cdef inline void sum_terms(
    const double* terms, int count, double scale, double* out, int points
) noexcept nogil:
    """Clenshaw's recurrence, two terms a turn."""
    cdef double[BLOCK] twice, even, odd
    cdef double step = 2.0 / (points - 1), middle = (points - 1) / 2.0, high, low
    cdef int degree, i, first = 0
    while first < points:
        for i in range(BLOCK):
            twice[i] = 2 * step * ((first + i) - middle)
            even[i] = odd[i] = 0
        for degree in range(count // 2 * 2, 0, -2):
            high, low = terms[degree] if degree < count else 0, terms[degree - 1]
            for i in range(BLOCK):
                even[i] = (high - even[i]) + twice[i] * odd[i]
                odd[i] = (low - odd[i]) + twice[i] * even[i]
        for i in range(min(points - first, BLOCK)):
            out[first + i] = scale * max(terms[0] + (0.5 * twice[i] * odd[i] - even[i]), 0.0)
        first += BLOCK


cdef avx2_void sum_terms_avx2(
    const double* terms, int count, double scale, double* out, int points
) noexcept nogil:
    sum_terms(terms, count, scale, out, points)


cdef void tabulate(
    const double* terms, int count, double scale, double* out, int points
) noexcept nogil:
    if uses_vectors():
        sum_terms_avx2(terms, count, scale, out, points)
    else:
        sum_terms(terms, count, scale, out, points)
