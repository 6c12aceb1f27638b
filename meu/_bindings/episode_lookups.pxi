# Reads a solved table at an episode's counts. Each look-up keeps its table alive, so a policy may
# replace its own at any time.


cdef class Lookup:
    """This one has no table, and settles nothing."""

    cdef Py_ssize_t width  # the counts that it reads
    cdef Py_ssize_t arms   # it names no arm from this one on

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        """The counts sum to n, and `last` is an arm unless n is 0."""
        return UNSETTLED

    cdef int next_among_open(
        self, const int64_t* counts, const int64_t* starts, list payoffs, int64_t n, int last
    ) except -3:
        """The same where each arm has either its counts, from its start on, or its payoffs."""
        return UNSETTLED


cdef class BinaryLookup(Lookup):
    cdef Boundaries boundaries
    cdef int64_t trusted_rows
    cdef bint complete

    def __cinit__(self, Boundaries boundaries not None, int64_t trusted_rows, bint complete):
        self.boundaries, self.trusted_rows, self.complete = boundaries, trusted_rows, complete
        self.width, self.arms = 2, 1

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        if not self.complete and n >= self.trusted_rows:
            return UNSETTLED
        if n >= self.boundaries.rows:
            return NO_ARM
        if induction.draws_on(self.boundaries.end, self.boundaries.edge, n, counts[0]):
            return 0
        return NO_ARM


cdef class CountLookup(Lookup):
    """`classes` has the class of each outcome. It has scratch space, so it serves one episode."""

    cdef CountRule rule
    cdef tuple arrays
    cdef const int64_t* classes
    cdef int64_t* merged

    def __cinit__(self, CountRule rule not None, cnp.ndarray classes):
        classes = widened(classes)
        self.rule, self.width, self.arms = rule, size_of(classes), 1
        if not 0 <= classes.min() <= classes.max() < rule.outcomes:
            raise ValueError("the rule has no such class of outcome")
        self.arrays = classes.copy(), zeros(rule.outcomes, cnp.NPY_INT64)
        self.classes, self.merged = longs(self.arrays[0], 0), longs(self.arrays[1], 0)

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        cdef Py_ssize_t i
        memset(self.merged, 0, self.rule.outcomes * sizeof(int64_t))
        for i in range(self.width):
            self.merged[self.classes[i]] += counts[i]
        cdef int verdict = count_lattice.verdict_at(&self.rule.rule, self.merged)
        if verdict == count_lattice.UNKNOWN:
            return UNSETTLED
        return NO_ARM if verdict == count_lattice.STOPS else 0


cdef class PairLookup(Lookup):
    """`opening` is the first draw, and `rises` says for each arm whether a success is an up."""

    cdef PairTable table
    cdef int opening
    cdef bint rises[2]

    def __cinit__(self, PairTable table not None, int opening, rises):
        if not NO_ARM <= opening <= 1:
            raise ValueError("no such opening")
        self.table, self.opening, self.width, self.arms = table, opening, 4, 2
        self.rises[0], self.rises[1] = rises

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        if n == 0:
            return self.opening
        if n >= self.table.depth:
            return UNSETTLED
        cdef pair_table.PairState state
        cdef int arm
        for arm in range(2):
            state.draws[arm] = counts[2 * arm] + counts[2 * arm + 1]
            state.ups[arm] = counts[2 * arm + (0 if self.rises[arm] else 1)]
        cdef pair_table.Place place = pair_table.locate(&self.table.table, &state)
        return UNSETTLED if place.unsure else pair_table.next_draw(&self.table.table, place, last)


cdef class WideLookup(Lookup):
    cdef ChoiceTable table
    cdef int opening

    def __cinit__(self, ChoiceTable table not None, int opening):
        if table.words is None or not NO_ARM <= opening < table.table.arms:
            raise ValueError("the table has no decisions, or no such opening")
        self.table, self.opening = table, opening
        self.width, self.arms = 2 * table.table.arms, table.table.arms

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        if n == 0:
            return self.opening
        if n >= self.table.table.depth:
            return UNSETTLED
        cdef bint unsure = False
        cdef int arm = <int> choice_sweep.next_arm(&self.table.table, counts, n, last, &unsure)
        return UNSETTLED if unsure else arm


cdef inline int64_t find_row(
    const int64_t* rows, Py_ssize_t width, int64_t low, int64_t high, const int64_t* wanted
) noexcept nogil:
    """Its place among the rows from `low` to `high`, which are in lexicographic order; or -1."""
    cdef int64_t middle
    cdef const int64_t* row
    cdef Py_ssize_t i
    while low < high:
        middle = low + (high - low) // 2
        row, i = rows + middle * width, 0
        while i < width and row[i] == wanted[i]:
            i += 1
        if i == width:
            return middle
        if row[i] < wanted[i]:
            low = middle + 1
        else:
            high = middle
    return -1


cdef class SortedLookup(Lookup):
    """The rows of `states` from `ends[n]` to `ends[n + 1]` have n draws, in lexicographic order.

    `answers` is states x the arm last drawn; before any draw, its first column counts.
    """

    cdef tuple arrays
    cdef Py_ssize_t levels
    cdef const int64_t* ends
    cdef const int64_t* states
    cdef const int32_t* answers

    def __cinit__(self, cnp.ndarray ends, cnp.ndarray states, cnp.ndarray answers):
        ends, states = widened(ends), widened(states)
        count, self.width = (<object> states).shape
        self.arms, self.levels = (<object> answers).shape[1], size_of(ends) - 1
        self.ends, self.states = longs(ends, 1), longs(states, 0)
        self.answers = ints(answers, count * self.arms)
        if ends.min() < 0 or ends.max() > count or (
            not UNSETTLED <= answers.min(initial=0) <= answers.max(initial=0) < self.arms
        ):
            raise ValueError("the table's levels or its answers are out of range")
        self.arrays = ends, states, answers
        for array in self.arrays:
            cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        if n >= self.levels or last >= self.arms:
            return UNSETTLED
        cdef int64_t row = find_row(self.states, self.width, self.ends[n], self.ends[n + 1], counts)
        return UNSETTLED if row < 0 else self.answers[row * self.arms + max(last, 0)]
