# Finitely many states of the world, as a source for the lattice of counts.

from meu._kernels.count_lattice cimport Source


cdef enum:
    LANES = 32  # counts evaluated side by side


cdef enum Loss:
    LEAST_REGRET  # `table` is states x acts
    VARIANCE      # `table` is each state's value
    ENTROPY


cdef struct FiniteSource:
    Source base
    Loss form
    Py_ssize_t states
    Py_ssize_t acts
    const double* log_prior       # finite, as are the next: a huge negative stands for log 0
    const double* log_likelihood  # outcomes x states, give or take a constant for each outcome
    const double* likelihood      # outcomes x states
    const double* table
    double factor                 # multiplies the loss
    const double* floor           # the loss that endless draws leave in each state; taken off
    double faint                  # a weight up to this adds less than rounding to any regret
    # With two states, if `proved_cost` is positive: no draw costs less, and stopping is optimal
    # unless the odds of the first state lie strictly between these.
    double proved_cost
    double low_odds
    double high_odds
    # Unless NULL, states x states x nodes: lower bounds on the mean risk after one more draw, if
    # the first state has weight 1, the second (node / (nodes - 1)) ** 4, and the others none.
    const double* pair_risks
    Py_ssize_t nodes
    double* scratch               # LANES * (states + outcomes) + acts entries


# Sets `evaluate` and `work`, once the rest is filled in.
cdef void open_finite(FiniteSource* source) noexcept nogil
