# The choice of instructions, for tests and benchmarks.

cimport meu._kernels.cpu as cpu


def use_vectors(bint wanted):
    """Use AVX2, if the processor has it, or not. Returns whether it was in use."""
    cdef bint before = cpu.uses_vectors()
    cpu.use_vectors(wanted)
    return before
