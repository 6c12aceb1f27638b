/* Included by choice_rows.h after lanes.h. */

/* What a draw adds to the value of stopping, less its cost. */
LANES_INLINE lanes LANES(net_gain)(
    lanes up, lanes down, lanes after_success, lanes after_failure, lanes rival, double cost
) {
    const lanes gain = v_min(
        v_mul(up, v_sub(after_success, rival)), v_mul(down, v_sub(after_failure, rival)));
    return v_sub(v_max(gain, v_all(0)), v_all(cost));
}

LANES_INLINE void LANES(weigh)(
    lanes net, lanes p, lanes q, const RowDraw *draw, const double *later, int64_t plane,
    int bounds, double *out
) {
    for (int bound = 0; bound < bounds; bound++, later += plane) {
        const lanes won = v_mul(p, v_load(later + draw->won));
        v_store(out + 4 * bound, v_add(net, v_add(won, v_mul(q, v_load(later + draw->lost)))));
    }
}

LANES_INLINE lanes LANES(after_switch)(const double *advantage, int switches, lanes cost) {
    return switches ? v_sub(v_load(advantage), cost) : v_load(advantage);
}

LANES_INLINE void LANES(back_up_row_with)(
    const RowJob *job, const int arms, const int slots, const int bounds
) {
    const int count = job->count;
    const int64_t plane = job->plane;
    const RowDraw *draws = job->draws;
    const lanes zero = v_all(0), tie = v_all(job->tie), switch_cost = v_all(job->switch_cost);
    double *advantages = job->advantages;

    for (int s = 0; s < count; s += 4, advantages += 4 * arms * bounds) {
        double *values = job->values + s;
        const lanes p = v_load(job->p + s), q = v_load(job->q + s), mean = v_load(job->mean + s);
        lanes net = LANES(net_gain)(
            v_mul(p, v_all(draws->up)), v_mul(q, v_all(draws->down)),
            v_load(job->next_mean + s + 1), v_load(job->next_mean + s), v_all(draws->rival),
            draws->cost);
        LANES(weigh)(net, p, q, draws, values, plane, bounds, advantages);
        for (int arm = 1; arm < arms; arm++) {
            const RowDraw *draw = draws + arm;
            net = LANES(net_gain)(
                v_all(draw->up), v_all(draw->down), v_all(draw->after_success),
                v_all(draw->after_failure), v_max(mean, v_all(draw->rival)), draw->cost);
            LANES(weigh)(
                net, v_all(fabs(draw->up)), v_all(fabs(draw->down)), draw,
                values + (slots > 1 ? arm * bounds * plane : 0), plane, bounds,
                advantages + 4 * arm * bounds);
        }

        const int inside = count - s < 4 ? (1 << (count - s)) - 1 : 15;
        const int64_t bit = job->bit + s * slots * job->width;
        uint64_t packed = 0;
        for (int last = 0; last < slots; last++) {
            lanes best[2] = {zero, zero};
            for (int bound = 0; bound < bounds; bound++) {
                double *out = values + (last * bounds + bound) * plane;
                for (int arm = 0; arm < arms; arm++) {
                    best[bound] = v_max(best[bound], LANES(after_switch)(
                        advantages + 4 * (arm * bounds + bound), slots > 1 && arm != last,
                        switch_cost));
                }
                /* Past the row's end lie values that later rows have yet to read. */
                double *beyond = out + (count - s < 4 ? count - s : 4);
                const lanes kept = v_load(beyond);
                v_store(out, best[bound]);
                if (inside != 15) v_store(beyond, kept);
            }
            if (!job->words || !(v_above(best[bounds - 1], zero) & inside)) continue;

            const lanes least = v_max(v_sub(best[0], tie), tie);
            int drawing = 0, open = 0, open_twice = 0;
            for (int arm = 0; arm < arms; arm++) {
                const double *own = advantages + 4 * arm * bounds;
                const int switches = slots > 1 && arm != last;
                const int is_best = v_above(LANES(after_switch)(own, switches, switch_cost), least);
                mark(job, &packed, bit, last * job->width + arm, is_best & inside);
                drawing |= is_best;
                if (bounds > 1) {
                    const int may_be =
                        v_above(LANES(after_switch)(own + 4, switches, switch_cost), least);
                    open_twice |= open & may_be;
                    open |= may_be;
                }
            }
            if (bounds > 1) {
                const int apart = v_above(v_sub(best[1], best[0]), v_all(job->tolerance));
                const int unsure = apart & (open_twice | (open & ~drawing)) & inside;
                mark(job, &packed, bit, last * job->width + arms, unsure);
            }
        }
        if (packed) {
            const uint64_t spilt = packed >> 1 >> (63 - (bit & 63));
            job->words[bit >> 6] |= packed << (bit & 63);
            if (spilt) job->words[(bit >> 6) + 1] |= spilt;
        }
    }
}

LANES_TARGET static void LANES(back_up_row)(const RowJob *job) {
    /* Constants unroll the loops of the commonest cases. */
    const int is_usual = job->arms == 3 && job->slots == 1;
    if (is_usual && job->bounds == 1) LANES(back_up_row_with)(job, 3, 1, 1);
    else if (is_usual) LANES(back_up_row_with)(job, 3, 1, 2);
    else if (job->bounds == 1) LANES(back_up_row_with)(job, job->arms, job->slots, 1);
    else LANES(back_up_row_with)(job, job->arms, job->slots, 2);
}
