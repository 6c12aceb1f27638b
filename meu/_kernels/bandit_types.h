/* What bandit_blocks.pxd describes, shared with the C loops. */

#ifndef MEU_BANDIT_TYPES_H
#define MEU_BANDIT_TYPES_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_ARMS = 4, ROW_PAD = 8, FAR = 1 << 30 };

typedef struct {
    int32_t origin, first, last, own_begin, other_end;
} Band;

typedef struct {
    int32_t *at, *code;
    int count;
} Edges;

#endif
