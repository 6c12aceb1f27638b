# Lets Ctrl-C and a progress callback reach a kernel that runs without the GIL.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free, realloc

from meu._kernels.buffer cimport Buffer
from meu._kernels.watch cimport Watch, spend

cdef double CHECK_EVERY = 3e7  # nanoseconds, roughly


cdef void check_watch(Watch* watch) noexcept nogil:
    watch.credit = CHECK_EVERY
    with gil:
        (<Watcher> watch.owner).check()


cdef class Watcher:
    """Pass `&watch` to a kernel, and call `finish` when it returns."""

    cdef Watch watch
    cdef object progress
    cdef object error

    def __cinit__(self, progress=None):
        self.progress = progress
        self.watch = Watch(CHECK_EVERY, 0, False, check_watch, <void*> self)

    cdef void check(self) noexcept:
        try:
            PyErr_CheckSignals()
            if self.progress is not None:
                self.progress(self.watch.done)
        except BaseException as error:
            self.error = error
            self.watch.stopped = True

    cdef int finish(self) except -1:
        if self.watch.stopped:
            try:
                raise self.error
            finally:
                self.error = None  # or the traceback would keep the solve's memory in a cycle
        return 0


cdef class Allocation:
    cdef void* data

    def __dealloc__(self):
        free(self.data)


cdef cnp.ndarray take_buffer(Buffer* buffer, int dtype, size_t item_size):
    """An array that takes over the buffer's memory, with no copy. The buffer is emptied."""
    cdef cnp.npy_intp size = buffer.used // item_size
    if size == 0:
        return zeros(0, dtype)
    cdef Allocation owner = Allocation()
    owner.data = realloc(buffer.data, buffer.used)
    if owner.data == NULL:
        raise MemoryError()
    buffer[0] = Buffer(NULL, 0, 0, buffer.limit)
    cdef cnp.ndarray array = cnp.PyArray_SimpleNewFromData(1, &size, dtype, owner.data)
    cnp.set_array_base(array, owner)
    return array
