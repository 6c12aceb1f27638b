# The beta-binomial log pmf for arrays: betabinom.pxd's, in a form that vectorises.

cdef enum:
    BATCH = 64


cdef struct Batch:
    double k[BATCH]
    double n[BATCH]
    double a[BATCH]
    double b[BATCH]
    double out[BATCH]


# Fills the first `count` entries of `out`. An entry does not depend on the others.
cdef void logpmf_batch(Batch* batch, int count) noexcept nogil

cdef double logpmf(double k, double n, double a, double b) noexcept nogil
