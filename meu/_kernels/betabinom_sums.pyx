"""The range is cut into runs on which P falls. A run is summed by recurrence until its terms are
negligible. The middle of a long run varies slowly, and goes by the Euler-Maclaurin formula.
"""

from libc.math cimport NAN, exp, fabs, floor, log, sqrt

from meu._kernels.saddle_point cimport (
    is_u_shaped,
    log_probability,
    probability,
    step_ratio,
    surplus_of,
    turning_point,
)

cdef enum:
    BLOCK = 512  # steps of recurrence between fresh starts; also the exact ends of a long run
    LONG_RUN = 8192

cdef double LARGEST_COUNT = 2.0 ** 53

# The positive half of the 16-point Gauss-Legendre rule.
cdef double[8] NODES = [
    0.09501250983763744, 0.2816035507792589, 0.45801677765722737, 0.6178762444026438,
    0.755404408355003, 0.8656312023878318, 0.9445750230732326, 0.9894009349916499,
]
cdef double[8] NODE_WEIGHTS = [
    0.1894506104550685, 0.18260341504492358, 0.16915651939500254, 0.14959598881657674,
    0.12462897125553388, 0.09515851168249279, 0.062253523938647894, 0.027152459411754096,
]

cdef struct Run:
    double n
    double a
    double b
    const Weight* weight
    double negligible  # the run ends at the first probability that is no larger


cdef double term(const Run* run, double k, double offset) noexcept nogil:
    """The summand at k + offset. The two stay apart because their sum would round."""
    cdef double a = run.a, b = run.b, m = run.n - k
    cdef double surplus = surplus_of(k, m, a, b) + offset * ((a + b) / (a + b + run.n))
    cdef double p = exp(log_probability(k + offset, m - offset, a, b, surplus))
    if run.weight == NULL:
        return p
    return p * run.weight.at(k + offset, m - offset, a, b, surplus)


cdef double sum_by_recurrence(const Run* run, double k, double last, double p) noexcept nogil:
    """The terms from k to last, given p = P(k)."""
    cdef double[BLOCK] block
    cdef double a = run.a, b = run.b, total = 0, mass, m
    cdef int count, size
    while p > run.negligible:
        m = run.n - k
        size = <int> min(last - k + 1, <double> BLOCK)
        block[0] = mass = p
        count = 1
        while count < size and p > run.negligible:
            p *= step_ratio(k + (count - 1), m - (count - 1), a, b)
            block[count] = p
            mass += p
            count += 1
        total += mass if run.weight == NULL else run.weight.dot(k, m, a, b, block, count)
        if count > last - k or p <= run.negligible:
            break
        k += count
        p = probability(k, run.n - k, a, b)
    return total


cdef double end_correction(const Run* run, double k, double inward) noexcept nogil:
    """What one end adds to the integral, with central differences for the derivatives."""
    cdef double near = term(run, k, inward) - term(run, k, -inward)
    cdef double far = term(run, k, 2 * inward) - term(run, k, -2 * inward)
    return term(run, k, 0) / 2 - near / 24 + (far - 2 * near) * (11.0 / 1440)


cdef double panel_width(const Run* run, double k) noexcept nogil:
    """A step that is short beside the way to 0 or n, and over which log P changes little."""
    cdef double a = run.a, b = run.b, m = run.n - k
    cdef double slope = fabs(log(step_ratio(k, m, a, b)))
    cdef double curvature = fabs(a - 1) / (a + k) / k + fabs(b - 1) / (b + m) / m
    return max(1.0, floor(1 / max(1 / k, 2 / m, slope / 8, sqrt(curvature) / 3)))


cdef double sum_by_quadrature(const Run* run, double k, double last) noexcept nogil:
    cdef double total = end_correction(run, k, 1), half, panel
    cdef int i
    while k < last:
        if not probability(k, run.n - k, run.a, run.b) > run.negligible:
            return total
        half = min(panel_width(run, k), last - k) / 2
        panel = 0
        for i in range(8):
            panel += NODE_WEIGHTS[i] * (
                term(run, k, half * (1 - NODES[i])) + term(run, k, half * (1 + NODES[i]))
            )
        total += half * panel
        k += 2 * half
    return total + end_correction(run, last, -1)


cdef double falling_sum(
    double first, double last, double n, double a, double b, const Weight* weight
) noexcept nogil:
    cdef double p, total, tail
    cdef Run run
    if first > last:
        return 0
    p = probability(first, n - first, a, b)
    run = Run(n, a, b, weight, p * 1e-20 / (last - first + 1))
    if last - first < LONG_RUN:
        return sum_by_recurrence(&run, first, last, p)
    total = sum_by_recurrence(&run, first, first + (BLOCK - 1), p)
    first += BLOCK
    if probability(first, n - first, a, b) <= run.negligible:
        return total
    tail = last - (BLOCK - 1)
    total += sum_by_quadrature(&run, first, tail - 1)
    return total + sum_by_recurrence(&run, tail, last, probability(tail, n - tail, a, b))


cdef double weighted_sum(
    double first, double last, double n, double a, double b, const Weight* weight
) noexcept nogil:
    cdef double turn
    if n > LARGEST_COUNT:
        return NAN
    if first > last:
        return 0
    turn = min(max(turning_point(n, a, b), first), last)
    # A rising run is a falling one with successes and failures swapped.
    if is_u_shaped(a, b):
        return (
            falling_sum(first, turn - 1, n, a, b, weight)
            + falling_sum(n - last, n - turn, n, b, a, weight)
        )
    return (
        falling_sum(turn, last, n, a, b, weight)
        + (falling_sum(n - turn + 1, n - first, n, b, a, weight) if turn > first else 0)
    )
