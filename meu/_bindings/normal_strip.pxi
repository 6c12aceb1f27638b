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
    cdef normal_strip.Strip later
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
        following = weighed(following, step[n], cost[n], current)
        watcher.watch.done = 1 - <double> n / stages
        if spend(&watcher.watch, 1000 + 50 * size_of(current)):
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


cdef cnp.ndarray weighed(cnp.ndarray later, double step, double cost, cnp.ndarray strip):
    cdef normal_strip.Strip source = as_strip(later), target = as_strip(strip)
    scratch = zeros(target.size)
    cdef double* spare = doubles(scratch, target.size)
    with nogil:
        normal_strip.step_back(source, step, cost, target, spare)
    return strip


cdef cnp.ndarray joined(list strips):
    if len(strips) == 1:
        return strips[0]
    cdef int64_t size = sum([size_of(strip) for strip in strips]) // 2
    result = zeros(2 * size)
    cdef double* out = doubles(result, 2 * size)
    cdef normal_strip.Strip part
    for strip in strips:
        part = as_strip(strip)
        memcpy(out, part.nodes, part.size * sizeof(double))
        memcpy(out + size, part.masses, part.size * sizeof(double))
        out += part.size
    return result


def strip_pieces(tuple later, tuple steps, tuple costs, double favour):
    """Which of two draws is best where, as a tuple of (low, high, draw) from 0 upwards.

    A draw whose `later` is None is not allowed. Draw 0 is taken unless it is `favour` worse.
    """
    cdef normal_strip.Strip strips[2]
    cdef double step[2]
    cdef double bounds[2]
    cdef double cost
    cdef int64_t i
    for i in range(2):
        step[i], cost, bounds[i] = steps[i], costs[i], 0
        if later[i] is not None:
            strips[i] = as_strip(later[i])
            cost = cost * (1 + 1e-13) + 1e-16 * step[i]
            bounds[i] = normal_strip.find_bound(strips[i], step[i], cost)
    cdef double shared = min(bounds[0], bounds[1]), top = max(bounds[0], bounds[1])
    if not shared > 0:
        return ((0.0, top, int(bounds[1] > 0)),) if top > 0 else ()

    # Both draws pay up to `shared`. Scan that far for changes in which pays more.
    cdef int64_t size = <int64_t> min(2 * shared / min(step[0], step[1]), 1e6) + 4
    scans = zeros(2 * size), zeros(2 * size)
    cdef normal_strip.Strip first = as_strip(scans[0]), second = as_strip(scans[1])
    for i in range(size):
        first.nodes[i] = second.nodes[i] = shared * i / (size - 1)
        first.masses[i] = second.masses[i] = 1
    for i in range(2):
        weighed(later[i], step[i], costs[i], scans[i])
    cdef double edge, low = 0, level = costs[0] - costs[1] - favour
    cdef bint leads = first.masses[0] + favour > second.masses[0]
    pieces = []
    for i in range(1, size):
        if (first.masses[i] + favour > second.masses[i]) != leads:
            edge = normal_strip.find_crossing(
                strips, step, level, first.nodes[i - 1], first.nodes[i], leads
            )
            pieces.append((low, edge, 1 - leads))
            low, leads = edge, not leads
    if top > shared * (1 + 1e-9) and leads != (bounds[0] > bounds[1]):
        pieces.append((low, shared, 1 - leads))
        low, leads = shared, not leads
    return (*pieces, (low, top, 1 - leads))


def strip_of_pieces(
    pieces, tuple later, tuple steps, tuple costs, double incoming, cnp.ndarray rule, double width
):
    """The strip of what these draws add, fine enough for a step of `incoming` into it."""
    cdef list parts = []
    for low, high, draw in pieces:
        strip = new_strip(rule, low, high, width * min(incoming, steps[draw]))
        parts.append(weighed(later[draw], steps[draw], costs[draw], strip))
    return joined(parts)


def strip_arrivals(
    cnp.ndarray source, double step, pieces, tuple steps, cnp.ndarray rule, double width
):
    """Move chances at y to N(y, step**2), and return those in each piece."""
    cdef normal_strip.Strip new, old = as_strip(source)
    cdef double* out
    cdef int64_t i
    parts = []
    for low, high, draw in pieces:
        parts.append(new_strip(rule, low, high, width * min(step, steps[draw])))
        new = as_strip(parts[len(parts) - 1])
        density = zeros(new.size)
        out = doubles(density, new.size)
        with nogil:
            normal_strip.spread(old, 1, 0, step, new, out)
            for i in range(new.size):
                new.masses[i] *= out[i]
    return parts
