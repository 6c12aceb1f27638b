"""All orders of the same draws are equally likely, under any prior and any true rate.

So the chance of reaching a state is the chance of its counts, times the share of their orders
that the rule has not stopped. One forward pass over those shares serves every rate.
"""

from libc.stdint cimport int32_t, int64_t

from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.watch cimport Watch, spend

# A state with a smaller share has a smaller chance than this, at every rate.
cdef double NEGLIGIBLE = 1e-40


cdef bint leave(double* share, int64_t n, int64_t low, int64_t high, Buffer* exits) noexcept nogil:
    cdef Exit* entry
    cdef int64_t s
    for s in range(low, high + 1):
        if share[s] > NEGLIGIBLE:
            entry = <Exit*> extend(exits, sizeof(Exit))
            if entry == NULL:
                return False
            entry[0] = Exit(n, s, share[s])
        share[s] = 0
    return True


cdef bint find_exits(
    const int64_t* ends, const int32_t* edges, int64_t rows, double* share, Buffer* exits,
    Watch* watch,
) noexcept nogil:
    cdef int64_t n, i, start, low = 0, high = 0
    cdef int s, total
    share[0] = 1
    for n in range(rows):
        start = low
        for i in range(ends[n + 1], ends[n], 2):
            if not leave(share, n, start, min(edges[i] - 1, high), exits):
                return False
            start = max(start, edges[i + 1] + 1)
        if not leave(share, n, start, high, exits):
            return False
        while low <= high and share[low] <= NEGLIGIBLE:
            share[low] = 0
            low += 1
        while low <= high and share[high] <= NEGLIGIBLE:
            share[high] = 0
            high -= 1
        if low > high or spend(watch, 20 + 2.0 * (high - low)):
            return True
        high += 1
        total = <int> (n + 1)
        for s in range(<int> high, <int> low, -1):
            share[s] = (share[s - 1] * s + share[s] * (total - s)) / total
        share[low] = share[low] * (total - low) / total
    return leave(share, rows, low, high, exits)
