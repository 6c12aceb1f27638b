# The bandit induction, its packed rule, and the walk along that rule.
#
# An arm is (a, b, chances or None, low, spread, cost, kind), as in bandit_blocks.pxd. A state is
# (pulls, ups) for each arm.

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free

cimport meu._kernels.bandit_backup as bandit_backup
cimport meu._kernels.bandit_blocks as bandit_blocks
cimport meu._kernels.bandit_codes as bandit_codes
cimport meu._kernels.bandit_sweep as bandit_sweep
cimport meu._kernels.bandit_walk as bandit_walk

MOST_BANDIT_ARMS = bandit_blocks.MOST_ARMS
# Ranks and places in a block must fit their integers.
MOST_BANDIT_PULLS = (0, 10**8, 30_000, 1500, 400)


cdef int read_bandit_arm(bandit_blocks.BanditArm* arm, given, int64_t depth) except -1:
    arm.a, arm.b, chances, arm.low, arm.spread, arm.cost = given[:6]
    arm.chances = NULL
    if chances is not None:
        arm.chances = doubles(chances, (depth + 1) * (depth + 2) // 2)
    return 0


cdef int read_bandit_arms(
    bandit_blocks.Arms* arms, tuple given, double sure, int depth, int tile
) except -1:
    if not (1 <= len(given) <= MOST_BANDIT_ARMS and 1 <= depth <= MOST_BANDIT_PULLS[len(given)]):
        raise ValueError(f"cannot lay out {len(given)} arms and {depth} pulls")
    if tile < 1:
        raise ValueError(f"expected a positive tile, got {tile}")
    arms.count, arms.sure = len(given), sure
    for k, arm in enumerate(given):
        read_bandit_arm(arms.arm + <int> k, arm, depth)
        arms.kind[k] = arm[6]
    return 0


cdef const int64_t* bandit_states(cnp.ndarray states, int arms, int64_t most) except NULL:
    """Checks that each has at most so many pulls."""
    cdef const int64_t* entries = longs(states, 2 * arms * len(states))
    cdef Py_ssize_t i
    cdef int64_t pulls = 0
    for i in range(arms * len(states)):
        pulls = entries[2 * i] + (pulls if i % arms else 0)
        if not 0 <= entries[2 * i + 1] <= entries[2 * i] <= most or pulls > most:
            raise ValueError(f"state {i // arms} is outside the table")
    return entries


cdef class BanditSweep:
    """Have each worker call `solve_tiles`, and then call `finish_round`, until `round` is -1."""

    cdef bandit_sweep.Sweep sweep
    cdef object arrays
    cdef readonly cnp.ndarray tile_starts, starts

    def __cinit__(
        self, tuple arms, double sure, double discount, double switch_cost, cnp.ndarray levels,
        int tile, int keep, int workers, double limit,
    ):
        """The rows of `levels` are the weights, costs, ties and drops of a `Recursion`."""
        cdef bandit_backup.Recursion* recursion = &self.sweep.recursion
        cdef int depth = size_of(levels) // 4, count = len(arms)
        read_bandit_arms(&recursion.arms, arms, sure, depth, tile)
        self.arrays = arms, levels
        recursion.discount, recursion.switch_cost, recursion.depth = discount, switch_cost, depth
        recursion.weights = doubles(levels, 4 * depth)
        recursion.costs = recursion.weights + depth
        recursion.ties, recursion.drops = recursion.costs + depth, recursion.costs + 2 * depth
        recursion.is_free = not (switch_cost or levels[1].any() or any([x[5] for x in arms]))
        self.sweep.tile, self.sweep.keep, self.sweep.limit = tile, keep, limit
        self.sweep.worker_count = max(workers, 1)
        self.starts = zeros(bandit_blocks.splits_below(depth, count), cnp.NPY_UINT32)
        self.tile_starts = zeros(
            bandit_blocks.splits_below((depth - 1) // tile + 1, count), cnp.NPY_INT64
        )
        self.sweep.starts = <uint32_t*> cnp.PyArray_DATA(self.starts)
        self.sweep.tile_starts = longs(self.tile_starts, 0)
        if not bandit_sweep.open_sweep(&self.sweep):
            raise MemoryError()

    def __dealloc__(self):
        bandit_sweep.close_sweep(&self.sweep)

    @property
    def round(self):
        return self.sweep.round

    @property
    def peak(self):
        """The most bytes that values and codes have taken."""
        return self.sweep.peak

    def solve_tiles(self, int worker, double states):
        if self.sweep.round < 0 or not 0 <= worker < self.sweep.worker_count:
            raise ValueError(f"there is no work for worker {worker}")
        with nogil:
            bandit_sweep.solve_tiles(&self.sweep, worker, states)

    def finish_round(self):
        """Returns whether the memory has sufficed."""
        if self.sweep.round >= 0:
            bandit_sweep.finish_round(&self.sweep)
        return not self.sweep.failed

    def take_codes(self):
        return take_buffer(&self.sweep.codes, cnp.NPY_UINT8, 1)

    def values(self, cnp.ndarray states, cnp.ndarray last):
        """W at states of the kept levels."""
        states, last = widened(states), widened(last)
        if self.sweep.round >= 0:
            raise ValueError("the sweep is not finished")
        cdef int arms = self.sweep.recursion.arms.count
        cdef Py_ssize_t i, count = len(states)
        cdef const int64_t* entries = bandit_states(states, arms, self.sweep.keep)
        cdef const int64_t* lasts = longs(last, count)
        cdef cnp.ndarray found = zeros(count)
        cdef double* out = doubles(found, count)
        for i in range(count):
            out[i] = bandit_sweep.kept_value(&self.sweep, entries + 2 * arms * i, lasts[i])
        return found


cdef class BanditTable:
    """A packed rule. It stops at every state with `depth` pulls."""

    cdef bandit_blocks.Arms arms
    cdef bandit_codes.Codes codes
    cdef bandit_codes.Reader reader
    cdef void* trails
    cdef tuple arguments

    def __cinit__(
        self, tuple arms, double sure, bint switching, int depth, int tile, cnp.ndarray data,
        cnp.ndarray tile_starts, cnp.ndarray starts,
    ):
        tile_starts = widened(tile_starts)
        cdef int count = len(arms)
        read_bandit_arms(&self.arms, arms, sure, depth, tile)
        self.arguments = arms, sure, switching, depth, tile, data, tile_starts, starts
        self.codes = bandit_codes.Codes(
            <uint8_t*> checked_data(data, cnp.NPY_UINT8, 0),
            size_of(data),
            longs(tile_starts, bandit_blocks.splits_below((depth - 1) // tile + 1, count)),
            <uint32_t*> checked_data(
                starts, cnp.NPY_UINT32, bandit_blocks.splits_below(depth, count)
            ),
            tile,
            1 + count if switching and count > 1 else 1,
            depth,
        )
        self.reader.codes = &self.codes
        self.trails = bandit_codes.make_trails(self.reader.trail, self.codes.planes, depth)
        if self.trails == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.trails)

    def __reduce__(self):
        return BanditTable, self.arguments

    @property
    def packed(self):
        """The data, the starts of the tiles and those of the blocks."""
        return self.arguments[5:]

    def best_arms(self, cnp.ndarray states, cnp.ndarray last):
        """For each state, a bit for each arm whose pull is among the best.

        Many are quickest when those with the same pulls come together, in order of their ups.
        """
        states, last = widened(states), widened(last)
        cdef int arms = self.arms.count
        cdef Py_ssize_t i, count = len(states)
        cdef const int64_t* entries = bandit_states(states, arms, self.codes.depth)
        cdef const int64_t* lasts = longs(last, count)
        cdef cnp.ndarray found = zeros(count, cnp.NPY_INT64)
        cdef int64_t* out = longs(found, count)
        for i in range(count):
            out[i] = bandit_codes.best_arms(&self.reader, &self.arms, entries, lasts[i])
            entries += 2 * arms
        return found

    def walk(self, truth, int sure_place, double tie, double negligible):
        """For each number of pulls so far, the chances of pulls, a switch and each decision."""
        cdef int arms = self.arms.count
        cdef Py_ssize_t levels = self.codes.depth + 1
        pulls, switches, stops = zeros(levels * arms), zeros(levels), zeros(levels * (arms + 1))
        cdef bandit_walk.BanditWalk walk = bandit_walk.BanditWalk(
            &self.arms,
            &self.codes,
            NULL,
            sure_place,
            tie,
            negligible,
            doubles(pulls, 0),
            doubles(switches, 0),
            doubles(stops, 0),
        )
        if truth is not None:
            walk.truth = doubles(truth, arms)
        cdef Watcher watcher = Watcher()
        cdef bint is_done
        with nogil:
            is_done = bandit_walk.walk_bandit(&walk, &watcher.watch)
        watcher.finish()
        if not is_done:
            raise MemoryError()
        return pulls.reshape(levels, arms), switches, stops.reshape(levels, arms + 1)


cdef class BanditLookup(Lookup):
    """`rises` says for each arm whether a success is an up. The table holds for so many levels."""

    cdef BanditTable table
    cdef int64_t levels
    cdef bint rises[4]

    def __cinit__(self, BanditTable table not None, int64_t levels, rises):
        self.table, self.levels = table, min(levels, table.codes.depth)
        self.arms, self.width = table.arms.count, 2 * table.arms.count
        for arm in range(self.arms):
            self.rises[arm] = rises[arm]

    cdef int next_arm(self, const int64_t* counts, int64_t n, int last) noexcept:
        if n >= self.levels:
            return UNSETTLED
        cdef int64_t state[8]
        cdef int arm
        for arm in range(self.arms):
            state[2 * arm] = counts[2 * arm] + counts[2 * arm + 1]
            state[2 * arm + 1] = counts[2 * arm + (0 if self.rises[arm] else 1)]
        last = last if n else NO_ARM
        cdef int best = bandit_codes.best_arms(&self.table.reader, &self.table.arms, state, last)
        if last != NO_ARM and best >> last & 1:
            return last
        for arm in range(self.arms):
            if best >> arm & 1:
                return arm
        return NO_ARM
