# A Gaussian random walk that goes on while it is inside a strip (-bound, bound).
#
# A function on the strip is smooth on either side of 0, so it is held at Gauss-Legendre nodes, as
# its value times the node's weight. Nodes ascend.

from libc.stdint cimport int64_t


cdef struct Strip:
    double* nodes
    double* masses
    int64_t size


# P(Z > z), and E[max(Z - z, 0)] for z >= 0, both to a small relative error.
cdef double tail(double z) noexcept nogil
cdef double loss(double z) noexcept nogil

# Tile (low, high) with equal panels, each a copy of a rule of `order` nodes on (0, 1). The masses
# are set to the weights.
cdef void lay(Strip* strip, Strip rule, double low, double high) noexcept nogil

# For each mass, at y, add to `out` its multiple of the N(shrink * y + shift, step**2) density at
# the target's nodes.
cdef void spread(
    Strip source, double shrink, double shift, double step, Strip target, double* out
) noexcept nogil

# What a draw adds at x >= 0, before its cost, and the slope in x. `later` holds, on (0, bound), the
# even function that says what the rule adds to stopping after that draw.
cdef double worth(Strip later, double step, double x, double* slope) noexcept nogil

# Where `worth` falls to `cost`, or 0 if it is never above it. `cost` is at least 1e-18 steps.
cdef double find_bound(Strip later, double step, double cost) noexcept nogil

# Multiply the masses of `now` by `worth` less `cost`. `scratch` is as long as `now`.
cdef void step_back(
    Strip later, double step, double cost, Strip now, double* scratch
) noexcept nogil

# Where, between `low` and `high`, the worth of draw 0 less that of draw 1 passes `level`. It is
# above the level at `low` if `falls`.
cdef double find_crossing(
    const Strip* later, const double* steps, double level, double low, double high, bint falls
) noexcept nogil
