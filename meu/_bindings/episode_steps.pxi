# An episode of any process. Each draw goes through Python, and each question to the policy.


@cython.final
cdef class StepEpisode(Episode):
    """`step(state, outcome, arm, draw)` gives an arm's next state, from those in `starts` on."""

    cdef object step
    cdef tuple starts
    cdef list states

    def __cinit__(self, policy, step, tuple starts not None, *, options=None):
        if len(starts) != len(self.labels):
            raise ValueError(f"expected the states of {len(self.labels)} options")
        self.step, self.starts, self.states = step, starts, list(starts)

    cdef int take(self, outcome, int arm) except -1:
        self.states[arm] = self.step(self.states[arm], outcome, arm, self.n + 1)
        return 0

    cdef int clear(self) except -1:
        self.states = list(self.starts)
        return 0

    cdef tuple arm_state(self, int arm):
        return tuple(self.states[arm])

    cdef object ask(self, str question):
        # A state may hold more than its entries show, so it is passed on whole.
        method = getattr(self.policy, question)
        if self.is_choice:
            return method(self.states, last=self.last)
        return method(self.states[0])

    cdef object snapshot(self):
        return tuple(self.states)

    cdef int restore(self, snapshot, int64_t n) except -1:
        if len(snapshot) != len(self.starts):
            raise ValueError("the saved episode does not fit its policy")
        self.states = list(snapshot)
        return 0
