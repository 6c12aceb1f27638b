# Episodes whose draws are normal payoffs, from one option or two.

from libc.float cimport DBL_EPSILON


cdef struct Payoffs:
    int64_t n
    double total
    double lost  # what rounding took from the total


cdef inline double mean_payoff(const Payoffs* seen) noexcept nogil:
    return (seen.total + seen.lost) / seen.n if seen.n else 0


cdef class NormalLookup:
    """This one has no table, and settles nothing."""

    cdef int next_arm(self, const Payoffs* seen, int last) noexcept:
        return UNSETTLED


cdef class SizeLookup(NormalLookup):
    """A rule that draws `size` times, whatever it sees."""

    cdef int64_t size

    def __cinit__(self, int64_t size):
        self.size = size

    cdef int next_arm(self, const Payoffs* seen, int last) noexcept:
        return 0 if seen.n < self.size else NO_ARM


cdef class StripLookup(NormalLookup):
    """Draw on while the size of the `PayoffModel`'s lead is below `bounds[n]`; never from `end`."""

    cdef cnp.ndarray array
    cdef const double* bounds
    cdef int64_t rows, end
    cdef double prior_draws, prior_lead, outside, scale

    def __cinit__(self, model, cnp.ndarray bounds, int64_t end):
        self.array, self.bounds = bounds, doubles(bounds, 0)
        self.rows, self.end = size_of(bounds), end
        self.prior_draws, self.prior_lead = model.belief.prior_draws, model.prior_lead
        self.outside, self.scale = model.outside, model.scale

    cdef int next_arm(self, const Payoffs* seen, int last) noexcept:
        if seen.n >= self.rows:
            return NO_ARM if seen.n >= self.end else UNSETTLED
        cdef double total = self.prior_draws + seen.n
        cdef double prior = self.prior_draws / total * self.prior_lead
        cdef double lead = prior + seen.n / total * (mean_payoff(seen) - self.outside) / self.scale
        if fabs(lead) <= 8 * DBL_EPSILON * fabs(prior):
            lead = 0
        return 0 if fabs(lead) < self.bounds[seen.n] else NO_ARM


@cython.final
cdef class NormalEpisode(Episode):
    cdef Payoffs seen[2]
    cdef NormalLookup lookup

    def __cinit__(self, policy, NormalLookup lookup not None, *, options=None):
        if not 1 <= len(self.labels) <= 2:
            raise ValueError(f"expected one normal option or two, got {len(self.labels)}")
        self.lookup = lookup

    cdef int take(self, outcome, int arm) except -1:
        cdef double x = plain_number(outcome)
        if isnan(x):
            x = checked_number(outcome, self.n + 1)
        cdef Payoffs* seen = &self.seen[arm]
        cdef double total = seen.total + x
        cdef double added = total - seen.total
        seen.lost += (seen.total - (total - added)) + (x - added)
        seen.total = total
        seen.n += 1
        return 0

    cdef int clear(self) except -1:
        memset(self.seen, 0, sizeof(self.seen))
        return 0

    cdef int look_up(self) except -3:
        cdef int arm = self.lookup.next_arm(self.seen, self.last_arm)
        return arm if arm < len(self.labels) else UNSETTLED

    cdef tuple arm_state(self, int arm):
        return self.seen[arm].n, mean_payoff(&self.seen[arm])

    cdef object snapshot(self):
        return self.seen[0], self.seen[1]

    cdef int restore(self, snapshot, int64_t n) except -1:
        cdef Payoffs first = snapshot[0], second = snapshot[1]
        if not 0 <= first.n <= n or second.n != n - first.n:
            raise ValueError("the saved episode does not fit its policy")
        self.seen[0], self.seen[1] = first, second
        return 0
