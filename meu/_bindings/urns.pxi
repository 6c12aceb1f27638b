# Several urns. A `layout` has the arrays of `Urns` in urns.pxd, in their order.

cimport meu._kernels.urns as urn_kernel


cdef urn_kernel.Urns as_urns(tuple layout) except *:
    cdef urn_kernel.Urns urns
    cdef int64_t i
    starts, places, worths, shapes, lows, highs, surcharges = layout
    urns.width, urns.count, urns.options = size_of(worths), size_of(places), size_of(lows)
    urns.starts, urns.places = longs(starts, urns.count + 1), longs(places, urns.count)
    urns.worths, urns.shapes = doubles(worths, urns.width), doubles(shapes, urns.width)
    urns.lows, urns.highs = doubles(lows, urns.options), doubles(highs, urns.options)
    urns.surcharges = doubles(surcharges, urns.count)
    if urns.count < 1:
        raise ValueError("expected at least one urn")
    for i in range(urns.count):
        if not 0 <= urns.starts[i] < urns.starts[i + 1] <= urns.width:
            raise ValueError("expected rising columns within the width")
        if not 0 <= urns.places[i] < urns.options:
            raise ValueError("expected places among the options")
    return urns


def urn_means(tuple layout, cnp.ndarray states):
    """States x options."""
    cdef urn_kernel.Urns urns = as_urns(layout)
    cdef int64_t i, size = size_of(states) // urns.width
    cdef const int64_t* state = longs(states, 0)
    means = zeros(size * urns.options)
    cdef double* mean = doubles(means, 0)
    with nogil:
        for i in range(size):
            urn_kernel.find_means(&urns, state + i * urns.width, mean + i * urns.options)
    return means.reshape(size, urns.options)


def urn_steps(tuple layout, cnp.ndarray states, cnp.ndarray means):
    """The chances, states x columns, and the gains, states x urns."""
    cdef urn_kernel.Urns urns = as_urns(layout)
    cdef int64_t i, size = size_of(states) // urns.width
    cdef const int64_t* state = longs(states, 0)
    cdef const double* mean = doubles(means, size * urns.options)
    chances, gains = zeros(size * urns.width), zeros(size * urns.count)
    cdef double* chance = doubles(chances, 0)
    cdef double* gain = doubles(gains, 0)
    with nogil:
        for i in range(size):
            urn_kernel.find_steps(
                &urns,
                state + i * urns.width,
                mean + i * urns.options,
                chance + i * urns.width,
                gain + i * urns.count,
            )
    return chances.reshape(size, urns.width), gains.reshape(size, urns.count)


def urn_ceilings(tuple layout, cnp.ndarray states, cnp.ndarray means, double least_cost):
    cdef urn_kernel.Urns urns = as_urns(layout)
    cdef int64_t i, size = size_of(states) // urns.width
    cdef const int64_t* state = longs(states, 0)
    cdef const double* mean = doubles(means, size * urns.options)
    ceilings, scratch = zeros(size), zeros(2 * urns.options)
    cdef double* out = doubles(ceilings, 0)
    cdef double* spare = doubles(scratch, 0)
    with nogil:
        for i in range(size):
            out[i] = urn_kernel.ceiling(
                &urns, state + i * urns.width, mean + i * urns.options, least_cost, spare
            )
    return ceilings


def urn_add_expected(
    tuple layout, cnp.ndarray chances, cnp.ndarray targets, cnp.ndarray later, cnp.ndarray sums
):
    """Add to `sums`, states x urns, the mean of `later`, children x urns, after each draw."""
    cdef urn_kernel.Urns urns = as_urns(layout)
    cdef int64_t i, size = size_of(chances) // urns.width, children = size_of(later) // urns.count
    cdef const double* chance = doubles(chances, 0)
    cdef const int32_t* target = ints(targets, size * urns.width)
    cdef const double* values = doubles(later, 0)
    cdef double* out = doubles(sums, size * urns.count)
    for i in range(size * urns.width):
        if not 0 <= target[i] < children and chance[i] > 0:
            raise ValueError("expected targets among the children")
    with nogil:
        for i in range(size):
            urn_kernel.add_expected(
                &urns,
                chance + i * urns.width,
                target + i * urns.width,
                values,
                out + i * urns.count,
            )
