# Which instructions the kernels use. Every choice gives the same results.

import os


cdef extern from "cpu.h":
    bint cpu_has_avx2()

cdef bint vectors = cpu_has_avx2() and os.environ.get("MEU_BASELINE") != "1"


def use_vectors(bint wanted):
    """Use AVX2, if the processor has it, or not. Returns whether it was in use."""
    global vectors
    cdef bint before = vectors
    vectors = wanted and cpu_has_avx2()
    return before
