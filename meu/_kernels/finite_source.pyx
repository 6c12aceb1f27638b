"""The loss is a regret, so it is its own ceiling unless a lower one is proved."""

from libc.math cimport INFINITY, exp, log1p, sqrt

from meu._kernels.count_lattice cimport Source
from meu._kernels.cpu cimport avx2_void, uses_vectors
from meu._kernels.float_bits cimport plain_exp

cdef enum:
    FEW_ACTS = 16  # with more, a vector loop over the acts pays


cdef inline double least_regret(const FiniteSource* source, const double* weight) noexcept nogil:
    cdef double* regret = source.scratch + source.states
    cdef const double* row
    cdef Py_ssize_t i, a, acts = source.acts
    cdef double share, least = INFINITY
    if acts <= 6:  # too few for a vector loop to pay
        for a in range(acts):
            share = 0
            for i in range(source.states):
                share += weight[i] * source.table[i * acts + a]
            least = min(least, share)
        return least
    for a in range(acts):
        regret[a] = 0
    for i in range(source.states):
        share = weight[i]
        if share > source.faint:
            row = source.table + i * acts
            for a in range(acts):
                regret[a] += share * row[a]
    for a in range(acts):
        least = min(least, regret[a])
    return least


cdef inline double dot(const double* first, const double* second, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += first[i] * second[i]
    return total


cdef inline double variance(const FiniteSource* source, const double* weight) noexcept nogil:
    cdef double deviation, total = 0, mean = dot(weight, source.table, source.states)
    cdef Py_ssize_t i
    for i in range(source.states):
        deviation = source.table[i] - mean
        total += weight[i] * deviation * deviation
    return total


cdef inline double weigh(FiniteSource* source, const double* counts) noexcept nogil:
    """Put the posterior in `scratch`, and give its entropy if that is the loss."""
    cdef double* weight = source.scratch
    cdef const double* log_likelihood = source.log_likelihood
    cdef Py_ssize_t i, j, top = 0, k = source.states, m = source.base.outcomes
    cdef double total, peak, below, rest = 0, surprise = 0
    for i in range(k):
        total = 0
        for j in range(m):
            total += counts[j] * log_likelihood[j * k + i]
        weight[i] = total + source.log_prior[i]
        if weight[i] > weight[top]:
            top = i
    peak = weight[top]
    for i in range(k):
        if i != top:
            below = peak - weight[i]
            weight[i] = exp(-below) if below < 700 else 0.0
            rest += weight[i]
            surprise += weight[i] * below
    weight[top] = 1
    total = 1 / (1 + rest)
    for i in range(k):
        weight[i] *= total
    return surprise * total + log1p(rest) if source.form == ENTROPY else 0.0


cdef inline double pair_risk(
    const FiniteSource* source, const double* weight, Py_ssize_t stride
) noexcept nogil:
    """Between the two likeliest states. The risk is concave, so its chords lie below it."""
    cdef Py_ssize_t i, k = source.states, top = weight[stride] > weight[0]
    cdef Py_ssize_t second = 1 - top
    for i in range(2, k):
        if weight[i * stride] > weight[top * stride]:
            top, second = i, top
        elif weight[i * stride] > weight[second * stride]:
            second = i
    cdef double last = source.nodes - 1
    cdef double place = weight[second * stride] / weight[top * stride] * (last * last) ** 2
    if not place > 0:
        return 0
    i = min(<Py_ssize_t> sqrt(sqrt(place)), source.nodes - 2)
    cdef double left = <double> (i * i) * (i * i), right = <double> ((i + 1) * (i + 1))
    cdef const double* risk = source.pair_risks + (top * k + second) * source.nodes + i
    cdef double share = (place - left) / (right * right - left)
    return weight[top * stride] * (risk[0] + (risk[1] - risk[0]) * share)


cdef inline double proved_ceiling(
    const FiniteSource* source, const double* weight, Py_ssize_t stride, double regret, double loss
) noexcept nogil:
    if source.pair_risks != NULL:
        return min(loss, max(regret - pair_risk(source, weight, stride), 0.0))
    if source.proved_cost > 0 and (
        weight[0] <= source.low_odds * weight[stride]
        or weight[0] >= source.high_odds * weight[stride]
    ):
        return min(loss, source.proved_cost)
    return loss


cdef void evaluate(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    cdef FiniteSource* source = <FiniteSource*> base
    cdef const double* weight = source.scratch
    cdef Py_ssize_t slot, j, m = base.outcomes, k = source.states
    cdef double regret
    for slot in range(size):
        regret = weigh(source, counts + slot * m)
        for j in range(m):
            chance[slot * m + j] = dot(weight, source.likelihood + j * k, k)
        if source.form == LEAST_REGRET:
            regret = least_regret(source, weight)
        elif source.form == VARIANCE:
            regret = variance(source, weight)
        loss[slot] = max(source.factor * regret - dot(weight, source.floor, k), 0.0)
        ceiling[slot] = proved_ceiling(source, weight, 1, regret, loss[slot])


cdef inline void mix_lanes(
    const double* lanes, const double* factors, Py_ssize_t stride, Py_ssize_t terms, double* mixed
) noexcept nogil:
    """In each lane, the sum of so many terms, each times its factor."""
    cdef double factor = factors[0]
    cdef Py_ssize_t i
    cdef int lane
    for lane in range(LANES):
        mixed[lane] = lanes[lane] * factor
    for i in range(1, terms):
        factor = factors[i * stride]
        if factor != 0:
            for lane in range(LANES):
                mixed[lane] += lanes[i * LANES + lane] * factor


cdef inline void weigh_lanes(
    const FiniteSource* source, const double* counts, double* weights
) noexcept nogil:
    cdef double[LANES] peak, total
    cdef double* weight
    cdef double below
    cdef Py_ssize_t i, k = source.states
    cdef int lane
    for lane in range(LANES):
        peak[lane], total[lane] = -INFINITY, 0
    for i in range(k):
        weight = weights + i * LANES
        mix_lanes(counts, source.log_likelihood + i, k, source.base.outcomes, weight)
        for lane in range(LANES):
            weight[lane] += source.log_prior[i]
            peak[lane] = max(peak[lane], weight[lane])
    for i in range(k):
        weight = weights + i * LANES
        for lane in range(LANES):
            below = max(weight[lane] - peak[lane], -700.0)
            weight[lane] = plain_exp(below) * (1.0 if below > -700 else 0.0)
            total[lane] += weight[lane]
    for lane in range(LANES):
        total[lane] = 1 / total[lane]
    for i in range(k):
        for lane in range(LANES):
            weights[i * LANES + lane] *= total[lane]


cdef void evaluate_in_lanes(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    """For a few listed acts: several states side by side, so that every loop is a vector loop."""
    cdef FiniteSource* source = <FiniteSource*> base
    cdef Py_ssize_t j, slot, count, first = 0, m = base.outcomes, k = source.states
    cdef double* weights = source.scratch
    cdef double* seen = weights + k * LANES
    cdef double[LANES] mixed, least
    cdef int lane
    while first < size:
        count = min(size - first, <Py_ssize_t> LANES)
        for lane in range(LANES):
            least[lane] = INFINITY
            slot = first + min(lane, count - 1)
            for j in range(m):
                seen[j * LANES + lane] = counts[slot * m + j]
        weigh_lanes(source, seen, weights)
        for j in range(m):
            mix_lanes(weights, source.likelihood + j * k, 1, k, mixed)
            for lane in range(count):
                chance[(first + lane) * m + j] = mixed[lane]
        for j in range(source.acts):
            mix_lanes(weights, source.table + j, source.acts, k, mixed)
            for lane in range(LANES):
                least[lane] = min(least[lane], mixed[lane])
        mix_lanes(weights, source.floor, 1, k, mixed)
        for lane in range(count):
            slot = first + lane
            loss[slot] = max(source.factor * least[lane] - mixed[lane], 0.0)
            ceiling[slot] = proved_ceiling(source, weights + lane, LANES, least[lane], loss[slot])
        first += count


cdef avx2_void evaluate_avx2(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    evaluate_in_lanes(base, counts, size, chance, loss, ceiling)


cdef void evaluate_few_acts(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    """Lanes that are mostly idle cost more than they save."""
    if size <= LANES // 4:
        evaluate(base, counts, size, chance, loss, ceiling)
    elif uses_vectors():
        evaluate_avx2(base, counts, size, chance, loss, ceiling)
    else:
        evaluate_in_lanes(base, counts, size, chance, loss, ceiling)


cdef void open_finite(FiniteSource* source) noexcept nogil:
    source.base.evaluate = evaluate
    if source.form == LEAST_REGRET and source.acts <= FEW_ACTS:
        source.base.evaluate = evaluate_few_acts
    source.base.work = 40 + source.states * (8 + source.base.outcomes + 0.3 * source.acts)
