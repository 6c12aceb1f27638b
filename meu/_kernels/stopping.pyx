from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t

from meu._kernels.cpu cimport avx2_void, uses_vectors

cdef enum:
    LONG_ROW = 32  # from here on, one mispredicted branch a row does not matter

cdef double[BLOCK] BIT_WEIGHTS
cdef int place
for place in range(BLOCK):
    BIT_WEIGHTS[place] = 1 << (place % 8)


cdef void plan_blocks(const Stage* stage, uint8_t* order, uint8_t* lengths) noexcept nogil:
    cdef int[LONG_ROW + 2] places
    cdef uint8_t[BLOCK] moves
    cdef int64_t block, first
    cdef int i, count
    for block in range((stage.size + BLOCK - 1) // BLOCK):
        first = block * BLOCK
        count = <int> min(<int64_t> BLOCK, stage.size - first)
        for i in range(LONG_ROW + 2):
            places[i] = 0
        for i in range(count):
            moves[i] = min(stage.starts[first + i + 1] - stage.starts[first + i], LONG_ROW)
            places[moves[i] + 1] += 1
        lengths[block] = moves[0] if places[moves[0] + 1] == count else 0
        for i in range(LONG_ROW):
            places[i + 1] += places[i]
        for i in range(count):
            order[first + places[moves[i]]] = i
            places[moves[i]] += 1


cdef inline void sum_even_rows(
    const int32_t* targets, const double* chances, const double* later, int length, int count,
    double* means, double* sizes,
) noexcept nogil:
    """For a constant `length`, so that the inner loop unrolls and many loads overlap."""
    cdef int i, j
    cdef double mean, size, term
    for i in range(count):
        mean = chances[0] * later[targets[0]]
        size = fabs(mean)
        for j in range(1, length):
            term = chances[j] * later[targets[j]]
            mean += term
            size += fabs(term)
        means[i] = mean
        sizes[i] = size
        targets += length
        chances += length


cdef inline void sum_rows(
    const Stage* stage, const double* later, int64_t first, int count, double* means, double* sizes
) noexcept nogil:
    cdef const int64_t* starts = stage.starts + first
    cdef const int32_t* targets = stage.targets
    cdef const double* chances = stage.chances
    cdef const uint8_t* order = stage.order + first
    cdef int64_t j = starts[0], end
    cdef int i, turn, length = stage.lengths[first // BLOCK]
    cdef double mean, size, term
    if 2 <= length <= 5:
        if length == 2:
            sum_even_rows(targets + j, chances + j, later, 2, count, means, sizes)
        elif length == 3:
            sum_even_rows(targets + j, chances + j, later, 3, count, means, sizes)
        elif length == 4:
            sum_even_rows(targets + j, chances + j, later, 4, count, means, sizes)
        else:
            sum_even_rows(targets + j, chances + j, later, 5, count, means, sizes)
        return
    for turn in range(count):
        i = order[turn]
        mean = size = 0
        j, end = starts[i], starts[i + 1]
        while j < end:
            term = chances[j] * later[targets[j]]
            mean += term
            size += fabs(term)
            j += 1
        means[i] = mean
        sizes[i] = size


cdef inline void sum_bands(
    const double* bands, int64_t stride, const int64_t* shifts, int64_t diagonals,
    const double* later, int count, double* means, double* sizes,
) noexcept nogil:
    """The same sums in the same order, in vectors. Every shift must stay among the states."""
    cdef int64_t d = 2 + diagonals % 2
    cdef const double* p = bands
    cdef const double* q = p + stride
    cdef const double* r = p + (d - 1) * stride
    cdef const double* x = later + shifts[0]
    cdef const double* y = later + shifts[1]
    cdef const double* z = later + shifts[d - 1]
    cdef double a, b, c
    cdef int i
    if d == 3:
        for i in range(count):
            a, b, c = p[i] * x[i], q[i] * y[i], r[i] * z[i]
            means[i] = a + b + c
            sizes[i] = fabs(a) + fabs(b) + fabs(c)
    else:
        for i in range(count):
            a, b = p[i] * x[i], q[i] * y[i]
            means[i] = a + b
            sizes[i] = fabs(a) + fabs(b)
    while d < diagonals:
        p, q = bands + d * stride, bands + (d + 1) * stride
        x, y = later + shifts[d], later + shifts[d + 1]
        for i in range(count):
            a, b = p[i] * x[i], q[i] * y[i]
            means[i] = means[i] + a + b
            sizes[i] = sizes[i] + fabs(a) + fabs(b)
        d += 2


cdef inline void step_blocks(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws, int64_t first, int64_t end,
) noexcept nogil:
    cdef double[BLOCK] means, sizes, flags
    cdef const double* costs
    cdef const double* stops
    cdef const double* eight
    cdef double* best
    cdef double discount = stage.discount, tie = tie_share(), draw, stop, weight
    cdef int i, count
    cdef bint better
    while first < end:
        count = <int> min(<int64_t> BLOCK, end - first)
        if (
            stage.diagonals >= 2
            and first + stage.shifts[0] >= 0
            and first + count + stage.shifts[stage.diagonals - 1] <= stage.width
        ):
            sum_bands(
                stage.bands + first, stage.size, stage.shifts, stage.diagonals, later + first,
                count, means, sizes,
            )
        else:
            sum_rows(stage, later, first, count, means, sizes)
        costs, stops, best = stage.costs + first, rewards + first, values + first
        if choose:
            for i in range(count):
                draw, stop, weight = discount * means[i] - costs[i], stops[i], BIT_WEIGHTS[i]
                better = draw - stop > tie * (discount * sizes[i] + costs[i])
                best[i] = draw if better else stop
                flags[i] = weight if better else 0.0
            for i in range(count, (count + 7) & ~7):
                flags[i] = 0
            for i in range((count + 7) >> 3):
                eight = &flags[8 * i]
                row[(first >> 3) + i] = <uint8_t> <int> (
                    ((eight[0] + eight[2]) + (eight[4] + eight[6]))
                    + ((eight[1] + eight[3]) + (eight[5] + eight[7]))
                )
        else:
            for i in range(count):
                best[i] = discount * means[i] - costs[i] if bit(row, first + i) else stops[i]
        if draws != NULL:
            for i in range(count):
                draws[first + i] = discount * means[i] - costs[i]
        first += count


cdef avx2_void step_blocks_avx2(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws, int64_t first, int64_t end,
) noexcept nogil:
    step_blocks(stage, later, rewards, row, choose, values, draws, first, end)


cdef void step_share(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws, int64_t worker, int64_t workers,
) noexcept nogil:
    cdef int64_t blocks = (stage.size + BLOCK - 1) // BLOCK
    cdef int64_t first = blocks * worker // workers * BLOCK
    cdef int64_t end = min(blocks * (worker + 1) // workers * BLOCK, stage.size)
    if uses_vectors():
        step_blocks_avx2(stage, later, rewards, row, choose, values, draws, first, end)
    else:
        step_blocks(stage, later, rewards, row, choose, values, draws, first, end)


cdef void step_back(
    const Stage* stage, const double* later, const double* rewards, uint8_t* row, bint choose,
    double* values, double* draws,
) noexcept nogil:
    step_share(stage, later, rewards, row, choose, values, draws, 0, 1)


cdef void step_forward(
    const Stage* stage, const double* chances, const uint8_t* row, double* stopped, double* later
) noexcept nogil:
    cdef int64_t i, j
    cdef double chance
    for i in range(stage.size):
        chance = chances[i]
        if chance == 0:
            continue
        if stage.starts[i] == stage.starts[i + 1] or (row != NULL and not bit(row, i)):
            stopped[i] = chance
            continue
        for j in range(stage.starts[i], stage.starts[i + 1]):
            later[stage.targets[j]] += chance * stage.chances[j]
