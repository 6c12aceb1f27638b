"""Backward induction on the risk, min(loss, cost + E[risk of the next state]).

A walk down first finds the states that matter. It does not open one whose ceiling is at most the
cost, since stopping is optimal there. It cuts off those of negligible mass and the last row, where
the risk lies between loss - (ceiling - cost) and the loss. The walk back carries both bounds, and
records a decision only where they agree on it.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from meu._kernels.buffer cimport Buffer
from meu._kernels.count_lattice cimport DRAWS, STOPS, UNKNOWN, Run
from meu._kernels.count_walk cimport (
    BATCH,
    Entry,
    Walk,
    close_walk,
    descend,
    find_children,
    load_batch,
    take,
)
from meu._kernels.watch cimport spend


cdef inline double tie_in_row(const CountInduction* job, int64_t n) noexcept nogil:
    return job.noise + job.drift * min(n, 100000) + job.cost_tie * job.costs[n]


cdef inline int64_t runs_in(const Buffer* runs) noexcept nogil:
    return runs.used // sizeof(Run)


cdef inline void record(
    Walk* walk, Buffer* runs, int64_t row_start, int64_t rank, int verdict
) noexcept nogil:
    cdef Run* run
    if runs_in(runs) > row_start:
        run = <Run*> runs.data + runs_in(runs) - 1
        if run.packed & 3 == verdict and run.first + (run.packed >> 2) == rank:
            run.packed += 4
            return
    run = <Run*> take(walk, runs, sizeof(Run))
    if run != NULL:
        run[0] = Run(rank, 4 + verdict)


cdef double one_step_gain(CountInduction* job, Py_ssize_t slot) noexcept nogil:
    cdef Walk* walk = &job.walk
    cdef Py_ssize_t j, m = walk.ranking.outcomes
    cdef double* counts = job.spare
    cdef double loss, ceiling, later = 0
    memcpy(counts, walk.counts + slot * m, m * sizeof(double))
    for j in range(m):
        if walk.chance[slot * m + j] > 0:
            counts[j] += 1
            walk.source.evaluate(walk.source, counts, 1, counts + m, &loss, &ceiling)
            counts[j] -= 1
            later += walk.chance[slot * m + j] * loss
    spend(walk.watch, m * walk.source.work)
    return walk.loss[slot] - later


cdef bint explore(Walk* walk, int64_t n, Entry state, Py_ssize_t slot) noexcept nogil:
    """In `seen`, DRAWS marks a state that is opened and UNKNOWN one that is cut off."""
    cdef CountInduction* job = <CountInduction*> walk
    cdef int kind = DRAWS
    cdef double stake
    if n == walk.depth and not job.open_ended:
        kind = STOPS
    elif n >= walk.whole_rows or n == walk.depth:
        stake = walk.ceiling[slot] - job.costs[n]
        if stake <= 0:
            kind = STOPS
        elif job.lookahead == 1 and one_step_gain(job, slot) - job.costs[n] <= tie_in_row(job, n):
            kind = STOPS
        elif state.mass * stake <= job.negligible:
            kind = UNKNOWN
            job.lost += state.mass * stake
        elif n == walk.depth:
            kind = UNKNOWN
            job.open_end = True
    record(walk, &job.seen, job.seen_ends[n], state.rank, kind)
    job.seen_ends[n + 1] = runs_in(&job.seen)
    return kind == DRAWS


cdef inline void weigh_draw(
    CountInduction* job, int64_t n, int64_t rank, Py_ssize_t slot, Py_ssize_t width, double* draw
) noexcept nogil:
    """The cost, plus the mean of each of the children's risks."""
    cdef Walk* walk = &job.walk
    cdef Py_ssize_t i, j, m = walk.ranking.outcomes
    cdef const Entry* later = <const Entry*> job.states[(n + 1) & 1].data
    cdef const double* risks = <const double*> job.risks[(n + 1) & 1].data
    cdef double chance
    cdef int64_t place
    find_children(walk, rank, slot)
    for i in range(width):
        draw[i] = job.costs[n]
    for j in range(m):
        chance = walk.chance[slot * m + j]
        if chance > 0:
            place = walk.cursors[j]
            while later[place].rank < walk.children[j]:
                place += 1
            walk.cursors[j] = place
            for i in range(width):
                draw[i] += chance * risks[place * width + i]


cdef inline int settle(
    CountInduction* job, int64_t n, int kind, int64_t rank, Py_ssize_t slot, double* risk
) noexcept nogil:
    """Set a state's risks, and give its verdict.

    Risks come in pairs, low then high: the rule's own, and then, for a look-ahead, the least with
    at most 0, 1, ..., lookahead - 1 more draws.
    """
    cdef Walk* walk = &job.walk
    cdef Py_ssize_t i, width = 2 + 2 * job.lookahead
    cdef double* draw = job.spare
    cdef double loss = walk.loss[slot]
    for i in range(width):
        risk[i] = loss
    if kind == STOPS:
        return STOPS

    cdef double tie = tie_in_row(job, n), stake = max(walk.ceiling[slot] - job.costs[n], 0.0)
    if kind == UNKNOWN:
        risk[0] = loss - stake
        for i in range(4, width, 2):
            risk[i] = loss - stake
        return STOPS if stake <= tie else UNKNOWN

    weigh_draw(job, n, rank, slot, width, draw)
    cdef double low = draw[width - 2], high = draw[width - 1]
    cdef int verdict = UNKNOWN
    if loss - high > tie:
        verdict = DRAWS
    elif loss - low <= tie or high - low <= job.tolerance:
        verdict = STOPS
    if job.lookahead == 0 or verdict == DRAWS:
        risk[0] = min(loss, draw[0])
        risk[1] = min(loss, draw[1])
    elif verdict == UNKNOWN:
        risk[0] = min(loss, draw[0])
    for i in range(4, width):
        risk[i] = min(loss, draw[i - 2])
    if n < walk.whole_rows:
        job.advantages[2 * (job.firsts[n] + rank)] = loss - high
        job.advantages[2 * (job.firsts[n] + rank) + 1] = loss - low
    return verdict


cdef void back_up_row(CountInduction* job, int64_t n) noexcept nogil:
    cdef Walk* walk = &job.walk
    cdef const Run* seen = <const Run*> job.seen.data
    cdef Py_ssize_t j, i = 0, size = 0, width = 2 + 2 * job.lookahead
    cdef int64_t r, rank
    cdef int verdict
    for r in range(job.seen_ends[n], job.seen_ends[n + 1]):
        size += seen[r].packed >> 2
    job.states[n & 1].used = 0
    job.risks[n & 1].used = 0
    cdef Entry* row = <Entry*> take(walk, &job.states[n & 1], size * sizeof(Entry))
    cdef double* risks = <double*> take(walk, &job.risks[n & 1], size * width * sizeof(double))
    if walk.failure:
        return
    for r in range(job.seen_ends[n], job.seen_ends[n + 1]):
        for rank in range(seen[r].first, seen[r].first + (seen[r].packed >> 2)):
            row[i].rank = rank
            i += 1
    for j in range(walk.ranking.outcomes):
        walk.cursors[j] = 0

    i = 0
    for r in range(job.seen_ends[n], job.seen_ends[n + 1]):
        for rank in range(seen[r].first, seen[r].first + (seen[r].packed >> 2)):
            if i % BATCH == 0:
                if walk.failure or spend(walk.watch, <double> BATCH * width):
                    return
                load_batch(walk, n, row + i, size - i)
            verdict = settle(job, n, seen[r].packed & 3, rank, i % BATCH, risks + i * width)
            if verdict != UNKNOWN:
                record(walk, &job.runs, job.ends[n + 1], rank, verdict)
            i += 1
    job.ends[n] = runs_in(&job.runs)


cdef void induce_counts(CountInduction* job) noexcept nogil:
    cdef Walk* walk = &job.walk
    cdef int64_t n
    walk.visit = explore
    descend(walk)
    close_walk(walk)
    for n in range(walk.rows - 1, -1, -1):
        if walk.failure or walk.watch.stopped:
            return
        walk.watch.done = 1 - 0.5 * n / walk.rows
        back_up_row(job, n)
    if walk.failure or walk.watch.stopped:
        return
    cdef const double* root = <const double*> job.risks[0].data
    job.value[0] = walk.loss[0] - root[1]
    job.value[1] = walk.loss[0] - root[0]
