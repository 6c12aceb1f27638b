"""docs/mathematics.md proves each ceiling. `total` is the sum of the posterior's counts."""

from libc.math cimport M_E, exp, fabs, ilogb, ldexp, log, sqrt

from meu._kernels.count_lattice cimport Source
from meu._kernels.gamma_remainder cimport phi
from meu._kernels.stirling cimport stirling_error

cdef double UNBOUNDED = 1e100  # times the factor; finite, so that a mass of 0 times it is 0


cdef struct Moments:
    double total
    double mean
    double variance  # of the next payoff, in units squared


cdef inline Moments predict(
    const DirichletSource* source, const double* counts, double* chance
) noexcept nogil:
    cdef Py_ssize_t j, m = source.base.outcomes
    cdef double share, deviation, drawn = 0, mean = 0, variance = 0
    for j in range(m):
        drawn += counts[j]
    share = 1 / (source.total + drawn)
    for j in range(m):
        chance[j] = (source.shapes[j] + counts[j]) * share
        mean += chance[j] * source.payoffs[j]
    for j in range(m):
        deviation = (source.payoffs[j] - mean) * source.per_unit
        variance += chance[j] * deviation * deviation
    return Moments(source.total + drawn, mean, variance)


cdef inline double step_variance(const DirichletSource* source, Moments now) noexcept nogil:
    """The most that any later draw can add to the variance of the posterior mean, in units."""
    cdef double half = (source.highest - source.lowest) * source.per_unit / (2 * (now.total + 1))
    cdef double reach = max(source.highest - now.mean, now.mean - source.lowest) * source.per_unit
    cdef double peak, far = reach * reach
    if far <= 3 * now.variance:
        return min(half * half, now.variance / (now.total * now.total))
    peak = 1.5 * now.total * (1 - now.variance / far)
    return min(half * half, far / (3 * peak * peak))


cdef inline double take_ceiling(const DirichletSource* source, Moments now) noexcept nogil:
    """In units."""
    cdef double cost = source.least_cost * source.per_unit, lead = fabs(now.mean) * source.per_unit
    cdef double lowest = source.lowest * source.per_unit, highest = source.highest * source.per_unit
    cdef double spread = highest - lowest
    cdef double proxy, width, variance = now.variance / (now.total + 1)
    if source.lowest >= 0 or source.highest <= 0 or variance == 0:
        return 0
    cdef double ceiling = variance / (2 * (sqrt(variance + lead * lead) + lead))
    if cost > 0:
        width = step_variance(source, now) / (4 * cost)
        if width <= lead or -lowest * highest <= cost * spread * (now.total + 1):
            return min(ceiling, cost)
        ceiling = min(ceiling, cost + (width - lead) * (1 - lead / width) / 4)
    proxy = spread * spread / (4 * (now.total + 1))
    if lead * lead > proxy:
        ceiling = min(ceiling, proxy / (M_E * lead) * exp(-lead * lead / (2 * proxy)))
    return ceiling


cdef inline double information(
    DirichletSource* source, Py_ssize_t place, double shape, double count
) noexcept nogil:
    """A function of x = shape + count that rises by phi(x) / x from x to x + 1."""
    cdef double* kept = NULL
    if 0 <= count < REMEMBERED:
        kept = source.remembered + place * REMEMBERED + <Py_ssize_t> count
        if kept[0] != 0:
            return kept[0]
    cdef double x = shape + count
    cdef double term = phi(x) + log(x) / 2 - stirling_error(x)
    if kept != NULL:
        kept[0] = term
    return term


cdef inline double report_loss(DirichletSource* source, const double* counts) noexcept nogil:
    cdef Py_ssize_t j, m = source.base.outcomes
    cdef double drawn = 0, gained = 0
    for j in range(m):
        drawn += counts[j]
        gained += information(source, j, source.shapes[j], counts[j])
    return source.factor * (information(source, m, source.total, drawn) - gained)


cdef inline double report_ceiling(const DirichletSource* source, double total) noexcept nogil:
    cdef double cost = source.least_cost
    cdef double gain = source.factor * (source.base.outcomes - 1) / (2 * total)
    if gain <= cost:
        return cost
    if gain >= cost * UNBOUNDED:
        return min(source.factor * UNBOUNDED, 1e300)
    return gain + gain * total * log(gain / cost)


cdef void evaluate(
    Source* base, const double* counts, Py_ssize_t size, double* chance, double* loss,
    double* ceiling,
) noexcept nogil:
    cdef DirichletSource* source = <DirichletSource*> base
    cdef Py_ssize_t slot, m = base.outcomes
    cdef double factor = source.factor * source.unit * source.unit
    cdef Moments now
    for slot in range(size):
        now = predict(source, counts + slot * m, chance + slot * m)
        if source.aim == TAKE:
            # Both forms differ from minus the value by a martingale; the smaller rounds less.
            loss[slot] = min(now.mean if source.highest > -source.lowest else -now.mean, 0.0)
            ceiling[slot] = take_ceiling(source, now) * source.unit
        elif source.aim == ESTIMATE:
            loss[slot] = ceiling[slot] = factor * now.variance / (now.total + 1)
            if factor * step_variance(source, now) <= source.least_cost:
                ceiling[slot] = min(loss[slot], source.least_cost)
        else:
            loss[slot] = report_loss(source, counts + slot * m)
            ceiling[slot] = report_ceiling(source, now.total)


cdef void open_dirichlet(DirichletSource* source) noexcept nogil:
    cdef Py_ssize_t j
    source.total = 0
    source.lowest = source.highest = source.payoffs[0]
    for j in range(source.base.outcomes):
        source.total += source.shapes[j]
        source.lowest = min(source.lowest, source.payoffs[j])
        source.highest = max(source.highest, source.payoffs[j])
    source.unit = ldexp(1, ilogb(max(source.highest - source.lowest, 1e-300)))
    source.per_unit = 1 / source.unit
    source.base.evaluate = evaluate
    source.base.work = 12 + 2 * source.base.outcomes
