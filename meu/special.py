"""The beta-binomial distribution and information about a Beta rate, as NumPy ufuncs.

Arguments are in SciPy's order. A bad parameter gives NaN, and a count outside the support has
probability 0.

>>> float(betabinom_pmf(3, 9, 1, 1).round(12))  # a flat prior makes all ten counts equally likely
0.1
"""

import contextlib

from meu._core import (
    beta_kl,
    betabinom_cdf,
    betabinom_logpmf,
    betabinom_pmf,
    betabinom_sf,
    expected_information,
)

__all__ = [
    "beta_kl",
    "betabinom_cdf",
    "betabinom_logpmf",
    "betabinom_pmf",
    "betabinom_sf",
    "expected_information",
]

# Or pickle asks every loaded module for the name, and some warn. NumPy 2.2 first allows this.
with contextlib.suppress(AttributeError):
    for _name in __all__:
        globals()[_name].__module__ = __name__
