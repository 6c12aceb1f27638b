# The value of a fixed sample from several options, by merging their sorted posterior means.

from libc.stdint cimport int64_t


cdef struct Atom:
    double mean
    double below  # the chance of a lower mean than this
    double above  # the chance of this mean or a higher one


# E max(best of the others - the leader, 0). `heads` points at each option's lowest atom, and is
# used up. Every row ends with an atom whose mean is infinite.
cdef double expected_excess(const Atom** heads, int64_t options, int64_t leader) noexcept nogil
