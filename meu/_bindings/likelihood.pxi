# The loops of likelihood.pxd, over the steps of many trials.

cimport meu._kernels.likelihood as likelihood_kernel


cdef const int64_t* places_below(cnp.ndarray array, Py_ssize_t size, int64_t end) except NULL:
    cdef const int64_t* places = longs(array, size)
    cdef Py_ssize_t i
    for i in range(size):
        if not 0 <= places[i] < end:
            raise ValueError(f"expected places from 0 to {end - 1}, got {places[i]}")
    return places


def trial_chances(cnp.ndarray odds, cnp.ndarray factors, cnp.ndarray starts, cnp.ndarray stops):
    """Trials x layers x columns, from odds (rows x 1 or layers x columns) and factors (rows x
    1 or layers). A trial's rows run from its entry in `starts` to the next."""
    starts, stops = widened(starts), widened(stops)
    cdef int64_t rows, layers, own_layers, factor_layers, columns, trial, layer
    rows, own_layers, columns = (<object> odds).shape
    factor_layers = (<object> factors).shape[1]
    layers = max(own_layers, factor_layers)
    if own_layers not in (1, layers) or factor_layers not in (1, layers):
        raise ValueError("expected odds and factors with as many layers, or with one")
    cdef int64_t trials = size_of(stops)
    cdef const double* odd = doubles(odds, 0)
    cdef const double* factor = doubles(factors, rows * factor_layers)
    cdef const int64_t* start = places_below(starts, trials + 1, rows + 1)
    cdef const int64_t* stop = longs(stops, trials)
    found = zeros(trials * layers * columns)
    cdef double* out = doubles(found, 0)
    with nogil:
        for trial in range(trials):
            for layer in range(layers):
                likelihood_kernel.trial_chances(
                    odd + (start[trial] * own_layers + layer % own_layers) * columns,
                    own_layers * columns,
                    factor + start[trial] * factor_layers + layer % factor_layers,
                    factor_layers,
                    max(start[trial + 1] - start[trial], 0),
                    stop[trial] != 0,
                    <int> columns,
                    out + (trial * layers + layer) * columns,
                )
    return found.reshape(trials, layers, columns)


def interpolate_rows(
    cnp.ndarray values, cnp.ndarray states, cnp.ndarray owners, cnp.ndarray places,
    cnp.ndarray weights,
):
    """Width x rows x columns, from values (states x width x knots), each row's state and owner,
    and places and weights (owners x corners x columns)."""
    states, owners, places = widened(states), widened(owners), widened(places)
    cdef int64_t count, width, knots, people, corners, columns, row, entry, rows = size_of(states)
    count, width, knots = (<object> values).shape
    people, corners, columns = (<object> weights).shape
    cdef const double* value = doubles(values, 0)
    cdef const double* weight = doubles(weights, 0)
    cdef const int64_t* state = places_below(states, rows, count)
    cdef const int64_t* owner = places_below(owners, rows, people)
    cdef const int64_t* place = places_below(places, size_of(weights), knots)
    found = zeros(width * rows * columns)
    cdef double* out = doubles(found, 0)
    with nogil:
        for row in range(rows):
            for entry in range(width):
                likelihood_kernel.interpolate(
                    value + (state[row] * width + entry) * knots,
                    place + owner[row] * corners * columns,
                    weight + owner[row] * corners * columns,
                    <int> corners,
                    <int> columns,
                    out + (entry * rows + row) * columns,
                )
    return found.reshape(width, rows, columns)


def fading_leads(
    cnp.ndarray signals, cnp.ndarray firsts, cnp.ndarray ends, cnp.ndarray owners,
    cnp.ndarray memory,
):
    """Rows x columns, after the signals (draws x choices) from each row's first to its end.
    `memory` is owners x columns. A row that continues the last one takes only the new draws."""
    firsts, ends, owners = widened(firsts), widened(ends), widened(owners)
    cdef int64_t draws, choices, people, columns, row, i, done = 0, rows = size_of(firsts)
    draws, choices = (<object> signals).shape
    people, columns = (<object> memory).shape
    cdef const double* signal = doubles(signals, 0)
    cdef const double* kept = doubles(memory, 0)
    cdef const int64_t* first = places_below(firsts, rows, draws + 1)
    cdef const int64_t* end = places_below(ends, rows, draws + 1)
    cdef const int64_t* owner = places_below(owners, rows, people)
    found, scratch = zeros(rows * columns), zeros(2 * choices * columns)
    cdef double* out = doubles(found, 0)
    cdef double* sums = doubles(scratch, 0)
    cdef double* weights = sums + choices * columns
    with nogil:
        for row in range(rows):
            if not (
                row and first[row] == first[row - 1] and owner[row] == owner[row - 1]
                and end[row] >= done
            ):
                done = first[row]
                for i in range(2 * choices * columns):
                    sums[i] = 0
            while done < end[row]:
                likelihood_kernel.add_signals(
                    signal + done * choices, kept + owner[row] * columns, <int> choices,
                    <int> columns, sums, weights,
                )
                done += 1
            likelihood_kernel.lead(sums, weights, <int> choices, <int> columns, out + row * columns)
    return found.reshape(rows, columns)
