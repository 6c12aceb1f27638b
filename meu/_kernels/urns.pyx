"""One state's share of the backward induction over several urns."""

from libc.math cimport INFINITY, sqrt


cdef inline double total_of(const Urns* urns, const int64_t* state, int64_t urn) noexcept nogil:
    cdef double total = 0
    cdef int64_t j
    for j in range(urns.starts[urn], urns.starts[urn + 1]):
        total += state[j] + urns.shapes[j]
    return total


cdef void find_means(const Urns* urns, const int64_t* state, double* means) noexcept nogil:
    cdef int64_t i, j
    cdef double weighted
    for i in range(urns.options):
        means[i] = urns.lows[i]
    for i in range(urns.count):
        weighted = 0
        for j in range(urns.starts[i], urns.starts[i + 1]):
            weighted += (state[j] + urns.shapes[j]) * urns.worths[j]
        means[urns.places[i]] = weighted / total_of(urns, state, i)


cdef void find_steps(
    const Urns* urns, const int64_t* state, const double* means, double* chances, double* gains
) noexcept nogil:
    cdef int64_t i, j
    cdef double total, mean, rival, lead, move, gain
    for i in range(urns.count):
        total, mean, rival = total_of(urns, state, i), means[urns.places[i]], -INFINITY
        for j in range(urns.options):
            if j != urns.places[i]:
                rival = max(rival, means[j])
        lead, move, gain = mean - rival, 1 / (total + 1), 0
        if lead > 0:  # only a draw that changes the choice gains
            lead, move = -lead, -move
        for j in range(urns.starts[i], urns.starts[i + 1]):
            chances[j] = (state[j] + urns.shapes[j]) / total
            gain += chances[j] * max(lead + (urns.worths[j] - mean) * move, 0.0)
        gains[i] = gain


cdef double ceiling(
    const Urns* urns, const int64_t* state, const double* means, double least_cost, double* scratch
) noexcept nogil:
    cdef double* variances = scratch
    cdef double* steps = scratch + urns.options
    cdef int64_t i, j, place, leader = 0, rivals = 0
    cdef double total, weighted, gap, lead, width, perfect = 0, excess = 0
    cdef double unit = 1e-300  # of the variances and steps, since a payoff's square may not fit
    for i in range(urns.options):
        variances[i] = steps[i] = 0
        unit = max(unit, urns.highs[i] - urns.lows[i])
        if means[i] > means[leader]:
            leader = i
    cdef double per_unit = 1 / unit
    for i in range(urns.count):
        total, place, weighted = total_of(urns, state, i), urns.places[i], 0
        for j in range(urns.starts[i], urns.starts[i + 1]):
            gap = (urns.worths[j] - means[place]) * per_unit
            weighted += (state[j] + urns.shapes[j]) * gap * gap
        variances[place] = weighted / (total * (total + 1))
        gap = (urns.highs[place] - urns.lows[place]) * per_unit / (2 * (total + 1))
        steps[place] = gap * gap
        if urns.surcharges[i] > 0:  # what counts is a step's variance for its own cost
            steps[place] *= least_cost / (least_cost + urns.surcharges[i])
    for i in range(urns.options):
        rivals += i != leader and urns.highs[i] > urns.lows[leader]
    for i in range(urns.options):
        if i != leader and urns.highs[i] > urns.lows[leader]:
            lead = (means[leader] - means[i]) * per_unit
            perfect += (sqrt(variances[i] + variances[leader] + lead * lead) - lead) / 2
            width = max(steps[i], steps[leader] * rivals) / (4 * least_cost * per_unit)
            width = max(width, lead) + 1e-300
            excess += (width - lead) * (1 - lead / width) / 4
    perfect, excess = perfect * unit, excess * unit
    return min(perfect, least_cost + excess) if 0 < least_cost < INFINITY else perfect


cdef void add_expected(
    const Urns* urns,
    const double* chances,
    const int32_t* targets,
    const double* later,
    double* sums,
) noexcept nogil:
    cdef int64_t i, j
    cdef double total
    for i in range(urns.count):
        total = 0
        for j in range(urns.starts[i], urns.starts[i + 1]):
            if chances[j] > 0:
                total += chances[j] * later[targets[j] * urns.count + i]
        sums[i] += total
