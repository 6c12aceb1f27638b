# A solved two-option rule.

from libc.string cimport memset

cimport meu._kernels.pair_paths as pair_paths


cdef class PairTable:
    """The arrays of pair_table.pxd, checked once so that look-ups need not be.

    `values` has four lower bounds on W for each of the last codes: those of the kept levels.
    """

    cdef pair_table.PairTable table
    cdef readonly tuple parts  # the arguments
    cdef readonly int64_t depth
    cdef readonly int64_t kept_levels
    cdef cnp.ndarray first_row
    cdef const int64_t* edges
    cdef const double* kept
    cdef int64_t first_kept     # the code that kept[0] belongs to
    cdef int64_t largest_level  # in groups

    def __cinit__(
        self, bint symmetric, int lasts, int64_t kept_levels, cnp.ndarray edges,
        cnp.ndarray first_group, cnp.ndarray starts, cnp.ndarray lows, cnp.ndarray codes,
        cnp.ndarray values,
    ):
        edges, first_group = widened(edges), widened(first_group)
        cdef int64_t depth = size_of(edges) // 2
        if not (1 <= lasts <= 2 and 0 <= kept_levels <= depth <= MAX_PAIR_DEPTH):
            raise ValueError("the table's depth or its kept levels are out of range")
        self.table.first_group = longs(first_group, depth * (depth + 1) // 2)
        self.first_row = pair_first_rows(edges, symmetric)
        self.edges = longs(edges, 0)
        self.table.first_row = longs(self.first_row, 0)
        cdef int64_t rows = self.table.first_row[depth * (depth + 1) // 2]
        self.table.starts = <uint32_t*> checked_data(starts, cnp.NPY_UINT32, rows)
        self.table.lows = <uint16_t*> checked_data(lows, cnp.NPY_UINT16, rows)
        self.table.codes = <uint8_t*> checked_data(codes, cnp.NPY_UINT8, 0)
        self.kept = doubles(values, 0)
        self.table.depth = self.depth = depth
        self.table.symmetric = symmetric
        self.table.lasts = lasts
        self.kept_levels = kept_levels
        cdef int64_t groups
        with nogil:
            groups = self.count_groups()
        if groups * lasts != size_of(codes) or (
            4 * (groups * lasts - self.first_kept) != size_of(values)
        ):
            raise ValueError("the table's rows do not match its decisions")
        self.parts = (
            symmetric, lasts, kept_levels, edges, first_group, starts, lows, codes, values
        )
        for array in self.parts[3:]:
            cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)

    cdef int64_t count_groups(self) noexcept nogil:
        """-1 unless the blocks follow one another from the deepest level, with rows in order."""
        cdef const pair_table.PairTable* table = &self.table
        cdef const uint32_t* starts
        cdef int64_t n, first, block, r, rows, level_start, groups = 0
        cdef int disordered = 0
        for n in range(table.depth - 1, -1, -1):
            level_start = groups
            for first in range(self.edges[2 * n], self.edges[2 * n + 1] + 1):
                block, rows = n * (n + 1) // 2 + first, min(first, n - first) + 1
                starts = table.starts + table.first_row[block]
                for r in range(rows):
                    disordered |= starts[r] > starts[r + 1]
                if disordered or starts[0] or table.first_group[block] != groups:
                    return -1
                groups += starts[rows]
            self.largest_level = max(self.largest_level, groups - level_start)
            if n >= self.kept_levels:
                self.first_kept = groups * table.lasts
        return groups

    def __reduce__(self):
        return PairTable, self.parts

    def kept_part(self):
        """A table of the kept levels alone."""
        symmetric, lasts, levels, edges, first_group, starts, lows, codes, values = self.parts
        blocks = levels * (levels + 1) // 2
        rows = self.first_row[blocks]
        return PairTable(
            symmetric, lasts, levels, edges[:levels].copy(),
            first_group[:blocks] - self.first_kept // lasts, starts[:rows].copy(),
            lows[:rows].copy(), codes[self.first_kept:].copy(), values,
        )

    def next_draw(self, int64_t draws_a, int64_t ups_a, int64_t draws_b, int64_t ups_b, int last):
        """The option to draw from or -1, and whether that is too near the cut-off to trust."""
        cdef pair_table.PairState state
        cdef int64_t[5] row = [draws_a, ups_a, draws_b, ups_b, last]
        read_pair_state(row, self.depth, &state)
        cdef pair_table.Place place = pair_table.locate(&self.table, &state)
        return pair_table.next_draw(&self.table, place, last), place.unsure

    def values(self, cnp.ndarray states):
        """W at states of the kept levels, as `read_pair_state` has them."""
        states = widened(states)
        cdef Py_ssize_t i, count = size_of(states) // 5
        cdef const int64_t* rows = longs(states, 0)
        cdef pair_table.PairState state
        cdef pair_table.Place place
        cdef int64_t code
        cdef int last
        result = zeros(count)
        cdef double* out = doubles(result, 0)
        for i in range(count):
            last = read_pair_state(rows + 5 * i, self.kept_levels, &state)
            place = pair_table.locate(&self.table, &state)
            if place.group >= 0:
                code = pair_table.code_index(&self.table, place, last) - self.first_kept
                out[i] = self.kept[4 * code + place.lane]
        return result

    def follow(
        self, tuple arms, double sure, tuple ranks, cnp.ndarray ties, int opening,
        size_t max_bytes,
    ):
        """The answer of pair_paths.pxd: stops, choices, draws, switches and the unsure chance."""
        cdef pair_paths.Walk walk
        cdef int64_t i, size = pair_block.arm_offset(self.depth + 1)
        if not -1 <= opening <= (1 if self.depth else -1):
            raise ValueError("no such opening")
        if 8 * self.largest_level >= 2**31:
            raise MemoryError("a level of the rule is too large to follow")
        memset(&walk, 0, sizeof(walk))
        for i in range(2):
            walk.up[i] = doubles(arms[i].up, size)
            walk.down[i] = doubles(arms[i].down, size)
            walk.mean[i] = doubles(arms[i].mean, size)
            walk.frontiers[i].limit = max_bytes // 2
        walk.sure = sure
        walk.ranks = ranks
        walk.ties = doubles(ties, self.depth + 1)
        walk.opening = opening
        walk.edges = self.edges
        seen, stops = zeros(8 * self.largest_level, cnp.NPY_INT32), zeros(self.depth + 1)
        walk.seen = ints(seen, 0)
        walk.stops = doubles(stops, 0)
        cdef Watcher watcher = Watcher()
        cdef bint fitted
        with nogil:
            fitted = pair_paths.follow(&self.table, &walk, &watcher.watch)
            free(walk.frontiers[0].data)
            free(walk.frontiers[1].data)
        watcher.finish()
        if not fitted:
            raise MemoryError("the states that the rule reaches do not fit")
        return stops, walk.choices, walk.draws, walk.switches, walk.unsure
