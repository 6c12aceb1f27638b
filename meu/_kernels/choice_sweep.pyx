"""Backward induction over every count of any number of options."""

from libc.math cimport INFINITY
from libc.string cimport memset

from meu._kernels.choice_arms cimport outlook
from meu._kernels.cpu cimport uses_vectors
from meu._kernels.watch cimport spend


cdef extern from "choice_rows.h" nogil:
    enum: MOST_PACKED

    ctypedef struct RowDraw:
        double up
        double down
        double after_success
        double after_failure
        double rival
        double cost
        int64_t won
        int64_t lost

    ctypedef struct RowJob:
        int arms
        int slots
        int bounds
        int count
        RowDraw* draws
        const double* p
        const double* q
        const double* mean
        const double* next_mean
        double* values
        int64_t plane
        double* advantages
        double switch_cost
        double tie
        double tolerance
        uint64_t* words
        int64_t bit
        int64_t width
        uint64_t spread[16]

    void back_up_row_plain(const RowJob* job)
    void back_up_row_avx2(const RowJob* job)


cdef struct Leaders:
    int64_t arm  # -1 for the sure option
    double first
    double second


cdef inline int64_t triangle(int64_t n) noexcept nogil:
    return n * (n + 1) // 2


cdef inline void start_level(Sweep* job, int64_t level) noexcept nogil:
    memset(job.sums, 0, 2 * job.table.arms * sizeof(int64_t))
    job.sums[2 * job.table.arms - 1] = level


cdef inline int64_t next_row(Sweep* job) noexcept nogil:
    """Move `sums` to the first state of the next row. Returns how many arms that may change."""
    cdef int64_t j = 1
    while j < 2 * job.table.arms - 2 and job.sums[j] == job.sums[j + 1]:
        job.sums[j] = 0
        j += 1
    job.sums[j] += 1
    return min((j + 3) >> 1, job.table.arms)


cdef inline void locate(Sweep* job, int64_t arms) noexcept nogil:
    """Set the first arms' places among the outlooks, and their draws."""
    cdef int64_t arm, n, before = 0, size = triangle(job.table.depth + 1)
    for arm in range(arms):
        n = job.sums[2 * arm + 1] - before
        job.places[2 * arm] = arm * size + triangle(n) + job.sums[2 * arm] - before
        job.places[2 * arm + 1] = n
        before += n


cdef inline Leaders leaders(const Sweep* job) noexcept nogil:
    """The two best means, the first arm's aside."""
    cdef Leaders top = Leaders(-1, job.sure, -INFINITY)
    cdef int64_t arm
    cdef double mean
    for arm in range(1, job.table.arms):
        mean = job.outlooks[job.places[2 * arm]].mean
        top.second = max(top.second, min(top.first, mean))
        top.arm = arm if mean > top.first else top.arm
        top.first = max(top.first, mean)
    return top


cdef inline double ceiling(const Sweep* job, int64_t rival) noexcept nogil:
    """The best mean is at most a rival plus the excess of every arm over it."""
    cdef double total = job.rivals[rival]
    cdef int64_t arm
    for arm in range(job.table.arms):
        total += job.ceilings[job.places[2 * arm] * job.rival_count + rival]
    return total


cdef inline double least_ceiling(const Sweep* job) noexcept nogil:
    cdef int64_t middle, low = 0, high = job.rival_count - 1
    while low < high:  # the ceiling is convex in the rival
        middle = (low + high) // 2
        if ceiling(job, middle + 1) < ceiling(job, middle):
            low = middle + 1
        else:
            high = middle
    return ceiling(job, low)


cdef void bound_last_level(Sweep* job, int64_t plane, Watch* watch) noexcept nogil:
    cdef int64_t slot, rank = 0, changed = job.table.arms
    cdef double rival, bound
    start_level(job, job.table.depth)
    while rank < plane - PADDING:
        locate(job, changed)
        rival = leaders(job).first
        for _ in range(job.places[1] + 1):
            bound = max(least_ceiling(job) - max(rival, job.outlooks[job.places[0]].mean), 0.0)
            for slot in range(job.table.slots):
                job.values[(2 * slot + 1) * plane + rank] = bound
            job.places[0] += 1
            rank += 1
        if spend(watch, 30 * job.table.arms * (job.places[1] + 1)):
            return
        changed = next_row(job)


cdef inline void describe_draws(
    Sweep* job, RowDraw* draws, int64_t changed, double cost
) noexcept nogil:
    """Bring `draws` up to date, where only the first `changed` arms have other counts."""
    cdef const Decisions* table = &job.table
    cdef const Outlook* now
    cdef const Outlook* later
    cdef RowDraw* draw
    cdef int64_t arm
    cdef double sign
    locate(job, changed)
    for arm in range(changed - 1, -1, -1):
        draw = draws + arm
        draw.lost = 0
        if arm + 1 < table.arms:
            draw.lost = draw[1].won + binomial(table, 2 * arm + 1, job.sums[2 * arm + 1])
        draw.won = draw.lost + binomial(table, 2 * arm, job.sums[2 * arm])
        draw.cost = cost + job.arms[arm].surcharge
        sign = 1.0 if job.arms[arm].success >= job.arms[arm].failure else -1.0
        draw.up, draw.down = sign, -sign
        if arm:
            now = job.outlooks + job.places[2 * arm]
            later = now + job.places[2 * arm + 1] + 1
            draw.up, draw.down = sign * now.p, -sign * now.q
            draw.after_success, draw.after_failure = later[1].mean, later.mean
    cdef Leaders top = leaders(job)
    for arm in range(table.arms):
        draws[arm].rival = top.second if arm == top.arm else top.first


cdef void open_rows(Sweep* job, const int64_t* root, RowJob* row) noexcept nogil:
    """Find the outlooks, and put the first arm's in three planes at the start of `job.rows`."""
    cdef const Decisions* table = &job.table
    cdef int64_t arm, n, s, size = triangle(table.depth + 1) + PADDING
    cdef int64_t stride = table.slots * table.width
    cdef Outlook* filled = job.outlooks
    for arm in range(table.arms):
        for n in range(table.depth + 1):
            for s in range(n + 1):
                filled[0] = outlook(job.arms + arm, root[2 * arm] + s, root[2 * arm + 1] + n - s)
                filled += 1
    for s in range(size - PADDING):
        job.rows[s], job.rows[size + s] = job.outlooks[s].p, job.outlooks[s].q
        job.rows[2 * size + s] = job.outlooks[s].mean
    row.arms, row.slots = <int> table.arms, <int> table.slots
    row.bounds = 2 if job.rival_count else 1
    row.draws = <RowDraw*> (job.rows + 3 * size)
    row.advantages = <double*> (row.draws + table.arms)
    row.plane = binomial(table, 2 * table.arms - 1, table.depth) + PADDING
    row.switch_cost, row.tolerance = job.switch_cost, job.tolerance
    row.words, row.width = table.words, table.width
    row.spread[0] = 0
    for s in range(1, 16 if stride <= MOST_PACKED else 1):
        row.spread[s] = row.spread[s >> 1] << stride | (s & 1)


cdef inline int64_t answer_queries(
    Sweep* job, const RowJob* row, int64_t level, int64_t rank, int64_t query
) noexcept nogil:
    """Those in the row that begins at this rank. Returns the next."""
    cdef int64_t i, s, size = row.arms * row.bounds
    while query < job.query_count and job.queries[2 * query] == level:
        s = job.queries[2 * query + 1] - rank
        if not 0 <= s < row.count:
            break
        for i in range(size):
            job.advantages[query * size + i] = row.advantages[4 * ((s >> 2) * size + i) + (s & 3)]
        query += 1
    return query


cdef void sweep(Sweep* job, const int64_t* root, Watch* watch) noexcept nogil:
    cdef Decisions* table = &job.table
    cdef int64_t arms = table.arms, depth = table.depth, size = triangle(depth + 1) + PADDING
    cdef int64_t level, rank, changed, states, query = 0
    cdef bint vectors = uses_vectors()
    cdef RowJob row
    open_rows(job, root, &row)
    memset(job.values, 0, row.plane * row.slots * row.bounds * sizeof(double))
    if row.bounds > 1:
        bound_last_level(job, row.plane, watch)

    for level in range(depth - 1, -1, -1):
        watch.done = 1 - binomial(table, 2 * arms, level) / <double> binomial(
            table, 2 * arms, depth
        )
        start_level(job, level)
        row.bit = binomial(table, 2 * arms, level - 1) * row.slots * row.width
        row.tie = 0 if row.words == NULL else job.ties[level]
        rank, changed, states = 0, arms, binomial(table, 2 * arms - 1, level)
        while rank < states:
            describe_draws(job, row.draws, changed, job.costs[level])
            row.count = <int> job.places[1] + 1
            row.p = job.rows + job.places[0]
            row.q = row.p + size
            row.mean = row.q + size
            row.next_mean = row.mean + row.count
            row.values = job.values + rank
            if spend(watch, arms * row.slots * (10 + row.count)):
                return
            if vectors:
                back_up_row_avx2(&row)
            else:
                back_up_row_plain(&row)
            query = answer_queries(job, &row, level, rank, query)
            rank += row.count
            row.bit += row.count * row.slots * row.width
            changed = next_row(job)
