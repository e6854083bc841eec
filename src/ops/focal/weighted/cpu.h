/* The CPU path: each thread takes a tile, and goes down it a batch of rows at a time. The input
 * rows pass through a ring, as their sums along the row if the window is separable. The ring holds
 * all that a batch needs under a short window. Under a tall one the tile is one batch, to which
 * each filling of the ring is added in turn, so that memory does not grow with the window's height.
 */
#ifndef VC_OPS_FOCAL_WEIGHTED_CPU_H
#define VC_OPS_FOCAL_WEIGHTED_CPU_H

#include "ops/focal/weighted/weights.h"

typedef struct vc_weighted_layout {
    vc_weights weights;
    int64_t rows, cols;        /* of a full tile */
    int64_t batch, slots;      /* in rows; the second are the ring's */
    int64_t pitch, ring_pitch; /* in cells; the first is of the totals */
    size_t raw, codes, line, results, rings[VC_SWEEPS],
        totals[VC_SWEEPS]; /* in a thread's scratch */
    size_t bytes;
    vc_tile_kernel *weigh;
} vc_weighted_layout;

/* These take a vc_weighted_layout as their setup. */
vc_tile_kernel VC_EVERY_LEVEL(vc_weigh_floats);
vc_tile_kernel VC_EVERY_LEVEL(vc_weigh_doubles);

#endif
