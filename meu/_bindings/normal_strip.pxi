# A Gaussian walk in a strip. A strip is a flat array: its nodes, and then their masses.

cimport meu._kernels.normal_strip as normal_strip
from libc.math cimport ceil


cdef normal_strip.Strip as_strip(cnp.ndarray array) except *:
    cdef int64_t size = size_of(array) // 2
    cdef double* data = doubles(array, 0)
    return normal_strip.Strip(data, data + size, size)


cdef cnp.ndarray new_strip(cnp.ndarray rule, double low, double high, double widest):
    cdef double panels = ceil((high - low) / widest)
    if not (size_of(rule) >= 2 and 0 <= panels * size_of(rule) < 2e9):
        raise ValueError("expected a rule with nodes, and a strip of fewer than 1e9")
    cdef cnp.ndarray array = zeros(<int64_t> panels * (size_of(rule) // 2) * 2)
    cdef normal_strip.Strip strip = as_strip(array)
    normal_strip.lay(&strip, as_strip(rule), low, high)
    return array


def normal_tails(cnp.ndarray z, bint integrated):
    """P(Z > z) or, if `integrated`, E[max(Z - z, 0)] for z >= 0. The result is flat."""
    cdef Py_ssize_t i, size = size_of(z)
    result = zeros(size)
    cdef const double* given = doubles(z, size)
    cdef double* out = doubles(result, size)
    with nogil:
        for i in range(size):
            out[i] = normal_strip.loss(given[i]) if integrated else normal_strip.tail(given[i])
    return result


def strip_worth(cnp.ndarray later, double step, double x):
    """What a draw adds at x, before its cost."""
    cdef double slope
    return normal_strip.worth(as_strip(later), step, abs(x), &slope)


def strip_sweep(
    cnp.ndarray steps, cnp.ndarray costs, cnp.ndarray given, cnp.ndarray rule, double width,
    Py_ssize_t keep, progress=None,
):
    """Backward induction, on the `given` bounds or, with None, on the best ones.

    Returns the bounds, the sum over stages of the most that drawing adds, and the strip that
    follows each of the first `keep` stages. A panel is at most `width` steps wide.
    """
    cdef Py_ssize_t n, stages = size_of(steps)
    cdef const double* step = doubles(steps, stages)
    cdef const double* cost = doubles(costs, stages)
    cdef bint choose = given is None
    bounds = zeros(stages) if choose else given
    cdef double* bound = doubles(bounds, stages)
    cdef double slope, heights = 0
    cdef double* spare
    cdef normal_strip.Strip later, now
    cdef Watcher watcher = Watcher(progress)
    kept, following = [], zeros(0)
    for n in range(stages - 1, -1, -1):
        later = as_strip(following)
        if n < keep:
            kept.append(following)
        if choose:
            # A draw that ties with stopping, up to rounding, is not taken.
            bound[n] = normal_strip.find_bound(
                later, step[n], cost[n] * (1 + 1e-13) + 1e-16 * step[n]
            )
        heights += normal_strip.worth(later, step[n], 0, &slope)
        if n == 0:
            break
        current = new_strip(rule, 0, bound[n], width * step[n])
        now = as_strip(current)
        scratch = zeros(now.size)
        spare = doubles(scratch, now.size)
        with nogil:
            normal_strip.step_back(later, step[n], cost[n], now, spare)
        following = current
        watcher.watch.done = 1 - <double> n / stages
        if spend(&watcher.watch, 1000 + 100 * now.size):
            break
    watcher.finish()
    return bounds, heights, kept[::-1]


def strip_advance(
    cnp.ndarray source, double shrink, double shift, double step, double bound, cnp.ndarray rule,
    double widest,
):
    """Move chances at y to N(shrink * y + shift, step**2).

    Returns the strip of those that land inside the bound, and the sums inside, below and above.
    """
    cdef cnp.ndarray result = new_strip(rule, -bound, bound, widest)
    cdef normal_strip.Strip old = as_strip(source), new = as_strip(result)
    density = zeros(new.size)
    cdef double* out = doubles(density, new.size)
    cdef double centre, inside = 0, below = 0, above = 0
    cdef int64_t i
    with nogil:
        normal_strip.spread(old, shrink, shift, step, new, out)
        for i in range(new.size):
            new.masses[i] *= out[i]
            inside += new.masses[i]
        for i in range(old.size):
            centre = shrink * old.nodes[i] + shift
            below += old.masses[i] * normal_strip.tail((bound + centre) / step)
            above += old.masses[i] * normal_strip.tail((bound - centre) / step)
    return result, inside, below, above
