# NumPy ufuncs from scalar kernels of doubles.

cimport numpy as cnp
from cpython.mem cimport PyMem_Malloc

cdef extern from "numpy/ufuncobject.h":
    # Kernels overflow and underflow on purpose. Clearing the flags keeps NumPy from warning.
    void clear_float_flags "PyUFunc_clearfperr"() nogil

ctypedef double (*TernaryKernel)(double, double, double) noexcept nogil
ctypedef double (*QuaternaryKernel)(double, double, double, double) noexcept nogil

# NumPy keeps pointers into this for the life of the process.
cdef struct UfuncTables:
    cnp.PyUFuncGenericFunction loop
    void* kernel
    char[8] types


cdef inline double* operand(
    char** args, cnp.npy_intp* steps, int which, cnp.npy_intp i
) noexcept nogil:
    return <double*> (args[which] + i * steps[which])


cdef void ternary_loop(
    char** args, cnp.npy_intp* size, cnp.npy_intp* steps, void* kernel
) noexcept nogil:
    cdef cnp.npy_intp i
    for i in range(size[0]):
        operand(args, steps, 3, i)[0] = (<TernaryKernel> kernel)(
            operand(args, steps, 0, i)[0],
            operand(args, steps, 1, i)[0],
            operand(args, steps, 2, i)[0],
        )
    clear_float_flags()


cdef void quaternary_loop(
    char** args, cnp.npy_intp* size, cnp.npy_intp* steps, void* kernel
) noexcept nogil:
    cdef cnp.npy_intp i
    for i in range(size[0]):
        operand(args, steps, 4, i)[0] = (<QuaternaryKernel> kernel)(
            operand(args, steps, 0, i)[0],
            operand(args, steps, 1, i)[0],
            operand(args, steps, 2, i)[0],
            operand(args, steps, 3, i)[0],
        )
    clear_float_flags()


cdef object ufunc_of_doubles(
    void* loop, void* kernel, int inputs, int outputs, const char* name, const char* doc
):
    """name and doc must be literals, because NumPy does not copy them."""
    cdef UfuncTables* tables = <UfuncTables*> PyMem_Malloc(sizeof(UfuncTables))
    cdef size_t i
    if tables == NULL:
        raise MemoryError
    tables.loop = <cnp.PyUFuncGenericFunction> loop
    tables.kernel = kernel
    for i in range(sizeof(tables.types)):
        tables.types[i] = cnp.NPY_DOUBLE
    return cnp.PyUFunc_FromFuncAndData(
        &tables.loop, &tables.kernel, tables.types, 1, inputs, outputs, cnp.PyUFunc_None,
        <char*> name, <char*> doc, 0,
    )


cdef object ternary_ufunc(TernaryKernel kernel, const char* name, const char* doc):
    return ufunc_of_doubles(<void*> ternary_loop, <void*> kernel, 3, 1, name, doc)


cdef object quaternary_ufunc(QuaternaryKernel kernel, const char* name, const char* doc):
    return ufunc_of_doubles(<void*> quaternary_loop, <void*> kernel, 4, 1, name, doc)
