# One draw ahead: its chances, its gain and the states that it leads to.

cimport meu._kernels.one_step as one_step


def binary_gains(BinaryLattice source not None, int64_t n, int64_t low, int64_t high):
    """The chances of success and of failure, and the gain, at `low` to `high` successes in n."""
    if not 0 <= low <= high <= n < source.depth:
        raise ValueError("the lattice has no such states")
    cdef Lattice* lattice = source.start(n + 1, None)
    cdef int64_t size = high - low + 1
    with nogil:
        lattice.row(lattice, n, Span(low, high))
    source.watcher.finish()
    success, failure, gain = zeros(size), zeros(size), zeros(size)
    memcpy(doubles(success, size), lattice.success, size * sizeof(double))
    memcpy(doubles(failure, size), lattice.failure, size * sizeof(double))
    memcpy(doubles(gain, size), lattice.gain, size * sizeof(double))
    return success, failure, gain


def count_gains(CountSource source not None, cnp.ndarray states):
    """The chances of each outcome, and the gain, at each row of counts."""
    cdef count_lattice.Source* opened = source.opened()
    cdef Py_ssize_t i, m = opened.outcomes, size = size_of(states) // m
    chances, gains, scratch = zeros(size * m), zeros(size), zeros(2 * m)
    cdef const int64_t* counts = longs(states, 0)
    cdef double* chance = doubles(chances, 0)
    cdef double* gain = doubles(gains, 0)
    cdef double* spare = doubles(scratch, 0)
    cdef Watcher watcher = Watcher()
    with nogil:
        for i in range(size):
            if spend(&watcher.watch, <int64_t> ((m + 1) * opened.work)):
                break
            gain[i] = one_step.count_gain(opened, counts + i * m, chance + i * m, spare)
    watcher.finish()
    return chances.reshape(size, m), gains


def merge_children(cnp.ndarray states, cnp.ndarray chances, Py_ssize_t outcomes):
    """The children and the targets, as in one_step.pxd."""
    cdef Py_ssize_t moves = size_of(states)
    if outcomes < 1 or moves % outcomes or moves >= 2 ** 31:
        raise ValueError("expected whole rows of counts, with fewer than 2**31 in all")
    cdef const int64_t* counts = longs(states, 0)
    cdef const double* chance = doubles(chances, moves)
    children = zeros(moves * outcomes, cnp.NPY_INT64)
    targets, cursors = zeros(moves, cnp.NPY_INT32), zeros(outcomes, cnp.NPY_INT64)
    cdef int64_t* child = longs(children, 0)
    cdef int32_t* target = ints(targets, 0)
    cdef int64_t* cursor = longs(cursors, 0)
    cdef int64_t count, size = moves // outcomes
    with nogil:
        count = one_step.merge_children(counts, chance, size, outcomes, cursor, child, target)
    return children.reshape(-1, outcomes)[:count].copy(), targets.reshape(-1, outcomes)
