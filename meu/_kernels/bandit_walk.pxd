# A packed bandit rule, followed forward: the exact chances of its pulls, switches and decisions.

from meu._kernels.bandit_blocks cimport Arms
from meu._kernels.bandit_codes cimport Codes
from meu._kernels.watch cimport Watch


cdef struct BanditWalk:
    const Arms* arms
    const Codes* codes
    const double* truth      # each arm's chance of an up; NULL for those of the beliefs
    int sure_place           # how many arms come before the sure option, for ties
    double tie               # between mean payoffs
    double negligible        # a chance this small is dropped from the end of a row
    # Zeroed results, for each number of pulls from 0 to the depth:
    double* pulls            # by arm
    double* switches
    double* stops            # by the arm chosen, and then the sure option


# False means that memory ran out.
cdef bint walk_bandit(const BanditWalk* walk, Watch* watch) noexcept nogil
