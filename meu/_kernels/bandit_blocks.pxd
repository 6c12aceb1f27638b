# How the states of a bandit with up to four two-payoff arms are laid out.
#
# An arm's state is its number of pulls n, and how many of them paid the better payoff: its "ups".
# A block is all the states with the same pulls of each arm. Its axes are the arms, most pulled
# first, so that its rows, which run along axis 0, are long and few. Of each row only a band is
# held, and the rest is 0. Arms that are alike can swap places, so blocks that differ only by such
# a swap share one rank.

from libc.stdint cimport int32_t, int64_t

cdef extern from "bandit_types.h":
    enum:
        MOST_ARMS
        FAR      # past the end of any row
        ROW_PAD  # the zeros on each side of a band, so that a vector may be read past its ends

    # Entry s of a row is at values[origin + s], for first <= s <= last. The rule pulls from
    # axis 0 nowhere before `own_begin`, and from the others nowhere from `other_end` on.
    ctypedef struct Band:
        int32_t origin, first, last, own_begin, other_end

    # Where a row's code changes, and to what. It is 0 before the first edge and after the last.
    ctypedef struct Edges:
        int32_t* at
        int32_t* code
        int count


cdef struct BanditArm:
    double a, b            # the prior's ups and downs, if it is a Beta
    const double* chances  # or else the chance of an up at n (n + 1) / 2 + ups, rising with ups
    double low, spread     # the worse payoff, and what the better one adds
    double cost


cdef struct Arms:
    int count
    int kind[MOST_ARMS]  # for each arm, the first one that is like it
    BanditArm arm[MOST_ARMS]
    double sure          # the best sure payoff, or far below all others


cdef struct Axes:
    int arm[MOST_ARMS]
    int n[MOST_ARMS]


cdef struct Block:
    size_t bytes    # of the one allocation that begins with this struct
    Band* rows
    double* values  # begins with 2 * ROW_PAD zeros, at which empty rows point
    int64_t plane   # the distance between sets of values that share the rows
    int readers     # the blocks that have yet to read this one


# One plane of a block, addressed by the axes of a neighbouring block.
cdef struct View:
    const Band* rows
    const double* values
    int64_t stride[MOST_ARMS]


cdef inline Band plain_band(int64_t origin, int first, int last) noexcept nogil:
    """One that says nothing of the rule."""
    return Band(<int32_t> origin, first, last, 0, FAR)


cdef inline double up_chance(const BanditArm* arm, int64_t n, int ups) noexcept nogil:
    if arm.chances != NULL:
        return arm.chances[n * (n + 1) // 2 + ups]
    return (arm.a + ups) * (1 / (arm.a + arm.b + n))


cdef inline double mean_payoff(const BanditArm* arm, int n, int ups) noexcept nogil:
    return arm.low + arm.spread * up_chance(arm, n, ups)


cdef inline int64_t splits_below(int64_t total, int parts) noexcept nogil:
    """How many lists of so many counts have a smaller sum."""
    cdef int64_t ways = 1
    cdef int k
    for k in range(parts):
        ways = ways * (total + k) // (k + 1)
    return ways


cdef inline int64_t rank_of(const int* counts, int parts) noexcept nogil:
    """The place of a list among all lists of counts, ordered by their sum first."""
    cdef int64_t rank = 0, total = 0
    cdef int k
    for k in range(parts):
        total += counts[k]
        rank += splits_below(total, k + 1)
    return rank


cdef inline bint next_split(int* counts, int parts) noexcept nogil:
    """Step to another list with the same sum. From (sum, 0, ...), this visits them all."""
    cdef int k, rest = counts[parts - 1]
    for k in range(parts - 2, -1, -1):
        if counts[k]:
            counts[parts - 1] = 0
            counts[k] -= 1
            counts[k + 1] = rest + 1
            return True
    return False


cdef inline int64_t row_count(const Axes* axes, int parts) noexcept nogil:
    cdef int64_t rows = 1
    cdef int k
    for k in range(1, parts):
        rows *= axes.n[k] + 1
    return rows


cdef inline void next_row(int* ups, const Axes* axes, int parts) noexcept nogil:
    cdef int k
    for k in range(parts - 1, 0, -1):
        ups[k] += 1
        if ups[k] <= axes.n[k]:
            return
        ups[k] = 0


cdef inline const Band* band_in(const View* view, const int* ups, int parts) noexcept nogil:
    cdef const Band* band = view.rows
    cdef int k
    for k in range(1, parts):
        band += ups[k] * view.stride[k]
    return band


# Order the axes by pulls and then by kind, keeping the order of those that tie.
cdef void sort_axes(Axes* axes, const Arms* arms) noexcept nogil
cdef Axes axes_of(const int* pulls, const Arms* arms) noexcept nogil

# The pulls of each arm in the block that stands for this one: like arms are sorted, most first.
cdef void shared_pulls(const Axes* axes, const Arms* arms, int* pulls) noexcept nogil

cdef size_t block_bytes(int64_t rows, int64_t values) noexcept nogil
cdef void lay_out(Block* block, int64_t rows, int64_t plane) noexcept nogil

# Grow `block[0]`, which may be NULL, to at least this size. What it held is lost.
cdef bint reserve(Block** block, size_t size) noexcept nogil

# See a block, whose axes are `own`, by `axes`. NULL is a block of zeros. If the rows run along
# different arms, the view is of a copy in `scratch`. False means that memory ran out.
cdef bint view_of(
    View* view, const Block* block, int plane, const Axes* own, const Axes* axes, int parts,
    Block** scratch,
) noexcept nogil
