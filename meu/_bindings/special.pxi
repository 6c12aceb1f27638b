# The ufuncs of meu.special, and whole rows of probabilities.

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport exp

cimport meu._kernels.betabinom as betabinom
cimport meu._kernels.information as information
from meu._kernels.betabinom_batch cimport BATCH, Batch, pmf_batch

include "ufuncs.pxi"

cdef enum:
    LONGEST_ROW = 2048  # it lies on the stack


cdef double binomial_probability(double k, double n, double rate) noexcept nogil:
    return exp(betabinom.binomial_logpmf(k, n, rate))


cdef void pmf_batches(
    char** args, cnp.npy_intp* size, cnp.npy_intp* steps, void* exponentiate
) noexcept nogil:
    cdef Batch batch
    cdef cnp.npy_intp at, first = 0
    cdef int i, count
    while first < size[0]:
        count = <int> min(size[0] - first, <cnp.npy_intp> BATCH)
        for i in range(count):
            at = first + i
            batch.k[i], batch.n[i] = operand(args, steps, 0, at)[0], operand(args, steps, 1, at)[0]
            batch.a[i], batch.b[i] = operand(args, steps, 2, at)[0], operand(args, steps, 3, at)[0]
        pmf_batch(&batch, count, exponentiate == NULL)
        for i in range(count):
            operand(args, steps, 4, first + i)[0] = batch.out[i]
        first += count


cdef bint pmf_from_row(
    char** args, cnp.npy_intp size, cnp.npy_intp* steps, void* exponentiate
) noexcept nogil:
    """Where many counts share a small n and their shapes, work out each count once."""
    cdef double k, n = operand(args, steps, 1, 0)[0]
    if steps[1] or steps[2] or steps[3] or not 0 <= n < min(size // 2, <cnp.npy_intp> LONGEST_ROW):
        return False
    cdef double[LONGEST_ROW] row
    cdef cnp.npy_intp i, entries = <cnp.npy_intp> n + 1, one = 1
    cdef cnp.npy_intp[5] row_steps = [sizeof(double), 0, 0, 0, sizeof(double)]
    cdef char* own[5]
    own[:] = [<char*> row, args[1], args[2], args[3], <char*> row]
    for i in range(entries):
        row[i] = <double> i
    pmf_batches(own, &entries, row_steps, exponentiate)
    for i in range(size):
        k = operand(args, steps, 0, i)[0]
        if 0 <= k <= n and k == <cnp.npy_intp> k:
            operand(args, steps, 4, i)[0] = row[<cnp.npy_intp> k]
        else:
            own[0], own[4] = args[0] + i * steps[0], args[4] + i * steps[4]
            pmf_batches(own, &one, steps, exponentiate)
    return True


cdef void pmf_loop(
    char** args, cnp.npy_intp* size, cnp.npy_intp* steps, void* exponentiate
) noexcept nogil:
    """`exponentiate` is NULL for the log pmf, and any other pointer for the pmf."""
    if size[0] and not pmf_from_row(args, size[0], steps, exponentiate):
        pmf_batches(args, size, steps, exponentiate)
    clear_float_flags()


betabinom_pmf = ufunc_of_doubles(
    <void*> pmf_loop, <void*> pmf_loop, 4, 1,
    "betabinom_pmf",
    "betabinom_pmf(k, n, a, b): the chance of k successes in n draws at a Be(a, b) rate.\n\n"
    "0 outside the support. NaN unless n is a whole number >= 0 and a, b > 0.",
)
betabinom_logpmf = ufunc_of_doubles(
    <void*> pmf_loop, NULL, 4, 1,
    "betabinom_logpmf",
    "betabinom_logpmf(k, n, a, b): the log of betabinom_pmf, also where that underflows.\n\n"
    "-inf outside the support. NaN unless n is a whole number >= 0 and a, b > 0.",
)
betabinom_cdf = quaternary_ufunc(
    betabinom.cdf,
    "betabinom_cdf",
    "betabinom_cdf(k, n, a, b): the chance of at most k successes in n draws at a Be(a, b) rate."
    "\n\nNaN unless n is a whole number from 0 to 2**53 and a, b > 0.",
)
betabinom_sf = quaternary_ufunc(
    betabinom.sf,
    "betabinom_sf",
    "betabinom_sf(k, n, a, b): 1 - betabinom_cdf, accurate also when it is tiny.\n\n"
    "NaN unless n is a whole number from 0 to 2**53 and a, b > 0.",
)
beta_kl = quaternary_ufunc(
    information.beta_kl,
    "beta_kl",
    "beta_kl(a1, b1, a2, b2): KL(Be(a1, b1) || Be(a2, b2)) in nats.\n\n"
    "Never negative. NaN unless all four shapes are positive and finite.",
)
expected_information = ternary_ufunc(
    information.expected_information,
    "expected_information",
    "expected_information(n, a, b): the mean of KL(posterior || prior), in nats, over n draws\n"
    "at a Be(a, b) rate.\n\n"
    "NaN unless n is a whole number from 0 to 2**53 and a, b are positive and finite.",
)
information_increment = ternary_ufunc(
    information.information_increment,
    "information_increment",
    "information_increment(n, a, b): what draw n + 1 adds to expected_information(n, a, b).",
)
binomial_pmf = ternary_ufunc(
    binomial_probability,
    "binomial_pmf",
    "binomial_pmf(k, n, rate): the chance of k successes in n draws at a known rate.",
)


cdef cnp.ndarray zero_row(Py_ssize_t n):
    if not 0 <= n < PY_SSIZE_T_MAX:
        raise ValueError(f"n must be a number of draws from 0 to {PY_SSIZE_T_MAX - 1}, got {n}")
    return zeros(n + 1)


def betabinom_row(Py_ssize_t n, double a, double b):
    """betabinom_pmf(k, n, a, b) for k in 0..n."""
    cdef cnp.ndarray row = zero_row(n)
    cdef double* out = doubles(row, n + 1)
    with nogil:
        betabinom.pmf_row(n, a, b, out)
    return row


def binomial_mixture_row(Py_ssize_t n, cnp.ndarray rates, cnp.ndarray weights):
    """The sum over i of weights[i] * binomial_pmf(k, n, rates[i]), for k in 0..n."""
    cdef Py_ssize_t i, count = size_of(rates)
    if size_of(weights) != count:
        raise ValueError(f"weights must have one entry per rate ({count}), got {size_of(weights)}")
    cdef double* rate = doubles(rates, count)
    cdef double* weight = doubles(weights, count)
    cdef cnp.ndarray row = zero_row(n)
    cdef double* out = doubles(row, n + 1)
    for i in range(count):
        if weight[i] != 0:
            with nogil:
                betabinom.add_binomial_row(n, rate[i], weight[i], out)
            PyErr_CheckSignals()
    return row
