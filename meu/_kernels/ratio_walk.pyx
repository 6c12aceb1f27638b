"""Where and when a random walk leaves an interval."""

from libc.math cimport ceil, fabs, floor
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from meu._kernels.buffer cimport Buffer, extend
from meu._kernels.watch cimport Watch, spend

cdef double NEGLIGIBLE = 1e-19
cdef double UNFINISHED = 1e-15
cdef double GAUSS = 0.28867513459481287  # the two-point rule's nodes, from a unit span's middle
cdef double MOST_PIECES = 4096
cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


# One step between nodes. Entry `reach + k` is for a move of k nodes.
cdef struct Stencil:
    int64_t reach
    int64_t first  # the least and greatest moves that matter
    int64_t last
    double* mass
    double* at_most
    double* at_least


cdef struct State:
    double position
    double mass
    int64_t key
    int64_t slot


# Exact positions, and a hash table through which equal ones merge.
cdef struct States:
    int64_t room
    int64_t count
    int bits
    State* now
    State* next
    int64_t* table  # one more than an index into `next`, or 0


cdef inline void deposit(double* out, int64_t size, double x, double mass) noexcept nogil:
    if x <= -2:
        out[0] += mass
        return
    if x >= size + 1:
        out[size - 1] += mass
        return
    cdef int64_t i = <int64_t> (x + 2) - 2, last = size - 1
    cdef double t = x - i
    cdef double outer = mass * t * (t - 1) * (1.0 / 6), inner = 0.5 * mass * (t + 1) * (2 - t)
    out[min(max(i - 1, 0), last)] += outer * (2 - t)
    out[min(max(i, 0), last)] += inner * (1 - t)
    out[min(max(i + 1, 0), last)] += inner * t
    out[min(i + 2, last)] += outer * (t + 1)


cdef inline void deposit_narrow(
    double* out, double x, double radius, double tilt, double mass
) noexcept nogil:
    """A cell far narrower than a node's span, and clear of both ends, by its three moments."""
    cdef int64_t i = <int64_t> x
    cdef double t = x - i, square = radius * radius * (1.0 / 3), lean = tilt * square
    cdef double m1 = t + lean, m2 = t * (m1 + lean) + square
    cdef double m3 = t * (t * (t + 3 * lean) + 3 * square) + lean * square
    cdef double outer = mass * (m3 - m1) * (1.0 / 6), bend = 0.5 * mass * (m2 - m1)
    out[i - 1] += bend - outer
    out[i] += mass * (1 - m1) - 2 * bend + 3 * outer
    out[i + 1] += mass * m1 + bend - 3 * outer
    out[i + 2] += outer


cdef void spread(
    const Steps* steps, double shift, double spacing, double* out, int64_t size
) noexcept nogil:
    cdef int64_t i, j, pieces
    cdef double below = 0, above = 0
    cdef double x, radius, mass, span, offset, scale = 1 / spacing, tilt = steps.tilt * spacing
    for i in range(steps.cells):
        x = shift + steps.centre[i] * scale
        radius = steps.radius[i] * scale
        mass = steps.cell_mass[i]
        if x + radius <= -2:
            below += mass
            continue
        if x - radius >= size + 1:
            above += mass
            continue
        if radius == 0:
            deposit(out, size, x, mass)
            continue
        if radius <= 0.1 and 3 <= x < size - 4:
            deposit_narrow(out, x, radius, tilt, mass)
            continue
        pieces = 1 if radius <= 0.5 else <int64_t> min(ceil(2 * radius), MOST_PIECES)
        span = 2 * radius / pieces
        mass /= 2 * pieces
        for j in range(pieces):
            offset = (j + 0.5 - GAUSS) * span - radius
            deposit(out, size, x + offset, mass * (1 + tilt * offset))
            offset += 2 * GAUSS * span
            deposit(out, size, x + offset, mass * (1 + tilt * offset))
    out[0] += below
    out[size - 1] += above


cdef void summarise(Stencil* stencil) noexcept nogil:
    cdef int64_t i, size = 2 * stencil.reach + 1
    cdef double below = 0, above = 0
    stencil.first = stencil.last = 0
    for i in range(size):
        below += stencil.mass[i]
        stencil.at_most[i] = below
        above += stencil.mass[size - 1 - i]
        stencil.at_least[size - 1 - i] = above
        if 0 < i < size - 1 and fabs(stencil.mass[i]) > NEGLIGIBLE:
            stencil.first = min(stencil.first, i - stencil.reach)
            stencil.last = max(stencil.last, i - stencil.reach)


cdef void scatter(
    const Stencil* stencil, const double* source, int64_t first, int64_t last, double* nodes,
    int64_t size,
) noexcept nogil:
    """One step from source[first..last]. What leaves goes to nodes[-1] and nodes[size]."""
    cdef int64_t i, j
    cdef double mass
    cdef const double* moved
    for i in range(first, last + 1):
        mass = source[i]
        if fabs(mass) < NEGLIGIBLE * NEGLIGIBLE:
            continue
        moved = stencil.mass + stencil.reach - i
        for j in range(max(0, i + stencil.first), min(size, i + stencil.last + 1)):
            nodes[j] += mass * moved[j]
        (nodes - 1)[0] += mass * stencil.at_most[stencil.reach - i - 1]
        nodes[size] += mass * stencil.at_least[stencil.reach - i + size]


cdef void solve_nodes(
    const Stencil* stencil, int64_t size, double* out, Watch* watch
) noexcept nogil:
    """Levinson's recursion. `out` is five zeroed rows: down, up, draws, and two of scratch."""
    cdef const double* move = stencil.mass + stencil.reach
    cdef double* down = out
    cdef double* up = out + size
    cdef double* draws = out + 2 * size
    cdef double* forward = out + 3 * size
    cdef double* backward = out + 5 * size - 1  # grows leftwards, which shifts it for free
    cdef int64_t j, m
    cdef double ahead, behind, scale, old, to_down, to_up, to_draws
    forward[0] = 1 / (stencil.at_most[stencil.reach - 1] + stencil.at_least[stencil.reach + 1])
    backward[0] = forward[0]
    for m in range(size):
        to_down = stencil.at_most[stencil.reach - m - 1]
        to_up = stencil.at_least[stencil.reach - m + size]
        to_draws = 1
        ahead = behind = 0
        for j in range(max(0, m + stencil.first), m):
            ahead += move[j - m] * forward[j]
            to_down += move[j - m] * down[j]
            to_up += move[j - m] * up[j]
            to_draws += move[j - m] * draws[j]
        if m:
            for j in range(min(m, stencil.last)):
                behind += move[j + 1] * backward[j]
            backward -= 1
            scale = 1 / (1 - ahead * behind)
            for j in range(m + 1):
                old = forward[j]
                forward[j] = (old + ahead * backward[j]) * scale
                backward[j] = (backward[j] + behind * old) * scale
        for j in range(m + 1):
            down[j] += to_down * backward[j]
            up[j] += to_up * backward[j]
            draws[j] += to_draws * backward[j]
        if spend(watch, 3.0 * m):
            return


cdef inline bint merge(
    States* states, int64_t* count, double position, double mass, double scale
) noexcept nogil:
    """Add mass at a position of the next stage. False if there is no room for it."""
    cdef int64_t key = <int64_t> floor(position * scale + 0.5)
    cdef int64_t slot = <int64_t> ((<uint64_t> key * GOLDEN) >> (64 - states.bits))
    while states.table[slot]:
        if states.next[states.table[slot] - 1].key == key:
            states.next[states.table[slot] - 1].mass += mass
            return True
        slot = (slot + 1) & ((<int64_t> 1 << states.bits) - 1)
    if count[0] == states.room:
        return False
    states.next[count[0]] = State(position, mass, key, slot)
    count[0] += 1
    states.table[slot] = count[0]
    return True


cdef inline double node_at(const Mesh* mesh, double position) noexcept nogil:
    return (position - mesh.origin) / mesh.spacing - 0.5


cdef double take_atoms(
    const Steps* steps, const Mesh* mesh, double lower, double upper, double tie, int64_t most,
    States* states, double* nodes, Totals* totals,
) noexcept nogil:
    """One step from every exact position. Returns the mass that stays at exact positions."""
    cdef int64_t i, j, count = 0
    cdef double position, mass, alive = 0, down = 0, up = 0, scale = 1 / tie
    for i in range(states.count):
        for j in range(steps.atoms):
            position = states.now[i].position + steps.atom[j]
            mass = states.now[i].mass * steps.atom_mass[j]
            if position <= lower + tie:
                down += mass
            elif position >= upper - tie:
                up += mass
            elif merge(states, &count, position, mass, scale):
                alive += mass
            else:
                deposit(nodes, mesh.size, node_at(mesh, position), mass)
                totals.rounded += mass
    totals.down += down
    totals.up += up
    cdef double light = NEGLIGIBLE
    if count > most:
        light = max(light, alive / most) if most else 2
    states.count = 0
    alive = 0
    for i in range(count):
        states.table[states.next[i].slot] = 0
        mass = states.next[i].mass
        if mass < light:
            deposit(nodes, mesh.size, node_at(mesh, states.next[i].position), mass)
            totals.rounded += mass
        else:
            states.now[states.count] = states.next[i]
            states.count += 1
            alive += mass
    return alive


cdef void cut_nodes(
    const Mesh* mesh, double lower, double upper, double* nodes, Totals* totals
) noexcept nogil:
    """Stop the share of each node's span that lies beyond a cut-off."""
    cdef int64_t i
    cdef double below, above
    cdef double low = node_at(mesh, lower) + 0.5, high = node_at(mesh, upper) + 0.5
    totals.down += (nodes - 1)[0]
    totals.up += nodes[mesh.size]
    (nodes - 1)[0] = nodes[mesh.size] = 0
    for i in range(mesh.size):
        below = min(max(low - i, 0.0), 1.0)
        above = min(max(i + 1 - high, 0.0), 1.0)
        totals.down += below * nodes[i]
        totals.up += above * nodes[i]
        nodes[i] *= 1 - below - above


cdef struct Work:
    Stencil cells
    Stencil whole
    States states
    double* nodes    # from -1 to size
    double* before   # the nodes of the stage before
    double* pending  # from -2 to size + 1: exact positions, about to step into a cell
    double* solved   # as solve_nodes leaves it


cdef void queue_states(const Mesh* mesh, Work* work) noexcept nogil:
    cdef int64_t i
    cdef State* now = work.states.now
    for i in range(work.states.count):
        deposit(work.pending - 2, mesh.size + 4, node_at(mesh, now[i].position) + 2, now[i].mass)


cdef void release_queue(const Mesh* mesh, Work* work) noexcept nogil:
    scatter(&work.cells, work.pending, -2, mesh.size + 1, work.nodes, mesh.size)
    memset(work.pending - 2, 0, (mesh.size + 4) * sizeof(double))


cdef void walk_at_once(
    const Steps* steps, const Mesh* mesh, const CutOffs* cut, Effort effort, Work* work,
    Totals* totals, Watch* watch,
) noexcept nogil:
    cdef int64_t i, size = mesh.size
    cdef double taken
    while work.states.count:
        taken = <double> work.states.count * (steps.atoms + 1)
        effort.steps -= taken
        totals.draws += take_atoms(
            steps, mesh, cut.lower[0], cut.upper[0], cut.tie,
            effort.states if effort.steps > 0 else 0, &work.states, work.nodes, totals,
        )
        if steps.cells:
            queue_states(mesh, work)
        if spend(watch, 10 * taken):
            return
    release_queue(mesh, work)
    totals.down += (work.nodes - 1)[0]
    totals.up += work.nodes[size]
    for i in range(size):
        totals.down += work.nodes[i] * work.solved[i]
        totals.up += work.nodes[i] * work.solved[size + i]
        totals.draws += work.nodes[i] * work.solved[2 * size + i]


cdef bint walk_by_draw(
    const Steps* steps, const Mesh* mesh, const CutOffs* cut, Effort effort, Work* work,
    Totals* totals, Buffer* exits, Watch* watch,
) noexcept nogil:
    cdef int64_t i, stage = 0, size = mesh.size
    cdef double alive, taken
    cdef double* stopped
    cdef Totals now
    while True:
        now = Totals(0, 0, 0, 0)
        cut_nodes(mesh, cut.lower[stage], cut.upper[stage], work.nodes, &now)
        taken = <double> work.states.count * (steps.atoms + 1)
        effort.steps -= taken
        alive = take_atoms(
            steps, mesh, cut.lower[stage], cut.upper[stage], cut.tie,
            effort.states if effort.steps > 0 else 0, &work.states, work.nodes, &now,
        )
        for i in range(size):
            alive += work.nodes[i]
        stopped = <double*> extend(exits, sizeof(double))
        if stopped == NULL:
            return False
        stopped[0] = now.down + now.up
        totals.down += now.down
        totals.up += now.up
        totals.rounded += now.rounded
        if alive < UNFINISHED:
            return True
        totals.draws += alive
        memcpy(work.before, work.nodes, size * sizeof(double))
        memset(work.nodes, 0, size * sizeof(double))
        scatter(&work.whole, work.before, 0, size - 1, work.nodes, size)
        if steps.cells and work.states.count:
            queue_states(mesh, work)
            release_queue(mesh, work)
        stage = min(stage + 1, cut.stages - 1)
        if spend(watch, 10 * taken + size * (5 + 0.3 * (work.whole.last - work.whole.first))):
            return True


cdef bint walk(
    const Steps* steps, const Mesh* mesh, const CutOffs* cut, Effort effort, int64_t count,
    const double* starts, Totals* totals, Buffer* exits, Watch* watch,
) noexcept nogil:
    cdef int64_t i, size = mesh.size, reach = size + 2, row = 2 * reach + 1
    cdef Work work
    cdef int64_t room = 4 * effort.states + steps.atoms if steps.atoms else 1
    cdef int bits = 1
    while (<int64_t> 1 << bits) < 2 * room:
        bits += 1
    cdef double* block = <double*> calloc(6 * row + 8 * (size + 4), sizeof(double))
    cdef State* both = <State*> calloc(2 * room, sizeof(State))
    cdef int64_t* table = <int64_t*> calloc(<int64_t> 1 << bits, sizeof(int64_t))
    cdef bint fits = block != NULL and both != NULL and table != NULL
    if fits:
        work.states = States(room, 0, bits, both, both + room, table)
        work.cells = Stencil(reach, 0, 0, block, block + row, block + 2 * row)
        work.whole = Stencil(reach, 0, 0, block + 3 * row, block + 4 * row, block + 5 * row)
        work.nodes = block + 6 * row + 1
        work.pending = work.nodes + size + 4
        work.before = work.pending + size + 4
        work.solved = work.before + size
        spread(steps, reach, mesh.spacing, work.cells.mass, row)
        memcpy(work.whole.mass, work.cells.mass, row * sizeof(double))
        for i in range(steps.atoms):
            deposit(work.whole.mass, row, reach + steps.atom[i] / mesh.spacing, steps.atom_mass[i])
        summarise(&work.cells)
        summarise(&work.whole)
        if exits == NULL:
            solve_nodes(&work.whole, size, work.solved, watch)
    for i in range(count):
        if not fits or watch.stopped:
            break
        totals[i] = Totals(0, 0, 1, 0)
        work.states.now[0] = State(starts[i], 1, 0, 0)
        work.states.count = 1
        memset(work.nodes - 1, 0, (size + 2) * sizeof(double))
        spread(steps, node_at(mesh, starts[i]) + 1, mesh.spacing, work.nodes - 1, size + 2)
        if exits == NULL:
            walk_at_once(steps, mesh, cut, effort, &work, &totals[i], watch)
        else:
            fits = walk_by_draw(steps, mesh, cut, effort, &work, &totals[i], exits, watch)
    free(block)
    free(both)
    free(table)
    return fits
