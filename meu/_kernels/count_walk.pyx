"""Each row is a sorted list of ranks. The children by one outcome are sorted too, so the next
row is a merge of m lists."""

from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.count_lattice cimport DRAWS, STOPS, verdict_at_rank
from meu._kernels.watch cimport spend


cdef void open_walk(Walk* walk, double* scratch) noexcept nogil:
    cdef Py_ssize_t m = walk.source.outcomes
    walk.counts = scratch
    walk.chance = walk.counts + BATCH * m
    walk.loss = walk.chance + BATCH * m
    walk.ceiling = walk.loss + BATCH
    walk.sums = <int64_t*> (walk.ceiling + BATCH)
    walk.children = walk.sums + BATCH * m
    walk.cursors = walk.children + m


cdef void close_walk(Walk* walk) noexcept nogil:
    free(walk.row.data)
    free(walk.flows.data)
    walk.budget += walk.row.capacity + walk.flows.capacity
    walk.row = Buffer(NULL, 0, 0, 0)
    walk.flows = Buffer(NULL, 0, 0, 0)


cdef void* take(Walk* walk, Buffer* buffer, size_t size) noexcept nogil:
    if buffer.used + size <= buffer.capacity:
        buffer.used += size
        return buffer.data + buffer.used - size
    buffer.limit = buffer.capacity + walk.budget
    cdef void* found = extend(buffer, size)
    walk.budget = buffer.limit - buffer.capacity
    if found == NULL:
        walk.failure = OUT_OF_MEMORY
    return found


cdef inline void unrank(
    const Walk* walk, int64_t n, int64_t rank, const int64_t* hint, int64_t* sums
) noexcept nogil:
    """Neighbours share most of their sums, so the last state's are tried first."""
    cdef Py_ssize_t i, last = walk.ranking.outcomes - 1
    cdef const int64_t* term
    cdef int64_t low, high, middle
    sums[last] = n
    for i in range(last - 1, 0, -1):
        term = walk.ranking.terms + i
        high = sums[i + 1]
        low = min(hint[i], high)
        if term[low * last] > rank:
            high = low - 1
            low = 0
        middle = low + 1
        while low < high:
            if term[middle * last] <= rank:
                low = middle
            else:
                high = middle - 1
            middle = (low + high + 1) // 2
        sums[i] = low
        rank -= term[low * last]
    sums[0] = rank


cdef void load_batch(Walk* walk, int64_t n, const Entry* states, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t slot, j, m = walk.ranking.outcomes
    cdef int64_t* sums
    size = min(size, <Py_ssize_t> BATCH)
    for slot in range(size):
        sums = walk.sums + slot * m
        unrank(walk, n, states[slot].rank, sums - m if slot else sums, sums)
        walk.counts[slot * m] = sums[0]
        for j in range(1, m):
            walk.counts[slot * m + j] = sums[j] - sums[j - 1]
    walk.source.evaluate(walk.source, walk.counts, size, walk.chance, walk.loss, walk.ceiling)
    spend(walk.watch, size * (walk.source.work + 8.0 * m))


cdef void find_children(Walk* walk, int64_t rank, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t i, last = walk.ranking.outcomes - 1
    cdef const int64_t* sums = walk.sums + slot * (last + 1)
    cdef const int64_t* term
    walk.children[last] = rank
    for i in range(last - 1, -1, -1):
        term = walk.ranking.terms + sums[i] * last + i
        rank = -1 if rank < 0 or term[last] == INT64_MAX else rank + (term[last] - term[0])
        walk.children[i] = rank


cdef inline void open_state(Walk* walk, Entry state, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t j, m = walk.ranking.outcomes
    cdef const double* chance = walk.truth
    cdef Entry* flow = <Entry*> take(walk, &walk.flows, m * sizeof(Entry))
    if flow == NULL:
        return
    if chance == NULL:
        chance = walk.chance + slot * m
    find_children(walk, state.rank, slot)
    for j in range(m):
        flow[j].rank = walk.children[j] if chance[j] > 0 else -1
        flow[j].mass = state.mass * chance[j]
        if chance[j] > 0 and walk.children[j] < 0:
            walk.failure = OUT_OF_RANKS


cdef inline int64_t seek(
    const Entry* flows, int64_t* cursor, int64_t end, Py_ssize_t stride
) noexcept nogil:
    """Move to the next child that can occur, and give its rank."""
    while cursor[0] < end:
        if flows[cursor[0]].rank >= 0:
            return flows[cursor[0]].rank
        cursor[0] += stride
    return INT64_MAX


cdef void merge_flows(Walk* walk) noexcept nogil:
    cdef Py_ssize_t j, m = walk.ranking.outcomes
    cdef const Entry* flows = <const Entry*> walk.flows.data
    cdef int64_t* heads = walk.children
    cdef int64_t* cursors = walk.cursors
    cdef int64_t rank, least = INT64_MAX, end = walk.flows.used // sizeof(Entry)
    cdef Entry* child
    cdef double mass
    walk.row.used = 0
    for j in range(m):
        cursors[j] = j
        heads[j] = seek(flows, cursors + j, end, m)
        least = min(least, heads[j])
    while least < INT64_MAX and not spend(walk.watch, 3.0 * m):
        rank = least
        least = INT64_MAX
        mass = 0
        for j in range(m):
            if heads[j] == rank:
                mass += flows[cursors[j]].mass
                cursors[j] += m
                heads[j] = seek(flows, cursors + j, end, m)
            least = min(least, heads[j])
        child = <Entry*> take(walk, &walk.row, sizeof(Entry))
        if child == NULL:
            return
        child[0] = Entry(rank, mass)


cdef void descend(Walk* walk) noexcept nogil:
    cdef Entry* row = <Entry*> take(walk, &walk.row, sizeof(Entry))
    cdef Py_ssize_t i, size
    cdef int64_t n
    if row == NULL:
        return
    row[0] = Entry(0, 1.0)
    for n in range(walk.depth + 1):
        row = <Entry*> walk.row.data
        size = walk.row.used // sizeof(Entry)
        if size == 0 or walk.failure or walk.watch.stopped:
            return
        walk.rows = n + 1
        walk.states += size
        walk.last_states = size
        walk.flows.used = 0
        walk.watch.done = 0.5 * n / (walk.depth + 1)
        for i in range(size):
            if i % BATCH == 0:
                if walk.failure or walk.watch.stopped:
                    return
                load_batch(walk, n, row + i, size - i)
            if n < walk.whole_rows:
                row[i].mass = 1
            if walk.visit(walk, n, row[i], i % BATCH) and n < walk.depth:
                open_state(walk, row[i], i % BATCH)
        if not walk.failure:
            merge_flows(walk)


cdef bint add_loss(Walk* walk, int64_t n, Entry state, Py_ssize_t slot) noexcept nogil:
    cdef Averaging* job = <Averaging*> walk
    cdef double stake = state.mass * walk.ceiling[slot]
    job.mean_loss[n] += state.mass * walk.loss[slot]
    if stake > job.negligible:
        job.open_end = n == walk.depth
        return True
    job.lost += stake
    job.dropped[n] += state.mass * (walk.loss[slot] - walk.ceiling[slot])
    return False


cdef void average_losses(Averaging* job) noexcept nogil:
    cdef int64_t n
    cdef double dropped = 0
    job.walk.visit = add_loss
    descend(&job.walk)
    for n in range(job.walk.depth):
        dropped += job.dropped[n]
        job.mean_loss[n + 1] += dropped


cdef bint obey(Walk* walk, int64_t n, Entry state, Py_ssize_t slot) noexcept nogil:
    cdef Following* job = <Following*> walk
    cdef int verdict = verdict_at_rank(job.rule, n, state.rank)
    cdef Py_ssize_t m = walk.ranking.outcomes
    cdef double* found
    if verdict == DRAWS and n < walk.depth:
        return True
    if verdict != STOPS:
        job.unfinished += state.mass
        return False
    job.stopped[n] += state.mass
    if job.keep_exits and state.mass > 0:
        found = <double*> take(walk, &job.exits, (m + 1) * sizeof(double))
        if found != NULL:
            memcpy(found, walk.counts + slot * m, m * sizeof(double))
            found[m] = state.mass
    return False


cdef void follow_rule(Following* job) noexcept nogil:
    job.walk.visit = obey
    descend(&job.walk)
