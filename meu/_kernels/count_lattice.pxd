# The lattice of outcome counts, and what a belief and a utility must supply on it.
#
# Row n holds the ways to split n draws among m >= 2 outcomes. With s[i] the sum of the first
# i + 1 counts, a state's rank in its row is the sum over i < m - 1 of C(s[i] + i, i + 1). Adding
# the same outcome to two states keeps their order, and adding the last one keeps the rank.

from libc.stdint cimport INT64_MAX, int64_t


cdef struct Source:
    # For `size` states, with m counts each: the m chances of the next outcome; the loss, which
    # is minus the value of stopping, give or take any martingale; and the ceiling, such that
    # drawing on adds at most the ceiling less the cost of the next draw.
    void (*evaluate)(
        Source*, const double* counts, Py_ssize_t size, double* chance, double* loss,
        double* ceiling,
    ) noexcept nogil
    Py_ssize_t outcomes
    double work  # for one state, in rough nanoseconds


cdef struct Ranking:
    # C(s + i, i + 1) at s * (m - 1) + i, or INT64_MAX where a sum of m such might overflow.
    const int64_t* terms
    Py_ssize_t outcomes


cdef enum:
    STOPS = 0
    DRAWS = 1
    UNKNOWN = 2


cdef struct Run:
    # States of consecutive ranks with one verdict.
    int64_t first
    int64_t packed  # 4 * length + verdict


cdef struct Rule:
    # Row n < rows has the runs from ends[n + 1] up to ends[n], by rising rank.
    Ranking ranking
    const int64_t* ends
    const Run* runs
    int64_t rows


cdef inline int verdict_at_rank(const Rule* rule, int64_t n, int64_t rank) noexcept nogil:
    if not 0 <= n < rule.rows:
        return UNKNOWN
    cdef int64_t middle, low = rule.ends[n + 1], high = rule.ends[n]
    while low < high:
        middle = low + (high - low) // 2
        if rank < rule.runs[middle].first:
            high = middle
        elif rank - rule.runs[middle].first >= rule.runs[middle].packed >> 2:
            low = middle + 1
        else:
            return <int> (rule.runs[middle].packed & 3)
    return UNKNOWN


cdef inline int verdict_at(const Rule* rule, const int64_t* counts) noexcept nogil:
    """STOPS, DRAWS, or UNKNOWN where the table does not settle these m counts."""
    cdef Py_ssize_t i, last = rule.ranking.outcomes - 1
    cdef int64_t term, n = 0, rank = 0
    for i in range(last + 1):
        if not 0 <= counts[i] < rule.rows - n:
            return UNKNOWN
        n += counts[i]
        if i < last:
            term = rule.ranking.terms[n * last + i]
            if term == INT64_MAX:
                return UNKNOWN
            rank += term
    return verdict_at_rank(rule, n, rank)


cdef inline void fill_terms(int64_t* terms, int64_t rows, Py_ssize_t outcomes) noexcept nogil:
    """Pascal's rule, into rows * (m - 1) zeros."""
    cdef Py_ssize_t i, last = outcomes - 1
    cdef int64_t s, above, term, most = INT64_MAX // (outcomes + 1)
    for s in range(1, rows):
        term = 1
        for i in range(last):
            above = terms[(s - 1) * last + i]
            term = INT64_MAX if term > most or above > most - term else term + above
            terms[s * last + i] = term
