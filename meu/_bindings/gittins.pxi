# One arm against sure payoffs, for ever: what Gittins indices are found from.

from libc.stdint cimport int64_t
from libc.stdlib cimport free

cimport meu._kernels.gittins as gittins
cimport meu._kernels.gittins_normal as gittins_normal

GITTINS_NODES = gittins_normal.PANEL_NODES


def pull_against(
    tuple arm, double discount, int depth, int top, double drop, cnp.ndarray sure,
    cnp.ndarray states, progress=None,
):
    """The gains and times of gittins.pxd, each state against its own sure payoff.

    Neighbours share a sweep if they have one payoff, and come by falling pulls.
    """
    states = widened(states)
    cdef gittins.Retirement problem
    read_bandit_arm(&problem.arm, arm, depth)
    cdef Py_ssize_t end, visited, begin = 0, count = len(states)
    cdef const int64_t* entries = bandit_states(states, 1, depth - 1)
    scratch, gains, times = zeros(2 * depth + 4), zeros(count), zeros(count)
    problem.discount, problem.depth, problem.top, problem.drop = discount, depth, top, drop
    problem.values = doubles(scratch, 0)
    problem.times = problem.values + depth + 2
    cdef const double* payoffs = doubles(sure, count)
    cdef double* gain = doubles(gains, count)
    cdef double* time = doubles(times, count)
    cdef Watcher watcher = Watcher(progress)
    with nogil:
        while begin < count:
            end = begin + 1
            while (
                end < count
                and payoffs[end] == payoffs[begin]
                and entries[2 * end] <= entries[2 * end - 2]
            ):
                end += 1
            visited = gittins.pull_against(
                &problem, payoffs[begin], entries + 2 * begin, end - begin, gain + begin,
                time + begin,
            )
            if spend(&watcher.watch, visited):
                break
            begin = end
    watcher.finish()
    return gains, times


cdef class NormalArm:
    """Solved when made. The rows of `levels` are the steps and drops of gittins_normal.pxd."""

    cdef gittins_normal.NormalRetirement problem
    cdef object arrays
    cdef readonly cnp.ndarray edges

    def __cinit__(self, double discount, cnp.ndarray levels, cnp.ndarray nodes, double panel):
        cdef int depth = size_of(levels) // 2
        if depth < 1 or not panel >= 0.5:
            raise ValueError(f"cannot solve {depth} levels with panels of {panel} steps")
        self.arrays, self.edges = (levels, nodes), zeros(depth)
        self.problem.discount, self.problem.depth, self.problem.panel = discount, depth, panel
        self.problem.steps = doubles(levels, 2 * depth)
        self.problem.drops = self.problem.steps + depth
        self.problem.edges = doubles(self.edges, depth)
        self.problem.nodes = doubles(nodes, 2 * GITTINS_NODES)
        self.problem.now.values.limit = self.problem.later.values.limit = 1 << 30
        cdef Watcher watcher = Watcher()
        cdef bint is_done
        with nogil:
            is_done = gittins_normal.solve_normal_arm(&self.problem, &watcher.watch)
        watcher.finish()
        if not is_done:
            raise MemoryError()

    def __dealloc__(self):
        free(self.problem.now.values.data)
        free(self.problem.later.values.data)

    def pull(self, cnp.ndarray leads):
        """Before any pull, d E u' and its slope, at these leads over the sure payoff."""
        cdef Py_ssize_t i, count = size_of(leads)
        values, slopes = zeros(count), zeros(count)
        cdef const double* x = doubles(leads, count)
        cdef double* value = doubles(values, count)
        cdef double* slope = doubles(slopes, count)
        for i in range(count):
            value[i] = gittins_normal.pull_normal_arm(
                &self.problem, self.problem.steps[0], x[i], slope + i
            )
        return values, slopes
