# Stopping rules and EVSI over the counts of several outcomes.

from math import comb

import numpy as np

from libc.string cimport memset

cimport meu._kernels.count_induction as count_induction
cimport meu._kernels.count_lattice as count_lattice
cimport meu._kernels.count_walk as count_walk
cimport meu._kernels.finite_source as finite_source


cdef class CountSource:
    """What count_lattice.pxd asks of a belief and a utility. Serves one thread."""

    cdef count_lattice.Source* source

    cdef count_lattice.Source* opened(self) except NULL:
        if self.source == NULL:
            raise TypeError("CountSource is abstract")
        return self.source

    @property
    def work(self):
        return self.opened().work

    def losses(self, cnp.ndarray counts):
        """The loss and the ceiling at each row of counts."""
        cdef count_lattice.Source* source = self.opened()
        cdef Py_ssize_t size = size_of(counts) // source.outcomes
        chance, loss, ceiling = zeros(size * source.outcomes), zeros(size), zeros(size)
        source.evaluate(
            source, doubles(counts, 0), size, doubles(chance, 0), doubles(loss, 0),
            doubles(ceiling, 0),
        )
        return loss, ceiling


cdef class FiniteSource(CountSource):
    cdef finite_source.FiniteSource state
    cdef tuple arrays

    def __cinit__(
        self, str form, cnp.ndarray log_prior, cnp.ndarray log_likelihood, cnp.ndarray likelihood,
        cnp.ndarray table, double factor, cnp.ndarray floor, double faint,
        double proved_cost, tuple odds, cnp.ndarray pair_risks=None,
    ):
        cdef Py_ssize_t k = size_of(log_prior)
        if k == 0 or size_of(likelihood) < 2 * k:
            raise ValueError("expected at least one state and two outcomes")
        if proved_cost > 0 and k != 2:
            raise ValueError("only two states have odds")
        self.state.form = {
            "matrix": finite_source.LEAST_REGRET,
            "variance": finite_source.VARIANCE,
            "entropy": finite_source.ENTROPY,
        }[form]
        self.state.states = k
        self.state.acts = size_of(table) // k
        self.state.base.outcomes = size_of(likelihood) // k
        scratch = zeros(finite_source.LANES * (k + self.state.base.outcomes) + self.state.acts)
        self.arrays = log_prior, log_likelihood, likelihood, table, floor, scratch, pair_risks
        self.state.log_prior = doubles(log_prior, k)
        self.state.log_likelihood = doubles(log_likelihood, size_of(likelihood))
        self.state.likelihood = doubles(likelihood, 0)
        self.state.table = doubles(table, 0 if form == "entropy" else k)
        self.state.factor = factor
        self.state.faint = faint
        self.state.proved_cost = proved_cost
        self.state.low_odds, self.state.high_odds = odds
        if pair_risks is not None:
            if k < 2 or form != "matrix":
                raise ValueError("only listed acts in several states have risks for pairs")
            self.state.pair_risks = doubles(pair_risks, 2 * k * k)
            self.state.nodes = size_of(pair_risks) // (k * k)
        self.state.floor = doubles(floor, k)
        self.state.scratch = doubles(scratch, 0)
        finite_source.open_finite(&self.state)
        self.source = &self.state.base


cdef cnp.ndarray new_ranking(count_lattice.Ranking* ranking, int64_t rows, Py_ssize_t outcomes):
    """The ranking points into the array returned."""
    if not (1 <= rows <= MAX_DEPTH + 1 and 2 <= outcomes <= MAX_DEPTH):
        raise ValueError("the depth or the number of outcomes is out of range")
    terms = zeros(rows * (outcomes - 1), cnp.NPY_INT64)
    count_lattice.fill_terms(longs(terms, 0), rows, outcomes)
    ranking[0] = count_lattice.Ranking(longs(terms, 0), outcomes)
    return terms


cdef class Walker:
    """Owns what a zeroed Walk points to."""

    cdef Watcher watcher
    cdef tuple held

    cdef int start(
        self, count_walk.Walk* walk, CountSource source, int64_t depth, size_t max_bytes, progress
    ) except -1:
        walk.source = source.opened()
        terms = new_ranking(&walk.ranking, depth + 1, walk.source.outcomes)
        scratch = zeros(count_walk.walk_scratch(walk.source.outcomes))
        self.held = source, terms, scratch
        self.watcher = Watcher(progress)
        walk.watch = &self.watcher.watch
        walk.depth = depth
        walk.budget = max_bytes
        count_walk.open_walk(walk, doubles(scratch, 0))
        return 0

    cdef int finish(self, count_walk.Walk* walk) except -1:
        count_walk.close_walk(walk)
        self.watcher.finish()
        if walk.failure == count_walk.OUT_OF_MEMORY:
            raise MemoryError("the states do not fit")
        if walk.failure:
            raise OverflowError("the states cannot be numbered in 64 bits")
        return 0


cdef class CountRule:
    """A Rule of count_lattice.pxd, checked once so that look-ups need not be."""

    cdef readonly Py_ssize_t outcomes
    cdef readonly cnp.ndarray ends
    cdef readonly cnp.ndarray runs
    cdef cnp.ndarray terms
    cdef count_lattice.Rule rule

    def __cinit__(self, Py_ssize_t outcomes, cnp.ndarray ends, cnp.ndarray runs):
        ends, runs = widened(ends), widened(runs)
        cdef int64_t n, i, length, rows = size_of(ends) - 1, count = size_of(runs) // 2
        cdef const int64_t* end = longs(ends, 2)
        cdef const count_lattice.Run* run = <const count_lattice.Run*> longs(runs, 0)
        cdef bint sound = end[rows] == 0 and end[0] == count and size_of(runs) % 2 == 0
        for n in range(rows - 1, -1, -1):
            sound = sound and end[n + 1] <= end[n] <= count
            if not sound:
                break
            for i in range(end[n + 1], end[n]):
                length = run[i].packed >> 2
                sound = sound and run[i].first >= 0 and length > 0
                sound = sound and run[i].packed & 3 <= count_lattice.DRAWS
                if sound and i + 1 < end[n]:
                    sound = run[i + 1].first >= 0 and run[i + 1].first - run[i].first >= length
        if not sound:
            raise ValueError("the rule is not made of ordered runs of states")
        self.terms = new_ranking(&self.rule.ranking, rows, outcomes)
        cnp.PyArray_CLEARFLAGS(ends, cnp.NPY_ARRAY_WRITEABLE)
        cnp.PyArray_CLEARFLAGS(runs, cnp.NPY_ARRAY_WRITEABLE)
        self.outcomes, self.ends, self.runs = outcomes, ends, runs
        self.rule.ends, self.rule.runs, self.rule.rows = end, run, rows

    def __reduce__(self):
        return CountRule, (self.outcomes, self.ends, self.runs)

    def stops(self, cnp.ndarray counts):
        """Whether the rule stops at these counts, or None if this table does not say."""
        counts = widened(counts)
        cdef int verdict = count_lattice.verdict_at(&self.rule, longs(counts, self.outcomes))
        return None if verdict == count_lattice.UNKNOWN else verdict == count_lattice.STOPS

    def follow(self, CountSource source not None, truth, bint keep_exits, size_t max_bytes):
        """The chances of stopping by row, the exits, and the chance left, as in count_walk.pxd."""
        if source.opened().outcomes != self.outcomes:
            raise ValueError("the source and the rule differ in their outcomes")
        cdef count_walk.Following job
        memset(&job, 0, sizeof(job))
        cdef Walker walker = Walker()
        walker.start(&job.walk, source, self.rule.rows - 1, max_bytes, None)
        if truth is not None:
            job.walk.truth = doubles(truth, self.outcomes)
        stopped = zeros(self.rule.rows)
        job.stopped = doubles(stopped, 0)
        job.rule = &self.rule
        job.keep_exits = keep_exits
        try:
            with nogil:
                count_walk.follow_rule(&job)
            walker.finish(&job.walk)
            exits = take_buffer(&job.exits, cnp.NPY_FLOAT64, sizeof(double))
        finally:
            free(job.exits.data)
        return stopped, exits.reshape(-1, self.outcomes + 1), job.unfinished


def induce_counts(
    CountSource source not None, int64_t depth, cnp.ndarray costs, bint open_ended,
    int64_t lookahead, double negligible, double tolerance, tuple ties, size_t max_bytes, progress,
    int64_t whole_rows=1,
):
    """Solve as in count_induction.pxd, with `ties` as (noise, drift, cost_tie).

    Returns the rule, the bounds on the value, those on the advantage at each state of the first
    `whole_rows` rows (infinite where it was not opened), and the walk's extent.
    """
    if not 0 <= lookahead <= MAX_DEPTH:
        raise ValueError("lookahead is out of range")
    cdef count_induction.CountInduction job
    memset(&job, 0, sizeof(job))
    cdef Walker walker = Walker()
    walker.start(&job.walk, source, depth, max_bytes, progress)
    outcomes = source.source.outcomes
    firsts = np.array(
        [comb(n + outcomes - 1, outcomes) for n in range(max(whole_rows, 1) + 1)], np.int64
    )
    advantages = np.tile([-np.inf, np.inf], (firsts[len(firsts) - 1], 1))
    job.walk.whole_rows = len(firsts) - 1
    job.firsts = longs(firsts, 0)
    job.advantages = doubles(advantages, 2)
    job.lookahead = lookahead
    job.costs = doubles(costs, depth + open_ended)
    job.open_ended = open_ended
    job.negligible = negligible
    job.tolerance = tolerance
    job.noise, job.drift, job.cost_tie = ties
    spare = zeros(count_induction.count_scratch(source.source.outcomes, lookahead))
    seen_ends, ends = zeros(depth + 2, cnp.NPY_INT64), zeros(depth + 2, cnp.NPY_INT64)
    job.spare = doubles(spare, 0)
    job.seen_ends = longs(seen_ends, 0)
    job.ends = longs(ends, 0)
    cdef int parity
    try:
        with nogil:
            count_induction.induce_counts(&job)
            free(job.seen.data)
            for parity in range(2):
                free(job.states[parity].data)
                free(job.risks[parity].data)
        walker.finish(&job.walk)
        del spare, seen_ends, firsts
        runs = take_buffer(&job.runs, cnp.NPY_INT64, sizeof(int64_t)).reshape(-1, 2)
    finally:
        free(job.runs.data)
    return (
        CountRule(source.source.outcomes, ends[: job.walk.rows + 1].copy(), runs),
        (job.value[0], job.value[1]),
        advantages,
        (job.walk.states, job.walk.last_states, job.lost, job.open_end),
    )


def mean_losses(
    CountSource source not None, int64_t depth, double negligible, size_t max_bytes, progress
):
    """The mean loss after 0 to `depth` draws, and the walk's extent."""
    cdef count_walk.Averaging job
    memset(&job, 0, sizeof(job))
    cdef Walker walker = Walker()
    walker.start(&job.walk, source, depth, max_bytes, progress)
    means, dropped = zeros(depth + 1), zeros(depth + 1)
    job.negligible = negligible
    job.mean_loss = doubles(means, 0)
    job.dropped = doubles(dropped, 0)
    with nogil:
        count_walk.average_losses(&job)
    walker.finish(&job.walk)
    del dropped
    return means, (job.walk.states, job.walk.last_states, job.lost, job.open_end)


cdef class KnownCurve(EvsiCurve):
    """A curve whose every entry is given, so that it is never filled."""

    cdef sample_size.Curve state
    cdef cnp.ndarray evsi

    def __cinit__(self, cnp.ndarray evsi, double evpi, double noise):
        self.state.evsi = doubles(evsi, 1)
        if isnan(evsi.sum()):
            raise ValueError("every entry of the curve must be known")
        self.evsi = evsi
        self.limit = size_of(evsi) - 1
        self.state.evpi = evpi
        self.state.noise = noise
        self.curve = &self.state

    cdef int start(self, progress) except -1:
        self.watcher = Watcher(progress)
        self.state.watch = &self.watcher.watch
        return 0
