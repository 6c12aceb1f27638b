"""Rows for a belief over finitely many rates, in time that does not grow with their number.

A posterior mean is a martingale, so row n follows from row n + 1 once the chance of a success
is known. That follows from the children too, because the order of two draws does not matter:

    p(s, f) q(s + 1, f) = q(s, f) p(s, f + 1).

So the sum over rates is needed only for a first row, and at the edges of a band.
"""

from libc.math cimport exp, fabs, log
from libc.stdint cimport int64_t

cimport meu._kernels.betabinom as betabinom
from meu._kernels.cpu cimport avx2_void, uses_vectors
from meu._kernels.float_bits cimport plain_exp
from meu._kernels.lattice cimport Lattice, Span
from meu._kernels.regret_lattice cimport REGRET_ROWS, RegretLattice, open_regret
from meu._kernels.watch cimport spend

cdef double RULED_OUT = -1e190
cdef double UNDERFLOW = 1e-280


cdef inline double largest(const double* values, int64_t count) noexcept nogil:
    cdef double[4] top = [values[0], values[0], values[0], values[0]]
    cdef int64_t i, j
    for i in range(0, count - 3, 4):
        for j in range(4):
            top[j] = max(top[j], values[i + j])
    for i in range(count - count % 4, count):
        top[0] = max(top[0], values[i])
    return max(top[0], top[1], top[2], top[3])


cdef Span weigh(GridLattice* self, int64_t n, int64_t s) noexcept nogil:
    """Find the span of the states that matter, and their posterior weights."""
    cdef double* weight = self.weight
    cdef const double* log_weight = self.log_weight
    cdef const double* log_rate = self.log_rate
    cdef const double* log_miss = self.log_miss
    cdef double successes = s, failures = n - s, total = 0, top, least
    cdef int64_t i, mode = 0, low = 0, high = self.states - 1
    for i in range(self.states):
        weight[i] = log_weight[i] + (successes * log_rate[i] + failures * log_miss[i])
    top = largest(weight, self.states)
    if not top >= RULED_OUT:
        return Span(0, -1)
    while mode < high and weight[mode] != top:
        mode += 1
    # The rarer outcome's chance must keep its relative accuracy, for the recurrence.
    least = max(min(log_rate[mode], log_miss[mode]) - self.cutoff, -700.0)
    while low < mode and weight[low] - top < least:
        low += 1
    while high > mode and weight[high] - top < least:
        high -= 1
    for i in range(low, high + 1):
        weight[i] = plain_exp(max(weight[i] - top, least)) * (weight[i] - top >= least)
    for i in range(low, high + 1):
        total += weight[i]
    total = 1 / total
    for i in range(low, high + 1):
        weight[i] *= total
    return Span(low, high)


cdef double spread_loss(GridLattice* self, Span span, double mean) noexcept nogil:
    cdef const double* weight = self.weight + span.low
    cdef const double* rate = self.rate + span.low
    cdef double loss = 0, mass = 0, most = 0
    cdef int64_t i, j = 0, count = span.high - span.low + 1
    if self.loss == VARIANCE:
        for i in range(count):
            loss += weight[i] * (rate[i] - mean) * (rate[i] - mean)
    elif self.loss == ENTROPY:
        for i in range(count):
            if weight[i] > 0:
                loss -= weight[i] * log(weight[i])
    elif self.loss == DEVIATION:
        while j < count - 1 and mass + weight[j] < 0.5:
            mass += weight[j]
            j += 1
        for i in range(count):
            loss += weight[i] * fabs(rate[i] - rate[j])
    elif count > 0:
        for i in range(count):
            mass += weight[i]
            while rate[i] - rate[j] > self.window:
                mass -= weight[j]
                j += 1
            most = max(most, mass)
        loss = max(1 - most, 0.0)
    return self.scale * loss


cdef inline void sum_columns(GridLattice* self, Span span) noexcept nogil:
    """Four states at a time, so that the sums are stored a quarter as often."""
    cdef int64_t column, i = span.low, columns = self.columns
    cdef double* sums = self.sums
    cdef const double* entries
    cdef double w0, w1, w2, w3
    for column in range(columns):
        sums[column] = 0
    while i <= span.high:
        entries, w0 = self.table + i * columns, self.weight[i]
        if i + 3 > span.high:
            for column in range(columns):
                sums[column] += w0 * entries[column]
            i += 1
            continue
        w1, w2, w3 = self.weight[i + 1], self.weight[i + 2], self.weight[i + 3]
        for column in range(columns):
            sums[column] += (w0 * entries[column] + w1 * entries[columns + column]) + (
                w2 * entries[2 * columns + column] + w3 * entries[3 * columns + column]
            )
        i += 4


cdef void evaluate(RegretLattice* rows, int64_t n, int64_t s) noexcept nogil:
    cdef GridLattice* self = <GridLattice*> rows
    cdef Span span = weigh(self, n, s)
    cdef int64_t i, column, columns = self.columns
    cdef double success = 0, failure = 0
    cdef const double* sums = self.sums
    for i in range(span.low, span.high + 1):
        success += self.weight[i] * self.rate[i]
        failure += self.weight[i] * self.miss[i]
    sum_columns(self, span)
    for column in range(columns):
        self.means[column * self.width + s] = sums[column]
    rows.success[s] = success
    rows.failure[s] = failure
    if self.loss == MATRIX:
        rows.regret[s] = sums[0]
        for column in range(columns):
            rows.regret[s] = min(rows.regret[s], sums[column])
    else:
        rows.regret[s] = spread_loss(self, span, success)


cdef void step_chances(RegretLattice* rows, Span span) noexcept nogil:
    cdef double* success = rows.success
    cdef double* failure = rows.failure
    cdef double inverse
    cdef int64_t s
    for s in range(span.low, span.high + 1):
        inverse = 1 / max(success[s] + failure[s + 1], UNDERFLOW)
        success[s] = success[s] * inverse
        failure[s] = failure[s + 1] * inverse


cdef void step_matrix(GridLattice* self, Span span) noexcept nogil:
    cdef const double* success = self.rows.success
    cdef const double* failure = self.rows.failure
    cdef double* regret = self.rows.regret
    cdef double* means = self.means
    cdef double mean
    cdef int64_t s, _column
    step_chances(&self.rows, span)
    for s in range(span.low, span.high + 1):
        mean = success[s] * means[s + 1] + failure[s] * means[s]
        means[s] = mean
        regret[s] = mean
    for _column in range(1, self.columns):
        means += self.width
        for s in range(span.low, span.high + 1):
            mean = success[s] * means[s + 1] + failure[s] * means[s]
            means[s] = mean
            regret[s] = min(mean, regret[s])


cdef void step_variance(GridLattice* self, Span span) noexcept nogil:
    """By the law of total variance."""
    cdef double* success = self.rows.success
    cdef double* failure = self.rows.failure
    cdef double* regret = self.rows.regret
    cdef const double* children = self.rows.children
    cdef double scale = self.scale
    cdef int64_t s
    for s in range(span.low, span.high + 1):
        regret[s] = success[s + 1] - success[s]
    step_chances(&self.rows, span)
    for s in range(span.low, span.high + 1):
        regret[s] = (
            success[s] * children[s + 1] + failure[s] * children[s]
            + scale * success[s] * failure[s] * regret[s] * regret[s]
        )


cdef void step_entropy(GridLattice* self, Span span) noexcept nogil:
    """A draw lowers the entropy by its own entropy, less that given the rate."""
    cdef const double* children = self.rows.children
    cdef double* means = self.means
    cdef double p, q
    cdef int64_t s
    step_chances(&self.rows, span)
    for s in range(span.low, span.high + 1):
        p = self.rows.success[s]
        q = self.rows.failure[s]
        means[s] = p * means[s + 1] + q * means[s]
        self.rows.regret[s] = p * children[s + 1] + q * children[s] - self.scale * (
            p * log(max(p, UNDERFLOW)) + q * log(max(q, UNDERFLOW)) + means[s]
        )


cdef inline bint is_best(GridLattice* self, int64_t act, int64_t s) noexcept nogil:
    return self.means[act * self.width + s] <= self.rows.regret[s]


cdef int64_t best_act(GridLattice* self, int64_t s) noexcept nogil:
    cdef int64_t act = 0
    while act < self.columns - 1 and not is_best(self, act, s):
        act += 1
    return act


cdef void track_acts(GridLattice* self, int64_t n, Span span) noexcept nogil:
    """A draw gains nothing where both children take the same act: find where they may not."""
    cdef int64_t first = max(self.first_change - 1, 0)
    cdef int64_t last = min(self.last_change, n)
    if span.low == 0 and span.high == n:
        self.left_act = best_act(self, 0)
        self.right_act = best_act(self, n)
        first = 0
        last = n
    elif self.tracked != n + 1:
        return
    while span.low <= first <= span.high and is_best(self, self.left_act, first):
        first += 1
    while span.low <= last <= span.high and is_best(self, self.right_act, last):
        last -= 1
    self.first_change = first
    self.last_change = last
    self.tracked = n


cdef Span matrix_support(Lattice* lattice, int64_t n, double cost) noexcept nogil:
    cdef GridLattice* self = <GridLattice*> lattice
    # A band's edges need the sum over rates, which costs more than a short row does.
    if self.tracked != n + 1 or n < 4 * self.states:
        return Span(0, n)
    cdef int64_t low = min(max(self.first_change - 1, 0), n)
    return Span(low, min(max(self.last_change, low), n))


cdef void step(RegretLattice* rows, int64_t n, Span span) noexcept nogil:
    cdef GridLattice* self = <GridLattice*> rows
    cdef int64_t s
    if self.loss == MATRIX:
        step_matrix(self, span)
    elif self.loss == VARIANCE:
        step_variance(self, span)
    else:
        step_entropy(self, span)
    if self.fragile:
        for s in range(span.low, span.high + 1):
            if min(rows.success[s], rows.failure[s]) < 1e-100:
                evaluate(rows, n, s)
    if self.loss == MATRIX:
        track_acts(self, n, span)
    spend(rows.base.watch, (span.high - span.low + 1.0) * self.columns)


cdef avx2_void step_avx2(RegretLattice* rows, int64_t n, Span span) noexcept nogil:
    step(rows, n, span)


cdef avx2_void evaluate_avx2(RegretLattice* rows, int64_t n, int64_t s) noexcept nogil:
    evaluate(rows, n, s)


cdef void step_by_vectors(RegretLattice* rows, int64_t n, Span span) noexcept nogil:
    step_avx2(rows, n, span)


cdef void evaluate_by_vectors(RegretLattice* rows, int64_t n, int64_t s) noexcept nogil:
    evaluate_avx2(rows, n, s)


cdef void chances(Lattice* lattice, int64_t n, double* out) noexcept nogil:
    cdef GridLattice* self = <GridLattice*> lattice
    cdef int64_t i
    for i in range(n + 1):
        out[i] = 0
    for i in range(self.states):
        if spend(lattice.watch, n):
            return
        betabinom.add_binomial_row(n, self.rate[i], exp(self.log_weight[i]), out)


cdef int64_t grid_scratch(int64_t states, int64_t columns, int64_t width) noexcept nogil:
    return (REGRET_ROWS + columns) * width + states + columns


cdef void open_grid(GridLattice* lattice, double* scratch, int64_t width) noexcept nogil:
    cdef RegretLattice* rows = &lattice.rows
    open_regret(rows, scratch, width)
    lattice.width = width
    lattice.means = scratch + REGRET_ROWS * width
    lattice.weight = lattice.means + lattice.columns * width
    lattice.sums = lattice.weight + lattice.states
    lattice.fragile = min(lattice.rate[0], lattice.miss[lattice.states - 1]) < 1e-100
    lattice.tracked = -1
    rows.evaluate = evaluate_by_vectors if uses_vectors() else evaluate
    rows.state_work = 20 + lattice.states * (5 + 0.3 * lattice.columns)
    rows.base.chances = chances
    if lattice.loss == MATRIX:
        rows.base.support = matrix_support
    if lattice.loss != DEVIATION and lattice.loss != MISS:
        rows.step = step_by_vectors if uses_vectors() else step
        rows.base.warm_rows = 4 * lattice.states
