# Dirichlet beliefs on the lattice of counts.

cimport meu._kernels.dirichlet_source as dirichlet_source
from meu._kernels.information cimport information_term


cdef class DirichletSource(CountSource):
    cdef dirichlet_source.DirichletSource state
    cdef tuple arrays

    def __cinit__(
        self, str aim, cnp.ndarray shapes, cnp.ndarray payoffs, double factor, double least_cost
    ):
        cdef Py_ssize_t m = size_of(shapes)
        self.state.aim = {
            "take": dirichlet_source.TAKE,
            "estimate": dirichlet_source.ESTIMATE,
            "report": dirichlet_source.REPORT,
        }[aim]
        remembered = zeros((m + 1) * dirichlet_source.REMEMBERED if aim == "report" else 1)
        self.arrays = shapes, payoffs, remembered
        self.state.base.outcomes = m
        self.state.shapes = doubles(shapes, 2)
        self.state.payoffs = doubles(payoffs, m)
        self.state.remembered = doubles(remembered, 0)
        self.state.factor = factor
        self.state.least_cost = least_cost
        dirichlet_source.open_dirichlet(&self.state)
        self.source = &self.state.base


def information_terms(cnp.ndarray shapes):
    """phi of information.pxd at each shape."""
    cdef Py_ssize_t i, size = size_of(shapes)
    terms = zeros(size)
    cdef const double* shape = doubles(shapes, 0)
    cdef double* term = doubles(terms, 0)
    with nogil:
        for i in range(size):
            term[i] = information_term(shape[i])
    return terms
