# A Dirichlet belief over known payoffs, as a source for the lattice of counts.

from meu._kernels.count_lattice cimport Source


cdef enum:
    REMEMBERED = 2048  # counts below this have their information term kept


cdef enum Aim:
    TAKE      # the greater of the mean payoff and 0
    ESTIMATE  # minus the variance of the mean payoff
    REPORT    # the information gained about the chances


cdef struct DirichletSource:
    Source base
    Aim aim
    const double* shapes   # the root's counts, all positive
    const double* payoffs
    double factor          # multiplies the loss, unless the aim is TAKE
    double least_cost      # no draw costs less; 0 if that is not known
    double* remembered     # for REPORT, (outcomes + 1) * REMEMBERED zeros
    # Set on opening.
    double total
    double lowest
    double highest
    double unit            # a power of two near their spread, so that no square leaves the range
    double per_unit


cdef void open_dirichlet(DirichletSource* source) noexcept nogil
