/* Included by bandit_rows.h after lanes.h. */

/* What a pull adds to the best mean payoff, when the best of the other options pays `rival`. */
LANES_INLINE lanes LANES(pull_gain)(lanes up, lanes down, lanes high, lanes low, lanes rival) {
    return v_max(v_min(v_mul(up, v_sub(high, rival)), v_mul(down, v_sub(rival, low))), v_all(0));
}

LANES_INLINE void LANES(back_up_open)(
    const BanditRow *row, const PaddedRow *if_up, const PaddedRow *if_down, const int arms,
    const int switching, const int within
) {
    const int planes = 1 + switching * arms;
    const int end = row->plan.open_end;
    const ptrdiff_t near_begin = row->plan.near_begin & ~3, plane = row->plane;
    const size_t near_width = row->plan.near_end - near_begin;
    const double *const ups = row->up, *const downs = row->down, *const means = row->mean;
    double *const out = row->values;
    const lanes zero = v_all(0), tie = v_all(row->tie), drop = v_all(row->drop);
    const lanes cost = v_all(row->cost[0]), switch_cost = v_all(row->switch_cost);
    lanes up[MOST_ARMS], down[MOST_ARMS], earned[MOST_ARMS], rival = v_all(row->sure);
    uint64_t *marks = row->marks;

    for (int k = 1; k < arms; k++) {
        up[k] = v_all(row->other[k]->up);
        down[k] = v_all(row->other[k]->down);
        earned[k] = v_all(row->other[k]->mean - row->cost[k]);
        rival = v_max(rival, v_all(row->other[k]->mean));
    }

    for (int start = row->plan.open_begin; start < end; start += 64) {
        const int states = end - start < 64 ? end - start : 64;
        uint64_t bits[MOST_ARMS + 1][MOST_ARMS];
        for (int p = 0; p < planes; p++) for (int k = 0; k < arms; k++) bits[p][k] = 0;

        for (ptrdiff_t s = start; s < start + states; s += 4) {
            const lanes mean = v_load(means + s), top = v_max(mean, rival);
            const double *const along = entries_at(if_down[0], s, within);
            lanes gain[MOST_ARMS], best = zero;
            up[0] = v_load(ups + s);
            down[0] = v_load(downs + s);
            earned[0] = v_sub(mean, cost);
            for (int k = 0; k < arms; k++) {
                const lanes high = v_load(k ? entries_at(if_up[k], s, within) : along + 1);
                const lanes low = v_load(k ? entries_at(if_down[k], s, within) : along);
                gain[k] =
                    v_add(v_sub(earned[k], top), v_add(v_mul(up[k], high), v_mul(down[k], low)));
            }
            if ((size_t)(s - near_begin) < near_width) {
                for (int k = 0; k < arms; k++) {
                    lanes others = k ? v_max(mean, v_all(row->sure)) : rival;
                    for (int j = 1; k && j < arms; j++) {
                        if (j != k) others = v_max(others, v_all(row->other[j]->mean));
                    }
                    const double *const next = row->next_mean + s;
                    const lanes high = k ? v_all(row->other[k]->high) : v_load(next + 1);
                    const lanes low = k ? v_all(row->other[k]->low) : v_load(next);
                    const lanes learned = LANES(pull_gain)(up[k], down[k], high, low, others);
                    gain[k] = v_add(gain[k], v_mul(v_all(row->weight), learned));
                }
            }
            for (int k = 0; k < arms; k++) best = v_max(gain[k], best);

            /* Plane 0 is for no last pull, and plane p for one from axis p - 1. */
            for (int p = 0; p < planes; p++) {
                const lanes value =
                    p ? v_max(v_max(gain[p - 1], v_sub(best, switch_cost)), zero) : best;
                const lanes least = v_max(v_sub(value, tie), drop);
                v_store(out + p * plane + s, value);
                for (int k = 0; k < arms; k++) {
                    const lanes net = p && k != p - 1 ? v_sub(gain[k], switch_cost) : gain[k];
                    bits[p][k] = bits[p][k] >> 4 | (uint64_t)v_above(net, least) << 60;
                }
            }
        }
        for (int p = 0; p < planes; p++) {
            for (int k = 0; k < arms; k++) *marks++ = bits[p][k] >> ((64 - states) & ~3);
        }
    }
}

/* Of two arms, the one that leads is known to be best on each side of the open states. */
LANES_INLINE void LANES(back_up_left)(const BanditRow *row, PaddedRow if_up, PaddedRow if_down) {
    const int begin = row->plan.begin, end = row->plan.open_begin;
    const int within = spans(if_up, begin, end) & spans(if_down, begin, end);
    const lanes up = v_all(row->other[1]->up), down = v_all(row->other[1]->down);
    double *const out = row->values;
    for (ptrdiff_t s = begin; s < end; s += 4) {
        const lanes high = v_load(entries_at(if_up, s, within));
        const lanes low = v_load(entries_at(if_down, s, within));
        v_store(out + s, v_add(v_mul(up, high), v_mul(down, low)));
    }
}

LANES_INLINE void LANES(back_up_right)(const BanditRow *row, PaddedRow along) {
    const int begin = (row->plan.open_end + 3) & ~3, end = row->plan.end;
    const int within = spans(along, begin, end);
    const double *const ups = row->up, *const downs = row->down;
    double *const out = row->values;
    for (ptrdiff_t s = begin; s < end; s += 4) {
        const double *const later = entries_at(along, s, within);
        const lanes high = v_mul(v_load(ups + s), v_load(later + 1));
        v_store(out + s, v_add(high, v_mul(v_load(downs + s), v_load(later))));
    }
}

/* The next two are meant to be inlined, with constants for the number of arms and what follows. */
LANES_TARGET static inline void LANES(back_up_row)(const BanditRow *row, int arms, int switching) {
    const int begin = row->plan.open_begin, end = row->plan.open_end;
    PaddedRow if_up[MOST_ARMS], if_down[MOST_ARMS];
    int within = !switching;
    for (int k = 0; k < arms; k++) {
        if_up[k] = padded(row->later[k], row->if_up[k]);
        if_down[k] = padded(row->later[k], row->if_down[k]);
        within &= spans(if_up[k], begin, end) & spans(if_down[k], begin, end);
    }
    if (arms == 2 && !switching) {
        fetch_soon(if_down[0], row->plan);
        fetch_soon(if_up[1], row->plan);
        LANES(back_up_left)(row, if_up[1], if_down[1]);
    }
    if (within) LANES(back_up_open)(row, if_up, if_down, arms, 0, 1);
    else LANES(back_up_open)(row, if_up, if_down, arms, switching, 0);
    if (arms == 2 && !switching) LANES(back_up_right)(row, if_down[0]);
}

/* From one plane's values, and from its marks, which are `planes * arms` words apart. */
LANES_TARGET static inline void LANES(find_edges)(
    Edges *edges, RowPlan plan, const double *values, double drop, const uint64_t *marks, int arms,
    int planes
) {
    static const int LANES_UP_TO_LAST[16] = {0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4};
    int32_t *const at = edges->at, *const codes = edges->code;
    int count = 0, code = 0, end = plan.open_end;
    for (int s = plan.begin; arms == 2 && s < plan.open_begin; s += 4) {
        const int pulls = v_above(v_load(values + s), v_all(drop));
        if (pulls) {
            at[0] = s + lowest_bit(pulls);
            codes[count++] = code = 2;
            break;
        }
    }
    for (int s = plan.open_begin; s < end; s += 64, marks += planes * arms) {
        uint64_t changes = 0;
        for (int k = 0; k < arms; k++) changes |= marks[k] ^ (marks[k] << 1 | (code >> k & 1));
        changes &= ~(uint64_t)0 >> (end - s < 64 ? 64 - (end - s) : 0);
        for (; changes; changes &= changes - 1) {
            const int i = lowest_bit(changes);
            code = 0;
            for (int k = 0; k < arms; k++) code |= (int)(marks[k] >> i & 1) << k;
            at[count] = s + i;
            codes[count++] = code;
        }
    }
    int in_row = 15 >> (-plan.end & 3);
    for (int s = (plan.end - 1) & ~3; arms == 2 && s >= plan.open_end; s -= 4, in_row = 15) {
        const int pulls = v_above(v_load(values + s), v_all(drop)) & in_row;
        if (pulls) {
            at[count] = end;
            codes[count] = 1;
            count += code != 1;
            code = 1;
            end = s + LANES_UP_TO_LAST[pulls];
            break;
        }
    }
    at[count] = end;
    codes[count] = 0;
    edges->count = count + (code != 0);
}
