from libc.stdint cimport int16_t, int32_t, int64_t

from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.pair_block cimport arm_offset
from meu._kernels.pair_table cimport (
    NEITHER, STOP, PairState, PairTable, Place, block_index, locate, next_draw,
)
from meu._kernels.watch cimport Watch, spend

cdef double NEGLIGIBLE = 1e-24  # so that a billion such states add up to rounding


cdef struct Visit:
    # A state at which the rule draws, with the chance of drawing from each option there.
    double chance[2]
    int32_t key
    int16_t first_draws
    int16_t ups[2]


cdef inline void stop(Walk* walk, const PairState* state, int last, double chance) noexcept nogil:
    cdef int64_t n = state.draws[0] + state.draws[1]
    cdef double means[3]
    cdef int i, chosen = -1
    for i in range(2):
        means[i] = walk.mean[i][arm_offset(state.draws[i]) + state.ups[i]]
    means[2] = walk.sure
    cdef double least = max(means[0], means[1], means[2]) - walk.ties[n]
    if last != NEITHER and means[last] >= least:
        chosen = last
    else:
        for i in range(3):
            if means[i] >= least and (chosen < 0 or walk.ranks[i] < walk.ranks[chosen]):
                chosen = i
    walk.stops[n] += chance
    walk.choices[max(chosen, 0)] += chance


cdef inline bint arrive(
    const PairTable* table, Walk* walk, const PairState* state, int last, double chance,
    Buffer* frontier,
) noexcept nogil:
    cdef int64_t n = state.draws[0] + state.draws[1]
    cdef Place place
    cdef int option = STOP
    if n < table.depth:
        place = locate(table, state)
        option = next_draw(table, place, last)
        walk.unsure += chance * place.unsure
    if option == STOP:
        stop(walk, state, last, chance)
        return True
    walk.switches += chance * (option != last)
    cdef int64_t level_start = table.first_group[block_index(0, n, False) + walk.edges[2 * n]]
    cdef int64_t key = 8 * (place.group - level_start) + 2 * place.lane + place.row_option
    cdef Visit* visit
    if walk.seen[key] == 0:
        visit = <Visit*> extend(frontier, sizeof(Visit))
        if visit == NULL:
            return False
        visit.chance[0] = visit.chance[1] = 0
        visit.key = <int32_t> key
        visit.first_draws = <int16_t> state.draws[0]
        visit.ups[0] = <int16_t> state.ups[0]
        visit.ups[1] = <int16_t> state.ups[1]
        walk.seen[key] = <int32_t> (frontier.used // sizeof(Visit))
    (<Visit*> frontier.data)[walk.seen[key] - 1].chance[option] += chance
    return True


cdef inline bint draw(
    const PairTable* table, Walk* walk, PairState state, int option, double chance, Buffer* frontier
) noexcept nogil:
    cdef int64_t at = arm_offset(state.draws[option]) + state.ups[option]
    walk.draws[option] += chance
    state.draws[option] += 1
    if not arrive(table, walk, &state, option, chance * walk.down[option][at], frontier):
        return False
    state.ups[option] += 1
    return arrive(table, walk, &state, option, chance * walk.up[option][at], frontier)


cdef bint follow(const PairTable* table, Walk* walk, Watch* watch) noexcept nogil:
    cdef PairState state
    cdef Buffer* now
    cdef Buffer* later
    cdef const Visit* visits
    cdef int64_t n, i, count
    cdef int option
    state.draws[0] = state.draws[1] = state.ups[0] = state.ups[1] = 0
    if walk.opening == STOP:
        stop(walk, &state, NEITHER, 1)
        return True
    if not draw(table, walk, state, walk.opening, 1, &walk.frontiers[1]):
        return False
    for n in range(1, table.depth):
        now, later = &walk.frontiers[n & 1], &walk.frontiers[1 - (n & 1)]
        visits, count = <const Visit*> now.data, now.used // sizeof(Visit)
        for i in range(count):
            walk.seen[visits[i].key] = 0
        later.used = 0
        for i in range(count):
            state.draws[0] = visits[i].first_draws
            state.draws[1] = n - visits[i].first_draws
            state.ups[0] = visits[i].ups[0]
            state.ups[1] = visits[i].ups[1]
            for option in range(2):
                if visits[i].chance[option] > NEGLIGIBLE and not draw(
                    table, walk, state, option, visits[i].chance[option], later
                ):
                    return False
        if spend(watch, 40.0 * count):
            break
    return True
