"""Backward induction over every count of any number of options."""

from libc.math cimport INFINITY
from libc.string cimport memset

from meu._kernels.choice_arms cimport outlook, step_gain
from meu._kernels.watch cimport spend


cdef struct Leaders:
    int64_t arm  # -1 for the sure option
    double first
    double second


cdef inline int64_t triangle(int64_t n) noexcept nogil:
    return n * (n + 1) // 2


cdef inline void start_level(Sweep* job, int64_t level) noexcept nogil:
    memset(job.sums, 0, 2 * job.table.arms * sizeof(int64_t))
    job.sums[2 * job.table.arms - 1] = level


cdef inline void advance(Sweep* job) noexcept nogil:
    """Move `sums` to the next rank."""
    cdef int64_t j = 0
    while j < 2 * job.table.arms - 2 and job.sums[j] == job.sums[j + 1]:
        job.sums[j] = 0
        j += 1
    job.sums[j] += 1


cdef inline Leaders locate(Sweep* job) noexcept nogil:
    """Set each arm's place among the outlooks, and its draws, and find the two best means."""
    cdef Leaders top = Leaders(-1, job.sure, -INFINITY)
    cdef int64_t arm, n, before = 0, size = triangle(job.table.depth + 1)
    cdef double mean
    for arm in range(job.table.arms):
        n = job.sums[2 * arm + 1] - before
        job.places[2 * arm] = arm * size + triangle(n) + job.sums[2 * arm] - before
        job.places[2 * arm + 1] = n
        before += n
        mean = job.outlooks[job.places[2 * arm]].mean
        top.second = max(top.second, min(top.first, mean))
        if mean > top.first:
            top.arm, top.first = arm, mean
    return top


cdef inline double ceiling(const Sweep* job, int64_t rival) noexcept nogil:
    """The best mean is at most a rival plus the excess of every arm over it."""
    cdef double total = job.rivals[rival]
    cdef int64_t arm
    for arm in range(job.table.arms):
        total += job.ceilings[job.places[2 * arm] * job.rival_count + rival]
    return total


cdef void bound_last_level(Sweep* job, Watch* watch) noexcept nogil:
    cdef int64_t rank, slot, low, high, middle
    cdef double stop, bound
    start_level(job, job.table.depth)
    for rank in range(binomial(&job.table, 2 * job.table.arms - 1, job.table.depth)):
        stop = locate(job).first
        low, high = 0, job.rival_count - 1
        while low < high:  # the ceiling is convex in the rival
            middle = (low + high) // 2
            if ceiling(job, middle + 1) < ceiling(job, middle):
                low = middle + 1
            else:
                high = middle
        bound = max(ceiling(job, low) - stop, 0.0)
        for slot in range(job.table.slots):
            job.values[2 * (rank * job.table.slots + slot) + 1] = bound
        advance(job)
        if spend(watch, 30 * job.table.arms):
            return


cdef inline void value_draws(Sweep* job, int64_t level, int64_t rank, int64_t lanes) noexcept nogil:
    """Set `draws` to what a draw from each arm adds to stopping, were it not a switch."""
    cdef Leaders top = locate(job)
    cdef int64_t arm, lane, won, lost = rank, slot, slots = job.table.slots
    cdef const Outlook* now
    cdef const Outlook* later
    cdef double net
    for arm in range(job.table.arms - 1, -1, -1):
        won = lost + binomial(&job.table, 2 * arm, job.sums[2 * arm])
        now = job.outlooks + job.places[2 * arm]
        later = now + job.places[2 * arm + 1] + 1
        net = step_gain(
            now, later[1].mean, later.mean, top.second if arm == top.arm else top.first
        ) - (job.costs[level] + job.arms[arm].surcharge)
        slot = arm if slots > 1 else 0
        for lane in range(lanes):
            job.draws[arm * lanes + lane] = net + (
                now.p * job.values[(won * slots + slot) * lanes + lane]
                + now.q * job.values[(lost * slots + slot) * lanes + lane]
            )
        if arm:
            lost = won + binomial(&job.table, 2 * arm - 1, job.sums[2 * arm - 1])


cdef inline double net_draw(
    const Sweep* job, int64_t arm, int64_t last, int64_t lanes, int64_t lane
) noexcept nogil:
    return job.draws[arm * lanes + lane] - (0.0 if arm == last else job.switch_cost)


cdef inline uint64_t entry_for(
    const Sweep* job, int64_t last, int64_t lanes, const double* value, double tie
) noexcept nogil:
    cdef double least = max(value[0] - tie, tie)
    cdef uint64_t entry = 0
    cdef int64_t arm, open_arms = 0
    for arm in range(job.table.arms):
        entry |= <uint64_t> (net_draw(job, arm, last, lanes, 0) > least) << arm
    if lanes > 1 and value[1] - value[0] > job.tolerance:
        for arm in range(job.table.arms):
            open_arms += net_draw(job, arm, last, lanes, 1) > least
        entry |= <uint64_t> (open_arms > (entry != 0)) << job.table.arms
    return entry


cdef void sweep(Sweep* job, const int64_t* root, Watch* watch) noexcept nogil:
    cdef Decisions* table = &job.table
    cdef int64_t arms = table.arms, depth = table.depth, slots = table.slots
    cdef int64_t lanes = 2 if job.rival_count else 1
    cdef int64_t arm, n, s, level, rank, slot, lane, bit, query = 0
    cdef Outlook* filled = job.outlooks
    cdef double* value
    cdef double best
    for arm in range(arms):
        for n in range(depth + 1):
            for s in range(n + 1):
                filled[0] = outlook(job.arms + arm, root[2 * arm] + s, root[2 * arm + 1] + n - s)
                filled += 1
    memset(job.values, 0, binomial(table, 2 * arms - 1, depth) * slots * lanes * sizeof(double))
    if lanes > 1:
        bound_last_level(job, watch)

    for level in range(depth - 1, -1, -1):
        watch.done = 1 - binomial(table, 2 * arms, level) / <double> binomial(
            table, 2 * arms, depth
        )
        start_level(job, level)
        bit = binomial(table, 2 * arms, level - 1) * slots * table.width
        for rank in range(binomial(table, 2 * arms - 1, level)):
            if spend(watch, 10 * arms * slots):
                return
            value_draws(job, level, rank, lanes)
            if (
                query < job.query_count
                and job.queries[2 * query] == level
                and job.queries[2 * query + 1] == rank
            ):
                for n in range(arms * lanes):
                    job.advantages[query * arms * lanes + n] = job.draws[n]
                query += 1
            for slot in range(slots):
                value = job.values + (rank * slots + slot) * lanes
                for lane in range(lanes):
                    best = 0
                    for arm in range(arms):
                        best = max(best, net_draw(job, arm, slot, lanes, lane))
                    value[lane] = best
                if table.words != NULL and value[lanes - 1] > 0:
                    table.words[bit >> 6] |= (
                        entry_for(job, slot, lanes, value, job.ties[level]) << (bit & 63)
                    )
                bit += table.width
            advance(job)
