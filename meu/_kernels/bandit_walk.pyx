from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from meu._kernels.bandit_blocks cimport (
    MOST_ARMS,
    Axes,
    Band,
    BanditArm,
    Block,
    Edges,
    View,
    axes_of,
    band_in,
    block_bytes,
    lay_out,
    mean_payoff,
    next_row,
    next_split,
    plain_band,
    rank_of,
    reserve,
    row_count,
    splits_below,
    up_chance,
    view_of,
)
from meu._kernels.bandit_codes cimport Reader, make_trails, open_block, read_row
from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.watch cimport Watch, spend


# The chances along one row, which are 0 outside [begin, end).
cdef struct Row:
    double* mass
    int begin, end


# A flow is a block of the chances of being at each state and pulling one arm there.
cdef struct Walker:
    const BanditWalk* walk
    int arms, level
    Axes axes
    int ups[MOST_ARMS]
    Reader reader
    Row arrived
    Row leaving[MOST_ARMS]    # by axis, as are the next four
    View inflow[MOST_ARMS]
    Block* turned[MOST_ARMS]
    Buffer bands[MOST_ARMS]
    Buffer values[MOST_ARMS]
    double work


cdef inline double chance_before(const Walker* walker, int axis, int ups) noexcept nogil:
    """Of an up, at the last pull from this axis."""
    cdef int arm = walker.axes.arm[axis]
    if walker.walk.truth != NULL:
        return walker.walk.truth[arm]
    return up_chance(&walker.walk.arms.arm[arm], walker.axes.n[axis] - 1, ups)


cdef inline void widen(Row* row, int begin, int end) noexcept nogil:
    if row.begin < row.end:
        begin, end = min(begin, row.begin), max(end, row.end)
    row.begin, row.end = begin, end


cdef inline void clear(Row* row) noexcept nogil:
    memset(row.mass + row.begin, 0, (row.end - row.begin) * sizeof(double))
    row.begin = row.end = 0


cdef void arrive_along(Walker* walker) noexcept nogil:
    cdef const Band* band = band_in(walker.inflow, walker.ups, walker.arms)
    if band.last < 0:
        return
    cdef const double* flow = walker.inflow[0].values + band.origin
    cdef BanditArm arm = walker.walk.arms.arm[walker.axes.arm[0]]
    cdef double* mass = walker.arrived.mass
    cdef int s, n = walker.axes.n[0] - 1, begin = band.first, end = band.last + 1
    cdef double chance
    if walker.walk.truth != NULL:
        chance = chance_before(walker, 0, 0)
        for s in range(begin, end):
            mass[s + 1] = chance * flow[s]
    else:
        for s in range(begin, end):
            mass[s + 1] = up_chance(&arm, n, s) * flow[s]
    for s in range(begin, end):
        mass[s] += flow[s] - mass[s + 1]
    widen(&walker.arrived, begin, end + 1)


cdef void arrive_across(Walker* walker, int axis) noexcept nogil:
    cdef const View* view = walker.inflow + axis
    cdef const Band* band
    cdef const double* flow
    cdef double* mass = walker.arrived.mass
    cdef double chance
    cdef int up, s, ups = walker.ups[axis]
    for up in range(ups == walker.axes.n[axis], 1 + (ups > 0)):
        band = band_in(view, walker.ups, walker.arms) - up * view.stride[axis]
        if band.last >= 0:
            chance, flow = chance_before(walker, axis, ups - up), view.values + band.origin
            chance = chance if up else 1 - chance
            for s in range(band.first, band.last + 1):
                mass[s] += chance * flow[s]
            widen(&walker.arrived, band.first, band.last + 1)


cdef inline double total(const double* mass, int begin, int end) noexcept nogil:
    cdef double[4] sums = [0, 0, 0, 0]
    cdef int k
    while begin + 4 <= end:
        for k in range(4):
            sums[k] += mass[begin + k]
        begin += 4
    for k in range(end - begin):
        sums[k] += mass[begin + k]
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef int decision(const Walker* walker, int s, int last) noexcept nogil:
    cdef const BanditWalk* walk = walker.walk
    cdef double means[MOST_ARMS]
    cdef double best = walk.arms.sure
    cdef int k, arm
    for k in range(walker.arms):
        arm = walker.axes.arm[k]
        means[arm] = mean_payoff(&walk.arms.arm[arm], walker.axes.n[k], walker.ups[k] if k else s)
        best = max(best, means[arm])
    best -= walk.tie
    if last >= 0 and means[walker.axes.arm[last]] >= best:
        return walker.axes.arm[last]
    for arm in range(walker.arms):
        if arm == walk.sure_place and walk.arms.sure >= best:
            break
        if means[arm] >= best:
            return arm
    return walker.arms


cdef void stop(Walker* walker, int begin, int end, int last) noexcept nogil:
    cdef double* stops = walker.walk.stops + <int64_t> walker.level * (walker.arms + 1)
    cdef int s
    for s in range(begin, end):
        if walker.arrived.mass[s]:
            stops[decision(walker, s, last)] += walker.arrived.mass[s]


cdef void pull(Walker* walker, int begin, int end, int code, int last) noexcept nogil:
    cdef int k, s, axis = last
    if last < 0 or not code >> last & 1:
        axis = -1
        for k in range(walker.arms):
            if code >> k & 1 and (axis < 0 or walker.axes.arm[k] < walker.axes.arm[axis]):
                axis = k
    cdef const double* arrived = walker.arrived.mass
    cdef double* leaving = walker.leaving[axis].mass
    cdef double chance = total(arrived, begin, end)
    for s in range(begin, end):
        leaving[s] += arrived[s]
    widen(walker.leaving + axis, begin, end)
    walker.walk.pulls[<int64_t> walker.level * walker.arms + walker.axes.arm[axis]] += chance
    if last >= 0 and axis != last:
        walker.walk.switches[walker.level] += chance


cdef void act(Walker* walker, int last) noexcept nogil:
    """On what has arrived by a pull from this axis."""
    cdef const Edges* edges = &walker.reader.trail[
        last + 1 if walker.walk.codes.planes > 1 else 0
    ].edges
    cdef int i, end, code = 0, begin = walker.arrived.begin
    for i in range(edges.count + 1):
        end = min(edges.at[i], walker.arrived.end) if i < edges.count else walker.arrived.end
        if begin < end:
            if code:
                pull(walker, begin, end, code, last)
            else:
                stop(walker, begin, end, last)
            begin = end
        code = edges.code[i] & ((1 << walker.arms) - 1) if i < edges.count else 0
    walker.work += 20 + walker.arrived.end - walker.arrived.begin
    clear(&walker.arrived)


cdef bint store_row(Walker* walker, int axis) noexcept nogil:
    cdef Row* row = walker.leaving + axis
    cdef int begin = row.begin, end = row.end
    while begin < end and row.mass[begin] <= walker.walk.negligible:
        begin += 1
    while begin < end and row.mass[end - 1] <= walker.walk.negligible:
        end -= 1
    cdef Band* band = <Band*> extend(walker.bands + axis, sizeof(Band))
    if band == NULL:
        return False
    band[0] = plain_band(0, 0, -1)
    cdef void* out
    if begin < end:
        band[0] = plain_band(walker.values[axis].used // sizeof(double) - begin, begin, end - 1)
        out = extend(walker.values + axis, (end - begin) * sizeof(double))
        if out == NULL:
            return False
        memcpy(out, row.mass + begin, (end - begin) * sizeof(double))
    if row.begin < row.end:
        clear(row)
    return True


cdef bint store_flow(Walker* walker, int axis, Block** flow) noexcept nogil:
    cdef int64_t rows = walker.bands[axis].used // sizeof(Band)
    cdef int64_t size = walker.values[axis].used // sizeof(double)
    if size:
        if not reserve(flow, block_bytes(rows, size)):
            return False
        lay_out(flow[0], rows, size)
        memcpy(flow[0].rows, walker.bands[axis].data, walker.bands[axis].used)
        memcpy(flow[0].values, walker.values[axis].data, walker.values[axis].used)
    walker.bands[axis].used = walker.values[axis].used = 0
    return True


cdef inline Block** flows_of(Block** flows, const int* pulls, int level, int arms) noexcept nogil:
    return flows + arms * (rank_of(pulls, arms) - splits_below(level, arms))


cdef bint walk_block(Walker* walker, int* pulls, Block** before, Block** flows) noexcept nogil:
    """`before` has the flows of the level before, and is NULL at the start."""
    cdef int k, arm, arms = walker.arms
    cdef Block** inflow[MOST_ARMS]
    cdef Axes parent
    cdef bint is_reached = before == NULL
    walker.axes = axes_of(pulls, walker.walk.arms)
    for k in range(arms):
        arm, walker.ups[k], inflow[k] = walker.axes.arm[k], 0, NULL
        if before != NULL and pulls[arm]:
            pulls[arm] -= 1
            inflow[k] = flows_of(before, pulls, walker.level - 1, arms) + arm
            parent = axes_of(pulls, walker.walk.arms)
            pulls[arm] += 1
            if inflow[k][0] == NULL:
                inflow[k] = NULL
            elif view_of(
                walker.inflow + k, inflow[k][0], 0, &parent, &walker.axes, arms, walker.turned + k
            ):
                is_reached = True
            else:
                return False
    if not is_reached:
        return True

    open_block(&walker.reader, &walker.axes, walker.walk.arms)
    for _ in range(row_count(&walker.axes, arms)):
        read_row(&walker.reader)
        if before == NULL:
            walker.arrived.mass[0], walker.arrived.end = 1, 1
            act(walker, -1)
        for k in range(arms):
            if inflow[k] != NULL:
                if k:
                    arrive_across(walker, k)
                else:
                    arrive_along(walker)
                if walker.arrived.begin < walker.arrived.end:
                    act(walker, k)
        for k in range(arms):
            if not store_row(walker, k):
                return False
        next_row(walker.ups, &walker.axes, arms)
        walker.work += 20
    flows = flows_of(flows, pulls, walker.level, arms)
    for k in range(arms):
        if inflow[k] != NULL:
            free(inflow[k][0])
            inflow[k][0] = NULL
        if not store_flow(walker, k, flows + walker.axes.arm[k]):
            return False
    return True


cdef bint walk_levels(Walker* walker, Block** flows, int64_t size, Watch* watch) noexcept nogil:
    """`flows` has room for two levels of this size."""
    cdef int[MOST_ARMS] pulls = [0, 0, 0, 0]
    cdef int k, depth = walker.walk.codes.depth
    cdef Block** before = flows + size
    cdef bint has_block
    if not walk_block(walker, pulls, NULL, flows):
        return False
    while walker.level < depth and total(
        walker.walk.pulls + <int64_t> walker.level * walker.arms, 0, walker.arms
    ):
        walker.level += 1
        before, flows, has_block = flows, before, True
        watch.done = walker.level / <double> depth
        for k in range(walker.arms):
            pulls[k] = 0 if k else walker.level
        while has_block:
            walker.work = 100
            if not walk_block(walker, pulls, before, flows):
                return False
            if spend(watch, walker.work):
                return True
            has_block = next_split(pulls, walker.arms)
    return True


cdef bint walk_bandit(const BanditWalk* walk, Watch* watch) noexcept nogil:
    cdef Walker walker
    memset(&walker, 0, sizeof(Walker))
    walker.walk, walker.arms, walker.reader.codes = walk, walk.arms.count, walk.codes
    cdef int k, depth = walk.codes.depth
    cdef int64_t i, width = depth + 2, size = walker.arms * splits_below(depth + 1, walker.arms - 1)
    cdef void* trails = make_trails(walker.reader.trail, walk.codes.planes, depth)
    cdef double* rows = <double*> calloc((walker.arms + 1) * width, sizeof(double))
    cdef Block** flows = <Block**> calloc(2 * size, sizeof(Block*))
    cdef bint is_done = False
    if trails != NULL and rows != NULL and flows != NULL:
        walker.arrived.mass = rows
        for k in range(walker.arms):
            walker.leaving[k].mass = rows + (k + 1) * width
            walker.bands[k].limit = walker.values[k].limit = <size_t> -1
        is_done = walk_levels(&walker, flows, size, watch)
        for i in range(2 * size):
            free(flows[i])
    for k in range(walker.arms):
        free(walker.turned[k])
        free(walker.bands[k].data)
        free(walker.values[k].data)
    free(trails)
    free(rows)
    free(flows)
    return is_done
