from libc.stdlib cimport getenv


cdef extern from "cpu.h" nogil:
    bint cpu_has_avx2()


cdef bint vectors = cpu_has_avx2() and getenv("MEU_BASELINE") == NULL


cdef bint uses_vectors() noexcept nogil:
    return vectors


cdef void use_vectors(bint wanted) noexcept nogil:
    global vectors
    vectors = wanted and cpu_has_avx2()
