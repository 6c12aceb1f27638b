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


cdef class PiecesLookup(NormalLookup):
    """Two options. `keys` has ordered rows of both counts and the option last drawn. Row i has the
    pieces from `starts[i]` to `starts[i + 1]`, each an option to draw from below a size of lead."""

    cdef tuple arrays
    cdef int64_t rows
    cdef const int64_t* keys
    cdef const int64_t* starts
    cdef const double* highs
    cdef const int32_t* options
    cdef double prior_means[2]
    cdef double prior_draws[2]

    def __cinit__(
        self, beliefs, cnp.ndarray keys, cnp.ndarray starts, cnp.ndarray highs, cnp.ndarray options
    ):
        keys, starts = widened(keys), widened(starts)
        self.rows = size_of(keys) // 3
        self.keys, self.starts = longs(keys, 0), longs(starts, self.rows + 1)
        self.highs, self.options = doubles(highs, starts.max()), ints(options, starts.max())
        if starts.min() < 0 or options.min(initial=0) < NO_ARM:
            raise ValueError("the table's pieces are out of range")
        self.arrays = keys, starts, highs, options
        for array in self.arrays:
            cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
        for i in range(2):
            self.prior_means[i], self.prior_draws[i] = beliefs[i].mean, beliefs[i].prior_draws

    cdef inline double centre(self, const Payoffs* seen, int arm) noexcept:
        cdef double total = self.prior_draws[arm] + seen[arm].n
        cdef double prior = self.prior_draws[arm] / total * self.prior_means[arm]
        return prior + seen[arm].n / total * mean_payoff(&seen[arm])

    cdef int next_arm(self, const Payoffs* seen, int last) noexcept:
        cdef int64_t[3] key = [seen[0].n, seen[1].n, last]
        cdef int64_t i, row = find_row(self.keys, 3, 0, self.rows, key)
        if row < 0:
            return UNSETTLED
        cdef double lead = fabs(self.centre(seen, 0) - self.centre(seen, 1))
        for i in range(self.starts[row], self.starts[row + 1]):
            if lead < self.highs[i]:
                return self.options[i]
        return NO_ARM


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
