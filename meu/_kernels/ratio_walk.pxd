# A random walk between two cut-offs: the log likelihood ratio of a sequential test.
#
# Paths that have taken only atoms are followed at their exact positions. The rest of the mass
# lives on a grid, onto which it is shared out by cubic weights, which keep three moments.

from libc.stdint cimport int64_t

from meu._kernels.buffer cimport Buffer
from meu._kernels.watch cimport Watch


# The law of one step. Atoms and centres may be infinite.
cdef struct Steps:
    int64_t atoms
    const double* atom
    const double* atom_mass
    int64_t cells
    const double* centre
    const double* radius
    const double* cell_mass
    double tilt  # within a cell, the density goes as 1 + tilt * (z - centre)


# Node i, from 0 to size - 1, is at origin + (i + 1/2) * spacing.
cdef struct Mesh:
    double origin
    double spacing
    int64_t size


# After draw n, stop at or beyond entry n - 1. The last entry holds from then on.
cdef struct CutOffs:
    int64_t stages
    const double* lower
    const double* upper
    double tie  # positions this close are equal


cdef struct Effort:
    int64_t states  # with more exact positions than this, the light ones go to the grid
    double steps    # after this many steps from exact positions, they all do


cdef struct Totals:
    double down     # the chance of leaving by the lower cut-off
    double up
    double draws
    double rounded  # the mass that went from exact positions to the grid


# The totals from each start, whose first draw is always taken. Without `exits`, the cut-offs
# must be the grid's two ends, and the grid's share is one Toeplitz solve. With it, the walk goes
# draw by draw, and appends the chance of stopping at each. False if memory ran out.
cdef bint walk(
    const Steps* steps, const Mesh* mesh, const CutOffs* cut, Effort effort, int64_t count,
    const double* starts, Totals* totals, Buffer* exits, Watch* watch,
) noexcept nogil

# Adds the cells' masses to `out`, whose entry i stands for (i - shift) * spacing. The first and
# last entries also take all that lies beyond them.
cdef void spread(
    const Steps* steps, double shift, double spacing, double* out, int64_t size
) noexcept nogil
