from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t

from meu._kernels.lattice cimport Lattice, Span, rounding
from meu._kernels.sample_size cimport Curve
from meu._kernels.watch cimport spend


cdef void from_closed_form(Curve* curve, int64_t n) noexcept nogil:
    cdef Lattice* lattice = (<LatticeCurve*> curve).lattice
    curve.evsi[n] = lattice.evsi(lattice, n)
    spend(curve.watch, 20 + 10.0 * min(n, 10000))


cdef void from_increments(Curve* curve, int64_t n) noexcept nogil:
    cdef LatticeCurve* self = <LatticeCurve*> curve
    cdef double term
    cdef int64_t i
    for i in range(self.summed, n):
        term = self.lattice.increment(self.lattice, i) - self.carry
        curve.evsi[i + 1] = curve.evsi[i] + term
        self.carry = (curve.evsi[i + 1] - curve.evsi[i]) - term
        self.summed = i + 1
        if spend(curve.watch, 100):
            return


cdef void from_regrets(Curve* curve, int64_t n) noexcept nogil:
    """EVSI is EVPI less the expected regret. The rows just below come nearly free."""
    cdef LatticeCurve* self = <LatticeCurve*> curve
    cdef Lattice* lattice = self.lattice
    cdef double* chance = self.chance
    cdef const double* regret
    cdef double expected, mass, evsi
    cdef int64_t last = max(n - lattice.warm_rows, 1)
    cdef int s, total
    lattice.chances(lattice, n, chance)
    while True:
        regret = lattice.regrets(lattice, n, Span(0, n))
        if spend(curve.watch, 4.0 * n):
            return
        total = <int> n
        expected = 0
        mass = 0
        for s in range(total + 1):
            expected += chance[s] * regret[s]
            mass += chance[s]
        evsi = curve.evpi - expected / mass
        curve.evsi[n] = evsi if evsi > rounding(lattice, n) else 0.0
        n -= 1
        if n < last or not isnan(curve.evsi[n]):
            return
        # Forget one of the draws, chosen at random.
        for s in range(total):
            chance[s] = (chance[s + 1] * (s + 1) + chance[s] * (total - s)) / total


cdef void open_curve(
    LatticeCurve* curve, Lattice* lattice, double evpi, double* evsi, double* chance, int64_t size
) noexcept nogil:
    cdef int64_t n
    evsi[0] = 0
    for n in range(1, size):
        evsi[n] = NAN
    curve.lattice = lattice
    curve.chance = chance
    curve.summed = 0
    curve.carry = 0
    curve.base.evsi = evsi
    curve.base.evpi = evpi
    curve.base.noise = lattice.noise
    curve.base.watch = lattice.watch
    if lattice.evsi != NULL:
        curve.base.fill = from_closed_form
    elif lattice.increment != NULL:
        curve.base.fill = from_increments
    else:
        curve.base.fill = from_regrets


cdef int64_t concave_optimum(Lattice* lattice, double cost, int64_t limit) noexcept nogil:
    """Bracket the first n whose increment is at most the cost.

    The reciprocal of the increment is nearly a straight line in n or a parabola, so the secant
    lands within a step or two. A step that gains little is followed by a bisection.
    """
    cdef double level = cost * (1 + 1e-13)
    cdef double above = lattice.increment(lattice, 0)
    if limit == 0 or above <= level:
        return 0
    cdef double below = lattice.increment(lattice, limit - 1), middle
    if below > level:
        return limit
    cdef int64_t low = 0, high = limit - 1, n, width
    cdef int slow = 0
    while high - low > 1 and not spend(lattice.watch, 20 + 10.0 * min(high, 10000)):
        width = high - low
        n = low + width // 2
        if slow < 2 and below > 0:
            n = low + <int64_t> (width * (above / level - 1) / (above / below - 1) + 0.5)
            n = min(max(n, low + 1), high - 1)
        middle = lattice.increment(lattice, n)
        if middle > level:
            low = n
            above = middle
        else:
            high = n
            below = middle
        slow = slow + 1 if 2 * (high - low) > width + 1 else 0
    return high
