"""The inner loops for batches of any size."""

from meu._kernels.cpu cimport avx2_void, uses_vectors


cdef inline void mix(double* adds, const double* p, const double* q, int count) noexcept nogil:
    cdef int s
    for s in range(count):
        adds[s] = q[s] * adds[s] + p[s] * adds[s + 1]


cdef avx2_void mix_avx2(double* adds, const double* p, const double* q, int count) noexcept nogil:
    mix(adds, p, q, count)


cdef void step_back(
    End* end,
    int64_t n,
    const double* success,
    const double* failure,
    const double* gains,
    Span gaining,
    double negligible,
) noexcept nogil:
    cdef int64_t s, low = max(end.span.low - 1, 0), high = min(end.span.high, n)
    cdef double* adds = end.adds
    if end.span.low > end.span.high:
        low, high = gaining.low, gaining.high
    else:
        if uses_vectors():
            mix_avx2(adds + low, success + low, failure + low, <int> (high - low + 1))
        else:
            mix(adds + low, success + low, failure + low, <int> (high - low + 1))
        adds[n + 1] = 0
        if gaining.low <= gaining.high:
            low, high = min(low, gaining.low), max(high, gaining.high)
    for s in range(gaining.low, gaining.high + 1):
        adds[s] += gains[s]
    while low <= high and adds[low] <= negligible:
        adds[low], low = 0, low + 1
    while low <= high and adds[high] <= negligible:
        adds[high], high = 0, high - 1
    end.span = Span(low, high)


cdef inline void keep_better(
    const double* adds, double cost, double size, double tie, double* best, double* sizes, int count
) noexcept nogil:
    cdef int s
    cdef double net, held, held_size
    for s in range(count):
        net, held, held_size = adds[s] - cost, best[s], sizes[s]
        sizes[s] = size if net > held + tie else held_size
        best[s] = max(held, net)


cdef avx2_void keep_better_avx2(
    const double* adds, double cost, double size, double tie, double* best, double* sizes, int count
) noexcept nogil:
    keep_better(adds, cost, size, tie, best, sizes, count)


cdef void compare(
    const End* end, double cost, double size, double tie, double* best, double* sizes
) noexcept nogil:
    cdef int64_t low = end.span.low
    cdef int count = <int> (end.span.high - low + 1)
    if uses_vectors():
        keep_better_avx2(end.adds + low, cost, size, tie, best + low, sizes + low, count)
    else:
        keep_better(end.adds + low, cost, size, tie, best + low, sizes + low, count)
