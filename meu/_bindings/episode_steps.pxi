# An episode of any process. Each draw goes through Python, and each question to the policy.


@cython.final
cdef class StepEpisode(Episode):
    """`step(state, outcome, arm, draw)` gives an arm's next state, from those in `starts` on.

    A policy that chooses its batches takes every state for a look, so the episode keeps the batch
    that it has begun. `finish(states, share)` gives the action and the value of completing it.
    """

    cdef object step, finish
    cdef tuple starts
    cdef list states
    cdef list counts    # of each arm's draws
    cdef int64_t share  # what each of those will be when that batch is complete

    def __cinit__(self, policy, step, tuple starts not None, finish=None, *, options=None):
        if len(starts) != len(self.labels):
            raise ValueError(f"expected the states of {len(self.labels)} options")
        self.step, self.starts, self.finish = step, starts, finish
        self.clear()

    cdef int64_t lacking(self) except -1:
        return max(self.share - min(self.counts), 0) if self.share else 0

    cdef int take(self, outcome, int arm) except -1:
        later = self.step(self.states[arm], outcome, arm, self.n + 1)
        if self.finish is not None and not (self.is_amid or self.lacking()):
            self.share = min(self.counts) + self.ask("next_batch")
        self.states[arm] = later
        self.counts[arm] += 1
        return 0

    cdef int clear(self) except -1:
        self.states, self.counts, self.share = list(self.starts), [0] * len(self.starts), 0
        return 0

    cdef int look_up(self) except -3:
        return self.counts.index(min(self.counts)) if self.lacking() else UNSETTLED

    cdef tuple arm_state(self, int arm):
        return tuple(self.states[arm])

    cdef object ask(self, str question):
        if self.lacking() and self.n != self.horizon:
            if question == "next_batch":
                return self.lacking()
            if question in ("action_values", "best_actions"):
                values = self.finish(self.states, self.share)
                return values if question == "action_values" else tuple(values)
        # A state may hold more than its entries show, so it is passed on whole.
        method = getattr(self.policy, question)
        if self.is_choice:
            return method(self.states, last=self.last)
        return method(self.states[0])

    cdef object snapshot(self):
        return tuple(self.states), tuple(self.counts), self.share

    cdef int restore(self, snapshot, int64_t n) except -1:
        states, counts, share = snapshot
        if not len(states) == len(counts) == len(self.starts) or sum(counts) != n:
            raise ValueError("the saved episode does not fit its policy")
        self.states, self.counts, self.share = list(states), list(counts), share
        return 0
