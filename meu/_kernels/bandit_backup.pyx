from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from meu._kernels.bandit_blocks cimport (
    FAR,
    MOST_ARMS,
    ROW_PAD,
    Axes,
    Band,
    BanditArm,
    Block,
    Edges,
    band_in,
    mean_payoff,
    next_row,
    row_count,
    up_chance,
)
from meu._kernels.bandit_codes cimport make_trails, write_row
from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.cpu cimport avx2_void, uses_vectors


cdef extern from "bandit_rows.h" nogil:
    ctypedef struct OtherArm:
        double up, down, mean, high, low
        int low_place, high_place  # `place_of` the means after a pull

    ctypedef struct RowPlan:
        int begin, end, open_begin, open_end, near_begin, near_end

    ctypedef struct BanditRow:
        const double* up
        const double* down
        const double* mean
        const double* next_mean
        const OtherArm* other[4]
        const double* later[4]
        const Band* if_up[4]
        const Band* if_down[4]
        double cost[4]
        double sure, weight, switch_cost, tie, drop
        RowPlan plan
        double* values
        ptrdiff_t plane
        uint64_t* marks

    void find_edges_plain(Edges*, RowPlan, const double*, double, const uint64_t*, int, int)
    void find_edges_avx2(Edges*, RowPlan, const double*, double, const uint64_t*, int, int)
    void back_up_row_plain(const BanditRow* row, int arms, int switching)
    void back_up_row_avx2(const BanditRow* row, int arms, int switching)


cdef inline int room_for(RowPlan plan) noexcept nogil:
    return ((plan.end + 3) & ~3) - plan.begin + (ROW_PAD if plan.end else 0)


cdef inline int words_for(RowPlan plan) noexcept nogil:
    return (plan.open_end - plan.open_begin + 63) >> 6


cdef inline size_t along_size(const Recursion* recursion) noexcept nogil:
    return (recursion.depth + 16) & ~7


cdef bint open_bench(Bench* bench, const Recursion* recursion) noexcept nogil:
    bench.plans.limit = bench.others.limit = bench.marks.limit = <size_t> -1
    bench.along = <double*> calloc(4 * along_size(recursion) + 8, sizeof(double))
    bench.trail_memory = make_trails(bench.trail, plane_count(recursion) + 1, recursion.depth)
    return bench.along != NULL and bench.trail_memory != NULL


cdef void close_bench(Bench* bench) noexcept nogil:
    cdef int k
    for k in range(MOST_ARMS):
        free(bench.turned[k])
    free(bench.plans.data)
    free(bench.others.data)
    free(bench.marks.data)
    free(bench.along)
    free(bench.trail_memory)
    memset(bench, 0, sizeof(Bench))


cdef inline int place_of(const BanditArm* arm, int n, double payoff) noexcept nogil:
    """How many of the arm's states after n pulls have a lower mean payoff."""
    cdef int low = 0, high = n + 1, middle
    cdef double place
    if arm.chances == NULL and arm.spread > 0:
        place = (payoff - arm.low) / arm.spread * (arm.a + arm.b + n) - arm.a
        return <int> min(max(place + 1, 0.0), <double> high)
    while low < high:
        middle = (low + high) // 2
        if mean_payoff(arm, n, middle) < payoff:
            low = middle + 1
        else:
            high = middle
    return low


cdef bint describe_others(
    Bench* bench, const Recursion* recursion, const Axes* axes
) noexcept nogil:
    cdef const BanditArm* first = &recursion.arms.arm[axes.arm[0]]
    cdef BanditArm arm
    cdef OtherArm* other
    cdef int k, n, s, place
    cdef double chance, low, high
    bench.others.used = 0
    for k in range(1, recursion.arms.count):
        arm, n = recursion.arms.arm[axes.arm[k]], axes.n[k]
        other = <OtherArm*> extend(&bench.others, (n + 1) * sizeof(OtherArm))
        if other == NULL:
            return False
        high = mean_payoff(&arm, n + 1, 0)
        place = place_of(first, axes.n[0] + 1, high)
        for s in range(n + 1):
            chance, low, high = up_chance(&arm, n, s), high, mean_payoff(&arm, n + 1, s + 1)
            other[s].up = recursion.discount * chance
            other[s].down = recursion.discount * (1 - chance)
            other[s].mean, other[s].low, other[s].high = arm.low + arm.spread * chance, low, high
            other[s].low_place = place
            place = other[s].high_place = place_of(first, axes.n[0] + 1, high)
    return True


cdef inline void find_others(
    const Bench* bench, const Axes* axes, const int* ups, int arms, const OtherArm** other
) noexcept nogil:
    cdef const OtherArm* start = <const OtherArm*> bench.others.data
    cdef int k
    for k in range(1, arms):
        other[k] = start + ups[k]
        start += axes.n[k] + 1


cdef inline void cover(RowPlan* plan, const Band* band, int reach) noexcept nogil:
    if band.last >= 0:
        plan.begin = min(plan.begin, band.first - reach)
        plan.end = max(plan.end, band.last + 1)


cdef inline void narrow(
    RowPlan* plan, const Band* along, const Band* if_down, const Band* if_up, bint other_leads
) noexcept nogil:
    """Leave open only the states at which bandit_backup.pxd cannot tell the better of two arms."""
    cdef int end = max(plan.near_end, if_down.other_end, if_up.other_end)
    plan.open_end = min(max((min(end, plan.end) + 3) & ~3, plan.begin), plan.end)
    if other_leads:
        end = min(plan.near_begin, along.own_begin - 1, plan.open_end)
        plan.open_begin = max(end & ~3, plan.begin)


cdef inline int64_t plan_rows(
    Bench* bench, const Recursion* recursion, const Axes* axes, int arms
) noexcept nogil:
    cdef int n = axes.n[0], j, k
    cdef double sure = recursion.arms.sure, rival, top
    cdef int sure_place = place_of(&recursion.arms.arm[axes.arm[0]], n + 1, sure)
    cdef const OtherArm* other[MOST_ARMS]
    cdef const Band* along
    cdef const Band* band
    cdef bint has_sides = arms == 2 and recursion.is_free
    cdef int[MOST_ARMS] ups = [0, 0, 0, 0]
    cdef RowPlan plan
    cdef int64_t row, size = 2 * ROW_PAD
    for row in range(row_count(axes, arms)):
        find_others(bench, axes, ups, arms, other)
        plan.begin, plan.end, top = n + 1, 0, sure
        for k in range(1, arms):
            rival, top = sure, max(top, other[k].mean)
            for j in range(1, arms):
                if j != k:
                    rival = max(rival, other[j].mean)
            if other[k].high >= rival:
                plan.begin = min(plan.begin, 0 if other[k].low < rival else other[k].low_place - 1)
                plan.end = max(plan.end, other[k].high_place)
        if top == sure:
            plan.begin, plan.end = min(plan.begin, sure_place - 1), max(plan.end, sure_place)
        plan.near_begin = max(plan.begin, 0)
        plan.near_end = max(plan.end, plan.near_begin)

        along = band = band_in(bench.later, ups, arms)
        cover(&plan, along, 1)
        for k in range(1, arms):
            band = band_in(bench.later + k, ups, arms)
            cover(&plan, band, 0)
            cover(&plan, band + bench.later[k].stride[k], 0)
        plan.begin, plan.end = max(plan.begin, 0), min(plan.end, n + 1)
        if plan.begin < plan.end:
            plan.begin &= ~3
        else:
            plan.begin = plan.end = 0
        plan.open_begin, plan.open_end = plan.begin, plan.end
        if has_sides:
            narrow(&plan, along, band, band + bench.later[1].stride[1], top > sure)
        size += room_for(plan)
        (<RowPlan*> bench.plans.data)[row] = plan
        next_row(ups, axes, arms)
    return size


cdef int64_t plan_block(Bench* bench, const Recursion* recursion, const Axes* axes) noexcept nogil:
    cdef int arms = recursion.arms.count
    bench.plans.used = 0
    if extend(&bench.plans, row_count(axes, arms) * sizeof(RowPlan)) == NULL:
        return -1
    if not describe_others(bench, recursion, axes):
        return -1
    # A constant number of arms lets the compiler unroll the loops over them.
    if arms == 2:
        return plan_rows(bench, recursion, axes, 2)
    if arms == 3:
        return plan_rows(bench, recursion, axes, 3)
    return plan_rows(bench, recursion, axes, arms)


cdef void describe_first(
    Bench* bench, const Recursion* recursion, const Axes* axes, BanditRow* job
) noexcept nogil:
    cdef BanditArm arm = recursion.arms.arm[axes.arm[0]]
    cdef const RowPlan* plans = <const RowPlan*> bench.plans.data
    cdef int s, n = axes.n[0], begin = 0, end = n + 1
    cdef size_t size = along_size(recursion)
    cdef double* up = <double*> ((<size_t> bench.along | 63) + 1)
    cdef double* down = up + size
    cdef double* mean = down + size
    cdef double* next_mean = mean + size
    cdef double chance, discount = recursion.discount
    if bench.plans.used == sizeof(RowPlan):
        begin, end = plans.begin, min((plans.end + 3) & ~3, end)
    for s in range(begin, end):
        chance = up_chance(&arm, n, s)
        up[s], down[s] = discount * chance, discount * (1 - chance)
        mean[s] = arm.low + arm.spread * chance
    for s in range(begin, end + 1):
        next_mean[s] = mean_payoff(&arm, n + 1, s)
    job.up, job.down, job.mean, job.next_mean = up, down, mean, next_mean


cdef inline Band band_of(const Edges* edges, int64_t origin, bint has_sides) noexcept nogil:
    if not edges.count:
        return Band(ROW_PAD, 0, -1, FAR, 0)
    cdef int last = edges.count - 1
    cdef Band band = Band(<int32_t> origin, edges.at[0], edges.at[last] - 1, 0, FAR)
    if has_sides:
        band.own_begin = edges.at[edges.code[0] == 2]
        band.other_end = edges.at[last - (edges.code[last - 1] == 1)]
    return band


cdef inline bint pack_rows(
    Bench* bench, Block* block, int64_t rows, double drop, Buffer* codes, int arms, int planes,
    bint vectors,
) noexcept nogil:
    """Write the codes, and trim each row to where the rule pulls."""
    cdef const uint64_t* marks = <const uint64_t*> bench.marks.data
    cdef int64_t row, used = 2 * ROW_PAD
    cdef int p
    cdef RowPlan plan
    cdef Band band
    cdef Edges edges = bench.trail[planes].edges
    cdef uint8_t* out
    cdef double* values
    for row in range(rows):
        plan = (<const RowPlan*> bench.plans.data)[row]
        for p in range(planes):
            values = block.values + used - plan.begin
            if vectors:
                find_edges_avx2(&edges, plan, values, drop, marks + p * arms, arms, planes)
            else:
                find_edges_plain(&edges, plan, values, drop, marks + p * arms, arms, planes)
            if p == 0:
                band = band_of(&edges, used - plan.begin, arms == 2 and planes == 1)
            values = block.values + p * block.plane + band.origin
            memset(values + (band.first & ~3) - ROW_PAD, 0, ROW_PAD * sizeof(double))
            memset(values + ((band.last + 4) & ~3), 0, ROW_PAD * sizeof(double))
            out = <uint8_t*> extend(codes, 6 * edges.count + 6)
            if out == NULL:
                return False
            codes.used = <char*> write_row(out, bench.trail + p, &edges) - codes.data
        block.rows[row] = band
        used += room_for(plan)
        marks += planes * arms * words_for(plan)
    return True


cdef inline bint back_up_rows(
    Bench* bench, BanditRow job, const Axes* axes, Block* block, Buffer* codes, int arms,
    bint switching, bint vectors,
) noexcept nogil:
    cdef int[MOST_ARMS] ups = [0, 0, 0, 0]
    cdef int k, planes = 1 + arms * switching
    cdef int64_t row, rows = row_count(axes, arms), used = 2 * ROW_PAD
    cdef RowPlan plan
    for row in range(rows):
        plan = (<const RowPlan*> bench.plans.data)[row]
        find_others(bench, axes, ups, arms, job.other)
        for k in range(arms):
            job.if_down[k] = band_in(bench.later + k, ups, arms)
            job.if_up[k] = job.if_down[k] + bench.later[k].stride[k]
        job.plan, job.values = plan, block.values + used - plan.begin
        if vectors:
            back_up_row_avx2(&job, arms, switching)
        else:
            back_up_row_plain(&job, arms, switching)
        used += room_for(plan)
        job.marks += planes * arms * words_for(plan)
        next_row(ups, axes, arms)
    # Apart, because its branches wait on the values, and would stall the loop above.
    return pack_rows(bench, block, rows, job.drop, codes, arms, planes, vectors)


cdef inline bint back_up_any(
    Bench* bench, const BanditRow* job, const Axes* axes, Block* block, Buffer* codes, int arms,
    bint switching, bint vectors,
) noexcept nogil:
    if arms == 1:
        return back_up_rows(bench, job[0], axes, block, codes, 1, False, vectors)
    if arms == 2 and switching:
        return back_up_rows(bench, job[0], axes, block, codes, 2, True, vectors)
    if arms == 2:
        return back_up_rows(bench, job[0], axes, block, codes, 2, False, vectors)
    if arms == 3 and switching:
        return back_up_rows(bench, job[0], axes, block, codes, 3, True, vectors)
    if arms == 3:
        return back_up_rows(bench, job[0], axes, block, codes, 3, False, vectors)
    if switching:
        return back_up_rows(bench, job[0], axes, block, codes, 4, True, vectors)
    return back_up_rows(bench, job[0], axes, block, codes, 4, False, vectors)


cdef avx2_void back_up_avx2(
    Bench* bench, const BanditRow* job, const Axes* axes, Block* block, Buffer* codes, int arms,
    bint switching, bint* is_done,
) noexcept nogil:
    is_done[0] = back_up_any(bench, job, axes, block, codes, arms, switching, True)


cdef bint back_up_block(
    Bench* bench, const Recursion* recursion, const Axes* axes, Block* block, Buffer* codes
) noexcept nogil:
    cdef int arms = recursion.arms.count, planes = plane_count(recursion), k, level = 0
    cdef BanditRow job
    for k in range(arms):
        level += axes.n[k]
    for k in range(arms):
        job.later[k] = bench.later[k].values
        job.cost[k] = recursion.arms.arm[axes.arm[k]].cost + recursion.costs[level]
    for k in range(planes):
        bench.trail[k].edges.count = 0
        memset(block.values + k * block.plane, 0, 2 * ROW_PAD * sizeof(double))
    describe_first(bench, recursion, axes, &job)
    job.sure, job.switch_cost = recursion.arms.sure, recursion.switch_cost
    job.weight, job.tie = recursion.weights[level], recursion.ties[level]
    job.drop, job.plane = recursion.drops[level], block.plane
    bench.marks.used = 0
    job.marks = <uint64_t*> extend(
        &bench.marks, (block.plane // 64 + row_count(axes, arms)) * planes * arms * sizeof(uint64_t)
    )
    if job.marks == NULL:
        return False
    cdef bint is_done
    if uses_vectors():
        back_up_avx2(bench, &job, axes, block, codes, arms, planes > 1, &is_done)
        return is_done
    return back_up_any(bench, &job, axes, block, codes, arms, planes > 1, False)
