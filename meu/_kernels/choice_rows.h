/* The inner loop of the induction over any number of options, for each instruction set. A row is
 * the states that differ only in how the first arm's draws turned out. choice_sweep.pxd describes
 * the layout.
 */

#include <math.h>
#include <stdint.h>

#define MOST_PACKED 16 /* the bits of a state, if those of four are to fit in a word */

/* A draw from one arm. Of the first arm's, `up` and `down` are only signs, and the means unused. */
typedef struct {
    double up, down; /* the chances of a success and a failure; that of the worse is negated */
    double after_success, after_failure; /* its mean then */
    double rival;                        /* the best of the other means, the first arm's aside */
    double cost;
    int64_t won, lost; /* what each outcome adds to the rank */
} RowDraw;

typedef struct {
    int arms, slots, bounds, count;
    RowDraw *draws;
    const double *p, *q, *mean, *next_mean; /* the first arm's, along the row */
    double *values;                         /* at the row's first state */
    int64_t plane;
    double *advantages; /* groups of four states x arms x bounds x 4 */
    double switch_cost, tie, tolerance;
    uint64_t *words;
    int64_t bit, width;  /* where the row's entries begin, and the bits of each */
    uint64_t spread[16]; /* four bits, moved a state apart */
} RowJob;

/* Set one bit in each of the states that `which` picks. Narrow states gather theirs in `packed`. */
static inline void mark(const RowJob *job, uint64_t *packed, int64_t bit, int64_t place, int which) {
    const int64_t stride = job->slots * job->width;
    if (stride <= MOST_PACKED) {
        *packed |= job->spread[which] << place;
        return;
    }
    for (bit += place; which; which >>= 1, bit += stride) {
        job->words[bit >> 6] |= (uint64_t)(which & 1) << (bit & 63);
    }
}

#include "lanes.h"
#include "choice_rows_loop.h"

#if MEU_HAS_AVX2
#define LANES_AVX2
#include "lanes.h"
#include "choice_rows_loop.h"
#undef LANES_AVX2
#else
#define back_up_row_avx2 back_up_row_plain
#endif
