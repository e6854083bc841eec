/* The CPU path: each thread takes a tile, and passes each row of its input to all the results that
 * the row bears on. So memory does not grow with the window's height. */
#ifndef VC_OPS_FOCAL_WEIGHTED_CPU_H
#define VC_OPS_FOCAL_WEIGHTED_CPU_H

#include "ops/focal/weighted/weights.h"

/* The row sums of a separable window that are at hand at once. */
#define VC_STRIP_ROWS 48

typedef struct vc_weighted_layout {
    vc_weights weights;
    int64_t rows, cols; /* of a full tile */
    int64_t pitch;      /* of the strip and the totals, in cells */
    size_t raw, codes, line, results, strip, totals[VC_SWEEPS]; /* starts in a thread's scratch */
    size_t bytes;
    vc_tile_kernel *weigh;
} vc_weighted_layout;

/* These take a vc_weighted_layout as their setup. */
vc_tile_kernel VC_EVERY_LEVEL(vc_weigh_floats);
vc_tile_kernel VC_EVERY_LEVEL(vc_weigh_doubles);

#endif
