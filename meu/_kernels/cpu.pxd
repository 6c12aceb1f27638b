# Which instructions the kernels use. Every choice gives the same bits.
#
# A function that returns `avx2_void` is compiled for AVX2, with all that it calls in its own module
# inlined. Call it only if `uses_vectors()`.

cdef extern from "cpu.h":
    ctypedef void avx2_void "MEU_FOR_AVX2 void"


cdef bint uses_vectors() noexcept nogil

# Has no effect on a processor without AVX2.
cdef void use_vectors(bint wanted) noexcept nogil
