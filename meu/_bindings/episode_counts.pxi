# Episodes whose state is how often each outcome was drawn, from one option or several.

cdef enum:
    SCANNED = 16  # so many payoffs are quicker to scan than a float is to hash


@cython.final
cdef class Outcomes:
    """What one option can show. `columns` gives the place of each outcome among `names`.

    Each row of `supports` flags outcomes that the prior allows together; None allows all.
    """

    cdef tuple names
    cdef dict columns
    cdef cnp.ndarray supports
    cdef bint is_binary
    cdef double payoffs[SCANNED]  # the first names, if they are floats
    cdef int scanned

    def __cinit__(self, tuple names not None, dict columns not None, cnp.ndarray supports=None):
        if not all([0 <= column < len(names) for column in columns.values()]):
            raise ValueError("an outcome has no column")
        if supports is not None:
            checked_data(supports, cnp.NPY_BOOL, len(supports) * len(names))
        self.names, self.columns, self.supports = names, dict(columns), supports
        self.is_binary = columns == {1: 0, 0: 1}
        if all([type(name) is float and abs(name) < 2**53 for name in names[:SCANNED]]):
            for name in names[:SCANNED]:
                self.payoffs[self.scanned] = name
                self.scanned += 1

    cdef inline Py_ssize_t column(self, outcome, int64_t draw) except -1:
        cdef int i
        cdef double x
        if self.is_binary:
            if outcome is ONE or outcome is True:
                return 0
            if outcome is ZERO or outcome is False:
                return 1
        elif self.scanned:
            x = plain_number(outcome)
            for i in range(self.scanned):
                if self.payoffs[i] == x:
                    return i
        cdef PyObject* found = entry_of(self.columns, outcome)
        if found == NULL:
            raise self.refusal(outcome, draw)
        return <object> found

    def added(self, tuple counts not None, outcome, int64_t draw):
        """The counts after one more outcome."""
        cdef Py_ssize_t column = self.column(outcome, draw)
        return (*counts[:column], counts[column] + 1, *counts[column + 1 :])

    cdef object refusal(self, outcome, int64_t draw):
        from numbers import Real

        is_named = isinstance(outcome, str) and any([isinstance(x, str) for x in self.names])
        wanted = "1 or 0" if self.is_binary else f"one of {shown(self.names)}"
        return (ValueError if is_named or isinstance(outcome, Real) else TypeError)(
            f"the outcome of draw {draw} must be {wanted}, got {shown(outcome)}"
        )

    cdef bint allows(self, const int64_t* counts, Py_ssize_t column) noexcept:
        cdef Py_ssize_t _row, i, width = len(self.names)
        cdef const char* flags = <const char*> cnp.PyArray_DATA(self.supports)
        for _row in range(cnp.PyArray_DIM(self.supports, 0)):
            i = 0
            while flags[column] and i < width and (flags[i] or not counts[i]):
                i += 1
            if i == width:
                return True
            flags += width
        return False


@cython.final
cdef class OpenOutcomes:
    """An option with unseen payoffs. Those that are neither in the sorted array `listed` nor from
    `low` to `high` go to `check(payoff, draw)`, which may raise."""

    cdef cnp.ndarray listed
    cdef const double* payoffs
    cdef Py_ssize_t size
    cdef double low, high
    cdef object check

    def __cinit__(self, cnp.ndarray listed, double low, double high, check):
        self.listed, self.payoffs, self.size = listed, doubles(listed, 0), size_of(listed)
        self.low, self.high, self.check = low, high, check

    def added(self, tuple payoffs not None, outcome, int64_t draw):
        """The payoffs drawn, with one more."""
        return (*payoffs, self.payoff(outcome, draw))

    cdef inline object payoff(self, outcome, int64_t draw):
        cdef double x = plain_number(outcome)
        if isnan(x):
            outcome = x = checked_number(outcome, draw)
        if self.low <= x <= self.high:
            return outcome
        cdef Py_ssize_t middle, low = 0, high = self.size
        while low < high:
            middle = (low + high) // 2
            if self.payoffs[middle] == x:
                return outcome
            if self.payoffs[middle] < x:
                low = middle + 1
            else:
                high = middle
        self.check(x, draw)
        return outcome


cdef object ONE = 1, ZERO = 0


@cython.final
cdef class CountEpisode(Episode):
    """Each arm has its `Outcomes` or its `OpenOutcomes`."""

    cdef tuple readers
    cdef Lookup lookup
    cdef tuple arrays
    cdef int64_t* counts
    cdef int64_t* starts  # of each arm's counts
    cdef list open_arms
    cdef list payoffs     # drawn from each open arm

    def __cinit__(self, policy, tuple readers not None, Lookup lookup not None, *, options=None):
        cdef Py_ssize_t arm, arms = len(self.labels)
        if len(readers) != arms:
            raise ValueError(f"expected the outcomes of {arms} options, got {len(readers)}")
        starts = zeros(arms + 1, cnp.NPY_INT64)
        self.starts, self.open_arms = longs(starts, 0), []
        for arm in range(arms):
            self.starts[arm + 1] = self.starts[arm]
            if isinstance(readers[arm], Outcomes):
                self.starts[arm + 1] += len((<Outcomes> readers[arm]).names)
            else:
                self.open_arms.append(arm)
        if lookup.width and (
            self.open_arms or lookup.width != self.starts[arms] or lookup.arms != arms
        ):
            raise ValueError("the table is for other options")
        self.arrays = starts, zeros(self.starts[arms], cnp.NPY_INT64)
        self.counts, self.readers, self.lookup = longs(self.arrays[1], 0), readers, lookup
        self.payoffs = [[] for _ in readers]

    cdef int take(self, outcome, int arm) except -1:
        reader = self.readers[arm]
        if type(reader) is not Outcomes:
            (<list> self.payoffs[arm]).append((<OpenOutcomes?> reader).payoff(outcome, self.n + 1))
            return 0
        cdef Outcomes outcomes = <Outcomes> reader
        cdef Py_ssize_t column = outcomes.column(outcome, self.n + 1)
        cdef int64_t* counts = self.counts + self.starts[arm]
        if not (counts[column] or outcomes.supports is None or outcomes.allows(counts, column)):
            raise ValueError(
                f"the prior rules out {shown(outcome)} as draw {self.n + 1}: nothing with a "
                f"positive chance gives it along with the counts {shown(self.arm_state(arm))}"
            )
        counts[column] += 1
        return 0

    cdef int clear(self) except -1:
        memset(self.counts, 0, self.starts[len(self.readers)] * sizeof(int64_t))
        for arm in self.open_arms:
            del (<list> self.payoffs[arm])[:]
        return 0

    cdef int look_up(self) except -3:
        if not self.readers:
            return NO_ARM
        if self.open_arms:
            return self.lookup.next_among_open(
                self.counts, self.starts, self.payoffs, self.n, self.last_arm
            )
        return self.lookup.next_arm(self.counts, self.n, self.last_arm)

    cdef tuple arm_state(self, int arm):
        if arm in self.open_arms:
            return tuple(self.payoffs[arm])
        return tuple([self.counts[i] for i in range(self.starts[arm], self.starts[arm + 1])])

    cdef object snapshot(self):
        return self.arrays[1].tolist(), [tuple(drawn) for drawn in self.payoffs]

    cdef int restore(self, snapshot, int64_t n) except -1:
        counts, payoffs = snapshot
        if (
            (len(counts), len(payoffs)) != (len(self.arrays[1]), len(self.readers))
            or not all([type(count) is int and count >= 0 for count in counts])
            or sum(counts) + sum([len(payoffs[arm]) for arm in self.open_arms]) != n
        ):
            raise ValueError("the saved episode does not fit its policy")
        self.arrays[1][:] = counts
        self.payoffs = [list(drawn) for drawn in payoffs]
        return 0
