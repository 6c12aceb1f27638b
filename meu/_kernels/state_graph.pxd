# What the general engine does for each state and each move. A state is a row of doubles.

from libc.stdint cimport int32_t, int64_t


# Numbers distinct rows in the order in which they came.
cdef struct Index:
    int64_t width
    int64_t size      # the rows held
    int64_t capacity  # of `rows`, a power of two
    double* rows
    int32_t* slots    # twice the capacity: a row's number, or -1


# Numbers these rows, adding the new ones until the index is full. Returns how many it has done.
cdef int64_t add_rows(
    Index* index, const double* rows, int64_t count, int32_t* numbers
) noexcept nogil

# The number of each row, or -1.
cdef void find_rows(
    const Index* index, const double* rows, int64_t count, int32_t* numbers
) noexcept nogil

# For each of `count` moves, the mean of the rows of `later` that it leads to. The edges of move i
# are those from starts[i] to starts[i + 1], and `sums` starts at 0.
cdef void expect(
    int64_t count,
    const int64_t* starts,
    const int32_t* targets,
    const double* chances,
    const double* later,
    int64_t columns,
    double* sums,
) noexcept nogil

# The most that drawing adds to choosing the best of these options now; see docs/mathematics.md.
# `doubts` bound the sd of each one's true mean, and `steps` that of any later move of its mean.
cdef double choice_information(
    int64_t options,
    const double* means,
    const double* doubts,
    const double* steps,
    const double* lows,
    const double* highs,
    double least_cost,
) noexcept nogil
