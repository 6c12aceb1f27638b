# Tests that hold their error rates, where draws move the log odds of H0 along a lattice.
#
# After n draws, node k lies n * base + k * gap above the start. Mass that is missing from a law
# has ruled a hypothesis out, and stops at the next look without error.

from libc.stdint cimport int64_t

from meu._kernels.watch cimport Watch


# The law of `size` draws. Entry i is for a move of first + i nodes.
cdef struct Batch:
    int64_t size
    int64_t first
    int64_t length
    double* h0
    double* h1
    double* under  # of the distribution whose mean draws count
    double* below  # length + 1 entries: under H0, of the entries before this
    double* above  # likewise: under H1, of this entry and those after


cdef struct Totals:
    double type1
    double type2
    double draws


# The aim is the least of draws + type1 * (type 1 error) + type2 * (type 2 error). A path to log
# odds x after n draws is exp(-tilt * x - n * growth) times as likely under `under` as under H0.
cdef struct Prices:
    double type1
    double type2
    double base
    double gap
    double tilt
    double growth
    double reach  # no cut-off lies further from the start
    bint smooth   # whether a node stands for an interval, which a cut-off may split


# What going on gives, at `width` nodes from `firsts[j]`, for each look j before `looks`.
cdef struct Window:
    int64_t looks
    int64_t width
    const int64_t* firsts
    Totals* totals


# Backward induction, where look j follows batches[order[j]]. It fills the cut-offs, in nodes, and
# the totals from the start. False if memory ran out.
cdef bint induce(
    const Batch* batches, const int64_t* order, int64_t looks, const Prices* prices, double* lower,
    double* upper, Totals* totals, const Window* window, Watch* watch,
) noexcept nogil


# After `first` draws, nodes below `low` accept H1 and those from `high` accept H0. The others go
# on to `last` draws, where those below `final` accept H1.
cdef struct TwoLooks:
    int64_t first
    int64_t last
    int64_t low
    int64_t high
    int64_t final
    Totals totals


# Improves on `best`, by trying every pair of the rising `sizes` whose second is at least `least`.
# `step` is the law of one draw. False if memory ran out.
cdef bint best_two_looks(
    const Batch* step, const int64_t* sizes, int64_t count, int64_t least, double alpha,
    double beta, TwoLooks* best, Watch* watch,
) noexcept nogil
