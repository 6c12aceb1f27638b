# Episodes of a StoppingProblem, whose observations are the states that it moves to.


cdef bint leads_to(Moves moves, int64_t source, int64_t target, bint is_sorted) noexcept:
    cdef const stopping.Stage* stage = &moves.stage
    if not 0 <= source < stage.size:
        return False
    cdef int64_t middle, low = stage.starts[source], high = stage.starts[source + 1]
    while is_sorted and high - low > 8:
        middle = low + (high - low) // 2
        if stage.targets[middle] <= target:
            low = middle
        else:
            high = middle
    while low < high and stage.targets[low] != target:
        low += 1
    return low < high


@cython.final
cdef class StoppingEpisode(Episode):
    """`numbers[n]` maps stage n's states to their numbers, and `moves[n]` leads on from them.

    Both lists may grow. A chain has one entry in each, and None for states that are numbers.
    Whatever these do not vouch for goes to `move(n, state, outcome)`, for the next state and
    its number.
    """

    cdef StoppingRule rule
    cdef list numbers
    cdef list moves
    cdef bint is_chain
    cdef object move, start, current
    cdef int64_t root, number  # -1 outside the graph

    def __cinit__(
        self, policy, StoppingRule rule not None, list numbers not None, list moves not None,
        move, bint is_chain, start, int64_t root,
    ):
        self.rule, self.numbers, self.moves, self.is_chain = rule, numbers, moves, is_chain
        self.move, self.start, self.root = move, start, root
        self.clear()

    cdef int take(self, outcome, int arm) except -1:
        cdef Py_ssize_t here = 0 if self.is_chain else self.n
        cdef Py_ssize_t there = 0 if self.is_chain else self.n + 1
        cdef int64_t number = -1
        cdef int overflow = 0
        cdef PyObject* found
        if here < len(self.moves) and there < len(self.numbers):
            numbers = self.numbers[there]
            if numbers is not None:
                found = entry_of(numbers, outcome)
                number = -1 if found == NULL else <object> found
            elif PyLong_CheckExact(outcome):
                number = PyLong_AsLongLongAndOverflow(outcome, &overflow)
        if number < 0 or not leads_to(
            <Moves?> self.moves[here], self.number, number, self.is_chain
        ):
            outcome, number = self.move(self.n, self.current, outcome)
        self.current, self.number = outcome, number
        return 0

    cdef int clear(self) except -1:
        self.current, self.number = self.start, self.root
        return 0

    cdef int look_up(self) except -3:
        cdef stopping.Answer answer = stopping.look_up(&self.rule.rule, self.n, self.number)
        if answer == stopping.UNKNOWN:
            return UNSETTLED
        return NO_ARM if answer == stopping.STOP else 0

    cdef tuple arm_state(self, int arm):
        return self.n, self.current

    cdef object snapshot(self):
        return self.current, self.number

    cdef int restore(self, snapshot, int64_t n) except -1:
        self.current, self.number = snapshot
        return 0
