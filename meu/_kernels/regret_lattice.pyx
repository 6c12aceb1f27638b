from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy

cimport meu._kernels.betabinom as betabinom
cimport meu._kernels.chebyshev as chebyshev
cimport meu._kernels.estimates as estimates
from meu._kernels.cpu cimport avx2_void, uses_vectors
from meu._kernels.lattice cimport Lattice, Span
from meu._kernels.watch cimport spend


cdef enum:
    LEAST_FITTED = 3 * chebyshev.NODES // 2  # fewer states are quicker one by one


cdef void evaluate_each(RegretLattice* self, int64_t n, int64_t low, int64_t high) noexcept nogil:
    cdef int64_t s
    for s in range(low, high + 1):
        if spend(self.base.watch, self.state_work):
            return
        self.evaluate(self, n, s)


cdef void evaluate_span(RegretLattice* self, int64_t n, int64_t low, int64_t high) noexcept nogil:
    if self.evaluate_many == NULL:
        evaluate_each(self, n, low, high)
    else:
        self.evaluate_many(self, n, Span(low, high))


cdef void keep(RegretLattice* self, int64_t n, Span span) noexcept nogil:
    """Make the kept row be row n and cover the span."""
    # Rounding in stepped rows grows with seed / n, so they start afresh at half the depth.
    cdef bint stale = self.step != NULL and 2 * n < self.seed
    if self.level != n or stale or span.high < self.kept.low or span.low > self.kept.high:
        evaluate_span(self, n, span.low, span.high)
        self.seed = n
    else:
        evaluate_span(self, n, span.low, self.kept.low - 1)
        evaluate_span(self, n, self.kept.high + 1, span.high)
    self.level = n
    self.kept = span


cdef void step_back(RegretLattice* self, int64_t n, Span span) noexcept nogil:
    keep(self, n + 1, Span(span.low, span.high + 1))
    memcpy(self.children + span.low, self.regret + span.low, (span.high - span.low + 2) * 8)
    if self.step == NULL:
        evaluate_span(self, n, span.low, span.high)
    else:
        self.step(self, n, span)
    self.level = n
    self.kept = span


cdef inline void find_gains(RegretLattice* self, Span span) noexcept nogil:
    cdef Lattice* lattice = &self.base
    cdef double* success = self.success + span.low
    cdef double* failure = self.failure + span.low
    cdef const double* regret = self.regret + span.low
    cdef const double* children = self.children + span.low
    cdef double* gain = lattice.gain
    cdef Py_ssize_t i
    for i in range(span.high - span.low + 1):
        gain[i] = regret[i] - (success[i] * children[i + 1] + failure[i] * children[i])
    lattice.success = success
    lattice.failure = failure


cdef avx2_void find_gains_avx2(RegretLattice* self, Span span) noexcept nogil:
    find_gains(self, span)


cdef void row(Lattice* lattice, int64_t n, Span span) noexcept nogil:
    cdef RegretLattice* self = <RegretLattice*> lattice
    step_back(self, n, span)
    if uses_vectors():
        find_gains_avx2(self, span)
    else:
        find_gains(self, span)


cdef const double* regrets(Lattice* lattice, int64_t n, Span span) noexcept nogil:
    cdef RegretLattice* self = <RegretLattice*> lattice
    if self.step != NULL and self.level == n + 1:
        step_back(self, n, span)
    else:
        keep(self, n, span)
    return self.regret


cdef Span whole_row(Lattice* lattice, int64_t n, double cost) noexcept nogil:
    return Span(0, n)


cdef void open_regret(RegretLattice* lattice, double* scratch, int64_t width) noexcept nogil:
    lattice.success = scratch
    lattice.failure = scratch + width
    lattice.regret = scratch + 2 * width
    lattice.children = scratch + 3 * width
    lattice.level = -1
    lattice.seed = 0
    lattice.step = NULL
    lattice.evaluate_many = NULL
    lattice.base.gain = scratch + 4 * width
    lattice.base.support = whole_row
    lattice.base.row = row
    lattice.base.regrets = regrets
    lattice.base.warm_rows = 0
    lattice.base.increment = NULL
    lattice.base.evsi = NULL


cdef inline double loss_at(const EstimateLattice* self, int64_t n, double s) noexcept nogil:
    if self.radius < 0:
        return estimates.absolute_estimate(self.a + s, self.b + (n - s)).loss
    return estimates.window_estimate(self.a + s, self.b + (n - s), self.radius).loss


cdef inline void fill_chances(EstimateLattice* self, int64_t n, Span span) noexcept nogil:
    cdef double* success = self.rows.success + span.low
    cdef double* failure = self.rows.failure + span.low
    cdef double a = self.a, b = self.b, successes = span.low, failures = n - span.low
    cdef double alpha, beta
    cdef int i
    for i in range(<int> (span.high - span.low + 1)):
        alpha, beta = a + (successes + i), b + (failures - i)
        success[i] = alpha / (alpha + beta)
        failure[i] = beta / (alpha + beta)


cdef void evaluate_estimate(RegretLattice* rows, int64_t n, int64_t s) noexcept nogil:
    cdef EstimateLattice* self = <EstimateLattice*> rows
    fill_chances(self, n, Span(s, s))
    rows.regret[s] = self.scale * loss_at(self, n, <double> s)


cdef bint fit_span(EstimateLattice* self, int64_t n, Span span) noexcept nogil:
    """Fill the span from a polynomial, if one matches the loss to rounding."""
    cdef double[chebyshev.NODES] losses, terms
    cdef double half = (span.high - span.low) / 2.0
    cdef int i
    for i in range(chebyshev.NODES):
        losses[i] = loss_at(self, n, span.low + half * (1 + chebyshev.node(i)))
    # Below this, terms are lost in the rounding of the losses themselves.
    cdef int count = chebyshev.fit(losses, self.rows.base.noise / self.scale / 64, terms)
    if count == 0:
        return False
    chebyshev.tabulate(
        terms, count, self.scale, self.rows.regret + span.low, <int> (span.high - span.low + 1)
    )
    fill_chances(self, n, span)
    return True


cdef void fit_pieces(EstimateLattice* self, int64_t n, Span span) noexcept nogil:
    """The loss is analytic in the shapes where both exceed 1, so most of a long row follows from
    a few states. It changes ever faster toward either end, where the pieces must be shorter."""
    cdef RegretLattice* rows = &self.rows
    cdef int64_t states = span.high - span.low + 1
    if states < LEAST_FITTED:
        evaluate_each(rows, n, span.low, span.high)
        return
    cdef double before = self.a + span.low - 1, after = self.b + (n - span.high) - 1
    cdef int64_t part = states // 2
    if min(before, after) >= states / 3.0:
        if spend(rows.base.watch, chebyshev.NODES * rows.state_work + 5.0 * states):
            return
        if fit_span(self, n, span):
            return
    else:
        part = states - states * 3 // 10 if after < before else states * 3 // 10
    fit_pieces(self, n, Span(span.low, span.low + part - 1))
    fit_pieces(self, n, Span(span.low + part, span.high))


cdef void evaluate_estimates(RegretLattice* rows, int64_t n, Span span) noexcept nogil:
    """Where shapes differ by a whole number, a row holds the mirror images of its own states."""
    cdef EstimateLattice* self = <EstimateLattice*> rows
    cdef double lead = self.b - self.a
    cdef int64_t s, ends, middle, last
    if not (fabs(lead) < n and lead == <int64_t> lead and self.a + lead == self.b):
        fit_pieces(self, n, span)
        return
    ends = n + <int64_t> lead  # the sum of the successes of a state and its image
    middle, last = ends // 2, min(span.high, ends - span.low)
    if not span.low <= middle < last:
        fit_pieces(self, n, span)
        return
    fit_pieces(self, n, Span(span.low, middle))
    for s in range(middle + 1, last + 1):
        rows.regret[s] = rows.regret[ends - s]
        rows.success[s], rows.failure[s] = rows.failure[ends - s], rows.success[ends - s]
    fit_pieces(self, n, Span(last + 1, span.high))


cdef void beta_chances(Lattice* lattice, int64_t n, double* out) noexcept nogil:
    cdef EstimateLattice* self = <EstimateLattice*> lattice
    betabinom.pmf_row(n, self.a, self.b, out)


cdef void open_estimate(EstimateLattice* lattice, double* scratch, int64_t width) noexcept nogil:
    open_regret(&lattice.rows, scratch, width)
    lattice.rows.evaluate = evaluate_estimate
    lattice.rows.evaluate_many = evaluate_estimates
    lattice.rows.state_work = 200 if lattice.radius < 0 else 800
    lattice.rows.base.chances = beta_chances
