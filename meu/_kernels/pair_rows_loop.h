/* Included by pair_rows.h after lanes.h. */

/* What a draw adds to the value of stopping, when the best of the other options pays `rival`. */
LANES_INLINE lanes LANES(gain)(lanes up, lanes down, lanes high, lanes low, lanes rival) {
    return v_max(v_min(v_mul(up, v_sub(high, rival)), v_mul(down, v_sub(rival, low))), v_all(0));
}

LANES_INLINE lanes LANES(advantage)(
    lanes net_gain, lanes up, lanes down, const double *high, const double *low
) {
    return v_add(net_gain, v_add(v_mul(up, v_load(high)), v_mul(down, v_load(low))));
}

/* The code of four states: which of the two draws are best, where either beats stopping. */
LANES_INLINE int LANES(code)(lanes row, lanes column, lanes best, lanes tie) {
    lanes least = v_max(v_sub(best, tie), tie);
    return v_above(row, least) | v_above(column, least) << 4;
}

LANES_INLINE void LANES(back_up_with)(const RowsJob *job, const int open, const int switching) {
    const ArmRow rows = job->row_arm, columns = job->column_arm;
    const int bounds = 1 + open, lasts = 1 + switching;
    const ptrdiff_t plane = job->block->plane;
    const ptrdiff_t row_plane = job->after_row->plane, column_plane = job->after_column->plane;
    const double *after_row = job->after_row->values;
    const double *after_column = job->after_column->values + switching * bounds * column_plane;
    const lanes zero = v_all(0), sure = v_all(job->sure);
    const lanes row_cost = v_all(job->row_cost), column_cost = v_all(job->column_cost);
    const lanes tie = v_all(job->tie), switch_cost = v_all(job->switch_cost);
    const lanes tolerance = v_all(job->tolerance), loose = v_all(job->loose_tolerance);
    double *const values = job->block->values;
    double *out = values + 8;
    uint8_t *codes = job->codes;
    lanes widest = zero;
    int empty = 1;

    for (int k = 0; k < bounds * lasts; k++) {
        v_store(values + k * plane, zero);
        v_store(values + k * plane + 4, zero);
    }
    for (int r = 0; r <= rows.n; r++) {
        const int low = job->lows[r], end = low + 4 * (int)(job->starts[r + 1] - job->starts[r]);
        Extent extent = {4, 0, -1};
        if (end > low) {
            const Extent if_up = job->after_row->rows[r + 1], if_down = job->after_row->rows[r];
            const Extent along = job->after_column->rows[r];
            const lanes row_up = v_all(rows.up[r]), row_down = v_all(rows.down[r]);
            const lanes row_high = v_all(rows.next_mean[r + 1]), row_low = v_all(rows.next_mean[r]);
            const lanes row_rival = v_max(v_all(rows.mean[r]), sure);
            const int32_t origin = (int32_t)(out - values) - low;
            int first = NOWHERE, last = -1, disputed = 0;
            lanes gap = zero;

            for (int s = low; s < end; s += 4, out += 4, codes += lasts) {
                const lanes up = v_load(columns.up + s), down = v_load(columns.down + s);
                const lanes rival = v_max(v_load(columns.mean + s), sure);
                const lanes high = v_load(columns.next_mean + s + 1);
                const lanes row_gain =
                    v_sub(LANES(gain)(row_up, row_down, row_high, row_low, rival), row_cost);
                const lanes column_gain = v_sub(
                    LANES(gain)(up, down, high, v_load(columns.next_mean + s), row_rival),
                    column_cost);
                const double *row_child[2] = {
                    after_row + lanes_at(if_up, s), after_row + lanes_at(if_down, s)};
                const double *column_child[2] = {
                    after_column + lanes_at(along, s + 1), after_column + lanes_at(along, s)};
                lanes lower[2] = {zero, zero};
                int lower_code[2] = {0, 0}, positive = 0;

                for (int bound = 0; bound < bounds; bound++) {
                    const ptrdiff_t i = bound * row_plane, j = bound * column_plane;
                    const lanes by_row = LANES(advantage)(
                        row_gain, row_up, row_down, row_child[0] + i, row_child[1] + i);
                    const lanes by_column = LANES(advantage)(
                        column_gain, up, down, column_child[0] + j, column_child[1] + j);
                    for (int k = 0; k < lasts; k++) {
                        const lanes x = switching && k ? v_sub(by_row, switch_cost) : by_row;
                        const lanes y = switching && !k ? v_sub(by_column, switch_cost) : by_column;
                        const lanes best = v_max(v_max(x, y), zero);
                        const int code = LANES(code)(x, y, best, tie);
                        v_store(out + (k * bounds + bound) * plane, best);
                        if (bound == 0) {
                            lower[k] = best;
                            lower_code[k] = code;
                            codes[k] = (uint8_t)code;
                        } else {
                            gap = v_max(gap, v_sub(best, lower[k]));
                            disputed |= code ^ lower_code[k];
                        }
                        if (bound == open) positive |= v_above(best, zero);
                    }
                }
                const int from = s + FIRST_LANE[positive], to = s + LAST_LANE[positive];
                first = from < first ? from : first;
                last = to > last ? to : last;
            }
            for (int k = 0; k < bounds * lasts; k++) v_store(out + k * plane, zero);
            out += 4;
            if (last >= 0) {
                extent.origin = origin;
                extent.first = (int16_t)first;
                extent.last = (int16_t)last;
                empty = 0;
            }
            if (open) {
                const int unsure = v_above(gap, loose) | (disputed ? v_above(gap, tolerance) : 0);
                job->lows[r] = (uint16_t)(low | (unsure ? UNSURE : 0));
                widest = v_max(widest, gap);
            }
        }
        job->block->rows[r] = extent;
    }

    double gaps[4];
    v_store(gaps, widest);
    job->block->gap = 0;
    for (int i = 0; i < 4; i++) {
        if (gaps[i] > job->block->gap) job->block->gap = gaps[i];
    }
    job->block->empty = empty;
}

LANES_TARGET static void LANES(back_up_rows)(const RowsJob *job) {
    if (job->open_ended && job->switching) LANES(back_up_with)(job, 1, 1);
    else if (job->open_ended) LANES(back_up_with)(job, 1, 0);
    else if (job->switching) LANES(back_up_with)(job, 0, 1);
    else LANES(back_up_with)(job, 0, 0);
}
