"""The plans of someone who learns an option's payoffs by drawing."""

from libc.math cimport INFINITY, ceil, fabs, floor, sqrt

cdef enum:
    CUTS = 8  # with more gaps between payoffs, about so many are tried

cdef double ROUNDING = 1e-10  # relative; it keeps the payoffs' scale from picking among equal cuts


cdef inline double count_of(const Learner* learner, const double* state, int64_t j) noexcept nogil:
    return learner.shapes[j] + (state[learner.columns[j]] if learner.columns[j] >= 0 else 0.0)


cdef inline double best_but(
    const Learner* learner, const Outlook* out, int64_t first, int64_t second
) noexcept nogil:
    cdef double best = learner.outside
    cdef int64_t i
    for i in range(learner.options):
        if i != first and i != second:
            best = max(best, out[i].mean)
    return best


cdef void look_one_draw(const Learner* learner, const double* state, Outlook* out) noexcept nogil:
    cdef int64_t i, j
    cdef double count, total, weighted, lead, move, gain
    for i in range(learner.options):
        total = weighted = 0
        for j in range(learner.starts[i], learner.starts[i + 1]):
            count = count_of(learner, state, j)
            total += count
            weighted += count * learner.worths[j]
        out[i].total, out[i].mean = total, weighted / total
    for i in range(learner.options):
        lead, move, gain = out[i].mean - best_but(learner, out, i, i), 1 / (out[i].total + 1), 0
        if lead > 0:  # only a draw that changes the choice gains
            lead, move = -lead, -move
        for j in range(learner.starts[i], learner.starts[i + 1]):
            count = count_of(learner, state, j)
            gain += count * max(lead + (learner.worths[j] - out[i].mean) * move, 0.0)
        out[i].gain = gain / out[i].total


cdef double plan_advantage(
    Split split, double rival, double cost, double increase, int depth, double* row
) noexcept nogil:
    """What drawing, and then stopping as well as can be, adds to stopping now."""
    cdef double low = split.low - rival, high = split.high - rival, above = split.above
    cdef double total = split.below + split.above, spread = high - low
    cdef double share, centre, reach, price, start, step, chance, stop
    cdef int k, s, first, last, later_first = 1, later_last = 0
    if low >= 0 or high <= 0:
        return -cost
    if low * split.below + high * split.above > 0:  # mirror it, so that stopping now is worth 0
        low, high, above = -high, -low, split.below
    if cost > 0:  # no draw gains more than -low high / (spread (total + k + 1))
        depth = <int> max(min(ceil(-low / spread * high / cost - total), <double> depth), 1.0)
    for k in range(depth - 1, -1, -1):
        share, first, last = 1 / (total + k + 1), 0, k
        if k and cost > 0:  # further than `reach` successes from a tie, stopping is best
            centre = -low / spread * (total + k) - above
            reach = spread * share * share * (total + k) / (16 * cost)
            first = <int> min(max(floor(centre - reach), 0.0), k + 1.0)
            last = <int> max(min(ceil(centre + reach), <double> k), -1.0)
        start, step = low + spread * above * share, spread * share
        for s in range(first, min(last + 2, later_first)):
            row[s] = max(start + s * step, 0.0)
        for s in range(max(first, later_last + 1), last + 2):
            row[s] = max(start + s * step, 0.0)
        share, price = 1 / (total + k), cost + increase * k
        if k == 0:
            return row[0] + above * share * (row[1] - row[0]) - price
        for s in range(first, last + 1):
            chance = (above + s) * share
            stop = max(low + spread * chance, 0.0)
            row[s] = max(row[s] + chance * (row[s + 1] - row[s]) - price, stop)
        later_first, later_last = first, last
    return -cost


cdef void plan_alone(
    const Learner* learner, const double* state, int64_t i, double cost, int depth, Outlook* out,
    double* row,
) noexcept nogil:
    cdef double mean = out[i].mean, total = out[i].total, rival = best_but(learner, out, i, i)
    cdef double deviation = 0, passed = ROUNDING, below = 0, weighted = 0, best = -INFINITY
    cdef double count, part, advantage, tie, width, widest = 0
    cdef int64_t j, payoffs = 0, place = 0
    cdef Split split
    for j in range(learner.starts[i], learner.starts[i + 1]):
        count = count_of(learner, state, j)
        deviation += count * fabs(learner.worths[j] - mean)
        payoffs += count > 0
    out[i].best, tie = Split(mean, mean, total / 2, total / 2), ROUNDING * deviation / total
    for j in range(learner.starts[i], learner.starts[i + 1]):
        count = count_of(learner, state, j)
        if count == 0:
            continue
        place += 1
        below += count
        weighted += count * (learner.worths[j] - mean)
        if place == payoffs or below >= total or deviation == 0:
            break
        # Cuts go by shares of the deviation, so that a rare large payoff gets one of its own.
        part = CUTS * count * fabs(learner.worths[j] - mean) / deviation
        passed += part
        if payoffs > CUTS + 1 and 1 < place < payoffs - 1 and floor(passed) == floor(passed - part):
            continue
        split = Split(
            mean + weighted / below, mean - weighted / (total - below), below, total - below
        )
        advantage = plan_advantage(split, rival, cost, learner.increase, depth, row)
        # Of equally good cuts, the one that tells most serves a plan that starts elsewhere.
        width = (split.high - split.low) * sqrt(split.below * split.above) / total
        if advantage > best + tie or (advantage >= best - tie and width > widest + tie):
            widest, out[i].best = width, split
        best = max(best, advantage)
    out[i].alone = max(best, out[i].gain - cost)


cdef double plan_after(
    const Learner* learner, const Outlook* out, int64_t i, int64_t j, double cost, int depth,
    double* row,
) noexcept nogil:
    """The advantage of one draw from option i, followed by j's best plan where that pays."""
    cdef double others = best_but(learner, out, i, j), now = best_but(learner, out, -1, -1)
    cdef double advantage = -cost, payoff, count, rival, later
    cdef int side
    for side in range(2):
        payoff = out[i].best.high if side else out[i].best.low
        count = out[i].best.above if side else out[i].best.below
        rival = max(others, out[i].mean + (payoff - out[i].mean) / (out[i].total + 1))
        later = plan_advantage(
            out[j].best, rival, cost + learner.increase, learner.increase, depth - 1, row
        )
        later = max(later - learner.switch_cost, 0.0)
        advantage += count / out[i].total * (max(rival, out[j].mean) - now + later)
    return advantage


cdef double best_after(
    const Learner* learner, const Outlook* out, int64_t i, double cost, int depth, double* row
) noexcept nogil:
    cdef double best = -INFINITY
    cdef int64_t j
    for j in range(learner.options if depth > 1 else 0):
        if j != i:
            best = max(best, plan_after(learner, out, i, j, cost, depth, row))
    return best


cdef void look_far(
    const Learner* learner, const double* state, double cost, int depth, Outlook* out, double* row
) noexcept nogil:
    cdef int64_t i, j
    cdef double later
    for i in range(learner.options):
        plan_alone(learner, state, i, cost, depth, out, row)
    for i in range(learner.options):
        out[i].advantage = max(out[i].alone, best_after(learner, out, i, cost, depth, row))
    # A draw can also be ignored, so one from the wrong option never loses more than it costs.
    for j in range(learner.options if depth > 2 else 0):
        later = best_after(learner, out, j, cost + learner.increase, depth - 1, row)
        for i in range(learner.options):
            if i != j:
                out[i].advantage = max(out[i].advantage, later - cost - learner.switch_cost)
