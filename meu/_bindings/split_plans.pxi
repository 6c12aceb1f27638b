# The look-ahead of split_plans.pxd, at many states.

from libc.math cimport INFINITY

cimport meu._kernels.split_plans as split_kernel


def split_plans(
    tuple layout, double outside, cnp.ndarray states, cnp.ndarray costs, cnp.ndarray depths,
    double increase, double switch_cost,
):
    """Means, one draw's gains and plans' advantages: each is states x options.

    `layout` is (starts, worths, shapes, columns). Each state has the cost of its next draw and a
    depth; at a depth of 0 its advantages are minus infinity.
    """
    depths = widened(depths)
    cdef split_kernel.Learner learner
    starts, worths, shapes, columns = layout
    cdef int64_t i, j, size = size_of(costs), atoms = size_of(worths), deepest = 0
    cdef int64_t options = size_of(starts) - 1, width = size_of(states) // max(size, 1)
    learner.options, learner.outside = options, outside
    learner.switch_cost, learner.increase = switch_cost, increase
    learner.starts, learner.columns = longs(starts, 2), longs(columns, atoms)
    learner.worths, learner.shapes = doubles(worths, atoms), doubles(shapes, atoms)
    cdef const double* state = doubles(states, 0)
    cdef const double* cost = doubles(costs, size)
    cdef const int64_t* depth = longs(depths, size)
    for i in range(options):
        if not 0 <= learner.starts[i] < learner.starts[i + 1] <= atoms:
            raise ValueError("expected rising starts among the payoffs")
    for j in range(atoms):
        if size and learner.columns[j] >= width:
            raise ValueError("expected columns within a state")
    for i in range(size):
        if not 0 <= depth[i] <= 1_000_000:
            raise ValueError("expected depths from 0 to a million")
        deepest = max(deepest, depth[i])
    found, scratch = zeros(3 * size * options), zeros(deepest + 2)
    outlooks = zeros(options * sizeof(split_kernel.Outlook) // sizeof(double))
    cdef double* result = doubles(found, 0)
    cdef double* row = doubles(scratch, 0)
    cdef split_kernel.Outlook* out = <split_kernel.Outlook*> doubles(outlooks, 0)
    cdef Watcher watcher = Watcher()
    with nogil:
        for i in range(size):
            split_kernel.look_one_draw(&learner, state + i * width, out)
            if depth[i]:
                split_kernel.look_far(&learner, state + i * width, cost[i], depth[i], out, row)
            for j in range(options):
                result[i * options + j] = out[j].mean
                result[(size + i) * options + j] = out[j].gain
                result[(2 * size + i) * options + j] = out[j].advantage if depth[i] else -INFINITY
            if spend(&watcher.watch, 5.0 * atoms + 200.0 * options * depth[i]):
                break
    watcher.finish()
    return found.reshape(3, size, options)
