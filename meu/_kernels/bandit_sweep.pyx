from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from meu._kernels.bandit_backup cimport (
    back_up_block,
    close_bench,
    open_bench,
    plan_block,
    plane_count,
)
from meu._kernels.bandit_blocks cimport (
    MOST_ARMS,
    Arms,
    Axes,
    Band,
    Block,
    axes_of,
    block_bytes,
    lay_out,
    next_split,
    rank_of,
    reserve,
    row_count,
    shared_pulls,
    sort_axes,
    splits_below,
    view_of,
)
from meu._kernels.buffer cimport Buffer, extend


cdef inline int64_t tiles_in(const Sweep* sweep, int round) noexcept nogil:
    return splits_below(round + 1, sweep.recursion.arms.count - 1)


cdef void start_round(Sweep* sweep, int round) noexcept nogil:
    memset(sweep.corner, 0, sizeof(sweep.corner))
    sweep.round, sweep.corner[0], sweep.has_tiles = round, round, round >= 0


cdef bint open_sweep(Sweep* sweep) noexcept nogil:
    cdef int i, depth = sweep.recursion.depth
    start_round(sweep, (depth - 1) // sweep.tile)
    sweep.codes.limit = <size_t> -1
    sweep.blocks = <Block**> calloc(splits_below(depth, sweep.recursion.arms.count), sizeof(Block*))
    sweep.workers = <Worker*> calloc(sweep.worker_count, sizeof(Worker))
    sweep.tile_codes = <Buffer*> calloc(tiles_in(sweep, sweep.round), sizeof(Buffer))
    if sweep.blocks == NULL or sweep.workers == NULL or sweep.tile_codes == NULL:
        return False
    for i in range(sweep.worker_count):
        if not open_bench(&sweep.workers[i].bench, &sweep.recursion):
            return False
    with gil:
        sweep.lock = PyThread_allocate_lock()
    return sweep.lock != NULL


cdef void free_scratch(Sweep* sweep) noexcept nogil:
    cdef int i, k
    for i in range(sweep.worker_count if sweep.workers != NULL else 0):
        close_bench(&sweep.workers[i].bench)
        for k in range(SPARE_BLOCKS):
            free(sweep.workers[i].spare[k])
    for i in range(tiles_in(sweep, sweep.round) if sweep.tile_codes and sweep.round >= 0 else 0):
        free(sweep.tile_codes[i].data)
    free(sweep.workers)
    free(sweep.tile_codes)
    sweep.workers, sweep.tile_codes = NULL, NULL


cdef void close_sweep(Sweep* sweep) noexcept nogil:
    cdef int64_t rank
    free_scratch(sweep)
    if sweep.blocks != NULL:
        for rank in range(splits_below(sweep.recursion.depth, sweep.recursion.arms.count)):
            free(sweep.blocks[rank])
    free(sweep.blocks)
    free(sweep.codes.data)
    if sweep.lock != NULL:
        with gil:
            PyThread_free_lock(sweep.lock)


cdef inline int64_t shared_rank(const Axes* axes, const Arms* arms) noexcept nogil:
    cdef int pulls[MOST_ARMS]
    shared_pulls(axes, arms, pulls)
    return rank_of(pulls, arms.count)


cdef inline bint repeats(const Axes* axes, const Arms* arms, int k) noexcept nogil:
    """Whether a pull more or less on axis k gives the block that it gives on the axis before."""
    return (
        k > 0
        and axes.n[k] == axes.n[k - 1]
        and arms.kind[axes.arm[k]] == arms.kind[axes.arm[k - 1]]
    )


cdef inline int plane_after(const Sweep* sweep, const Axes* axes, int last) noexcept nogil:
    cdef int k
    for k in range(plane_count(&sweep.recursion) - 1):
        if axes.arm[k] == last:
            return k + 1
    return 0


cdef Block* take_block(Worker* worker, size_t size) noexcept nogil:
    cdef Block* block = NULL
    cdef int i
    for i in range(SPARE_BLOCKS):
        if worker.spare[i] != NULL and size <= worker.spare[i].bytes <= size + size // 4 + 256:
            block, worker.spare[i] = worker.spare[i], NULL
            break
    reserve(&block, size)
    return block


cdef void give_back(Worker* worker, Block* block) noexcept nogil:
    cdef int i
    for i in range(SPARE_BLOCKS):
        worker.spare[i], block = block, worker.spare[i]
        if block == NULL:
            return
    free(block)


cdef double solve_block(
    Sweep* sweep, Worker* worker, const Axes* axes, int64_t rank, int level, Buffer* codes
) noexcept nogil:
    """Returns about how many states it visited, or -1 if memory ran out."""
    cdef const Arms* arms = &sweep.recursion.arms
    cdef int64_t child[MOST_ARMS]
    cdef Block* later[MOST_ARMS]
    cdef Axes after
    cdef int k
    for k in range(arms.count):
        after = axes[0]
        after.n[k] += 1
        sort_axes(&after, arms)
        child[k] = shared_rank(&after, arms)
        later[k] = sweep.blocks[child[k]] if level + 1 < sweep.recursion.depth else NULL
        if not view_of(
            worker.bench.later + k, later[k], plane_after(sweep, &after, axes.arm[k]), &after,
            axes, arms.count, worker.bench.turned + k,
        ):
            return -1

    cdef int64_t rows = row_count(axes, arms.count)
    cdef int64_t plane = plan_block(&worker.bench, &sweep.recursion, axes)
    if plane < 0:
        return -1
    cdef Block* block = take_block(worker, block_bytes(rows, plane * plane_count(&sweep.recursion)))
    if block == NULL:
        return -1
    sweep.blocks[rank], sweep.starts[rank] = block, <uint32_t> codes.used
    lay_out(block, rows, plane)
    block.readers = level <= sweep.keep
    for k in range(arms.count):
        block.readers += axes.n[k] > 0 and not repeats(axes, arms, k)
    if not back_up_block(&worker.bench, &sweep.recursion, axes, block, codes):
        return -1

    PyThread_acquire_lock(sweep.lock, WAIT_LOCK)
    sweep.held += block.bytes + codes.used - sweep.starts[rank]
    sweep.peak = max(sweep.peak, sweep.held)
    cdef bint goes_on = sweep.held <= sweep.limit and not sweep.failed
    for k in range(arms.count):
        if later[k] != NULL and not repeats(axes, arms, k):
            later[k].readers -= 1
            if not later[k].readers:
                sweep.held -= later[k].bytes
                sweep.blocks[child[k]] = NULL
                continue
        later[k] = NULL
    PyThread_release_lock(sweep.lock)
    for k in range(arms.count):
        if later[k] != NULL:
            give_back(worker, later[k])
    return plane if goes_on else -1


cdef double solve_tile(Sweep* sweep, Worker* worker, const int* corner) noexcept nogil:
    cdef const Arms* arms = &sweep.recursion.arms
    cdef int64_t i, rest, rank, count = 1
    cdef int pulls[MOST_ARMS]
    cdef int k, level
    cdef double visited = 0, states
    cdef Axes axes
    cdef Buffer* codes = (
        sweep.tile_codes + rank_of(corner, arms.count) - splits_below(sweep.round, arms.count)
    )
    codes.limit = <uint32_t> -1
    for _ in range(arms.count):
        count *= sweep.tile
    for i in range(count - 1, -1, -1):  # in falling lexicographic order, so children come first
        rest, level = i, 0
        for k in range(arms.count - 1, -1, -1):
            pulls[k], rest = corner[k] * sweep.tile + rest % sweep.tile, rest // sweep.tile
            level += pulls[k]
        if level < sweep.recursion.depth:
            axes, rank = axes_of(pulls, arms), rank_of(pulls, arms.count)
            if rank == shared_rank(&axes, arms):
                states = solve_block(sweep, worker, &axes, rank, level, codes)
                if states < 0:
                    return -1
                visited += states
    return visited


cdef void solve_tiles(Sweep* sweep, int worker, double states) noexcept nogil:
    cdef int corner[MOST_ARMS]
    cdef double visited = 0
    cdef bint has_tile = True
    while has_tile:
        PyThread_acquire_lock(sweep.lock, WAIT_LOCK)
        sweep.failed |= visited < 0
        states -= visited
        has_tile = sweep.has_tiles and states > 0 and not sweep.failed
        if has_tile:
            memcpy(corner, sweep.corner, sizeof(corner))
            sweep.has_tiles = next_split(sweep.corner, sweep.recursion.arms.count)
        PyThread_release_lock(sweep.lock)
        if has_tile:
            visited = solve_tile(sweep, sweep.workers + worker, corner)


cdef void finish_round(Sweep* sweep) noexcept nogil:
    if sweep.has_tiles or sweep.failed:
        return
    cdef int64_t i, first = splits_below(sweep.round, sweep.recursion.arms.count)
    cdef Buffer* tile
    cdef void* out
    for i in range(tiles_in(sweep, sweep.round)):
        tile, sweep.tile_starts[first + i] = sweep.tile_codes + i, sweep.codes.used
        if tile.used:
            out = extend(&sweep.codes, tile.used)
            if out == NULL:
                sweep.failed = True
                return
            memcpy(out, tile.data, tile.used)
        free(tile.data)
        memset(tile, 0, sizeof(Buffer))
    start_round(sweep, sweep.round - 1)
    if sweep.round < 0:
        free_scratch(sweep)


cdef double kept_value(const Sweep* sweep, const int64_t* state, int last) noexcept nogil:
    cdef const Arms* arms = &sweep.recursion.arms
    cdef int pulls[MOST_ARMS]
    cdef int k, level = 0
    cdef int64_t row = 0
    for k in range(arms.count):
        pulls[k] = <int> state[2 * k]
        level += pulls[k]
    if level >= sweep.recursion.depth:
        return 0
    cdef Axes axes = axes_of(pulls, arms)
    cdef const Block* block = sweep.blocks[shared_rank(&axes, arms)]
    for k in range(1, arms.count):
        row = row * (axes.n[k] + 1) + state[2 * axes.arm[k] + 1]
    cdef Band band = block.rows[row]
    cdef int64_t s = state[2 * axes.arm[0] + 1]
    if not band.first <= s <= band.last:
        return 0
    return block.values[plane_after(sweep, &axes, last) * block.plane + band.origin + s]
