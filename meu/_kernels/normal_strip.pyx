from libc.math cimport erfc, exp, fabs, log
from libc.stdint cimport int64_t

cdef double DENSITY_AT_0 = 0.3989422804014327
cdef double ROOT_HALF = 0.7071067811865476
cdef double REACH = 8.6  # standard deviations, beyond which the density is below rounding


cdef double tail(double z) noexcept nogil:
    return 0.5 * erfc(z * ROOT_HALF)


cdef double loss(double z) noexcept nogil:
    cdef double rest = 0, density = DENSITY_AT_0 * exp(-0.5 * z * z)
    cdef int i
    if z < 6:
        return density - z * tail(z)
    if density == 0:
        return 0
    # Laplace's continued fraction for Mills' ratio, with the part that would cancel taken out.
    for i in range(24, 0, -1):
        rest = i / (z + rest)
    return density * rest / (z + rest)


cdef inline double bell(double z) noexcept nogil:
    """exp(-z**2 / 2) within REACH, in a form that vectorises."""
    cdef double u = z * z * (-1.0 / 128)
    cdef double e = 1.0 / 40320 + u * (1.0 / 362880 + u * (1.0 / 3628800))
    e = 1.0 / 24 + u * (1.0 / 120 + u * (1.0 / 720 + u * (1.0 / 5040 + u * e)))
    e = 1 + u * (1 + u * (0.5 + u * (1.0 / 6 + u * e)))
    e *= e
    e *= e
    e *= e
    e *= e
    e *= e
    return e * e


cdef void lay(Strip* strip, Strip rule, double low, double high) noexcept nogil:
    cdef int64_t panel, i, panels = strip.size // rule.size
    cdef double width = (high - low) / max(panels, 1)
    for panel in range(panels):
        for i in range(rule.size):
            strip.nodes[panel * rule.size + i] = low + width * (panel + rule.nodes[i])
            strip.masses[panel * rule.size + i] = width * rule.masses[i]


cdef void spread(
    Strip source, double shrink, double shift, double step, Strip target, double* out
) noexcept nogil:
    cdef int64_t j, first = 0, last = 0
    cdef int i
    cdef double centre, mass, scale = 1 / step
    cdef double* nodes
    cdef double* sums
    for j in range(source.size):
        centre = shrink * source.nodes[j] + shift
        mass = source.masses[j] * DENSITY_AT_0 * scale
        while first < target.size and target.nodes[first] < centre - REACH * step:
            first += 1
        while last < target.size and target.nodes[last] <= centre + REACH * step:
            last += 1
        nodes, sums = target.nodes + first, out + first
        for i in range(<int> (last - first)):
            sums[i] += mass * bell((nodes[i] - centre) * scale)


cdef double worth(Strip later, double step, double x, double* slope) noexcept nogil:
    cdef int64_t middle, low = 0, high = later.size
    cdef double z, term, total = 0, tilt = 0
    while low < high:
        middle = (low + high) // 2
        if later.nodes[middle] < x - 10 * step:
            low = middle + 1
        else:
            high = middle
    while low < later.size and later.nodes[low] < x + 10 * step:
        z = (later.nodes[low] - x) / step
        term = later.masses[low] * exp(-0.5 * z * z)
        total += term
        tilt += term * z
        z = (later.nodes[low] + x) / step
        if z < 10:
            term = later.masses[low] * exp(-0.5 * z * z)
            total += term
            tilt -= term * z
        low += 1
    slope[0] = DENSITY_AT_0 * tilt / step / step - tail(x / step)
    return step * loss(x / step) + DENSITY_AT_0 * total / step


cdef double find_bound(Strip later, double step, double cost) noexcept nogil:
    cdef double slope, value, move, low = 0
    cdef double x = later.nodes[later.size - 1] if later.size else step
    cdef double high = x + 10 * step
    cdef int _attempt
    if worth(later, step, 0, &slope) <= cost:
        return 0
    # Newton's method on the logarithm, kept inside a bracket.
    for _attempt in range(200):
        value = worth(later, step, x, &slope)
        if value > cost:
            low = x
        else:
            high = x
        move = log(cost / value) * value / slope
        if fabs(move) < 1e-8 * min(step, x):
            return x + move
        x = x + move if low < x + move < high else 0.5 * (low + high)
        if high - low <= 1e-15 * high:
            break
    return x


cdef void step_back(
    Strip later, double step, double cost, Strip now, double* scratch
) noexcept nogil:
    cdef int64_t i, j
    cdef double z
    for i in range(now.size):
        z = now.nodes[i] / step
        scratch[i] = step * loss(z) - cost if z < 10 else -cost
    spread(later, 1, 0, step, now, scratch)
    # The mirror image reaches only the nodes near 0.
    cdef Strip mirrored = Strip(later.nodes, later.masses, 1)
    for j in range(later.size):
        if later.nodes[j] > REACH * step:
            break
        mirrored.nodes, mirrored.masses = later.nodes + j, later.masses + j
        spread(mirrored, -1, 0, step, now, scratch)
    for i in range(now.size):
        now.masses[i] *= scratch[i]


cdef double find_crossing(
    const Strip* later, const double* steps, double level, double low, double high, bint falls
) noexcept nogil:
    cdef double first, second, excess, move
    cdef double x = 0.5 * (low + high), close = 1e-7 * (high - low)
    while high - low > close:
        excess = worth(later[0], steps[0], x, &first) - worth(later[1], steps[1], x, &second)
        excess -= level
        if (excess > 0) == falls:
            low = x
        else:
            high = x
        move = excess / (second - first)
        if fabs(move) < close:
            return min(max(x + move, low), high)
        x = x + move if low < x + move < high else 0.5 * (low + high)
    return x
