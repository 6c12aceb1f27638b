# Episodes of a test with cut-offs on the likelihood ratio.

from libc.math cimport exp, floor, isfinite, log, log1p


cdef struct RatioTerm:
    # With z = (x - loc) / scale: square z^2 + linear z + rising log z + falling log(1 - z).
    double loc
    double scale
    double square
    double linear
    double rising
    double falling


cdef inline double term_at(const RatioTerm* term, double x) noexcept nogil:
    cdef double z = (x - term.loc) / term.scale
    cdef double total = (term.square * z + term.linear) * z
    if term.rising:
        total += term.rising * log(z)
    if term.falling:
        total += term.falling * (log1p(-z) if z < 0.001 else log(1 - z))
    return total


@cython.final
cdef class RatioEpisode(Episode):
    """`ratio` is a LogRatio of ratios/formulas.py. Draws that it leaves out go to `model`."""

    cdef object model
    cdef dict listed
    cdef RatioTerm terms[2]
    cdef int term_count
    cdef double constant, low, high
    cdef bint whole
    cdef tuple arrays
    cdef const double* lower
    cdef const double* upper
    cdef int64_t stages
    cdef double tie, start, odds

    def __cinit__(
        self, policy, model, ratio, cnp.ndarray lower, cnp.ndarray upper, double tie, double start
    ):
        self.model = model
        self.listed, terms, self.constant, self.low, self.high, self.whole = ratio
        for term in terms[:2]:
            self.terms[self.term_count] = term._asdict()
            self.term_count += 1
        self.arrays, self.stages = (lower, upper), size_of(lower)
        self.lower, self.upper = doubles(lower, 1), doubles(upper, self.stages)
        self.tie, self.start, self.odds = tie, start, start

    cdef int take(self, outcome, int arm) except -1:
        cdef double x, step = NAN
        cdef PyObject* found = NULL
        cdef int i
        if self.listed:
            found = entry_of(self.listed, outcome)
        if found != NULL:
            step = <object> found
        else:
            x = plain_number(outcome)
            if isnan(x):
                x = checked_number(outcome, self.n + 1)
            if self.low < x < self.high and not (self.whole and x != floor(x)):
                step = self.constant
                for i in range(self.term_count):
                    step += term_at(&self.terms[i], x)
            if not isfinite(step):
                step = self.model.log_ratio(x, self.n + 1)
        if isnan(self.odds + step):
            raise ValueError(
                f"draw {self.n + 1}, {shown(outcome)}, rules out {self.decision}, "
                "and the other hypothesis is already ruled out"
            )
        self.odds += step
        return 0

    cdef int clear(self) except -1:
        self.odds = self.start
        return 0

    cdef int look_up(self) except -3:
        cdef int64_t n = min(self.n, self.stages - 1)
        return 0 if self.lower[n] + self.tie < self.odds < self.upper[n] - self.tie else NO_ARM

    cdef tuple arm_state(self, int arm):
        cdef double odds = exp(-fabs(self.odds))
        return (1 if self.odds >= 0 else odds) / (1 + odds), self.n

    cdef object ask(self, str question):
        if question == "posterior":
            return self.arm_state(0)[0]
        if question == "decision":
            return self.model.decide(self.odds, self.n)
        return Episode.ask(self, question)

    cdef object snapshot(self):
        return self.odds

    cdef int restore(self, snapshot, int64_t n) except -1:
        self.odds = snapshot
        return 0
