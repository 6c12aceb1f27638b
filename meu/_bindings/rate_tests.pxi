# Tests that hold their error rates.

cimport meu._kernels.rate_tests as rate_tests


cdef rate_tests.Batch as_batch(batch) except *:
    """From a Batch of ratios/lattice.py."""
    size, first, rows = batch
    cdef Py_ssize_t row = size_of(rows) // 5
    cdef double* data = doubles(rows, 10)
    return rate_tests.Batch(
        size, first, row - 1, data, data + row, data + 2 * row, data + 3 * row, data + 4 * row
    )


def induce_test(list batches, cnp.ndarray order, tuple prices, cnp.ndarray firsts, int64_t width):
    """The lower and upper cut-offs, the totals, and looks x `width` totals of going on."""
    order, firsts = widened(order), widened(firsts)
    cdef int64_t i, looks = size_of(order), shown = size_of(firsts)
    cdef const int64_t* places = longs(order, 1)
    cdef rate_tests.Prices priced = rate_tests.Prices(
        prices[0], prices[1], prices[2], prices[3], prices[4], prices[5], prices[6], prices[7]
    )
    if not (priced.type1 > 0 and priced.type2 > 0 and 0 < priced.reach < 1e9 * priced.gap):
        raise ValueError(f"expected prices above 0, and a reach of few nodes, got {prices}")
    if not (0 <= order.min() <= order.max() < len(batches) and width >= 0):
        raise ValueError("expected the places of batches, and a width")
    cdef cnp.ndarray storage = zeros(len(batches) * sizeof(rate_tests.Batch) // 8)
    cdef rate_tests.Batch* laws = <rate_tests.Batch*> doubles(storage, 0)
    for i in range(len(batches)):
        laws[i] = as_batch(batches[i])
    cuts, totals, table = zeros(2 * looks), zeros(3), zeros(3 * shown * width)
    cdef double* cut = doubles(cuts, 0)
    cdef rate_tests.Totals* out = <rate_tests.Totals*> doubles(totals, 0)
    cdef rate_tests.Window window = rate_tests.Window(
        shown, width, longs(firsts, 0), <rate_tests.Totals*> doubles(table, 0)
    )
    cdef Watcher watcher = Watcher()
    cdef bint fits
    with nogil:
        fits = rate_tests.induce(
            laws, places, looks, &priced, cut, cut + looks, out, &window, &watcher.watch
        )
    watcher.finish()
    if not fits:
        raise MemoryError
    return cuts.reshape(2, looks), totals, table.reshape(shown, width, 3)


def best_two_looks(step, cnp.ndarray sizes, int64_t least, double alpha, double beta, double draws):
    """Of the test with the fewest draws, if below `draws`: its looks, its cuts and its totals."""
    sizes = widened(sizes)
    cdef rate_tests.Batch law = as_batch(step)
    cdef const int64_t* allowed = longs(sizes, 1)
    cdef int64_t count = size_of(sizes)
    if allowed[0] < 1 or (sizes[1:] <= sizes[:count - 1]).any() or not (alpha > 0 and beta > 0):
        raise ValueError(f"expected rising sizes and rates, got {sizes}, {alpha} and {beta}")
    cdef rate_tests.TwoLooks best = rate_tests.TwoLooks(
        0, 0, 0, 0, 0, rate_tests.Totals(0, 0, draws)
    )
    cdef Watcher watcher = Watcher()
    cdef bint fits
    with nogil:
        fits = rate_tests.best_two_looks(
            &law, allowed, count, least, alpha, beta, &best, &watcher.watch
        )
    watcher.finish()
    if not fits:
        raise MemoryError
    if not best.first:
        return None
    totals = best.totals.type1, best.totals.type2, best.totals.draws
    return (best.first, best.last), (best.low, best.high, best.final), totals
