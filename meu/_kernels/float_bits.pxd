# Arithmetic on the bits of doubles, for loops that must have no call in them to vectorise.

from libc.math cimport M_LOG2E
from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline uint64_t bits_of(double x) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, 8)
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, 8)
    return x


cdef inline double plain_exp(double x) noexcept nogil:
    """exp(x) to an ulp or two, for -708 <= x <= 709."""
    cdef double shifted = x * M_LOG2E + 6755399441055744.0  # the low bits are the nearest integer
    cdef double powers = shifted - 6755399441055744.0
    cdef double r = (x - powers * 0.693145751953125) - powers * 1.4286068203094173e-06
    cdef double r2 = r * r
    cdef double rest = (1.0 / 2 + r * (1.0 / 6)) + r2 * ((1.0 / 24 + r * (1.0 / 120)) + r2 * (
        (1.0 / 720 + r * (1.0 / 5040)) + r2 * ((1.0 / 40320 + r * (1.0 / 362880)) + r2 * (
            (1.0 / 3628800 + r * (1.0 / 39916800))
            + r2 * (1.0 / 479001600.0 + r * (1.0 / 6227020800.0))))))
    return (1 + (r + r2 * rest)) * from_bits((bits_of(shifted) + 1023) << 52)
