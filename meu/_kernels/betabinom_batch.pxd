# The beta-binomial pmf and its log for arrays: betabinom.pxd's, in a form that vectorises.

cdef enum:
    BATCH = 64


cdef struct Batch:
    double k[BATCH]
    double n[BATCH]
    double a[BATCH]
    double b[BATCH]
    double out[BATCH]


# Fills the first `count` entries of `out`. An entry does not depend on the others.
cdef void pmf_batch(Batch* batch, int count, bint as_logs) noexcept nogil

cdef double pmf(double k, double n, double a, double b, bint as_log) noexcept nogil
