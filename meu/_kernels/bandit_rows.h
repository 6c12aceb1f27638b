/* The inner loop of the bandit induction, for each instruction set. bandit_sweep.pxd gives the
 * recursion.
 */

#include "bandit_types.h"

/* One arm other than that of axis 0, at one state. Its chances are times the discount. */
typedef struct {
    double up, down, mean, high, low;
    int low_place, high_place;
} OtherArm;

/* The states of a row to visit; those of them at which more than one arm may be best; and those
 * at which a pull can change the leader. The first two ranges begin at multiples of four.
 */
typedef struct {
    int begin, end, open_begin, open_end, near_begin, near_end;
} RowPlan;

typedef struct {
    /* The same for axis 0, by its ups: `next_mean` is a pull deeper. */
    const double *up, *down, *mean, *next_mean;
    const OtherArm *other[MOST_ARMS];
    /* For each axis, the values after a pull, and their rows after an up and after a down. */
    const double *later[MOST_ARMS];
    const Band *if_up[MOST_ARMS], *if_down[MOST_ARMS];
    double cost[MOST_ARMS];
    double sure, weight, switch_cost, tie, drop;
    RowPlan plan;
    double *values;
    ptrdiff_t plane;
    /* For every 64 open states, each plane and each axis: where its pull is among the best. */
    uint64_t *marks;
} BanditRow;

#ifdef __GNUC__
#define lowest_bit __builtin_ctzll
#else
#include <intrin.h>
static inline int lowest_bit(uint64_t bits) {
    unsigned long place;
    if (_BitScanForward(&place, (unsigned long)bits)) return (int)place;
    _BitScanForward(&place, (unsigned long)(bits >> 32));
    return (int)place + 32;
}
#endif

/* A row that can be read at any multiple of four: past its ends, that is at its zeros. */
typedef struct {
    const double *values;
    ptrdiff_t least, most;
} PaddedRow;

static inline PaddedRow padded(const double *values, const Band *band) {
    const ptrdiff_t least = (band->first & ~3) - ROW_PAD, most = (band->last + 4) & ~3;
    const PaddedRow row = {values + band->origin, least, most};
    return row;
}

static inline int spans(PaddedRow row, int begin, int end) {
    return (row.least <= begin) & (end <= row.most + 4);
}

/* `within` promises that the row spans s. */
static inline const double *entries_at(PaddedRow row, ptrdiff_t s, int within) {
    if (within) return row.values + s;
    s = s > row.least ? s : row.least;
    return row.values + (s < row.most ? s : row.most);
}

/* Rows are read in pieces, which the processor does not foresee. This is a few rows ahead. */
static inline void fetch_soon(PaddedRow row, RowPlan plan) {
#ifdef __GNUC__
    const uintptr_t ahead = (uintptr_t)row.values + 3200;
    for (int s = plan.begin; s < plan.end + 16; s += 8) {
        __builtin_prefetch((const void *)(ahead + s * sizeof(double)));
    }
#endif
}

#include "lanes.h"
#include "bandit_rows_loop.h"

#if MEU_HAS_AVX2
#define LANES_AVX2
#include "lanes.h"
#include "bandit_rows_loop.h"
#undef LANES_AVX2
#else
#define back_up_row_avx2 back_up_row_plain
#define find_edges_avx2 find_edges_plain
#endif
