# Posteriors over finitely many states.

cimport meu._kernels.posterior as posterior


def log_posteriors(
    cnp.ndarray log_prior, cnp.ndarray log_likelihood, cnp.ndarray counts, bint keep=True
):
    """For each row of counts: the log posterior (if `keep`) and the log chance of a sequence."""
    cdef Py_ssize_t states = size_of(log_prior)
    if states == 0 or counts is None or cnp.PyArray_NDIM(counts) != 2:
        raise ValueError("expected at least one state, and counts as rows x outcomes")
    cdef Py_ssize_t i, rows = cnp.PyArray_DIM(counts, 0), outcomes = cnp.PyArray_DIM(counts, 1)
    cdef const double* prior = doubles(log_prior, states)
    cdef const double* likelihood = doubles(log_likelihood, states * outcomes)
    cdef const double* seen = doubles(counts, rows * outcomes)
    cdef Py_ssize_t stride = states if keep else 0
    weights = zeros(max(rows * stride, states))
    evidence = zeros(rows)
    cdef double* weights_out = doubles(weights, 0)
    cdef double* evidence_out = doubles(evidence, 0)
    cdef Watcher watcher = Watcher()
    with nogil:
        for i in range(rows):
            evidence_out[i] = posterior.update(
                states, outcomes, prior, likelihood, seen + i * outcomes, weights_out + i * stride
            )
            if spend(&watcher.watch, 10.0 * states):
                break
    watcher.finish()
    return weights[:rows * stride].reshape(rows, stride), evidence
