"""Branch and bound over the integers.

No n past m nets more than EVPI - cost(m + 1), and none strictly between l and m nets more than
EVSI(m) - cost(l + 1). Neither bound asks the net gain to have a single peak.
"""

from libc.math cimport isnan
from libc.stdint cimport int64_t


cdef inline double paid(const Search* job, int64_t n) noexcept nogil:
    return job.cost * n if job.totals == NULL else job.totals[n]


cdef inline double tie(const Curve* curve, const Search* job) noexcept nogil:
    return curve.noise + 1e-14 * curve.evsi[job.n]


cdef double visit(Curve* curve, Search* job, int64_t n) noexcept nogil:
    if isnan(curve.evsi[n]) and not curve.watch.stopped:
        curve.fill(curve, n)
    cdef double net = curve.evsi[n] - paid(job, n)
    if net > job.best:
        job.best = net
        job.n = n
    return net


cdef inline bint ruled_out(
    const Curve* curve, const Search* job, int64_t low, double evsi
) noexcept nogil:
    """Whether sizes above `low` whose EVSI is at most `evsi` can be left unvisited."""
    cdef double bound = evsi - paid(job, low + 1)
    if job.slack == 0 and low >= job.n:
        return bound <= job.best  # a tie would go to the smaller n
    return bound < job.best - job.slack - tie(curve, job)


cdef void refine(Curve* curve, Search* job, int64_t low, int64_t high) noexcept nogil:
    if high - low < 2 or curve.watch.stopped or ruled_out(curve, job, low, curve.evsi[high]):
        return
    cdef int64_t middle = low + (high - low) // 2
    visit(curve, job, middle)
    if visit(curve, job, low) >= visit(curve, job, high):
        refine(curve, job, low, middle)
        refine(curve, job, middle, high)
    else:
        refine(curve, job, middle, high)
        refine(curve, job, low, middle)


cdef bint search(Curve* curve, Search* job) noexcept nogil:
    cdef int64_t n, reach = 0
    job.best = 0
    job.n = 0
    while not (reach == job.limit and job.capped or ruled_out(curve, job, reach, curve.evpi)):
        if reach == job.limit or curve.watch.stopped:
            return False
        reach = min(reach + reach // 2 + 8, job.limit)
        visit(curve, job, reach)
    refine(curve, job, 0, reach)

    cdef double good = job.best - tie(curve, job)
    cdef double net
    job.first = job.n
    job.last = 0
    for n in range(reach, -1, -1):
        net = curve.evsi[n] - paid(job, n)
        if net >= good:
            job.n = n
        if net >= good - job.slack:
            job.first = n
            job.last = max(job.last, n)
    return True
