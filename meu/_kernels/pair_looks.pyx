"""The inner loops for two options with looks."""

from libc.string cimport memset

from meu._kernels.cpu cimport avx2_void, uses_vectors


cdef inline void expect_run(
    const Side* rows,
    const Side* columns,
    int64_t row,
    const Runs* later,
    const int64_t* shift,
    int64_t low,
    int64_t high,
    double* mixed,
    double* out,
) noexcept nogil:
    """The mean of the next look's values, from columns `low` to `high` of this row."""
    cdef int64_t k, j, i, start, stop, first = columns.width, last = 0
    cdef int t, count, width = <int> (high - low + 1)
    cdef double chance, a, c1, c2, c3, a1, a2, a3, b
    cdef const double* source
    cdef const double* chances = rows.chances + row * rows.width
    cdef const double* stops = rows.later + row
    cdef double* target
    for j in range(low, high + 1):
        first, last = min(first, columns.firsts[j]), max(last, columns.lasts[j])
    start, stop = low + first, high + last + 1
    memset(mixed + start, 0, (stop - start) * sizeof(double))
    source, target, count = columns.later + start, mixed + start, <int> (stop - start)
    k = rows.firsts[row]
    while k + 3 <= rows.lasts[row]:  # four at once, to spare the loads and stores
        chance, c1, c2, c3 = chances[k], chances[k + 1], chances[k + 2], chances[k + 3]
        a, a1, a2, a3 = stops[k], stops[k + 1], stops[k + 2], stops[k + 3]
        for t in range(count):
            b = source[t]
            target[t] += (
                (chance * max(a, b) + c1 * max(a1, b)) + (c2 * max(a2, b) + c3 * max(a3, b))
            )
        k += 4
    for k in range(k, rows.lasts[row] + 1):
        chance, a = chances[k], stops[k]
        for t in range(count):
            target[t] += chance * max(a, source[t])
    for k in range(
        max(rows.firsts[row], shift[0] - row), min(rows.lasts[row] + 1, later.rows + shift[0] - row)
    ):
        i, chance = row + k - shift[0], chances[k]
        j = later.lows[i] + shift[1]
        source = later.adds + later.starts[i] + max(start - j, 0)
        target = mixed + max(start, j)
        for t in range(
            <int> (min(stop, j + later.starts[i + 1] - later.starts[i]) - max(start, j))
        ):
            target[t] += chance * source[t]
    target, i = out + low, columns.size
    memset(target, 0, width * sizeof(double))
    k = first
    while k + 3 <= last:
        chances, source = columns.chances + k * i + low, mixed + low + k
        for t in range(width):
            target[t] += (chances[t] * source[t] + chances[t + i] * source[t + 1]) + (
                chances[t + 2 * i] * source[t + 2] + chances[t + 3 * i] * source[t + 3]
            )
        k += 4
    for k in range(k, last + 1):
        chances, source = columns.chances + k * i + low, mixed + low + k
        for t in range(width):
            target[t] += chances[t] * source[t]


cdef avx2_void expect_run_avx2(
    const Side* rows,
    const Side* columns,
    int64_t row,
    const Runs* later,
    const int64_t* shift,
    int64_t low,
    int64_t high,
    double* mixed,
    double* out,
) noexcept nogil:
    expect_run(rows, columns, row, later, shift, low, high, mixed, out)


cdef void back_up_row(
    const Side* rows,
    const Side* columns,
    int64_t row,
    const Runs* later,
    const int64_t* shift,
    double weight,
    double tie,
    double* scratch,
    double* out,
    int64_t* run,
) noexcept nogil:
    cdef int64_t j, end = columns.size - 1, margin = 3
    cdef int64_t low = min(max(run[0], 0), end), high = max(min(run[1], end), low)
    cdef double a = rows.stop[row]
    cdef bint is_short_below = True, is_short_above = True
    while is_short_below or is_short_above:
        low = max(low - margin * is_short_below, 0)
        high = min(high + margin * is_short_above, end)
        if uses_vectors():
            expect_run_avx2(rows, columns, row, later, shift, low, high, scratch, out)
        else:
            expect_run(rows, columns, row, later, shift, low, high, scratch, out)
        for j in range(low, high + 1):
            out[j] = weight * out[j] + (rows.rewards[row] + columns.rewards[j])
        is_short_below = low > 0 and out[low] > a + tie
        is_short_above = high < end and out[high] > columns.stop[high] + tie
        margin *= 4
    for j in range(low, high + 1):
        out[j] -= max(a, columns.stop[j])
    while low <= high and out[low] <= tie:
        low += 1
    while low <= high and out[high] <= tie:
        high -= 1
    run[0], run[1] = low, high


cdef void beta_band(
    double a, double b, int64_t n, int64_t first, int64_t width, double negligible, double* out
) noexcept nogil:
    cdef int64_t k, last = first + width - 1
    cdef int64_t middle = min(max(<int64_t> (n * (a / (a + b))), first), last)
    cdef double term = 1, total = 1
    if a < 1 or b < 1:  # the chances may rise again towards an end
        negligible = 0
    out[middle - first] = 1
    for k in range(middle, last):
        term *= ((n - k) * (a + k)) / ((k + 1) * (b + (n - k - 1)))
        if term < negligible:
            break
        out[k + 1 - first], total = term, total + term
    term = 1
    for k in range(middle - 1, first - 1, -1):
        term *= ((k + 1) * (b + (n - k - 1))) / ((n - k) * (a + k))
        if term < negligible:
            break
        out[k - first], total = term, total + term
    total = 1 / total
    for k in range(width):
        out[k] *= total
