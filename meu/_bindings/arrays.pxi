# Checked pointers into NumPy arrays. Every array reaches a kernel through one of these.

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t


cdef void* checked_data(cnp.ndarray array, int dtype, Py_ssize_t size) except NULL:
    if array is None or not (
        cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(array), dtype)
        and cnp.PyArray_ISCARRAY_RO(array)
    ):
        raise TypeError(f"expected a contiguous array of {cnp.PyArray_DescrFromType(dtype)}")
    if cnp.PyArray_SIZE(array) < size:
        raise ValueError(f"expected at least {size} entries, got {cnp.PyArray_SIZE(array)}")
    return cnp.PyArray_DATA(array)


cdef inline double* doubles(cnp.ndarray array, Py_ssize_t size) except NULL:
    return <double*> checked_data(array, cnp.NPY_FLOAT64, size)


cdef inline int64_t* longs(cnp.ndarray array, Py_ssize_t size) except NULL:
    return <int64_t*> checked_data(array, cnp.NPY_INT64, size)


cdef inline object widened(object array):
    """For integers from Python: on Windows, NumPy 1 makes them 32 bits wide by default."""
    if cnp.PyArray_Check(array) and cnp.PyArray_ITEMSIZE(array) < 8 and cnp.PyArray_ISSIGNED(array):
        return cnp.PyArray_Cast(array, cnp.NPY_INT64)
    return array


cdef inline int32_t* ints(cnp.ndarray array, Py_ssize_t size) except NULL:
    return <int32_t*> checked_data(array, cnp.NPY_INT32, size)


cdef inline cnp.ndarray zeros(cnp.npy_intp size, int dtype=cnp.NPY_FLOAT64):
    return cnp.PyArray_ZEROS(1, &size, dtype, 0)


cdef inline Py_ssize_t size_of(cnp.ndarray array) except -1:
    if array is None:
        raise TypeError("expected an array, got None")
    return cnp.PyArray_SIZE(array)
