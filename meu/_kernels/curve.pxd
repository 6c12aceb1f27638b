# EVSI(n) of a one-option lattice, as a curve that sample_size.pxd can search.

from libc.stdint cimport int64_t

from meu._kernels.lattice cimport Lattice
from meu._kernels.sample_size cimport Curve


cdef struct LatticeCurve:
    Curve base
    Lattice* lattice
    double* chance   # scratch of as many entries as the curve, if the lattice has regrets
    int64_t summed   # how far a running sum of increments has got
    double carry     # its rounding error


# `evsi` has `size` entries, and the lattice has room for as many rows.
cdef void open_curve(
    LatticeCurve* curve, Lattice* lattice, double evpi, double* evsi, double* chance, int64_t size
) noexcept nogil

# The best n up to `limit` at a constant cost, for a lattice whose EVSI is concave.
cdef int64_t concave_optimum(Lattice* lattice, double cost, int64_t limit) noexcept nogil
