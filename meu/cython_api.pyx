"""C functions for Cython and numba, declared in cython_api.pxd.

They forward to the kernels, whose own declarations are private and free to change.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, int64_t, uint8_t

cimport meu._kernels.betabinom as betabinom
cimport meu._kernels.betabinom_batch as betabinom_batch
cimport meu._kernels.information as information
cimport meu._kernels.posterior as posterior
from meu._kernels.stopping cimport BLOCK, Stage, bit, plan_blocks, step_back


cdef double betabinom_pmf(double k, double n, double a, double b) noexcept nogil:
    return betabinom_batch.pmf(k, n, a, b, False)


cdef double betabinom_logpmf(double k, double n, double a, double b) noexcept nogil:
    return betabinom_batch.pmf(k, n, a, b, True)


cdef double betabinom_cdf(double k, double n, double a, double b) noexcept nogil:
    return betabinom.cdf(k, n, a, b)


cdef double betabinom_sf(double k, double n, double a, double b) noexcept nogil:
    return betabinom.sf(k, n, a, b)


cdef double beta_kl(double a1, double b1, double a2, double b2) noexcept nogil:
    return information.beta_kl(a1, b1, a2, b2)


cdef double expected_information(double n, double a, double b) noexcept nogil:
    return information.expected_information(n, a, b)


cdef void betabinom_row(int64_t n, double a, double b, double* out) noexcept nogil:
    if n >= 0:
        betabinom.pmf_row(n, a, b, out)


cdef double posterior_update(
    int64_t states, int64_t outcomes, const double* log_prior, const double* log_likelihood,
    const double* counts, double* log_posterior,
) noexcept nogil:
    cdef int64_t j
    if states < 1 or outcomes < 0:
        return NAN
    for j in range(outcomes):
        if not 0 <= counts[j] < INFINITY:
            return NAN
    return posterior.update(states, outcomes, log_prior, log_likelihood, counts, log_posterior)


cdef bint is_sound(
    int64_t states, int64_t later_states, const int64_t* starts, const int32_t* targets
) noexcept nogil:
    cdef int64_t i
    if states < 0 or later_states < 0 or starts[0] < 0:
        return False
    for i in range(states):
        if starts[i] > starts[i + 1]:
            return False
    for i in range(starts[0], starts[states]):
        if not 0 <= targets[i] < later_states:
            return False
    return True


cdef void step_in_blocks(
    int64_t states, int64_t later_states, const int64_t* starts, const int32_t* targets,
    const double* chances, const double* costs, double discount, const double* rewards,
    const double* later, double* values, uint8_t* draws,
) noexcept nogil:
    """Each block is a stage of its own, so that the kernel's scratch fits on the stack."""
    cdef double[BLOCK] block_costs
    cdef uint8_t[BLOCK] order, row
    cdef uint8_t length
    cdef int64_t i, first = 0
    cdef Stage stage = Stage(
        size=0, width=later_states, starts=starts, targets=targets, chances=chances,
        costs=&block_costs[0], discount=discount, diagonals=0, shifts=NULL, bands=NULL,
        order=&order[0], lengths=&length,
    )
    while first < states:
        stage.size = min(<int64_t> BLOCK, states - first)
        stage.starts = starts + first
        for i in range(stage.size):
            block_costs[i] = costs[first + i] if stage.starts[i] < stage.starts[i + 1] else INFINITY
        plan_blocks(&stage, order, &length)
        step_back(&stage, later, rewards + first, row, True, values + first, NULL)
        for i in range(stage.size):
            draws[first + i] = bit(row, i)
        first += stage.size


cdef int backward_step(
    int64_t states, int64_t later_states, const int64_t* starts, const int32_t* targets,
    const double* chances, const double* costs, double discount, const double* rewards,
    const double* later, double* values, uint8_t* draws,
) noexcept nogil:
    if not is_sound(states, later_states, starts, targets):
        return -1
    step_in_blocks(
        states, later_states, starts, targets, chances, costs, discount, rewards, later, values,
        draws,
    )
    return 0


cdef int backward_induction(
    int64_t horizon, int64_t states, const int64_t* starts, const int32_t* targets,
    const double* chances, const double* costs, double discount, const double* rewards,
    double* values, uint8_t* draws,
) noexcept nogil:
    cdef int64_t i, row = horizon * states
    if horizon < 0 or not is_sound(states, states, starts, targets):
        return -1
    for i in range(row, row + states):
        values[i] = rewards[i]
        draws[i] = 0
    while row > 0:
        row -= states
        step_in_blocks(
            states, states, starts, targets, chances, costs, discount, rewards + row,
            values + row + states, values + row, draws + row,
        )
    return 0
