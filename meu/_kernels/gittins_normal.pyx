from libc.math cimport erfc, exp, floor

from meu._kernels.buffer cimport extend
from meu._kernels.watch cimport Watch, spend

cdef enum:
    MOST_PANELS = 80  # within reach of one panel

cdef double REACH = 8.5  # in steps; the density beyond is below rounding
cdef double ROOT_HALF = 0.7071067811865476
cdef double PEAK = 0.3989422804014327


cdef inline double density(double z) noexcept nogil:
    return PEAK * exp(-0.5 * z * z)


cdef inline int panel_count(const NormalLevel* level) noexcept nogil:
    return level.values.used // (PANEL_NODES * sizeof(double))


cdef inline double given_up(double edge, double step, double x, double* slope) noexcept nogil:
    """The part of E u' from below the edge."""
    cdef double z = (edge - x) / step, below = 0.5 * erfc(-z * ROOT_HALF)
    slope[0] = edge / step * density(z) - below
    return step * density(z) - x * below


cdef double pull_normal_arm(
    const NormalRetirement* problem, double step, double x, double* slope
) noexcept nogil:
    cdef const NormalLevel* later = &problem.later
    cdef const double* values = <const double*> later.values.data
    cdef double total = given_up(later.edge, step, x, slope), z, term
    cdef double panels = panel_count(later), place = (x - later.edge) / later.width
    cdef double width = later.width / step
    cdef int j, k, first = <int> min(max(place - REACH / width, 0.0), panels)
    for j in range(first, <int> min(max(place + REACH / width + 1, 0.0), panels)):
        for k in range(PANEL_NODES):
            z = (j + problem.nodes[k] - place) * width
            term = width * problem.nodes[PANEL_NODES + k] * density(z) * values[j * PANEL_NODES + k]
            total += term
            slope[0] += term * z / step
    slope[0] *= problem.discount
    return problem.discount * total


cdef double find_edge(const NormalRetirement* problem, double step) noexcept nogil:
    """By Newton's method, which cannot overshoot: the function is convex."""
    cdef double slope, move, x = problem.later.edge
    for _ in range(100):
        move = x + pull_normal_arm(problem, step, x, &slope)
        move /= 1 + slope
        x -= move
        if abs(move) < 1e-8 * step:
            break
    return x


cdef bint fill_level(NormalRetirement* problem, double step, double drop) noexcept nogil:
    cdef const NormalLevel* later = &problem.later
    cdef NormalLevel* now = &problem.now
    cdef const double* values = <const double*> later.values.data
    # Where the two levels have panels of one width, every panel weighs its neighbours alike.
    cdef double weights[MOST_PANELS * PANEL_NODES][PANEL_NODES]
    cdef double sums[PANEL_NODES]
    cdef double width = now.width / step, shift = (now.edge - later.edge) / now.width, slope, x
    cdef bint is_alike = now.width == later.width
    cdef int first = <int> floor(shift - REACH / width), span = <int> (2 * REACH / width) + 3
    cdef int i = 0, j, k, a, start
    cdef double* out
    for j in range(span if is_alike else 0):
        for k in range(PANEL_NODES):
            for a in range(PANEL_NODES):
                weights[j * PANEL_NODES + k][a] = width * problem.nodes[PANEL_NODES + k] * density(
                    (first + j + problem.nodes[k] - shift - problem.nodes[a]) * width
                )
    now.values.used = 0
    while True:
        out = <double*> extend(&now.values, PANEL_NODES * sizeof(double))
        if out == NULL:
            return False
        for a in range(PANEL_NODES):
            x, sums[a] = now.edge + (i + problem.nodes[a]) * now.width, 0
            if not is_alike:
                out[a] = pull_normal_arm(problem, step, x, &slope)
            elif x - later.edge < REACH * step:
                sums[a] = given_up(later.edge, step, x, &slope)
        if is_alike:
            start = (i + first) * PANEL_NODES
            for j in range(max(start, 0), min(i + first + span, panel_count(later)) * PANEL_NODES):
                for a in range(PANEL_NODES):
                    sums[a] += weights[j - start][a] * values[j]
            for a in range(PANEL_NODES):
                out[a] = problem.discount * sums[a]
        if not out[PANEL_NODES - 1] > drop:
            return True
        i += 1


cdef bint solve_normal_arm(NormalRetirement* problem, Watch* watch) noexcept nogil:
    cdef int n
    cdef double step
    problem.later.edge, problem.later.width = 0, problem.panel * problem.steps[problem.depth - 1]
    for n in range(problem.depth - 1, -1, -1):
        step = problem.steps[n]
        problem.now.edge = problem.edges[n] = find_edge(problem, step)
        if n == 0:
            break
        problem.now.width = problem.later.width
        while 2 * problem.now.width <= problem.panel * step:
            problem.now.width *= 2
        if not fill_level(problem, step, problem.drops[n]):
            return False
        problem.later, problem.now = problem.now, problem.later
        watch.done = 1 - n / <double> problem.depth
        if spend(watch, 1e4 + 300 * panel_count(&problem.later)):
            break
    return True
