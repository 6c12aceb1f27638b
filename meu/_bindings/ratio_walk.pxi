# The walk of a log likelihood ratio between two cut-offs.

cimport meu._kernels.ratio_walk as ratio_walk


cdef ratio_walk.Steps as_steps(tuple steps) except *:
    atom, atom_mass, centre, radius, cell_mass, tilt = steps
    cdef Py_ssize_t atoms = size_of(atom), cells = size_of(centre)
    return ratio_walk.Steps(
        atoms, doubles(atom, atoms), doubles(atom_mass, atoms),
        cells, doubles(centre, cells), doubles(radius, cells), doubles(cell_mass, cells), tilt,
    )


def walk_ratio(
    tuple steps, tuple mesh, cnp.ndarray lower, cnp.ndarray upper, double tie, tuple effort,
    cnp.ndarray starts, size_t exit_bytes=0,
):
    """A row of (down, up, draws, rounded) for each start; and, if `exit_bytes` are allowed for
    them, the chances of stopping at each draw."""
    cdef ratio_walk.Steps law = as_steps(steps)
    cdef ratio_walk.Mesh grid = ratio_walk.Mesh(mesh[0], mesh[1], mesh[2])
    cdef ratio_walk.Effort allowed = ratio_walk.Effort(effort[0], effort[1])
    cdef Py_ssize_t stages = size_of(lower), count = size_of(starts)
    cdef ratio_walk.CutOffs cut = ratio_walk.CutOffs(
        stages, doubles(lower, 1), doubles(upper, stages), tie
    )
    if not (0 < grid.size < 2**30 and 0 <= allowed.states < 2**30 and grid.spacing > 0 and tie > 0):
        raise ValueError(f"expected a grid, an effort and a tie, got {mesh}, {effort} and {tie}")
    totals = zeros(4 * count)
    cdef ratio_walk.Totals* out = <ratio_walk.Totals*> doubles(totals, 0)
    cdef const double* origins = doubles(starts, count)
    cdef Buffer exits = Buffer(NULL, 0, 0, exit_bytes)
    cdef Buffer* wanted = &exits if exit_bytes else NULL
    cdef Watcher watcher = Watcher()
    cdef bint fits
    try:
        with nogil:
            fits = ratio_walk.walk(
                &law, &grid, &cut, allowed, count, origins, out, wanted, &watcher.watch
            )
        watcher.finish()
        if not fits:
            raise MemoryError
        return totals.reshape(count, 4), take_buffer(&exits, cnp.NPY_FLOAT64, sizeof(double))
    finally:
        free(exits.data)


def spread_ratio(tuple steps, double spacing, Py_ssize_t reach):
    """The cells' masses on the nodes -reach to reach, whose ends take all beyond them."""
    if reach < 0 or not spacing > 0:
        raise ValueError(f"expected a spacing and a reach, got {spacing} and {reach}")
    cdef ratio_walk.Steps law = as_steps(steps)
    masses = zeros(2 * reach + 1)
    ratio_walk.spread(&law, reach, spacing, doubles(masses, 0), 2 * reach + 1)
    return masses
