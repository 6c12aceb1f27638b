# One draw ahead from any set of states, each of them m counts.

from libc.stdint cimport int32_t, int64_t

from meu._kernels.count_lattice cimport Source


# The m chances of the next outcome and the gain of one more draw, at one state. `scratch` has
# 2 m entries.
cdef double count_gain(
    Source* source, const int64_t* counts, double* chances, double* scratch
) noexcept nogil

# The distinct states that follow `size` states by an outcome of positive chance; returns their
# number. Both lists are in lexicographic order. `targets` is laid out as `chances`, size x m, and
# gets each child's number. `cursors` starts as m zeros.
cdef int64_t merge_children(
    const int64_t* states, const double* chances, int64_t size, Py_ssize_t m, int64_t* cursors,
    int64_t* children, int32_t* targets,
) noexcept nogil
