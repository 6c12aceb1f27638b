# Looks one draw ahead among urns. With unseen payoffs no table could hold the states.

cdef double CLOSE_CALL = 1e-9  # of the values at hand; the policy settles anything closer


@cython.final
cdef class Urn:
    """The prior's `shapes` for these `worths`. Where draws are kept as payoffs and not as counts,
    each is worth itself less `offset`, or what `worth_of` gives for it."""

    cdef tuple arrays
    cdef const double* worths
    cdef const double* shapes
    cdef Py_ssize_t size
    cdef bint is_open
    cdef double offset, surcharge
    cdef object worth_of
    # At the state last read:
    cdef const int64_t* counts
    cdef list drawn
    cdef double total, mean, net

    def __cinit__(
        self, cnp.ndarray worths, cnp.ndarray shapes, bint is_open, double offset, worth_of,
        double surcharge,
    ):
        self.arrays, self.size = (worths, shapes), size_of(worths)
        self.worths, self.shapes = doubles(worths, 1), doubles(shapes, self.size)
        self.is_open, self.offset, self.worth_of = is_open, offset, worth_of
        self.surcharge, self.drawn = surcharge, []

    cdef inline double weight(self, Py_ssize_t i) noexcept:
        return self.shapes[i] + (0 if self.is_open else self.counts[i])

    cdef int read(self, const int64_t* counts, list payoffs) except -1:
        cdef Py_ssize_t i
        cdef double x, worth = 0
        if self.worth_of is not None:
            self.drawn = list(map(self.worth_of, payoffs))
        else:
            self.drawn = [<double> payoff - self.offset for payoff in payoffs]
        self.counts, self.total = counts, len(self.drawn)
        for i in range(self.size):
            self.total += self.weight(i)
            worth += self.weight(i) * self.worths[i]
        for x in self.drawn:
            worth += x
        self.mean = worth / self.total
        return 0

    cdef double gain(self, double rival) except? -1:
        """Only a payoff beyond `turn` changes the choice."""
        cdef Py_ssize_t i
        cdef double x, excess = 0, side = -1 if self.mean > rival else 1
        cdef double turn = self.mean + (rival - self.mean) * (self.total + 1)
        for i in range(self.size):
            excess += self.weight(i) * max(side * (self.worths[i] - turn), 0)
        for x in self.drawn:
            excess += max(side * (x - turn), 0)
        return excess / (self.total * (self.total + 1))


@cython.final
cdef class UrnLookup(Lookup):
    """`cost` is a number, or a function of the draws so far. Values within `noise` are tied, and
    those within `tie` may be.

    Its urns have scratch space, so it serves one episode.
    """

    cdef tuple urns
    cdef object cost
    cdef double sure, switch_cost, noise, tie

    def __cinit__(
        self, tuple urns not None, double sure, cost, double switch_cost, double noise, double tie
    ):
        self.urns = tuple([<Urn?> urn for urn in urns])
        self.sure, self.cost, self.switch_cost = sure, cost, switch_cost
        self.noise, self.tie = noise, tie

    cdef int next_among_open(
        self, const int64_t* counts, const int64_t* starts, list payoffs, int64_t n, int last
    ) except -3:
        cdef Urn urn, other
        cdef int arm, best = NO_ARM, arms = len(self.urns)
        cdef double rival, lead, cost = self.cost(n) if callable(self.cost) else self.cost
        cdef double top = -INFINITY, close = self.tie + CLOSE_CALL * cost
        if len(payoffs) != arms:
            raise ValueError("the urns are for other options")
        for arm in range(arms):
            urn = self.urns[arm]
            if not urn.is_open and starts[arm + 1] - starts[arm] != urn.size:
                raise ValueError("the urns are for other options")
            urn.read(counts + starts[arm], payoffs[arm])
        for arm in range(arms):
            urn, rival = self.urns[arm], self.sure
            for other in self.urns:
                if other is not urn:
                    rival = max(rival, other.mean)
            urn.net = urn.gain(rival) - cost - urn.surcharge
            if last != NO_ARM and last != arm:
                urn.net -= self.switch_cost
            close += CLOSE_CALL * (fabs(urn.mean) + fabs(urn.net))
            top = max(top, urn.net)
        if top <= close:
            return NO_ARM if top <= self.noise else UNSETTLED
        for arm in range(arms):
            lead = top - (<Urn> self.urns[arm]).net
            if self.noise < lead <= close:
                return UNSETTLED
            if lead <= self.noise and (best == NO_ARM or arm == last):
                best = arm
        return best
