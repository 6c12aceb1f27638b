"""The value of a fixed sample from several options."""

from libc.math cimport INFINITY


cdef double expected_excess(const Atom** heads, int64_t options, int64_t leader) noexcept nogil:
    # The integral of P(leader <= x < the best of the others), in which no term is negative.
    cdef double total = 0, lost = 0, reached = heads[leader].mean, mean, below, above, term, raised
    cdef int64_t i, lowest
    while True:
        lowest, below, above = 0, 1, 0
        for i in range(options):
            if heads[i].mean < heads[lowest].mean:
                lowest = i
            if i != leader:
                above += below * heads[i].above
                below *= heads[i].below
        mean = heads[lowest].mean
        if mean == INFINITY or above == 0:
            return total
        term = (mean - reached) * heads[leader].below * above - lost
        raised = total + term
        lost = (raised - total) - term
        total, reached = raised, mean
        heads[lowest] += 1
