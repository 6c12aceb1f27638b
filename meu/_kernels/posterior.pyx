from libc.math cimport INFINITY, exp, log1p
from libc.stdint cimport int64_t


cdef double update(
    int64_t states,
    int64_t outcomes,
    const double* log_prior,
    const double* log_likelihood,
    const double* counts,
    double* out,
) noexcept nogil:
    cdef int64_t i, j, mode = 0
    cdef double top, rest = 0, base = 0
    cdef const double* row
    for i in range(states):
        out[i] = 0
    for j in range(outcomes):
        if counts[j] > 0:  # an unseen outcome must not meet a log of zero
            row = log_likelihood + j * states
            for i in range(states):
                out[i] += counts[j] * row[i]
    for i in range(states):
        if out[i] + log_prior[i] > out[mode] + log_prior[mode]:
            mode = i
    base = out[mode]
    top = log_prior[mode]
    if base + top == -INFINITY:
        return -INFINITY
    # The likelihood is centred before the prior joins it, so that its size does not round
    # the prior away.
    for i in range(states):
        out[i] = (out[i] - base) + (log_prior[i] - top)
        if i != mode and out[i] > -700:
            rest += exp(out[i])
    rest = log1p(rest)
    for i in range(states):
        out[i] -= rest
    return base + top + rest
