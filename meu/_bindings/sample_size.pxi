# EVSI curves, and the best sample size on them.

from libc.math cimport isnan

cimport meu._kernels.curve as lattice_curve
cimport meu._kernels.sample_size as sample_size


cdef class EvsiCurve:
    """EVSI(n) for n up to `limit`, computed where it is asked for. Serves one thread."""

    cdef sample_size.Curve* curve
    cdef readonly int64_t limit
    cdef Watcher watcher

    cdef int start(self, progress) except -1:
        """Point the curve, and whatever fills it, at a new watcher."""
        raise NotImplementedError

    def at(self, cnp.ndarray sizes, progress=None):
        """EVSI at each size. Sizes in falling order are the cheapest."""
        sizes = widened(sizes)
        cdef Py_ssize_t i, count = size_of(sizes)
        cdef const int64_t* n = longs(sizes, count)
        if count and not 0 <= sizes.min() <= sizes.max() <= self.limit:
            raise ValueError(f"sizes must lie between 0 and {self.limit}")
        result = zeros(count)
        cdef double* out = doubles(result, count)
        self.start(progress)
        with nogil:
            for i in range(count):
                self.curve.watch.done = <double> i / count
                if isnan(self.curve.evsi[n[i]]) and not self.curve.watch.stopped:
                    self.curve.fill(self.curve, n[i])
                out[i] = self.curve.evsi[n[i]]
        self.watcher.finish()
        return result

    def search(self, cnp.ndarray totals, bint capped, double slack, progress):
        """The best n, its EVSI and the near-optimal extremes; None if `limit` is too small."""
        cdef sample_size.Search job
        job.totals = doubles(totals, self.limit + 2 - capped)
        job.limit = self.limit
        job.capped = capped
        job.slack = slack
        cdef bint proved
        self.start(progress)
        with nogil:
            proved = sample_size.search(self.curve, &job)
        self.watcher.finish()
        return (job.n, self.curve.evsi[job.n], job.first, job.last) if proved else None

    def search_each(self, cnp.ndarray costs, bint capped, progress):
        """The best n and its EVSI at each constant cost; n is -1 if `limit` is too small."""
        cdef Py_ssize_t i, count = size_of(costs)
        cdef const double* cost = doubles(costs, count)
        sizes, evsi = zeros(count, cnp.NPY_INT64), zeros(count)
        cdef int64_t* size_out = longs(sizes, count)
        cdef double* evsi_out = doubles(evsi, count)
        self.start(progress)
        with nogil:
            for i in range(count):
                self.curve.watch.done = <double> i / count
                size_out[i] = search_at(self.curve, cost[i], self.limit, capped, evsi_out + i)
                if spend(self.curve.watch, self.limit):
                    break
        self.watcher.finish()
        return sizes, evsi


cdef int64_t search_at(
    sample_size.Curve* curve, double cost, int64_t limit, bint capped, double* evsi
) noexcept nogil:
    cdef sample_size.Search job
    job.totals = NULL
    job.cost = cost
    job.limit = limit
    job.capped = capped
    job.slack = 0
    if not sample_size.search(curve, &job):
        return -1
    evsi[0] = curve.evsi[job.n]
    return job.n


cdef class BinaryCurve(EvsiCurve):
    cdef lattice_curve.LatticeCurve state
    cdef BinaryLattice source
    cdef cnp.ndarray scratch

    def __cinit__(self, BinaryLattice source not None, double evpi):
        self.source = source
        self.limit = source.depth
        self.scratch = zeros(2 * (self.limit + 1))
        cdef double* rows = doubles(self.scratch, 0)
        lattice_curve.open_curve(
            &self.state, source.start(0, None), evpi, rows, rows + self.limit + 1, self.limit + 1
        )
        self.curve = &self.state.base

    cdef int start(self, progress) except -1:
        self.curve.watch = self.source.start(0, progress).watch
        self.watcher = self.source.watcher
        return 0


def concave_evsi(ClosedFormLattice source not None, cnp.ndarray sizes, bint gains=False):
    """EVSI at any sizes, whatever the lattice's depth; or what one more draw adds to it."""
    sizes = widened(sizes)
    cdef Lattice* lattice = source.start(0, None)
    cdef Py_ssize_t i, count = size_of(sizes)
    cdef const int64_t* n = longs(sizes, count)
    if lattice.evsi == NULL:
        raise ValueError("this lattice is not concave")
    result = zeros(count)
    cdef double* out = doubles(result, count)
    with nogil:
        for i in range(count):
            out[i] = lattice.increment(lattice, n[i]) if gains else lattice.evsi(lattice, n[i])
            if spend(lattice.watch, 20 + 10.0 * min(n[i], 10000)):
                break
    source.watcher.finish()
    return result


def concave_optimum(ClosedFormLattice source not None, double cost, int64_t limit):
    """The best n up to `limit`, and its EVSI."""
    cdef Lattice* lattice = source.start(0, None)
    if lattice.evsi == NULL or limit < 0:
        raise ValueError("this lattice is not concave, or the limit is negative")
    cdef int64_t n
    cdef double evsi
    with nogil:
        n = lattice_curve.concave_optimum(lattice, cost, limit)
        evsi = lattice.evsi(lattice, n)
    source.watcher.finish()
    return n, evsi


def search_priors(
    BinaryLattice source not None, cnp.ndarray a, cnp.ndarray b, cnp.ndarray costs,
    cnp.ndarray evpi, cnp.ndarray limits, cnp.ndarray capped, progress,
):
    """The best n and its EVSI with the lattice's Beta prior replaced by each (a, b) in turn.

    n is -1 where its limit is too small. Only a concave lattice may have limits past its depth.
    """
    limits, capped = widened(limits), widened(capped)
    cdef Py_ssize_t i, count = size_of(a)
    cdef const double* first = doubles(a, count)
    cdef const double* second = doubles(b, count)
    cdef const double* cost = doubles(costs, count)
    cdef const double* ceiling = doubles(evpi, count)
    cdef const int64_t* limit = longs(limits, count)
    cdef const int64_t* is_capped = longs(capped, count)
    cdef double* shape_a
    cdef double* shape_b
    cdef regret_lattice.RegretLattice* rows = NULL
    if isinstance(source, ClosedFormLattice):
        shape_a = &(<ClosedFormLattice> source).state.a
        shape_b = &(<ClosedFormLattice> source).state.b
    else:
        shape_a = &(<EstimateLattice?> source).state.a
        shape_b = &(<EstimateLattice> source).state.b
        rows = &(<EstimateLattice> source).state.rows
    cdef Lattice* lattice = source.start(0, progress)
    if count and (limits.min() < 0 or lattice.evsi == NULL and limits.max() > source.depth):
        raise ValueError("a limit is out of range")
    sizes, evsi = zeros(count, cnp.NPY_INT64), zeros(count)
    scratch = zeros(2 * (source.depth + 1))
    cdef int64_t* size_out = longs(sizes, count)
    cdef double* evsi_out = doubles(evsi, count)
    cdef double* known = doubles(scratch, 0)
    cdef lattice_curve.LatticeCurve curve
    with nogil:
        for i in range(count):
            shape_a[0] = first[i]
            shape_b[0] = second[i]
            lattice.watch.done = <double> i / count
            if lattice.evsi != NULL:
                size_out[i] = lattice_curve.concave_optimum(lattice, cost[i], limit[i])
                evsi_out[i] = lattice.evsi(lattice, size_out[i])
            else:
                if rows != NULL:
                    rows.level = -1
                lattice_curve.open_curve(
                    &curve, lattice, ceiling[i], known, known + limit[i] + 1, limit[i] + 1
                )
                size_out[i] = search_at(&curve.base, cost[i], limit[i], is_capped[i], evsi_out + i)
            if spend(lattice.watch, 200):
                break
    source.watcher.finish()
    return sizes, evsi
