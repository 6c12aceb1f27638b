"""The general engine's inner loops."""

from libc.math cimport INFINITY, hypot
from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline int32_t* slot_of(const Index* index, const double* row) noexcept nogil:
    """The slot that holds this row's number, or the empty one where it belongs."""
    cdef uint64_t bits, key = 0, mask = 2 * index.capacity - 1
    cdef int64_t i
    cdef double x
    cdef const double* held
    for i in range(index.width):
        x = row[i] + 0.0  # minus zero is zero
        memcpy(&bits, &x, 8)
        key = (key ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL
        key ^= key >> 29
    key = (key * 0xBF58476D1CE4E5B9ULL) >> 32
    while index.slots[key & mask] >= 0:
        held, i = index.rows + index.slots[key & mask] * index.width, 0
        while i < index.width and held[i] == row[i]:
            i += 1
        if i == index.width:
            break
        key += 1
    return <int32_t*> index.slots + (key & mask)


cdef int64_t add_rows(
    Index* index, const double* rows, int64_t count, int32_t* numbers
) noexcept nogil:
    cdef int64_t i
    cdef int32_t* slot
    for i in range(count):
        slot = slot_of(index, rows + i * index.width)
        if slot[0] < 0:
            if index.size == index.capacity:
                return i
            memcpy(index.rows + index.size * index.width, rows + i * index.width, 8 * index.width)
            slot[0] = <int32_t> index.size
            index.size += 1
        numbers[i] = slot[0]
    return count


cdef void find_rows(
    const Index* index, const double* rows, int64_t count, int32_t* numbers
) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        numbers[i] = slot_of(index, rows + i * index.width)[0]


cdef void expect(
    int64_t count,
    const int64_t* starts,
    const int32_t* targets,
    const double* chances,
    const double* later,
    int64_t columns,
    double* sums,
) noexcept nogil:
    cdef int64_t i, edge, j
    cdef double chance
    cdef const double* row
    for i in range(count):
        for edge in range(starts[i], starts[i + 1]):
            chance, row = chances[edge], later + targets[edge] * columns
            for j in range(columns):
                sums[j] += chance * row[j]
        sums += columns


cdef double choice_information(
    int64_t options,
    const double* means,
    const double* doubts,
    const double* steps,
    const double* lows,
    const double* highs,
    double least_cost,
) noexcept nogil:
    cdef int64_t i, leader = 0, rivals = 0
    cdef double lead, width, perfect = 0, excess = 0
    cdef bint is_priced = 0 < least_cost < INFINITY
    for i in range(options):
        if means[i] > means[leader]:
            leader = i
    for i in range(options):
        rivals += i != leader and highs[i] > lows[leader]
    for i in range(options):
        if i == leader or highs[i] <= lows[leader]:
            continue
        lead = means[leader] - means[i]
        perfect += (hypot(hypot(doubts[i], doubts[leader]), lead) - lead) / 2
        if is_priced:
            width = max(
                steps[i] * (steps[i] / least_cost),
                steps[leader] * (steps[leader] / least_cost) * rivals,
            ) / 4
            if width > lead:
                excess += (width - lead) * (1 - lead / width) / 4
    return min(perfect, least_cost + excess) if is_priced else perfect
