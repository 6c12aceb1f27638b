# An arm with normal payoffs against a sure payoff, for ever and with a discount d. Let x be the
# posterior mean less the sure payoff. What the right to give up adds to x, for each pull, is
#
#     u(x) = max(-x, d E u'(x + step Z))
#
# It is -x below an edge, which is minus the index less the mean. Above, it is smooth, and is held
# at the Gauss-Legendre nodes of equal panels that start at the edge, so the kink costs no accuracy.

from meu._kernels.buffer cimport Buffer
from meu._kernels.watch cimport Watch

cdef enum:
    PANEL_NODES = 8


cdef struct NormalLevel:
    double edge, width
    Buffer values  # of u, panel by panel


cdef struct NormalRetirement:
    double discount
    int depth
    const double* steps    # by the number of pulls so far, as are the next two
    const double* drops    # the panels end where u is below this
    double* edges          # the result
    const double* nodes    # on [0, 1], and then their weights
    double panel           # the widest panel, in steps
    NormalLevel later, now


# Afterwards `later` is the level after one pull. False means that memory ran out.
cdef bint solve_normal_arm(NormalRetirement* problem, Watch* watch) noexcept nogil

# d E u'(x + step Z), and its slope in x.
cdef double pull_normal_arm(
    const NormalRetirement* problem, double step, double x, double* slope
) noexcept nogil
