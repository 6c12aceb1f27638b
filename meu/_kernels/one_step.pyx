from libc.stdint cimport int32_t, int64_t

from meu._kernels.count_lattice cimport Source


cdef double count_gain(
    Source* source, const int64_t* counts, double* chances, double* scratch
) noexcept nogil:
    cdef Py_ssize_t j, m = source.outcomes
    cdef double loss, later, ceiling, gain = 0
    for j in range(m):
        scratch[j] = counts[j]
    source.evaluate(source, scratch, 1, chances, &loss, &ceiling)
    for j in range(m):
        if chances[j] > 0:
            scratch[j] += 1
            source.evaluate(source, scratch, 1, scratch + m, &later, &ceiling)
            scratch[j] -= 1
            # Term by term, so that an outcome which says nothing adds no rounding.
            gain += chances[j] * (loss - later)
    return gain


cdef inline int64_t compare(
    const int64_t* first, Py_ssize_t i, const int64_t* second, Py_ssize_t j, Py_ssize_t m
) noexcept nogil:
    """The order of `first` after outcome i and `second` after outcome j, as a sign."""
    cdef Py_ssize_t k
    cdef int64_t difference
    for k in range(m):
        difference = first[k] + (k == i) - second[k] - (k == j)
        if difference:
            return difference
    return 0


cdef int64_t merge_children(
    const int64_t* states, const double* chances, int64_t size, Py_ssize_t m, int64_t* cursors,
    int64_t* children, int32_t* targets,
) noexcept nogil:
    # Adding one outcome keeps the order, so this is a merge of m sorted lists.
    cdef int64_t count = 0
    cdef Py_ssize_t j, least
    cdef const int64_t* parent = states
    while True:
        least = -1
        for j in range(m):
            while cursors[j] < size and not chances[cursors[j] * m + j] > 0:
                cursors[j] += 1
            if cursors[j] < size and (
                least < 0 or compare(states + cursors[j] * m, j, parent, least, m) < 0
            ):
                least, parent = j, states + cursors[j] * m
        if least < 0:
            return count
        if count == 0 or compare(parent, least, children + (count - 1) * m, -1, m):
            for j in range(m):
                children[count * m + j] = parent[j] + (j == least)
            count += 1
        targets[cursors[least] * m + least] = <int32_t> (count - 1)
        cursors[least] += 1
