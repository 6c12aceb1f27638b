# Stopping problems on a graph of states.

from libc.stdint cimport uint8_t

cimport meu._kernels.stopping as stopping

STOPPING_TIE = stopping.tie_share()

cdef int64_t SHARED_MOVES = 200_000  # a smaller stage is not worth handing to threads


cdef inline uint8_t* bits_of(cnp.ndarray array, Py_ssize_t size) except NULL:
    return <uint8_t*> checked_data(array, cnp.NPY_UINT8, size)


cdef inline cnp.ndarray unset_doubles(cnp.npy_intp size):
    return cnp.PyArray_EMPTY(1, &size, cnp.NPY_FLOAT64, 0)


cdef class Moves:
    """The transitions from one stage to the next, as `Stage` in stopping.pxd, checked once."""

    cdef readonly cnp.ndarray starts, targets, chances, costs, shifts, bands
    cdef cnp.ndarray order, lengths
    cdef stopping.Stage stage

    def __cinit__(
        self, cnp.ndarray starts, cnp.ndarray targets, cnp.ndarray chances, cnp.ndarray costs,
        int64_t width, double discount, cnp.ndarray shifts=None, cnp.ndarray bands=None,
    ):
        starts, shifts = widened(starts), widened(shifts)
        cdef stopping.Stage* stage = &self.stage
        cdef int64_t i, count = size_of(targets)
        stage.size, stage.width, stage.discount = size_of(costs), width, discount
        stage.starts = longs(starts, stage.size + 1)
        stage.targets = ints(targets, count)
        stage.chances = doubles(chances, count)
        stage.costs = doubles(costs, stage.size)
        cdef bint sound = width >= 0 and stage.starts[0] == 0 and stage.starts[stage.size] == count
        for i in range(stage.size):
            sound = sound and stage.starts[i] <= stage.starts[i + 1]
        for i in range(count):
            sound = sound and 0 <= stage.targets[i] < width
        if shifts is not None:
            stage.diagonals = size_of(shifts)
            stage.shifts = longs(shifts, 0)
            stage.bands = doubles(bands, stage.diagonals * stage.size)
            for i in range(stage.diagonals):
                sound = sound and -stage.size < stage.shifts[i] < width
                sound = sound and (i == 0 or stage.shifts[i - 1] < stage.shifts[i])
        if not sound:
            raise ValueError("the transitions do not lead to states of the next stage")
        self.order = zeros(stage.size, cnp.NPY_UINT8)
        self.lengths = zeros(stage.size // stopping.BLOCK + 1, cnp.NPY_UINT8)
        stopping.plan_blocks(stage, bits_of(self.order, 0), bits_of(self.lengths, 0))
        stage.order, stage.lengths = bits_of(self.order, 0), bits_of(self.lengths, 0)
        for array in (starts, targets, chances, costs, shifts, bands):
            if array is not None:
                cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
        self.starts, self.targets, self.chances, self.costs = starts, targets, chances, costs
        self.shifts, self.bands = shifts, bands

    def __reduce__(self):
        return Moves, (
            self.starts, self.targets, self.chances, self.costs, self.stage.width,
            self.stage.discount, self.shifts, self.bands,
        )

    cdef cnp.ndarray back(self, later, rewards, row, bint choose, draws, crew):
        cdef int64_t size = self.stage.size
        values = unset_doubles(size)
        cdef const double* ahead = doubles(later, self.stage.width)
        cdef const double* stops = doubles(rewards, size)
        cdef uint8_t* bits = bits_of(row, (size + 7) // 8)
        cdef double* best = doubles(values, size)
        cdef double* drawn = NULL if draws is None else doubles(draws, size)

        def share(int64_t worker, int64_t workers):
            # The closure keeps these alive, should Ctrl-C end the call before a thread is done.
            held = later, rewards, row, values, draws  # no-cython-lint
            with nogil:
                stopping.step_share(
                    &self.stage, ahead, stops, bits, choose, best, drawn, worker, workers
                )

        if crew is None or size + self.stage.starts[size] < SHARED_MOVES:
            share(0, 1)
        else:
            crew.run(share)
        return values

    def choose(self, later, rewards, row=None, draws=None, crew=None):
        """Each state's value under the better action. Fills in `row` and `draws`, if given."""
        if row is None:
            row = zeros((self.stage.size + 7) // 8, cnp.NPY_UINT8)
        return self.back(later, rewards, row, True, draws, crew)

    def follow(self, later, rewards, row):
        """Each state's value under the action that `row` gives it."""
        return self.back(later, rewards, row, False, None, None)

    def repeat(self, values, rewards, int64_t stages, row=None):
        """`choose`, or `follow` a row, through so many like stages."""
        cdef int64_t size = self.stage.size
        if size != self.stage.width:
            raise ValueError("only a square matrix can be repeated")
        cdef bint choose = row is None
        if choose:
            row = zeros((size + 7) // 8, cnp.NPY_UINT8)
        first, second = unset_doubles(size), unset_doubles(size)
        cdef double* now = doubles(first, size)
        cdef double* spare = doubles(second, size)
        cdef const double* stops = doubles(rewards, size)
        cdef uint8_t* bits = bits_of(row, (size + 7) // 8)
        cdef Watcher watcher = Watcher()
        cdef int64_t done = 0
        memcpy(now, doubles(values, size), size * sizeof(double))
        with nogil:
            while done < stages and not spend(&watcher.watch, size + self.stage.starts[size]):
                stopping.step_back(&self.stage, now, stops, bits, choose, spare, NULL)
                now, spare = spare, now
                done += 1
        watcher.finish()
        return second if done % 2 else first

    def advance(self, chances, row=None):
        """The chance of stopping at each state here, and of reaching each state next."""
        cdef int64_t size = self.stage.size
        stopped, later = zeros(size), zeros(self.stage.width)
        cdef const double* here = doubles(chances, size)
        cdef const uint8_t* bits = NULL if row is None else bits_of(row, (size + 7) // 8)
        cdef double* ended = doubles(stopped, 0)
        cdef double* ahead = doubles(later, 0)
        with nogil:
            stopping.step_forward(&self.stage, here, bits, ended, ahead)
        return stopped, later


cdef class StoppingRule:
    """Decisions as `Rule` in stopping.pxd, checked once so that look-ups need not be."""

    cdef readonly cnp.ndarray sizes, offsets, draws, known
    cdef stopping.Rule rule

    def __cinit__(
        self, cnp.ndarray sizes, cnp.ndarray draws, cnp.ndarray known=None, bint repeats=False
    ):
        sizes = widened(sizes)
        cdef int64_t n, length = size_of(draws), rows = size_of(sizes)
        cdef const int64_t* size = longs(sizes, 1)
        self.offsets = zeros(rows + 1, cnp.NPY_INT64)
        cdef int64_t* offset = longs(self.offsets, 0)
        for n in range(rows):
            if not 0 <= size[n] <= 8 * (length - offset[n]):
                raise ValueError(f"row {n} of the rule does not fit in its {length} bytes")
            offset[n + 1] = offset[n] + (size[n] + 7) // 8
        if offset[rows] != length or (known is not None and size_of(known) != length):
            raise ValueError(f"the rule's rows must fill exactly {offset[rows]} bytes")
        self.rule.rows, self.rule.repeats = rows, repeats
        self.rule.sizes, self.rule.offsets = size, offset
        self.rule.draws = bits_of(draws, length)
        self.rule.known = NULL if known is None else bits_of(known, length)
        for array in (sizes, self.offsets, draws, known):
            if array is not None:
                cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
        self.sizes, self.draws, self.known = sizes, draws, known

    def __reduce__(self):
        return StoppingRule, (self.sizes, self.draws, self.known, self.repeats)

    @property
    def repeats(self):
        return self.rule.repeats

    def draws_on(self, int64_t row, int64_t state):
        """None where the table has no answer."""
        cdef stopping.Answer answer = stopping.look_up(&self.rule, row, state)
        return None if answer == stopping.UNKNOWN else answer == stopping.DRAW

    def row(self, int64_t row):
        if self.rule.repeats:
            row = min(row, self.rule.rows - 1)
        if not 0 <= row < self.rule.rows:
            raise ValueError(f"the rule has no row {row}")
        return self.draws[self.rule.offsets[row]:self.rule.offsets[row + 1]]
