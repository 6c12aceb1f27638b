"""The loss is a regret, so it is its own ceiling unless a lower one is proved."""

from libc.math cimport INFINITY, exp, log1p, sqrt

from meu._kernels.count_lattice cimport Source


cdef inline double least_regret(
    const FiniteSource* source, const double* weight, Py_ssize_t k
) noexcept nogil:
    cdef double* regret = source.scratch + k
    cdef const double* row
    cdef Py_ssize_t i, a, acts = source.acts
    cdef double share, least = INFINITY
    if acts <= 6:  # too few for a vector loop to pay
        for a in range(acts):
            share = 0
            for i in range(k):
                share += weight[i] * source.table[i * acts + a]
            least = min(least, share)
        return least
    for a in range(acts):
        regret[a] = 0
    for i in range(k):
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


cdef inline double weigh(
    const FiniteSource* source, const double* counts, double* weight, Py_ssize_t k, Py_ssize_t m
) noexcept nogil:
    """Put the posterior in `weight`, and give its entropy if that is the loss."""
    cdef const double* log_likelihood = source.log_likelihood
    cdef Py_ssize_t i, j, top = 0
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
    const FiniteSource* source, const double* weight, Py_ssize_t k
) noexcept nogil:
    """Between the two likeliest states. The risk is concave, so its chords lie below it."""
    cdef Py_ssize_t i, top = weight[1] > weight[0]
    cdef Py_ssize_t second = 1 - top
    for i in range(2, k):
        if weight[i] > weight[top]:
            top, second = i, top
        elif weight[i] > weight[second]:
            second = i
    cdef double last = source.nodes - 1
    cdef double place = weight[second] / weight[top] * (last * last) * (last * last)
    if not place > 0:
        return 0
    i = min(<Py_ssize_t> sqrt(sqrt(place)), source.nodes - 2)
    cdef double left = <double> (i * i) * (i * i), right = <double> ((i + 1) * (i + 1))
    cdef const double* risk = source.pair_risks + (top * k + second) * source.nodes + i
    return weight[top] * (risk[0] + (risk[1] - risk[0]) * (place - left) / (right * right - left))


cdef inline void evaluate_sized(
    const FiniteSource* source, const double* counts, Py_ssize_t size, double* chance,
    double* loss, double* ceiling, double* weight, Py_ssize_t k, Py_ssize_t m,
) noexcept nogil:
    cdef Py_ssize_t slot, j
    cdef double regret
    for slot in range(size):
        regret = weigh(source, counts + slot * m, weight, k, m)
        for j in range(m):
            chance[slot * m + j] = dot(weight, source.likelihood + j * k, k)
        if source.form == LEAST_REGRET:
            regret = least_regret(source, weight, k)
        elif source.form == VARIANCE:
            regret = variance(source, weight)
        loss[slot] = max(source.factor * regret - dot(weight, source.floor, k), 0.0)
        ceiling[slot] = loss[slot]
        if source.pair_risks != NULL:
            ceiling[slot] = min(loss[slot], max(regret - pair_risk(source, weight, k), 0.0))
        if source.proved_cost > 0 and (
            weight[0] <= source.low_odds * weight[1] or weight[0] >= source.high_odds * weight[1]
        ):
            ceiling[slot] = min(loss[slot], source.proved_cost)


cdef void evaluate(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    """Constant sizes unroll the loops of the commonest problems."""
    cdef FiniteSource* source = <FiniteSource*> base
    cdef Py_ssize_t m = base.outcomes, k = source.states
    cdef double[3] few
    if k == 2:
        evaluate_sized(source, counts, size, chance, loss, ceiling, few, 2, m)
    elif k == 3 and m == 2:
        evaluate_sized(source, counts, size, chance, loss, ceiling, few, 3, 2)
    elif k == 3 and m == 3:
        evaluate_sized(source, counts, size, chance, loss, ceiling, few, 3, 3)
    else:
        evaluate_sized(source, counts, size, chance, loss, ceiling, source.scratch, k, m)


cdef void open_finite(FiniteSource* source) noexcept nogil:
    source.base.evaluate = evaluate
    source.base.work = 40 + source.states * (8 + source.base.outcomes + 0.3 * source.acts)
