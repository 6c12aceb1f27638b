# The states and the moves of the general engine.

cimport cython
from libc.math cimport INFINITY

from meu._kernels cimport state_graph


@cython.final
cdef class RowIndex:
    """Numbers the distinct rows of `width` floats, in the order in which they are added."""

    cdef state_graph.Index index
    cdef cnp.ndarray held
    cdef cnp.ndarray slots

    def __cinit__(self, Py_ssize_t width, cnp.ndarray rows=None):
        if width < 0:
            raise ValueError("width must not be negative")
        self.index.width = width
        self.reserve(8)
        if rows is not None:
            self.add(rows)

    cdef int reserve(self, int64_t capacity) except -1:
        if capacity > 2**30:
            raise MemoryError()
        cdef int64_t size = self.index.size, width = self.index.width
        cdef cnp.ndarray held = zeros(capacity * width + 1)
        cdef cnp.ndarray slots = zeros(2 * capacity, cnp.NPY_INT32)
        cdef cnp.ndarray numbers = zeros(size + 1, cnp.NPY_INT32)
        cdef const double* rows = self.index.rows
        memset(ints(slots, 0), 0xFF, 8 * capacity)
        self.index = state_graph.Index(width, 0, capacity, doubles(held, 0), ints(slots, 0))
        state_graph.add_rows(&self.index, rows, size, ints(numbers, 0))
        self.held, self.slots = held, slots
        return 0

    cdef cnp.ndarray checked(self, cnp.ndarray rows):
        if rows is None or cnp.PyArray_NDIM(rows) != 2 or rows.shape[1] != self.index.width:
            raise ValueError(f"expected rows of {self.index.width} entries")
        return cnp.PyArray_FROM_OTF(rows, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_IN_ARRAY)

    def add(self, cnp.ndarray rows):
        """The number of each row, new or old."""
        rows = self.checked(rows)
        cdef int64_t done = 0, count = len(rows)
        cdef cnp.ndarray numbers = zeros(count, cnp.NPY_INT32)
        cdef const double* first = doubles(rows, 0)
        while True:
            done += state_graph.add_rows(
                &self.index, first + done * self.index.width, count - done, ints(numbers, 0) + done
            )
            if done == count:
                return numbers
            # Few of the rows left are new, as a rule, but small steps would each copy the index.
            self.reserve(self.index.capacity * (4 if count > 16 * self.index.capacity else 2))

    def find(self, cnp.ndarray rows):
        """The number of each row, or -1."""
        rows = self.checked(rows)
        cdef cnp.ndarray numbers = zeros(len(rows), cnp.NPY_INT32)
        state_graph.find_rows(&self.index, doubles(rows, 0), len(rows), ints(numbers, 0))
        return numbers

    @property
    def rows(self):
        view = self.held[: self.index.size * self.index.width]
        cnp.PyArray_CLEARFLAGS(view, cnp.NPY_ARRAY_WRITEABLE)
        return view.reshape(self.index.size, self.index.width)

    def __len__(self):
        return self.index.size

    def __reduce__(self):
        return RowIndex, (self.index.width, self.rows)


def expect(cnp.ndarray starts, cnp.ndarray targets, cnp.ndarray chances, cnp.ndarray later):
    """Moves x columns: the mean of the rows of `later` after each move, whose edges are in CSR."""
    starts = widened(starts)
    cdef int64_t i, count = size_of(starts) - 1, edges = size_of(targets)
    cdef int64_t rows, columns
    rows, columns = (<object> later).shape
    cdef const int64_t* first = longs(starts, 1)
    cdef const int32_t* target = ints(targets, 0)
    cdef const double* chance = doubles(chances, edges)
    cdef const double* values = doubles(later, 0)
    for i in range(count + 1):
        if not 0 <= first[i] <= edges:
            raise ValueError("a move's edges are out of range")
    for i in range(edges):
        if not 0 <= target[i] < rows:
            raise ValueError("an edge's target is out of range")
    cdef cnp.ndarray sums = zeros(count * columns)
    cdef double* out = doubles(sums, 0)
    with nogil:
        state_graph.expect(count, first, target, chance, values, columns, out)
    return sums.reshape(count, columns)


def choice_information(
    cnp.ndarray means,
    cnp.ndarray doubts,
    cnp.ndarray steps,
    cnp.ndarray lows,
    cnp.ndarray highs,
    double least_cost,
):
    """For each state. The first three arrays are states x options."""
    cdef int64_t i, at, count, options
    count, options = (<object> means).shape
    cdef const double* mean = doubles(means, 0)
    cdef const double* doubt = doubles(doubts, count * options)
    cdef const double* step = doubles(steps, count * options)
    cdef const double* low = doubles(lows, options)
    cdef const double* high = doubles(highs, options)
    cdef cnp.ndarray bounds = zeros(count)
    cdef double* out = doubles(bounds, 0)
    with nogil:
        for i in range(count):
            at = i * options
            out[i] = state_graph.choice_information(
                options, mean + at, doubt + at, step + at, low, high, least_cost
            )
    return bounds


def row_maxima(cnp.ndarray values):
    """The greatest entry of each row, or minus infinity. NumPy is slow along so short an axis."""
    cdef int64_t i, j, count, width
    count, width = (<object> values).shape
    cdef const double* entries = doubles(values, 0)
    cdef cnp.ndarray maxima = zeros(count)
    cdef double* out = doubles(maxima, 0)
    cdef double best
    for i in range(count):
        best = -INFINITY
        for j in range(i * width, (i + 1) * width):
            best = max(best, entries[j])
        out[i] = best
    return maxima
