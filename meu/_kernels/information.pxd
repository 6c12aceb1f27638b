# Information, in nats, that draws carry about a rate with a Beta belief.

# KL(Be(a1, b1) || Be(a2, b2)). Never negative; NaN for a bad parameter.
cdef double beta_kl(double a1, double b1, double a2, double b2) noexcept nogil

# I(n): the mutual information between the rate and n draws.
cdef double expected_information(double n, double a, double b) noexcept nogil

# I(n + 1) - I(n), to full relative accuracy.
cdef double information_increment(double n, double a, double b) noexcept nogil

# phi(x) = x (digamma(x + 1) - log x), which rises from 0 to 1/2.
# One draw at Be(a, b) is worth (phi(a) + phi(b) - phi(a + b)) / (a + b).
cdef double information_term(double x) noexcept nogil
