"""Backward induction on a test's Lagrangian, and the search of all tests with two looks."""

from libc.math cimport exp, floor, log
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free

from meu._kernels.watch cimport Watch, spend

cdef double NEGLIGIBLE = 1e-22
cdef double TIE = 1e-12


# The totals from each node of a look. Nodes before `low` accept H1, and those after `high` H0.
cdef struct Look:
    int64_t low
    int64_t high
    int64_t origin  # the node at entry 0
    Totals* totals


cdef inline int64_t within(int64_t i, int64_t low, int64_t high) noexcept nogil:
    return min(max(i, low), high)


cdef inline Totals going_on(const Batch* batch, const Look* later, int64_t node) noexcept nogil:
    cdef int64_t i, shift = node + batch.first
    cdef int64_t start = within(later.low - shift, 0, batch.length)
    cdef int64_t stop = within(later.high + 1 - shift, 0, batch.length)
    cdef double type1 = batch.below[start], type2 = batch.above[stop], draws = batch.size
    cdef const Totals* there
    for i in range(start, stop):
        there = later.totals + (shift + i - later.origin)
        type1 += batch.h0[i] * there.type1
        type2 += batch.h1[i] * there.type2
        draws += batch.under[i] * there.draws
    return Totals(type1, type2, draws)


cdef inline double saving(
    const Prices* prices, int64_t n, int64_t node, const Totals* on, int side
) noexcept nogil:
    """What going on saves on accepting H1 (side -1) or H0 (side 1), for a unit of mass under H0."""
    cdef double x = n * prices.base + node * prices.gap
    cdef double wrong = prices.type2 * exp(-x)
    cdef double paid = on.draws * exp(min(-prices.tilt * x - n * prices.growth, 600.0))
    paid += prices.type1 * on.type1 + wrong * on.type2
    return (prices.type1 if side < 0 else wrong) * (1 - TIE) - paid


cdef double cut_off(
    const Batch* batch, const Look* later, const Prices* prices, int64_t n, double middle,
    int side, int64_t end, Look* look,
) noexcept nogil:
    """Goes out from the middle while going on pays, or to the node `end`."""
    cdef int64_t node = <int64_t> floor(middle) + (side > 0)
    cdef Totals on = going_on(batch, later, node - side)
    cdef double outer, inner = saving(prices, n, node - side, &on, side)
    while True:
        on = going_on(batch, later, node)
        look.totals[node - look.origin] = on
        outer = saving(prices, n, node, &on, side)
        if outer <= 0 or node == end:
            break
        inner = outer
        node += side
    if side < 0:
        look.low = node
    else:
        look.high = node
    if not prices.smooth or outer > 0:
        return node - 0.5 * side
    if inner <= 0:
        return middle
    return side * max(side * node + outer / (inner - outer), side * middle)


cdef void stop_beyond(Look* look, double lower, double upper) noexcept nogil:
    cdef int64_t node
    cdef double h1, h0, on
    cdef Totals* here
    for node in range(look.low, look.high + 1):
        h1 = min(max(lower - node + 0.5, 0.0), 1.0)
        h0 = min(max(node + 0.5 - upper, 0.0), 1.0)
        on, here = 1 - h1 - h0, look.totals + (node - look.origin)
        here[0] = Totals(h1 + on * here.type1, h0 + on * here.type2, on * here.draws)


cdef bint induce(
    const Batch* batches, const int64_t* order, int64_t looks, const Prices* prices, double* lower,
    double* upper, Totals* totals, const Window* window, Watch* watch,
) noexcept nogil:
    cdef int64_t i, j, n = 0, room = <int64_t> (2 * prices.reach / prices.gap) + 6
    cdef Totals* block = <Totals*> calloc(2 * room, sizeof(Totals))
    if block == NULL:
        return False
    cdef Look look = Look(0, 0, 0, block), later = Look(0, 0, 0, block + room)
    cdef const Batch* batch
    cdef double middle, even = log(prices.type2 / prices.type1)
    even = min(max(even, -prices.reach), prices.reach)
    for j in range(looks):
        n += batches[order[j]].size
    for j in range(looks - 1, -1, -1):
        middle = (even - n * prices.base) / prices.gap
        look.origin = <int64_t> floor((-prices.reach - n * prices.base) / prices.gap) - 1
        if j == looks - 1:
            look.low = <int64_t> floor(middle)
            look.high = look.low + 1
            lower[j] = upper[j] = middle if prices.smooth else look.low + 0.5
        else:
            batch = batches + order[j + 1]
            lower[j] = cut_off(batch, &later, prices, n, middle, -1, look.origin, &look)
            upper[j] = cut_off(batch, &later, prices, n, middle, 1, look.origin + room - 1, &look)
            for i in range(window.width if j < window.looks else 0):
                window.totals[j * window.width + i] = going_on(batch, &later, window.firsts[j] + i)
            if spend(watch, (look.high - look.low + window.width) * (30.0 + batch.length)):
                break
        stop_beyond(&look, lower[j], upper[j])
        look, later = later, look
        n -= batches[order[j]].size
    totals[0] = going_on(batches + order[0], &later, 0)
    free(block)
    return True


cdef bint add_draw(
    const Batch* before, const Batch* step, Batch* out, double** block
) noexcept nogil:
    """`block` gets the memory, to be freed."""
    cdef int64_t i, j, start = 0, stop = before.length + step.length - 1, row = stop + 1
    cdef double* h0 = <double*> calloc(5 * row, sizeof(double))
    block[0] = h0
    if h0 == NULL:
        return False
    cdef double* h1 = h0 + row
    cdef double* under = h1 + row
    for j in range(step.length):
        for i in range(before.length):
            h0[i + j] += before.h0[i] * step.h0[j]
            h1[i + j] += before.h1[i] * step.h1[j]
            under[i + j] += before.under[i] * step.under[j]
    while stop - start > 1 and h0[start] + h1[start] + under[start] < NEGLIGIBLE:
        start += 1
    while stop - start > 1 and h0[stop - 1] + h1[stop - 1] + under[stop - 1] < NEGLIGIBLE:
        stop -= 1
    out[0] = Batch(
        before.size + 1, before.first + step.first + start, stop - start,
        h0 + start, h1 + start, under + start, under + row, under + 2 * row,
    )
    for i in range(out.length):
        out.below[i + 1] = out.below[i] + out.h0[i]
        j = out.length - 1 - i
        out.above[j] = out.above[j + 1] + out.h1[j]
    return True


# In what follows, `low`, `high` and `final` count from the first entries of the batches.

cdef inline double type1_of(
    const Batch* first, const Batch* second, int64_t low, int64_t high, int64_t final
) noexcept nogil:
    cdef int64_t i
    cdef double total = first.below[low]
    for i in range(low, min(high, final)):
        total += first.h0[i] * second.below[min(final - i, second.length)]
    return total


cdef inline double type2_of(
    const Batch* first, const Batch* second, int64_t low, int64_t high, int64_t final
) noexcept nogil:
    cdef int64_t i
    cdef double total = first.above[high]
    for i in range(max(low, final - second.length), high):
        total += first.h1[i] * second.above[max(final - i, 0)]
    return total


cdef inline double chance_between(const Batch* batch, int64_t low, int64_t high) noexcept nogil:
    cdef int64_t i
    cdef double total = 0
    for i in range(low, high):
        total += batch.under[i]
    return total


# The narrowest range in which a first look can go on, since stopping elsewhere spends a whole rate.
cdef struct Narrowest:
    int64_t low
    int64_t high
    double chance


cdef Narrowest narrowest(const Batch* batch, double alpha, double beta) noexcept nogil:
    cdef int64_t low = batch.length, high = 0
    while batch.below[low] > alpha:
        low -= 1
    while batch.above[high] > beta:
        high += 1
    low = min(low, high)
    return Narrowest(low, high, chance_between(batch, low, high))


cdef double try_sizes(
    const Batch* first, const Batch* second, Narrowest least, double alpha, double beta,
    TwoLooks* best,
) noexcept nogil:
    """Returns the work done."""
    cdef int64_t low, high, lowest = least.low, highest = least.high
    cdef double draws, type1, type2, spent = 0
    cdef double room = (best.totals.draws - first.size) / second.size - least.chance
    while lowest > 0 and spent + first.under[lowest - 1] < room:
        lowest -= 1
        spent += first.under[lowest]
    spent = 0
    while highest < first.length and spent + first.under[highest] < room:
        spent += first.under[highest]
        highest += 1

    # The highest final cut that can hold alpha.
    cdef int64_t middle, final = 0, beyond = first.length + second.length
    while beyond - final > 1:
        middle = (final + beyond) // 2
        if type1_of(first, second, lowest, least.high, middle) <= alpha:
            final = middle
        else:
            beyond = middle
    cdef double work = 12.0 * (highest - lowest + 4)
    while final > lowest and type2_of(first, second, least.low, highest, final) <= beta:
        # The higher `low`, the fewer the draws and the greater the power. As `high` rises it falls.
        low = least.low
        for high in range(least.high, highest + 1):
            type1 = type1_of(first, second, low, high, final)
            while type1 > alpha and low > lowest:
                low -= 1
                type1 = type1_of(first, second, low, high, final)
            draws = first.size + second.size * chance_between(first, low, high)
            work += 4.0 * (high - low)
            if type1 > alpha or draws >= best.totals.draws * (1 - TIE):
                break
            type2 = type2_of(first, second, low, high, final)
            if type2 <= beta:
                best[0] = TwoLooks(
                    first.size, first.size + second.size, first.first + low, first.first + high,
                    first.first + second.first + final, Totals(type1, type2, draws),
                )
                break
        final -= 1
    return work


cdef bint best_two_looks(
    const Batch* step, const int64_t* sizes, int64_t count, int64_t least, double alpha,
    double beta, TwoLooks* best, Watch* watch,
) noexcept nogil:
    cdef int64_t i, j, n, built = 1, most = sizes[count - 1]
    cdef Batch* laws = <Batch*> calloc(most + 2, sizeof(Batch))
    cdef double** blocks = <double**> calloc(most + 2, sizeof(double*))
    cdef Narrowest* ranges = <Narrowest*> calloc(count, sizeof(Narrowest))
    cdef bint is_open, fits = laws != NULL and blocks != NULL and ranges != NULL
    if fits:
        laws[1] = step[0]
    for j in range(count if fits else 0):
        while fits and built < sizes[j]:
            built += 1
            fits = add_draw(laws + built - 1, step, laws + built, blocks + built)
        if not fits or spend(watch, 3.0 * laws[built].length * step.length):
            break
        ranges[j] = narrowest(laws + built, alpha, beta)
        is_open = sizes[j] < max(<double> least, best.totals.draws)
        for i in range(j if sizes[j] >= least else 0):
            n = sizes[i]
            if n + (built - n) * ranges[i].chance < best.totals.draws * (1 - TIE):
                is_open = True
                spend(watch, try_sizes(laws + n, laws + built - n, ranges[i], alpha, beta, best))
        if not is_open:
            break
    for i in range(built + 1 if blocks != NULL else 0):
        free(blocks[i])
    free(blocks)
    free(laws)
    free(ranges)
    return fits
